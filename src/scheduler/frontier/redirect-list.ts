import type { RequestData } from '../../core/request-data.js';
import type { Redirected } from '../../core/scheduling.js';

/** A target that one request was led to is no news, so only this many are remembered in case a second follows. */
const MAX_LONE_TARGETS = 10_000;

/** A request that temporary redirects led to `target`. */
export interface RedirectRecord {
  target: string;
  /** The request as it was first queued. */
  data: RequestData;
  revisit: boolean;
  /** Whether the target reads like a login, or another request was led there too. */
  isListed: boolean;
  /** The counter that its end added to, or empty for none. Undefined while the request is out. */
  counted?: string;
}

/** The requests that temporary redirects led elsewhere, by key and by target. */
export class RedirectList {
  readonly #records = new Map<string, RedirectRecord>();
  readonly #keysByTarget = new Map<string, Set<string>>();
  /** Oldest first. */
  readonly #unlisted = new Set<string>();

  /** `changed` gathers the keys whose records a durable store has to write. */
  constructor(
    stored: Iterable<[string, RedirectRecord]> = [],
    private readonly changed?: Set<string>,
  ) {
    for (const [key, record] of stored) this.#insert(key, record);
  }

  get listedCount(): number {
    return this.#records.size - this.#unlisted.size;
  }

  get(key: string): RedirectRecord | undefined {
    return this.#records.size === 0 ? undefined : this.#records.get(key);
  }

  /** Returns how many requests have been led to the record's target. */
  add(key: string, record: RedirectRecord): number {
    const keys = this.#insert(key, record);
    if (keys.size > 1) for (const listed of keys.size === 2 ? keys : [key]) this.update(listed, { isListed: true });
    if (this.#unlisted.size > MAX_LONE_TARGETS) this.remove(this.#unlisted.values().next().value as string);
    return keys.size;
  }

  update(key: string, changes: Partial<RedirectRecord>): void {
    Object.assign(this.#records.get(key) as RedirectRecord, changes);
    if (changes.isListed) this.#unlisted.delete(key);
    this.changed?.add(key);
  }

  remove(key: string): void {
    const { target } = this.#records.get(key) as RedirectRecord;
    const keys = this.#keysByTarget.get(target) as Set<string>;
    if (keys.delete(key) && keys.size === 0) this.#keysByTarget.delete(target);
    this.#records.delete(key);
    this.#unlisted.delete(key);
    this.changed?.add(key);
  }

  clear(): void {
    for (const key of this.#records.keys()) this.remove(key);
  }

  /** The keys of the requests that were led to `target`; with none, of all that are listed. */
  keys(target?: string): string[] {
    if (target !== undefined) return [...(this.#keysByTarget.get(target) ?? [])];
    return [...this.#records.keys()].filter((key) => !this.#unlisted.has(key));
  }

  list(most: number): Redirected[] {
    const records = (most === 0 ? [] : this.keys().slice(0, most)).map((key) => this.get(key) as RedirectRecord);
    return records.map(({ data, target }) => ({ url: data.url, target }));
  }

  #insert(key: string, record: RedirectRecord): Set<string> {
    const keys = this.#keysByTarget.get(record.target) ?? new Set();
    this.#keysByTarget.set(record.target, keys.add(key));
    this.#records.set(key, record);
    if (!record.isListed) this.#unlisted.add(key);
    return keys;
  }
}
