import { STATUS_CODES } from 'node:http';
import type { Agent } from 'node:https';
import type * as Axios from 'axios';
import { parseAddress } from '../../core/web/address.js';
import { badValue } from '../../core/checks.js';
import { PageError, UsageError } from '../../core/errors.js';
import type { PageInit, ResponseHeaders } from '../../core/page.js';
import { onFirstUse } from '../../base/on-first-use.js';
import { Proxy, type ProxyScheme } from '../proxy/proxy.js';
import type { TlsOptions } from './dialer.js';
import type { Call, Reply } from './exchange.js';

/** The part of an axios instance that is used. Stated here so that an instance from any copy of axios fits. */
export interface AxiosLike {
  defaults: { adapter?: unknown; httpAgent?: unknown; httpsAgent?: unknown };
  request(config: object): Promise<unknown>;
  getUri(config: object): string;
}

// axios in one file and without its Node adapter, which ours replaces. It loads in a fraction of the time.
const loadAxios = onFirstUse<typeof Axios>('axios/dist/browser/axios.cjs');
let loaded: typeof Axios | undefined;

/** axios looks at these as it loads, for a fetch adapter that we never use, and Node compiles all of fetch when asked. */
const FETCH_GLOBALS = ['Request', 'Response', 'Headers', 'FormData'];

function axiosCore(): typeof Axios {
  if (loaded) return loaded;
  const descriptors = FETCH_GLOBALS.map((name) => Object.getOwnPropertyDescriptor(globalThis, name));
  for (const name of FETCH_GLOBALS) Reflect.deleteProperty(globalThis, name);
  try {
    return (loaded = loadAxios());
  } finally {
    for (const [i, descriptor] of descriptors.entries()) {
      if (descriptor) Reflect.defineProperty(globalThis, FETCH_GLOBALS[i], descriptor);
    }
  }
}

type Send = (call: Call) => Promise<Reply>;

/** It has no defaults to merge and no transforms to run. */
let bareAxios: Axios.Axios | undefined;

/** Takes a call through our own instance. No interceptor reads the headers, so axios is spared copying them both ways. */
export function requestPlain(call: Call, send: Send): Promise<{ data: PageInit }> {
  const adapter: Axios.AxiosAdapter = () => send(call).then((data) => ({ data }) as Axios.AxiosResponse);
  bareAxios ??= new (axiosCore().Axios)();
  return bareAxios.request<Reply>({ url: call.address.href, adapter });
}

/** The TLS settings of an instance's agent. An agent that does more, such as proxying, would be bypassed, so it is refused. */
export function tlsOptionsOf(axios: AxiosLike): TlsOptions {
  if (typeof axios?.request !== 'function') throw badValue('axios', 'an instance from axios.create()', axios);
  const { httpAgent, httpsAgent } = axios.defaults as Record<string, Agent | undefined>;
  if ([httpAgent, httpsAgent].some((agent) => agent && agent.constructor.name !== 'Agent')) {
    throw new UsageError(
      "the axios instance has a custom agent, which Silkline's connections cannot use; for a proxy, call setProxyProvider",
    );
  }
  const { ca, cert, key, pfx, passphrase, rejectUnauthorized } = httpsAgent?.options ?? {};
  return { ca, cert, key, pfx, passphrase, rejectUnauthorized };
}

/** Takes a call through a user's instance: its defaults and interceptors shape what `send` gets and what comes back. */
export async function requestThrough(axios: AxiosLike, call: Call, send: Send): Promise<{ data: PageInit }> {
  let reply: Reply | undefined;
  const adapter: Axios.AxiosAdapter = async (config) => {
    reply = await send(configured(call, config, axios.getUri(config)));
    const { status, headers, body: data } = reply;
    const response = { status, statusText: STATUS_CODES[status] ?? '', headers, data, config } as Axios.AxiosResponse;
    // Error interceptors, such as one that renews a token, expect an error status to reject. A redirect is no error.
    if (status < 400 || !config.validateStatus || config.validateStatus(status)) return response;
    const code = status < 500 ? 'ERR_BAD_REQUEST' : 'ERR_BAD_RESPONSE';
    throw new (axiosCore().AxiosError)(`Request failed with status code ${status}`, code, config, undefined, response);
  };
  const response = (await axios
    .request({
      url: call.address.href,
      allowAbsoluteUrls: true,
      method: call.method,
      headers: call.headers,
      data: call.body,
      responseType: 'arraybuffer',
      maxRedirects: 0,
      ...(typeof axios.defaults.adapter !== 'function' && { adapter }),
    })
    .catch((error: Axios.AxiosError | undefined) => error?.response ?? Promise.reject(error))) as
    | Axios.AxiosResponse
    | undefined;
  if (typeof response?.status !== 'number') {
    throw new PageError(
      'DOWNLOADER_FAILED',
      call.address.href,
      'an axios response interceptor must return the response',
    );
  }
  const headers = lowerCased(response.headers) as ResponseHeaders;
  return { data: { ...reply, site: call.site, status: response.status, headers, body: bytesOf(response.data) } };
}

function configured(call: Call, config: Axios.InternalAxiosRequestConfig, url: string): Call {
  const address = parseAddress(url);
  if (!address) throw new PageError('BAD_REQUEST', call.address.href, 'an axios interceptor made its URL invalid');
  const headers = lowerCased(config.headers);
  const { auth, proxy } = config;
  if (auth) headers.authorization = `Basic ${Buffer.from(`${auth.username}:${auth.password}`).toString('base64')}`;
  const scheme = ((proxy && proxy.protocol?.replace(':', '')) || undefined) as ProxyScheme | undefined;
  return {
    ...call,
    address,
    origin: address.origin,
    method: config.method?.toUpperCase() ?? call.method,
    headers,
    body: bytesOf(config.data),
    timeOut: Math.min(config.timeout || Infinity, call.timeOut),
    proxy: proxy
      ? new Proxy(proxy.host, Number(proxy.port), proxy.auth?.username, proxy.auth?.password, scheme)
      : call.proxy,
  };
}

function lowerCased(headers: object | undefined): Record<string, string | string[]> {
  const present = Object.entries(headers ?? {}).filter(([, value]) => value != null && value !== false);
  return Object.fromEntries(
    present.map(([name, value]) => [name.toLowerCase(), Array.isArray(value) ? value : String(value)]),
  );
}

function bytesOf(data: unknown): Buffer | string | undefined {
  if (data instanceof ArrayBuffer) return Buffer.from(data);
  if (data instanceof Uint8Array) return Buffer.from(data.buffer, data.byteOffset, data.length);
  return typeof data === 'string' ? data : data == null ? undefined : JSON.stringify(data);
}
