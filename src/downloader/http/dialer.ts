import { ADDRCONFIG, lookup as systemLookup } from 'node:dns';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import type * as Tls from 'node:tls';
import type { Origin } from '../../core/web/address.js';
import { SkipError } from '../../core/errors.js';
import { onFirstUse } from '../../base/on-first-use.js';
import type { Proxy } from '../proxy/proxy.js';
import { codeOf, Fault } from './faults.js';
import { isPrivateAddress } from './private-address.js';

/** How long one of a host's addresses is given before the next is tried. */
const ADDRESS_PATIENCE = 3000;

const tls = onFirstUse<typeof Tls>('node:tls');

export interface DialerOptions {
  /** Resolves host names in place of `dns.lookup`. It is called with `{ all: true }`. */
  lookup?: LookupFunction;
  /** Opens a TCP connection to an IP address in place of `net.connect`. */
  connect?: (address: string, port: number) => Socket;
}

export type TlsOptions = Pick<
  Tls.ConnectionOptions,
  'ca' | 'cert' | 'key' | 'pfx' | 'passphrase' | 'rejectUnauthorized'
>;

/** Where a connection leads, and how. Connections are shared only within a route. */
export interface Route {
  origin: Origin;
  proxy: Proxy | undefined;
  /** Whether a private address is refused. */
  publicOnly: boolean;
}

export interface Dialled {
  socket: Socket;
  isPrivate: boolean;
}

/** Whether requests are written to the proxy itself, with no tunnel. */
export function isForwarded({ origin, proxy }: Route): boolean {
  return proxy !== undefined && !origin.secure && proxy.getScheme().startsWith('http');
}

/** Opens sockets. A name is resolved once, and the address that was judged is the one that is connected to. */
export class Dialer {
  #secureContext: Tls.SecureContext | undefined;

  constructor(
    private readonly options: DialerOptions,
    private readonly tlsOptions: TlsOptions,
  ) {}

  /** Aborting `signal` destroys the socket, now or later. */
  async dial(route: Route, signal: AbortSignal): Promise<Dialled> {
    const { origin, proxy, publicOnly } = route;
    const hostname = origin.hostname.replace(/^\[|\]$/g, '');
    const port = Number(origin.host.slice(origin.hostname.length + 1) || (origin.secure ? 443 : 80));
    let addresses = await this.#addressesOf(hostname, proxy);
    if (publicOnly) addresses = publicAmong(addresses, proxy);
    const dialled = proxy
      ? {
          socket: await this.#viaProxy(
            route,
            proxy,
            proxy.getScheme() === 'socks5' ? addresses[0] : hostname,
            port,
            signal,
          ),
          isPrivate: addresses.length > 0 && isPrivateAddress(addresses[0]),
        }
      : await this.#connect(addresses, port, signal);
    return origin.secure ? { ...dialled, socket: await this.#secure(dialled.socket, hostname, signal) } : dialled;
  }

  /** Empty if only the proxy can tell. */
  async #addressesOf(hostname: string, proxy: Proxy | undefined): Promise<string[]> {
    if (!proxy || proxy.getScheme() === 'socks5' || isIP(hostname)) return this.#resolve(hostname);
    if (/(?:^|\.)localhost\.?$/.test(hostname)) return ['127.0.0.1'];
    // socks5h is chosen so that no name is looked up on this machine.
    return proxy.getScheme() === 'socks5h' ? [] : this.#resolve(hostname).catch(() => []);
  }

  #resolve(hostname: string): Promise<string[]> {
    if (isIP(hostname)) return Promise.resolve([hostname]);
    const { lookup = systemLookup as LookupFunction } = this.options;
    return new Promise((resolve, reject) => {
      lookup(hostname, { all: true, hints: ADDRCONFIG }, (error, found) => {
        if (error || found.length === 0)
          reject(new Fault('DNS_FAILED', `the host ${hostname} was not found`, error ?? undefined));
        else resolve(typeof found === 'string' ? [found] : found.map(({ address }) => address));
      });
    });
  }

  async #connect([address, ...others]: string[], port: number, signal: AbortSignal): Promise<Dialled> {
    signal.throwIfAborted();
    const socket = owned(
      this.options.connect?.(address, port) ?? connect({ host: address, port, noDelay: true }),
      signal,
    );
    try {
      const patience = others.length > 0 ? AbortSignal.timeout(ADDRESS_PATIENCE) : undefined;
      if (socket.connecting) await once(socket, 'connect', { signal: patience });
      return { socket, isPrivate: isPrivateAddress(address) };
    } catch (error) {
      socket.destroy();
      if (others.length === 0) throw error;
      return this.#connect(others, port, signal);
    }
  }

  async #viaProxy(route: Route, proxy: Proxy, host: string, port: number, signal: AbortSignal): Promise<Socket> {
    try {
      let { socket } = await this.#connect(await this.#resolve(proxy.getHost()), proxy.getPort(), signal);
      if (proxy.getScheme() === 'https') socket = await this.#secure(socket, proxy.getHost(), signal);
      if (!isForwarded(route)) await (await import('../proxy/tunnel.js')).openTunnel(socket, proxy, host, port);
      return socket;
    } catch (error) {
      if (codeOf(error) === 'TUNNEL_FAILED') throw error;
      throw new Fault('PROXY_FAILED', `the proxy ${proxy.toString()} failed`, error);
    }
  }

  async #secure(socket: Socket, host: string, signal: AbortSignal): Promise<Socket> {
    const { ca, rejectUnauthorized, ...identity } = this.tlsOptions;
    this.#secureContext ??= tls().createSecureContext({
      ...identity,
      ca: ca && [...tls().rootCertificates, ca].flat(),
    });
    const secured = tls().connect({
      socket,
      host,
      servername: isIP(host) ? undefined : host.replace(/\.$/, ''),
      secureContext: this.#secureContext,
      ALPNProtocols: ['http/1.1'],
      ...(rejectUnauthorized !== undefined && { rejectUnauthorized }),
    });
    try {
      await once(owned(secured, signal), 'secureConnect');
      return secured;
    } catch (error) {
      if (/^E[A-Z]+$/.test(codeOf(error)) && codeOf(error) !== 'EPROTO') throw error;
      const hint = /SELF_SIGNED|UNABLE_TO/.test(codeOf(error))
        ? '; for a private CA, use --ca, or give AxiosDownloader its `ca`'
        : '';
      throw new Fault('TLS_FAILED', `no trusted TLS connection could be made${hint}`, error);
    }
  }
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
