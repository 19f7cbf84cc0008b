import { BlockList, isIP } from 'node:net';
import type { Origin } from '../../core/web/address.js';
import { PageError } from '../../core/errors.js';
import { isWithin } from '../../core/web/scope.js';
import { messageOf } from '../../base/errors.js';
import { Proxy } from './proxy.js';

type Exemption = (hostname: string, port: string) => boolean;

/**
 * The proxies that `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` name, in lower or upper case. undici's
 * EnvHttpProxyAgent fails the tests: it reads neither `all_proxy` nor CIDR ranges.
 */
export class EnvironmentProxies {
  readonly #http = proxyIn('http_proxy') ?? proxyIn('all_proxy');
  readonly #https = proxyIn('https_proxy') ?? proxyIn('all_proxy');
  #exemptions: Exemption[] | undefined;

  proxyFor(origin: Origin): Proxy | undefined {
    const proxy = origin.secure ? this.#https : this.#http;
    if (!proxy) return undefined;
    const port = origin.host.slice(origin.hostname.length + 1) || (origin.secure ? '443' : '80');
    const hostname = origin.hostname.replace(/^\[|\]$|\.$/g, '');
    this.#exemptions ??= (
      variable('no_proxy')
        ?.toLowerCase()
        .match(/[^\s,]+/g) ?? []
    ).map(exemption);
    if (this.#exemptions.some((isExempt) => isExempt(hostname, port))) return undefined;
    if (typeof proxy === 'string') throw new PageError('PROXY_FAILED', origin.href, proxy);
    return proxy;
  }
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || process.env[name.toUpperCase()]?.trim();
}

/** A string says what is wrong with the variable. That matters only to the requests that would use it. */
function proxyIn(name: string): Proxy | string | undefined {
  const url = variable(name);
  try {
    return url ? Proxy.from(url) : undefined;
  } catch (error) {
    return `the environment variable ${name} cannot be used: ${messageOf(error)}`;
  }
}

function exemption(entry: string): Exemption {
  if (entry === '*') return () => true;
  const [network, bits] = entry.split('/');
  const family = isIP(network);
  if (family && Number(bits ?? 0) <= (family === 4 ? 32 : 128)) {
    const type = family === 4 ? 'ipv4' : 'ipv6';
    const range = new BlockList();
    if (/^\d+$/.test(bits ?? '')) range.addSubnet(network, Number(bits), type);
    else range.addAddress(network, type);
    return (hostname) => isIP(hostname) === family && range.check(hostname, type);
  }
  const [, domain, only] = /^(?:\*?\.)?\[?(.*?)\]?(?::(\d+))?$/.exec(entry) as RegExpExecArray;
  return (hostname, port) => isWithin(hostname, domain) && (only === undefined || only === port);
}
