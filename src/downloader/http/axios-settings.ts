import type { Agent } from 'node:https';
import type { AxiosRequestConfig } from 'axios';
import { badValue } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import type { SocketOptions } from './dialer.js';

/** The part of an axios instance that is used. Stated here so that an instance from any copy of axios fits. */
export interface AxiosLike {
  defaults: { adapter?: unknown; proxy?: unknown; timeout?: unknown };
  request(config: object): Promise<unknown>;
  getUri(config: object): string;
}

/** A setting that the adapter cannot honour: what to do instead, then any values that ask for nothing new. */
type Refusals = Readonly<Record<string, [advice: string, ...harmless: unknown[]]>>;

const REMOVE = 'remove it';
const USE_PROVIDER = 'for a proxy, call setProxyProvider';

const REFUSED_SETTINGS: Refusals = {
  allowAbsoluteUrls: [REMOVE, true],
  beforeRedirect: ['a middleware sees each hop'],
  fetchOptions: [REMOVE],
  http2Options: [REMOVE],
  insecureHTTPParser: [REMOVE, true],
  maxRate: ['site.setSleepTime slows a crawl'],
  maxRedirects: ['use site.setMaxRedirects', 0],
  onDownloadProgress: [REMOVE],
  onUploadProgress: [REMOVE],
  responseEncoding: ['use site.setCharset'],
  responseType: ['a Page has getRawText and getJson', 'arraybuffer'],
  sensitiveHeaders: ['use site.addHeader, which keeps a header to its site'],
  socketPath: ["use AxiosDownloader's connect option"],
  transport: ["use AxiosDownloader's connect option"],
  cancelToken: ['use signal'],
};

const HONOURED_AGENT_OPTIONS = new Set(
  `ca cert key pfx passphrase crl ciphers ecdhCurve sigalgs minVersion maxVersion secureOptions secureProtocol
  secureContext minDHSize rejectUnauthorized checkServerIdentity servername localAddress family lookup keepAlive
  keepAliveMsecs noDelay`.split(/\s+/),
);

/** Every other option of an agent is refused too. Node itself adds `defaultPort` and `protocol`. */
const REFUSED_AGENT_OPTIONS: Refusals = {
  defaultPort: [REMOVE, 80, 443],
  protocol: [REMOVE, 'http:', 'https:'],
  scheduling: [REMOVE, 'lifo'],
  maxSockets: ['use site.setHostConcurrency', Infinity],
  maxTotalSockets: ['use spider.thread', Infinity],
  proxyEnv: [USE_PROVIDER],
  timeout: ['use site.setTimeOut', 0],
};

/** Throws unless every default of the instance can be honoured. With an adapter of its own, that is the adapter's job. */
export function checkInstance(axios: AxiosLike): void {
  if (typeof axios?.request !== 'function') throw badValue('axios', 'an instance from axios.create()', axios);
  const refusal = typeof axios.defaults.adapter !== 'function' && refusalOf(axios.defaults as AxiosRequestConfig);
  if (refusal) throw new UsageError(refusal);
}

/** Why a config cannot be honoured, if it cannot. Keys that axios does not know are its plugins' business. */
export function refusalOf(config: AxiosRequestConfig): string | undefined {
  for (const name of Object.keys(config)) {
    const advice = Object.hasOwn(REFUSED_SETTINGS, name) && adviceOn(Reflect.get(config, name), REFUSED_SETTINGS[name]);
    if (advice) return `the axios setting ${name} cannot be honoured: ${advice}`;
  }
  const { adapter = 'http', httpVersion = 1 } = config;
  if (typeof adapter !== 'function' && ![adapter].flat().includes('http')) {
    return `the axios setting adapter cannot be honoured: ${REMOVE}, or give a function`;
  }
  if (![1, 2].includes(Number(httpVersion))) return 'the axios setting httpVersion must be 1 or 2';
  return refusalOfAgent(config.httpAgent) ?? refusalOfAgent(config.httpsAgent);
}

/** What a config says about opening a socket. */
export function socketOptionsOf(config: AxiosRequestConfig, secure: boolean): SocketOptions {
  const agent = ((secure ? config.httpsAgent : config.httpAgent) as Agent | undefined)?.options;
  return {
    agent,
    family: Number(agent?.family ?? config.family) || undefined,
    lookup: agent?.lookup ?? (config.lookup as SocketOptions['lookup']),
  };
}

function refusalOfAgent(agent: Agent | undefined): string | undefined {
  if (!agent) return undefined;
  const classes: unknown[] = [
    process.getBuiltinModule('node:http').Agent,
    process.getBuiltinModule('node:https').Agent,
  ];
  if (!classes.includes(agent.constructor) || Object.values(agent).some((value) => typeof value === 'function')) {
    return `the axios instance has a custom agent, which Silkline's connections cannot use; ${USE_PROVIDER}`;
  }
  const { maxSockets, maxTotalSockets } = agent;
  for (const [name, value] of Object.entries({ ...agent.options, maxSockets, maxTotalSockets })) {
    const advice = !HONOURED_AGENT_OPTIONS.has(name) && adviceOn(value, REFUSED_AGENT_OPTIONS[name] ?? [REMOVE]);
    if (advice) return `the agent option ${name} cannot be honoured: ${advice}`;
  }
  return undefined;
}

function adviceOn(value: unknown, [advice, ...harmless]: Refusals[string]): string | undefined {
  return value == null || harmless.includes(value) ? undefined : advice;
}
