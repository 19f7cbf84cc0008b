import { now } from '../../base/clock.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Task } from '../../core/task.js';
import { Proxy, type ProxyProvider } from './proxy.js';

const FIRST_REST = 30_000;
const LONGEST_REST = 600_000;

/** Uses its proxies in turn. A dead one is rested for 30 s, and twice as long each time that it is still dead. */
export class SimpleProxyProvider implements ProxyProvider {
  readonly #proxies: Proxy[];
  /** The one that failed longest ago comes first. */
  readonly #rests = new Map<Proxy, { until: number; length: number }>();
  #turn = 0;

  constructor(proxies: Iterable<Proxy | string>) {
    this.#proxies = Array.from(proxies, (proxy) => (proxy instanceof Proxy ? proxy : Proxy.from(proxy)));
    if (this.#proxies.length === 0) throw new UsageError('SimpleProxyProvider needs at least one proxy');
  }

  static from(...proxies: (Proxy | string)[]): SimpleProxyProvider {
    return new SimpleProxyProvider(proxies);
  }

  /** When all are resting one is tried anyway: a request never goes direct. */
  getProxy(): Proxy {
    for (let tried = 0; tried < this.#proxies.length; tried++) {
      const proxy = this.#proxies[this.#turn++ % this.#proxies.length];
      const rest = this.#rests.get(proxy);
      if (!rest || rest.until <= now()) return proxy;
    }
    const [longestAgo] = this.#rests.keys();
    return longestAgo;
  }

  returnProxy(proxy: Proxy, page: Page | null, task: Task, isDead: boolean): void {
    let rest = this.#rests.get(proxy);
    if (page || isDead) this.#rests.delete(proxy);
    if (!isDead) return;
    if (!rest || rest.until <= now()) {
      const length = rest ? Math.min(rest.length * 2, LONGEST_REST) : FIRST_REST;
      rest = { until: now() + length, length };
      if (this.#proxies.length > 1)
        task.getLogger().warn(`the proxy ${proxy.toString()} failed, and rests for ${length / 1000} s`);
    }
    this.#rests.set(proxy, rest);
  }
}
