import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../base/clock.js';
import type { Connection } from './connection.js';
import type { Dialer, Route } from './dialer.js';
import { codeOf } from './faults.js';
import { Http1Connection } from './http1.js';
import { Http2Connection } from './http2.js';
import { IdleConnections } from './idle-connections.js';

/** How long a route keeps to HTTP/1.1 after HTTP/2 has failed on it or was not offered, and how many are remembered. */
const HTTP1_PERIOD = 600_000;
const MAX_HTTP1_ROUTES = 10_000;
/** How long requests wait for another's handshake, which may give them all one HTTP/2 connection. */
const HANDSHAKE_WAIT = 1000;

/**
 * Keeps connections for reuse. undici's Agent fails the tests: it has no limit on idle sockets across hosts, and a
 * deadline cannot stop it from dialling.
 */
export class Pool {
  readonly #open = new Map<string, Set<Connection>>();
  readonly #idle = new IdleConnections();
  readonly #handshakes = new Map<string, Promise<unknown>>();
  readonly #http1Until = new Map<string, number>();

  constructor(private readonly dialer: Dialer) {}

  /** An open connection with room, if there is one. The caller must send on it at once. */
  reuse(route: Route): Connection | undefined {
    let found: Connection | undefined;
    for (const connection of this.#open.get(keyOf(route)) ?? []) if (connection.hasRoom) found = connection;
    if (found) this.#idle.delete(found);
    return found;
  }

  /** Resolves when a handshake that is under way has shown whether its connection can be shared. */
  handshake(route: Route): Promise<unknown> | undefined {
    return this.#handshakes.get(keyOf(route));
  }

  /** A new connection. The caller must send on it or close it. */
  async open(route: Route, signal: AbortSignal): Promise<Connection> {
    const key = keyOf(route);
    const { origin, httpVersion } = route;
    const mayChoose = origin.secure && !httpVersion;
    const avoidsHttp2 = mayChoose && (this.#http1Until.get(key) ?? 0) > now();
    const version = httpVersion ?? (mayChoose && !avoidsHttp2 ? undefined : 1);
    this.#idle.noteMiss(key);
    const opening = this.#dial(key, { ...route, httpVersion: version }, signal);
    if (version !== 1 && !this.#handshakes.has(key)) {
      const known = opening.then((connection) => connection.settled);
      const settled = Promise.race([known.catch(() => {}), sleep(HANDSHAKE_WAIT, undefined, { ref: false })]);
      this.#handshakes.set(
        key,
        settled.then(() => this.#handshakes.delete(key)),
      );
    }
    return opening.catch((error: Error) => {
      if (!avoidsHttp2 || !codeOf(error.cause).endsWith('NO_APPLICATION_PROTOCOL')) throw error;
      // The server speaks nothing but HTTP/2.
      this.#http1Until.delete(key);
      return this.open(route, signal);
    });
  }

  /** After a timeout or a reset, sees to it that the route's next request goes on a new HTTP/1.1 connection. */
  distrust(route: Route): void {
    const key = keyOf(route);
    if (route.origin.secure) this.#keepToHttp1(key);
    for (const connection of this.#open.get(key) ?? []) {
      if (connection.version === 2 || this.#idle.has(connection)) this.#idle.retire(connection);
    }
  }

  /** Closes the idle connections. */
  close(): void {
    this.#idle.retireAll();
    this.dialer.close();
  }

  async #dial(key: string, route: Route, signal: AbortSignal): Promise<Connection> {
    // Only a request that may not be repeated dials while a connection is idle. Its own takes that one's place.
    const spare = Array.from(this.#open.get(key) ?? []).find((sibling) => this.#idle.has(sibling));
    if (spare) this.#idle.retire(spare);
    const { socket, isPrivate, isHttp2 } = await this.dialer.dial(route, signal);
    if (route.httpVersion === undefined && !isHttp2) this.#keepToHttp1(key);
    const onIdle = (): void => {
      if (route.options.agent?.keepAlive === false || socket.destroyed) return connection.close();
      this.#idle.add(connection, key);
    };
    const connection = new (isHttp2 ? Http2Connection : Http1Connection)(socket, isPrivate, route.origin.href, onIdle);
    const siblings = this.#open.get(key) ?? new Set();
    this.#open.set(key, siblings.add(connection));
    socket.once('close', () => {
      this.#idle.delete(connection);
      siblings.delete(connection);
      if (siblings.size === 0) this.#open.delete(key);
    });
    return connection;
  }

  #keepToHttp1(key: string): void {
    if (this.#http1Until.size >= MAX_HTTP1_ROUTES) this.#http1Until.clear();
    this.#http1Until.set(key, now() + HTTP1_PERIOD);
  }
}

const ids = new WeakMap<object, number>();
let lastId = 0;

/** Equal for routes that may share connections. */
function keyOf({ origin, proxy, publicOnly, httpVersion, options: { agent, family, lookup } }: Route): string {
  if (!(proxy || httpVersion || agent || family || lookup)) return publicOnly ? `${origin.href} ` : origin.href;
  return [origin.href, publicOnly, httpVersion, idOf(agent), family, idOf(lookup), proxy?.identity].join(' ');
}

function idOf(value: object | undefined): number | undefined {
  if (value && !ids.has(value)) ids.set(value, ++lastId);
  return value && ids.get(value);
}
