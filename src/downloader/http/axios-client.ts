import { STATUS_CODES } from 'node:http';
import type {
  Axios,
  AxiosError,
  AxiosHeaders,
  AxiosProxyConfig,
  AxiosResponse,
  InternalAxiosRequestConfig,
} from 'axios';
import { PageError } from '../../core/errors.js';
import { Page, type PageInit } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Site } from '../../core/site.js';
import { parseAddress } from '../../core/web/address.js';
import { Proxy, type ProxyScheme } from '../proxy/proxy.js';
import { type AxiosLike, refusalOf, socketOptionsOf } from './axios-settings.js';
import { Dialer, type DialerOptions } from './dialer.js';
import { exchange, type HttpRequest } from './exchange.js';
import { Pool } from './pool.js';
import { isPublicOnly } from './private-address.js';

/** What is used of the axios package. */
export interface AxiosClasses {
  Axios: typeof Axios;
  AxiosError: typeof AxiosError;
}

/** Sends requests through an axios instance, whose adapter reads all that it sends from axios's config. */
export class AxiosClient {
  readonly #axios: AxiosLike;
  readonly #pool: Pool;

  /** The default instance is bare, so what a program has put in `axios.defaults` for its own API reaches no site. */
  constructor(
    private readonly classes: AxiosClasses,
    axios: AxiosLike | undefined,
    options: DialerOptions,
  ) {
    this.#axios = axios ?? new classes.Axios({});
    this.#pool = new Pool(new Dialer(options));
  }

  async fetch(request: Request, site: Site, proxy?: Proxy): Promise<Page> {
    const { defaults } = this.#axios;
    const { body } = request.data;
    let init: PageInit = {};
    const adapter = async (config: InternalAxiosRequestConfig): Promise<AxiosResponse> => {
      const received = await exchange(this.#read(config, request, site), this.#pool);
      init = received;
      const { status, body: data } = received;
      const statusText = STATUS_CODES[status] ?? '';
      // axios would copy a plain object twice, searching all the names for each name that it adds.
      const headers = Object.assign(new (config.headers.constructor as typeof AxiosHeaders)(), received.headers);
      const response = { status, statusText, headers, data, config } as AxiosResponse;
      // Error interceptors, such as one that renews a token, expect an error status to reject. A redirect is no error.
      if (status < 400 || !config.validateStatus || config.validateStatus(status)) return response;
      const code = status < 500 ? 'ERR_BAD_REQUEST' : 'ERR_BAD_RESPONSE';
      throw new this.classes.AxiosError(`Request failed with status code ${status}`, code, config, undefined, response);
    };
    const response = (await this.#axios
      .request({
        url: request.address.href,
        method: request.getMethod(),
        headers: request.getOutgoingHeaders(),
        timeout: Math.min(Number(defaults.timeout) || Infinity, site.settings.timeOut),
        data: body && Buffer.from(body.base64, 'base64'),
        proxy: proxy && toAxiosProxy(proxy),
        responseType: 'arraybuffer',
        maxRedirects: 0,
        adapter: typeof defaults.adapter === 'function' ? defaults.adapter : adapter,
      })
      .catch((error: AxiosError | undefined) => error?.response ?? Promise.reject(error))) as AxiosResponse | undefined;
    if (typeof response?.status !== 'number') {
      const problem = 'an axios response interceptor must return the response';
      throw new PageError('DOWNLOADER_FAILED', request.address.href, problem);
    }
    const { status, headers, data } = response;
    const content = bytesOf(data) ?? (data == null ? undefined : JSON.stringify(data));
    return new Page(request, Object.assign(init, { site, status, headers: lowerCased(headers ?? {}), body: content }));
  }

  close(): void {
    this.#pool.close();
  }

  #read(config: InternalAxiosRequestConfig, request: Request, site: Site): HttpRequest {
    const { href } = request.address;
    const { auth, proxy, maxBodyLength = -1, maxContentLength = -1 } = config;
    const refuse = (problem: string): never => {
      throw new PageError('BAD_REQUEST', href, problem, { unsent: true });
    };
    const refusal = refusalOf(config);
    if (refusal) refuse(refusal);
    // getUri merges the whole config again, and changes an absolute URL only by adding `params`.
    const address = config.url === href && !config.params ? request.address : parseAddress(this.#axios.getUri(config));
    if (!address) return refuse('an axios interceptor made its URL invalid');
    const body = bytesOf(config.data);
    if (body === undefined && config.data != null) refuse("axios's data must come to a string or bytes");
    if (body && maxBodyLength > -1 && Buffer.byteLength(body) > maxBodyLength) {
      refuse(`its body is larger than axios's maxBodyLength, ${maxBodyLength} bytes`);
    }
    const headers = lowerCased(config.headers);
    if (auth) headers.authorization = `Basic ${Buffer.from(`${auth.username}:${auth.password}`).toString('base64')}`;
    else if (address !== request.address && address.credentials) headers.authorization = address.credentials;
    return {
      request,
      site,
      address,
      method: (config.method ?? 'get').toUpperCase(),
      headers,
      body,
      timeout: Math.min(config.timeout || Infinity, site.settings.timeOut),
      timeoutMessage: config.timeoutErrorMessage,
      maxContentLength: maxContentLength > -1 ? maxContentLength : Infinity,
      decompress: config.decompress !== false,
      signals: [request.transfer?.signal, config.signal as AbortSignal | undefined],
      route: {
        origin: address.origin,
        proxy: proxy ? fromAxiosProxy(proxy) : undefined,
        publicOnly: isPublicOnly(request, site),
        httpVersion: Number(config.httpVersion) || undefined,
        options: socketOptionsOf(config, address.origin.secure),
      },
    };
  }
}

function toAxiosProxy(proxy: Proxy): AxiosProxyConfig {
  const username = proxy.getUsername();
  const auth = username === null ? undefined : { username, password: proxy.getPassword() ?? '' };
  return { protocol: proxy.getScheme(), host: proxy.getHost(), port: proxy.getPort(), auth };
}

function fromAxiosProxy({ protocol, host, port, auth }: AxiosProxyConfig): Proxy {
  const scheme = (protocol?.replace(':', '') || undefined) as ProxyScheme | undefined;
  return new Proxy(host, Number(port), auth?.username, auth?.password, scheme);
}

/** axios marks a header that is not to be sent with null or false. */
function lowerCased(headers: object): Record<string, string | string[]> {
  const result: Record<string, string | string[]> = {};
  for (const name of Object.keys(headers)) {
    const value: unknown = Reflect.get(headers, name);
    if (value != null && value !== false)
      result[name.toLowerCase()] = Array.isArray(value) ? value : `${value as string}`;
  }
  return result;
}

function bytesOf(data: unknown): Buffer | string | undefined {
  if (typeof data === 'string' || Buffer.isBuffer(data)) return data;
  if (data instanceof ArrayBuffer) return Buffer.from(data);
  return data instanceof Uint8Array ? Buffer.from(data.buffer, data.byteOffset, data.length) : undefined;
}
