import type { Page } from '../core/page.js';
import type { Fields } from '../core/result-items.js';
import { addCount, type Counters } from '../core/stats.js';

/** Hosts and field names come from the web, so only this many of each get counters of their own. */
const MAX_NAMES = 1000;

/** Whether a field holds something: not null, not blank text, not NaN and not an empty list. */
export function isFilled(value: unknown): boolean {
  if (typeof value === 'string') return /\S/.test(value);
  return value != null && !Number.isNaN(value) && !(Array.isArray(value) && value.length === 0);
}

interface Sum<Name> {
  name: Name;
  count: number;
  total: number;
}

/** For each of the first names to come: how many amounts were added since they were last taken, and their total. */
class Sums<Name> {
  readonly #sums = new Map<Name, Sum<Name>>();
  readonly #changed: Sum<Name>[] = [];

  add(name: Name, amount: number): void {
    let sum = this.#sums.get(name);
    if (!sum) {
      if (this.#sums.size >= MAX_NAMES) return;
      this.#sums.set(name, (sum = { name, count: 0, total: 0 }));
    }
    if (sum.count++ === 0) this.#changed.push(sum);
    sum.total += amount;
  }

  take(use: (name: Name, count: number, total: number) => void): void {
    for (const sum of this.#changed.splice(0)) {
      use(sum.name, sum.count, sum.total);
      sum.count = sum.total = 0;
    }
  }
}

/**
 * The counts that the run loop sends with the next commit: `items`, `retries`, `redirects`, `bytes`, `fromCache`,
 * `blockedHost:<host>`, `blockedProxy:<proxy>`,
 * `skipped:<reason>` for links, `status:<code>`, `field:<name>` (items in which it is filled), `answers:<host>` and
 * `answerMs:<host>`, and `time:<start>+<width>` (pages in that span of the run, in seconds).
 */
export class CounterBuffer {
  #counters = new Map<string, number>();
  readonly #statuses = new Sums<number>();
  readonly #hosts = new Sums<string>();
  readonly #fields = new Sums<string>();
  readonly #skips = new Sums<string>();
  readonly #blocks = new Sums<string>();

  count(name: string, amount = 1): void {
    addCount(this.#counters, name, amount);
  }

  /** Counts what crossed the network for a downloaded page. */
  countDownload(page: Page, took: number): void {
    const { received, file, body } = page.init;
    if (received === null) return;
    this.#statuses.add(received?.status ?? page.getStatusCode(), received?.bytes ?? file?.bytes ?? body?.length ?? 0);
    this.#hosts.add(page.getRequest().address.origin.host, took);
  }

  countSkip(reason: string): void {
    this.#skips.add(reason, 1);
  }

  countBlock(host: string, proxy: string | undefined): void {
    this.#blocks.add(`blockedHost:${host}`, 1);
    if (proxy) this.#blocks.add(`blockedProxy:${proxy}`, 1);
  }

  countItem(fields: Fields): void {
    this.count('items');
    for (const name in fields) this.#fields.add(name, isFilled(fields[name]) ? 1 : 0);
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
    this.#statuses.take((status, answers, bytes) => {
      counters.set(`status:${status}`, answers);
      addCount(counters, 'bytes', bytes);
    });
    this.#fields.take((name, _, filled) => counters.set(`field:${name}`, filled));
    this.#skips.take((reason, links) => addCount(counters, `skipped:${reason}`, links));
    this.#blocks.take((name, blocks) => counters.set(name, blocks));
    this.#hosts.take((host, answers, ms) =>
      counters.set(`answers:${host}`, answers).set(`answerMs:${host}`, Math.round(ms)),
    );
    this.#counters = new Map();
    return counters;
  }
}
