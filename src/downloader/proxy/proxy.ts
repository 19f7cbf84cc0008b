import { unescape } from 'node:querystring';
import { badValue, checkInteger } from '../../core/checks.js';
import type { MaybePromise } from '../../core/contracts.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';

const DEFAULT_PORTS = { http: 80, https: 443, socks5: 1080, socks5h: 1080 };

/** With `socks5`, host names are resolved on this machine; with the others, by the proxy. */
export type ProxyScheme = keyof typeof DEFAULT_PORTS;

/** Chooses a proxy for each download. */
export interface ProxyProvider {
  /** Null for a direct connection. */
  getProxy(request: Request, task: Task): MaybePromise<Proxy | null | undefined>;
  /** After each use. `page` is null if the download failed, and `isDead` says that the proxy seems to be the cause. */
  returnProxy?(proxy: Proxy, page: Page | null, task: Task, isDead: boolean): MaybePromise<unknown>;
  /**
   * A page that came through `proxy` was refused with a `BlockedError`. Return true if another proxy is ready for that
   * page's host; otherwise the host is slowed.
   */
  onBlocked?(proxy: Proxy, page: Page, task: Task): MaybePromise<boolean | void>;
}

/** One proxy server. Printing it never shows its credentials. */
export class Proxy {
  readonly #username: string | undefined;
  readonly #password: string | undefined;

  constructor(
    private readonly host: string,
    private readonly port: number,
    username?: string,
    password?: string,
    private readonly scheme: ProxyScheme = 'http',
  ) {
    if (typeof host !== 'string' || !/^[\w.:-]+$/.test(host)) {
      throw new UsageError("a proxy's host must be a name or an IP address; for a URL, use Proxy.from");
    }
    checkInteger("a proxy's port", port, 1, 65_535);
    if (!Object.hasOwn(DEFAULT_PORTS, scheme))
      throw badValue("a proxy's scheme", 'http, https, socks5 or socks5h', scheme);
    this.#username = username;
    this.#password = password;
  }

  /** From `scheme://user:password@host:port`. With no scheme it is an HTTP proxy. */
  static from(url: string | URL): Proxy {
    const text = String(url).trim();
    const parsed = URL.parse(text.includes('://') ? text : `http://${text}`);
    if (!parsed?.hostname || parsed.pathname.length > 1 || parsed.search || parsed.hash) {
      const shown = text.replace(/^(\w+:\/\/)?.*@/s, '$1***@');
      throw new UsageError(
        `"${shown}" is not a proxy: write scheme://user:password@host:port, with the password percent-encoded`,
      );
    }
    const { hostname, port, username, password, protocol } = parsed;
    const scheme = protocol.slice(0, -1) as ProxyScheme;
    const credentials = username || password ? [unescape(username), unescape(password)] : [];
    const host = hostname.replace(/^\[|\]$/g, '');
    return new Proxy(host, Number(port) || (DEFAULT_PORTS[scheme] ?? 1), credentials[0], credentials[1], scheme);
  }

  /** How the proxy is spoken to: `http`, `https`, `socks5` or `socks5h`. */
  getScheme(): ProxyScheme {
    return this.scheme;
  }

  /** The proxy's name or IP address. */
  getHost(): string {
    return this.host;
  }

  /** The proxy's port. */
  getPort(): number {
    return this.port;
  }

  /** The user that logs in to the proxy, or null. */
  getUsername(): string | null {
    return this.#username ?? null;
  }

  /** That user's password, or null. */
  getPassword(): string | null {
    return this.#password ?? null;
  }

  /** @internal The value of the Proxy-Authorization header, if there are credentials. */
  get authorization(): string | undefined {
    if (this.#username === undefined) return undefined;
    return `Basic ${Buffer.from(`${this.#username}:${this.#password ?? ''}`).toString('base64')}`;
  }

  /** @internal Equal for proxies that may share connections. It holds the credentials. */
  get identity(): string {
    return `${this.toString()} ${this.#username}:${this.#password}`;
  }

  /** The proxy's URL without its user and password. */
  toString(): string {
    return `${this.scheme}://${hostAndPort(this.host, this.port)}`;
  }
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
