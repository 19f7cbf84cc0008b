import type { CrawlState, Failure } from '../../core/scheduling.js';
import type { Entry, Rank } from './entry.js';
import { RedirectList } from './redirect-list.js';
import { SeenTable } from './seen-table.js';

/** The flags of a mark. */
export const PENDING = 1; // queued or out
export const DELIVERED = 2;
export const FOLLOWED = 4; // its links have been pushed
export const FAILED = 8;

/** A mark is all that is remembered of a page: its least depth and its flags. 0 is a page never seen. */
export function markOf(depth: number, flags: number): number {
  return ((depth + 1) << 4) | flagsIn(flags);
}

export function depthIn(mark: number): number | undefined {
  return mark === 0 ? undefined : (mark >> 4) - 1;
}

export function flagsIn(mark: number): number {
  return mark & 15;
}

/** Where a frontier keeps what it knows. A durable store may also hold queued requests that are not in memory. */
export interface FrontierStore {
  readonly counters: Map<string, number>;
  readonly redirects: RedirectList;
  getMark(key: string): number;
  setMark(key: string, mark: number, url: string): void;
  /** The entry was queued or changed. Any failure of its key is forgotten. */
  queued(entry: Entry): void;
  /** The entry has ended. `isCut` says that it had a link beyond the level limit. */
  ended(entry: Entry, failure: Failure | undefined, isCut: boolean): void;
  failureOf(key: string): Failure | undefined;
  failures(most: number): Failure[];
  /** A pending request that is not in memory. */
  loadEntry(key: string): Entry | undefined;
  /** Up to `most` of a host's stored requests, in order, from a rank on. Some may be in memory, or have ended since. */
  loadEntries(host: string, from: Rank, most: number): Entry[];
  /** Forgets every page, and every failure. Pending requests that are not in memory keep their marks. */
  forget(): void;
}

/** A store that ends with the process. */
export class MemoryStore implements FrontierStore {
  readonly counters = new Map<string, number>();
  readonly redirects = new RedirectList();
  readonly #failures = new Map<string, Failure>();
  #seen = new SeenTable();

  getMark(key: string): number {
    return this.#seen.get(key);
  }

  setMark(key: string, mark: number): void {
    this.#seen.set(key, mark);
  }

  queued(entry: Entry): void {
    if (this.#failures.size > 0) this.#failures.delete(entry.key);
  }

  ended(entry: Entry, failure: Failure | undefined): void {
    if (failure) this.#failures.set(entry.key, failure);
  }

  failureOf(key: string): Failure | undefined {
    return this.#failures.get(key);
  }

  failures(most: number): Failure[] {
    return most === 0 ? [] : [...this.#failures.values()].slice(0, most);
  }

  loadEntry(): undefined {}

  loadEntries(): Entry[] {
    return [];
  }

  forget(): void {
    this.#seen = new SeenTable();
    this.#failures.clear();
  }
}

/** What a store says of its crawl, with at most `most` failures and as many redirected requests. */
export function stateOf(store: FrontierStore, most: number): Omit<CrawlState, 'run'> {
  const counters = new Map(store.counters).set('redirected', store.redirects.listedCount);
  return { counters, failures: store.failures(most), redirected: store.redirects.list(most) };
}
