import type { Client } from 'undici';
import { onFirstUse } from '../../base/on-first-use.js';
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
  /** Least recently used first. */
  readonly #idle: Connection[] = [];

  constructor(private readonly dialer: Dialer) {}

  /** The caller gives the connection back, or destroys it. */
  take(route: Route): Connection {
    const { origin, proxy, publicOnly } = route;
    const key = proxy || publicOnly ? `${origin.href} ${publicOnly} ${proxy?.identity}` : origin.href;
    if (this.#idle.at(-1)?.key === key) return this.#idle.pop()!;
    const at = this.#idle.findLastIndex((connection) => connection.key === key);
    return at < 0 ? new Connection(key, route, this.dialer) : this.#idle.splice(at, 1)[0];
  }

  giveBack(connection: Connection): void {
    if (this.#idle.push(connection) > MAX_IDLE) this.#idle.shift()!.destroy();
  }

  close(): void {
    for (const connection of this.#idle.splice(0)) connection.destroy();
  }
}
