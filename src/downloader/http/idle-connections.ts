import { readFileSync } from 'node:fs';
import type { Connection } from './connection.js';

/** How many connections stay idle at first, and once a crawl has come back to a host whose connection had to go. */
const MAX_IDLE = { atFirst: 256, later: 1024 };
/** Beyond the first limit, idle connections take no more than this share of the files that the process may open. */
const SHARE_OF_FILES = 1 / 4;

/** The connections that wait for a request. When there are too many, the one that has waited longest is closed. */
export class IdleConnections {
  /** With the keys of their routes, least recently used first. */
  readonly #keys = new Map<Connection, string>();
  /** The latest routes that lost a connection which the later limit would have kept. Undefined once that applies. */
  #evicted: Set<string> | undefined = new Set();
  #limit = MAX_IDLE.atFirst;

  has(connection: Connection): boolean {
    return this.#keys.has(connection);
  }

  add(connection: Connection, key: string): void {
    if (this.#keys.set(connection, key).size <= this.#limit) return;
    const [[oldest, itsKey]] = this.#keys;
    this.retire(oldest);
    const evicted = this.#evicted?.add(itsKey);
    if (evicted && evicted.size > MAX_IDLE.later - MAX_IDLE.atFirst) evicted.delete(evicted.values().next().value!);
  }

  delete(connection: Connection): void {
    this.#keys.delete(connection);
  }

  /** Closes a connection, idle or not, once its requests have ended. */
  retire(connection: Connection): void {
    this.delete(connection);
    connection.close();
  }

  retireAll(): void {
    for (const connection of this.#keys.keys()) this.retire(connection);
  }

  /** Notes that a route needs a new connection. */
  noteMiss(key: string): void {
    if (!this.#evicted?.has(key)) return;
    this.#evicted = undefined;
    this.#limit = Math.max(MAX_IDLE.atFirst, Math.min(MAX_IDLE.later, maxOpenFiles() * SHARE_OF_FILES));
  }
}

/** Only Linux tells. Elsewhere Node gets a limit of ten thousand or more as it starts. */
function maxOpenFiles(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}
