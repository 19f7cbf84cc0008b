import type { Answer } from './outcome.js';
import type { Fields } from './result-items.js';
import { addCount, type Counters } from './stats.js';

/** Hosts and field names come from the web, so only this many of each get counters of their own. */
const MAX_NAMES = 1000;

/** Whether a field holds something: not null, not blank text, not NaN and not an empty list. */
export function isFilled(value: unknown): boolean {
  if (typeof value === 'string') return /\S/.test(value);
  return value != null && !Number.isNaN(value) && !(Array.isArray(value) && value.length === 0);
}

/**
 * The counts that the run loop sends with the next commit: `items`, `retries`, `redirects`, `bytes`,
 * `skipped:<reason>` for links, `status:<code>`, `field:<name>` (items in which it is filled), `answers:<host>` and
 * `answerMs:<host>`, and `time:<start>+<width>` (pages in that span of the run, in seconds).
 */
export class Tally {
  #counters = new Map<string, number>();
  #statuses = new Map<number, number>();
  #hosts = new Map<string, { answers: number; ms: number }>();
  #fields = new Map<string, number>();
  readonly #namedHosts = new Set<string>();
  readonly #namedFields = new Set<string>();

  count(name: string, amount = 1): void {
    addCount(this.#counters, name, amount);
  }

  countAnswer(host: string, { status, bytes, took }: Answer): void {
    this.count('bytes', bytes);
    this.#statuses.set(status, (this.#statuses.get(status) ?? 0) + 1);
    if (!hasRoom(this.#namedHosts, host)) return;
    const times = this.#hosts.get(host) ?? { answers: 0, ms: 0 };
    times.answers += 1;
    times.ms += took;
    this.#hosts.set(host, times);
  }

  countItem(fields: Fields): void {
    this.count('items');
    for (const name in fields) {
      if (hasRoom(this.#namedFields, name)) addCount(this.#fields, name, isFilled(fields[name]) ? 1 : 0);
    }
  }

  /** Spans widen as the run ages, so that a run of any length has a few hundred of them. */
  countPages(pages: number, runStartedAt: number): void {
    const age = Math.max(0, (Date.now() - runStartedAt) / 1000);
    const width = 2 ** Math.max(0, Math.floor(Math.log2(age)) - 5);
    if (pages > 0) this.count(`time:${Math.floor(age / width) * width}+${width}`, pages);
  }

  /** The counts since the last call. */
  take(): Counters {
    const counters = this.#counters;
    for (const [status, n] of this.#statuses) counters.set(`status:${status}`, n);
    for (const [name, n] of this.#fields) counters.set(`field:${name}`, n);
    for (const [host, { answers, ms }] of this.#hosts) {
      counters.set(`answers:${host}`, answers).set(`answerMs:${host}`, Math.round(ms));
    }
    this.#counters = new Map();
    this.#statuses = new Map();
    this.#hosts = new Map();
    this.#fields = new Map();
    return counters;
  }
}

function hasRoom(names: Set<string>, name: string): boolean {
  if (names.size < MAX_NAMES) names.add(name);
  return names.has(name);
}
