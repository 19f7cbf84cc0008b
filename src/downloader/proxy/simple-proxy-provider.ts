import { now } from '../../base/clock.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import { Proxy, type ProxyProvider } from './proxy.js';

const FIRST_REST = 30_000;
const LONGEST_REST = 600_000;

type Rest = { until: number; length: number };

/**
 * Uses its proxies in turn. A dead one rests for 30 s, and twice as long each time that it is still dead. One that a
 * site has blocked rests in the same way, for that host alone.
 */
export class SimpleProxyProvider implements ProxyProvider {
  readonly #proxies: Proxy[];
  /** The one that failed longest ago comes first. */
  readonly #rests = new Map<Proxy, Rest>();
  /** By host. */
  readonly #blocks = new Map<string, Map<Proxy, Rest>>();
  #turn = 0;

  constructor(proxies: Iterable<Proxy | string>) {
    this.#proxies = Array.from(proxies, (proxy) => (proxy instanceof Proxy ? proxy : Proxy.from(proxy)));
    if (this.#proxies.length === 0) throw new UsageError('SimpleProxyProvider needs at least one proxy');
  }

  /** A pool of these proxies. A string is a URL, such as `socks5://user:password@host:1080`. */
  static from(...proxies: (Proxy | string)[]): SimpleProxyProvider {
    return new SimpleProxyProvider(proxies);
  }

  /** When all are resting one is tried anyway: a request never goes direct. */
  getProxy(request?: Request): Proxy {
    const blocks = request && this.#blocks.get(request.address.origin.host);
    const [deadLongest] = this.#rests.keys();
    return this.#nextAlive((proxy) => !isResting(blocks?.get(proxy))) ?? this.#nextAlive(() => true) ?? deadLongest;
  }

  returnProxy(proxy: Proxy, page: Page | null, task: Task, isDead: boolean): void {
    const last = this.#rests.get(proxy);
    if (page || isDead) this.#rests.delete(proxy);
    if (isDead) this.#rests.set(proxy, this.#rest(last, task, `the proxy ${proxy.toString()} failed`));
  }

  onBlocked(proxy: Proxy, page: Page, task: Task): boolean {
    const { host } = page.getRequest().address.origin;
    const blocks = this.#blocks.get(host) ?? new Map<Proxy, Rest>();
    blocks.set(proxy, this.#rest(blocks.get(proxy), task, `the proxy ${proxy.toString()} is blocked by ${host}`));
    this.#blocks.set(host, blocks);
    return this.#proxies.some((other) => !isResting(blocks.get(other)) && !isResting(this.#rests.get(other)));
  }

  #nextAlive(isWanted: (proxy: Proxy) => boolean): Proxy | undefined {
    for (let tried = 0; tried < this.#proxies.length; tried++) {
      const proxy = this.#proxies[this.#turn++ % this.#proxies.length];
      if (!isResting(this.#rests.get(proxy)) && isWanted(proxy)) return proxy;
    }
    return undefined;
  }

  /** Requests that were in flight together fail together, and count as one failure. */
  #rest(last: Rest | undefined, task: Task, reason: string): Rest {
    if (last && isResting(last)) return last;
    const length = last && now() < last.until + LONGEST_REST ? Math.min(last.length * 2, LONGEST_REST) : FIRST_REST;
    if (this.#proxies.length > 1) task.getLogger().warn(`${reason}, and rests for ${length / 1000} s`);
    return { until: now() + length, length };
  }
}

function isResting(rest: Rest | undefined): boolean {
  return rest !== undefined && rest.until > now();
}
