import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AgentOptions } from 'node:https';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import tls from 'node:tls';
import { SkipError } from '../../core/errors.js';
import type { Origin } from '../../core/web/address.js';
import type { Proxy } from '../proxy/proxy.js';
import { openTunnel } from '../proxy/tunnel.js';
import { codeOf, Fault } from './faults.js';
import { raceAddresses } from './happy-eyeballs.js';
import { isPrivateAddress } from './private-address.js';
import { addressesFrom, NameResolver } from './resolver.js';

const NO_AGENT: AgentOptions = {};

export interface DialerOptions {
  /** Certificates in PEM form, trusted beside the usual authorities. */
  ca?: string | Buffer;
  /** Resolves host names in place of the built-in resolver and its cache. It is called with `{ all: true }`. */
  lookup?: LookupFunction;
  /** Opens a TCP connection to an IP address in place of `net.connect`. */
  connect?: (address: string, port: number) => Socket;
}

/** What an axios config says about sockets. */
export interface SocketOptions {
  agent: AgentOptions | undefined;
  family: number | undefined;
  lookup: LookupFunction | undefined;
}

/** Where a connection leads, and how. Connections are shared only within a route. */
export interface Route {
  origin: Origin;
  proxy: Proxy | undefined;
  /** Whether a private address is refused. */
  publicOnly: boolean;
  /** Undefined leaves the choice to the server. */
  httpVersion: number | undefined;
  options: SocketOptions;
}

/** Whether requests are written to the proxy itself, with no tunnel. */
export function isForwarded({ origin, proxy, httpVersion }: Route): boolean {
  return proxy !== undefined && !origin.secure && httpVersion !== 2 && proxy.getScheme().startsWith('http');
}

/** Opens sockets. A name is resolved once, and the address that was judged is the one that is connected to. */
export class Dialer {
  readonly #resolver = new NameResolver();
  readonly #contexts = new WeakMap<AgentOptions, tls.SecureContext>();

  constructor(private readonly options: DialerOptions) {}

  /** Aborting `signal` destroys the socket, now or later. */
  async dial(route: Route, signal: AbortSignal): Promise<{ socket: Socket; isPrivate: boolean; isHttp2: boolean }> {
    const { origin, proxy, publicOnly, httpVersion, options } = route;
    const hostname = origin.hostname.replace(/^\[|\]$/g, '');
    const port = Number(origin.host.slice(origin.hostname.length + 1) || (origin.secure ? 443 : 80));
    let addresses = await this.#addressesOf(hostname, route);
    if (publicOnly) addresses = publicAmong(addresses, proxy);
    const isResolvedByProxy = proxy && proxy.getScheme() !== 'socks5';
    const { socket, address } = await raceAddresses(isResolvedByProxy ? [hostname] : addresses, signal, (to, own) =>
      proxy ? this.#viaProxy(route, proxy, to, port, own) : this.#connect(to, port, options, own),
    );
    const isPrivate = addresses.length > 0 && isPrivateAddress(isResolvedByProxy ? addresses[0] : address);
    if (!origin.secure) return { socket, isPrivate, isHttp2: httpVersion === 2 };
    const { checkServerIdentity, minDHSize, servername } = options.agent ?? NO_AGENT;
    const secured = await this.#secure(socket, hostname, options, signal, {
      ...definedIn({ checkServerIdentity, minDHSize, servername }),
      ALPNProtocols: httpVersion === 1 ? ['http/1.1'] : httpVersion === 2 ? ['h2'] : ['h2', 'http/1.1'],
    });
    return { socket: secured, isPrivate, isHttp2: httpVersion === 2 || secured.alpnProtocol === 'h2' };
  }

  close(): void {
    this.#resolver.close();
  }

  /** Empty if only the proxy can tell. */
  async #addressesOf(hostname: string, { proxy, options }: Route): Promise<string[]> {
    if (!proxy || proxy.getScheme() === 'socks5' || isIP(hostname)) return this.#resolve(hostname, options);
    if (/(?:^|\.)localhost\.?$/.test(hostname)) return ['127.0.0.1'];
    // socks5h is chosen so that no name is looked up on this machine.
    return proxy.getScheme() === 'socks5h' ? [] : this.#resolve(hostname, options).catch(() => []);
  }

  async #resolve(hostname: string, { family, lookup = this.options.lookup }: SocketOptions): Promise<string[]> {
    if (isIP(hostname)) return [hostname];
    try {
      const all = await (lookup ? addressesFrom(lookup, hostname) : this.#resolver.resolve(hostname));
      const addresses = family ? all.filter((address) => isIP(address) === family) : all;
      if (addresses.length > 0) return addresses;
      throw new Error(family ? `it has no IPv${family} address` : 'it has no address');
    } catch (error) {
      throw new Fault('DNS_FAILED', `the host ${hostname} was not found`, error);
    }
  }

  async #connect(
    host: string,
    port: number,
    { agent = NO_AGENT }: SocketOptions,
    signal: AbortSignal,
  ): Promise<Socket> {
    const { localAddress, noDelay = true, keepAlive, keepAliveMsecs: keepAliveInitialDelay = 1000 } = agent;
    const socket = owned(
      this.options.connect?.(host, port) ??
        connect({ host, port, localAddress, noDelay, keepAlive, keepAliveInitialDelay }),
      signal,
    );
    if (socket.connecting) await once(socket, 'connect');
    return socket;
  }

  async #viaProxy(route: Route, proxy: Proxy, host: string, port: number, signal: AbortSignal): Promise<Socket> {
    const { options } = route;
    try {
      let { socket } = await raceAddresses(await this.#resolve(proxy.getHost(), options), signal, (to, own) =>
        this.#connect(to, proxy.getPort(), options, own),
      );
      if (proxy.getScheme() === 'https') socket = await this.#secure(socket, proxy.getHost(), options, signal);
      if (!isForwarded(route)) await openTunnel(socket, proxy, host, port);
      return socket;
    } catch (error) {
      if (codeOf(error) === 'TUNNEL_FAILED') throw error;
      throw new Fault('PROXY_FAILED', `the proxy ${proxy.toString()} failed`, error);
    }
  }

  async #secure(
    socket: Socket,
    host: string,
    { agent = NO_AGENT }: SocketOptions,
    signal: AbortSignal,
    forSite?: tls.ConnectionOptions,
  ): Promise<tls.TLSSocket> {
    try {
      const secured = tls.connect({
        socket,
        host,
        servername: isIP(host) ? undefined : host.replace(/\.$/, ''),
        secureContext: agent.secureContext ?? this.#contextFor(agent),
        ...definedIn({ rejectUnauthorized: agent.rejectUnauthorized }),
        ...forSite,
      });
      await once(owned(secured, signal), 'secureConnect');
      return secured;
    } catch (error) {
      socket.destroy();
      if (/^E[A-Z]+$/.test(codeOf(error)) && codeOf(error) !== 'EPROTO') throw error;
      const hint = /SELF_SIGNED|UNABLE_TO/.test(codeOf(error))
        ? '; for a private CA, use --ca, or give AxiosDownloader its `ca`'
        : '';
      throw new Fault('TLS_FAILED', `no trusted TLS connection could be made${hint}`, error);
    }
  }

  /** As in Node, an agent's `ca` replaces the usual authorities. The downloader's own is added to either. */
  #contextFor(agent: AgentOptions): tls.SecureContext {
    let context = this.#contexts.get(agent);
    if (!context) {
      const ca = this.options.ca ? [agent.ca ?? usualAuthorities(), this.options.ca].flat() : agent.ca;
      this.#contexts.set(agent, (context = tls.createSecureContext({ ...agent, ca })));
    }
    return context;
  }
}

/** Those that Node trusts when it is given no `ca`. */
function usualAuthorities(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: () => string[] };
  if (getCACertificates) return getCACertificates();
  try {
    return [...tls.rootCertificates, readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8')];
  } catch {
    // The variable is unset, or Node has warned of it at start-up.
    return [...tls.rootCertificates];
  }
}

/** `tls.connect` takes an option that is undefined for one that is given. */
function definedIn(options: tls.ConnectionOptions): tls.ConnectionOptions {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value != null));
}

/** An error that comes while nobody waits on the socket shows as its being closed. */
function owned(socket: Socket, signal: AbortSignal): Socket {
  return addAbortSignal(
    signal,
    socket.on('error', () => {}),
  );
}

/** A proxy that resolves the name may pick any of its addresses, so then all must be public. */
function publicAmong(addresses: string[], proxy: Proxy | undefined): string[] {
  const refused = addresses.find(isPrivateAddress);
  const allowed = addresses.filter((address) => !isPrivateAddress(address));
  if (!refused || (allowed.length > 0 && !proxy)) return allowed;
  throw new SkipError(
    'private-address',
    `${refused} is a private address, and the crawl began on a public one; site.setAllowPrivateAddresses(true) allows it`,
  );
}
