import type { Client } from 'undici';
import { onFirstUse } from '../../selector/on-first-use.js';
import type { Dialer, Route } from './dialer.js';
import { forgiveSlips } from './leniency.js';

/** Open sockets never exceed the downloads in progress by more than this. */
const MAX_IDLE = 256;
const MAX_HEADER_BYTES = 256 * 1024;

// The package's main file also loads fetch, WebSocket, caches and mocks, which takes four times as long.
const undiciClient = onFirstUse<typeof Client>('undici/lib/dispatcher/client.js');

/** One socket at a time, carrying one request at a time. undici dials again if the server has closed it. */
export class Connection {
  readonly client: Client;
  /** Of the address that the present socket leads to. */
  isPrivate = false;
  #dialling: AbortController | undefined;

  constructor(
    readonly key: string,
    route: Route,
    dialer: Dialer,
  ) {
    this.client = new (undiciClient())(route.origin.href, {
      // Each exchange has one deadline of its own.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveMaxTimeout: 30_000,
      maxHeaderSize: MAX_HEADER_BYTES,
      connect: (_, callback): void => {
        this.#dialling = new AbortController();
        dialer.dial(route, this.#dialling.signal).then(
          ({ socket, isPrivate }) => {
            this.#dialling = undefined;
            this.isPrivate = isPrivate;
            callback(null, socket);
            forgiveSlips(socket);
          },
          (error: Error) => callback(error, null),
        );
      },
    });
  }

  destroy(): void {
    this.client.destroy(null, () => {});
    this.#dialling?.abort();
  }
}

/** Keeps connections for reuse. An idle one does not keep the process alive. */
export class Connections {
  readonly #byRoute = new Map<string, Connection[]>();
  /** Least recently used first. */
  readonly #idle = new Set<Connection>();

  constructor(private readonly dialer: Dialer) {}

  /** The caller gives the connection back, or destroys it. */
  take(route: Route): Connection {
    const { origin, proxy, publicOnly } = route;
    const key = proxy || publicOnly ? `${origin.href} ${publicOnly} ${proxy?.identity}` : origin.href;
    const connection = this.#byRoute.get(key)?.at(-1);
    return connection ? this.#remove(connection) : new Connection(key, route, this.dialer);
  }

  giveBack(connection: Connection): void {
    const others = this.#byRoute.get(connection.key);
    if (others) others.push(connection);
    else this.#byRoute.set(connection.key, [connection]);
    if (this.#idle.add(connection).size <= MAX_IDLE) return;
    const [oldest] = this.#idle;
    this.#remove(oldest).destroy();
  }

  close(): void {
    for (const connection of this.#idle) this.#remove(connection).destroy();
  }

  #remove(connection: Connection): Connection {
    const all = this.#byRoute.get(connection.key) as Connection[];
    if (all.length === 1) this.#byRoute.delete(connection.key);
    else if (all.at(-1) === connection) all.pop();
    else all.splice(all.indexOf(connection), 1);
    this.#idle.delete(connection);
    return connection;
  }
}
