import { LRUCache } from 'lru-cache';
import type { PolicyContext } from '../engine/outcome.js';

/** State is kept for this many hosts; the one that was used least recently is forgotten. */
export const MAX_HOSTS = 20_000;

/** What one policy wants for a host. */
export interface Limits {
  gap: number;
  concurrency: number;
}

type Asker = 'robots' | 'throttle';

export const UNLIMITED: Readonly<Limits> = { gap: 0, concurrency: Infinity };

/** Tells the scheduler the strictest of what the policies want, so that none lifts another's limit. */
export class HostPaces {
  readonly #hosts = new LRUCache<string, Record<Asker, Limits>>({
    maxSize: MAX_HOSTS,
    sizeCalculation: () => 1,
    dispose: (_, host, reason) => reason === 'evict' && this.delayHost(host, UNLIMITED),
  });

  constructor(private readonly delayHost: PolicyContext['delayHost']) {}

  /** It costs next to nothing if the limits are those in force. */
  limit(host: string, asker: Asker, limits: Limits): void {
    const asked = this.#hosts.get(host);
    const old = asked?.[asker] ?? UNLIMITED;
    if (old.gap === limits.gap && old.concurrency === limits.concurrency) return;
    const next = { robots: UNLIMITED, throttle: UNLIMITED, ...asked, [asker]: limits };
    const { robots, throttle } = next;
    const gap = Math.max(robots.gap, throttle.gap);
    const concurrency = Math.min(robots.concurrency, throttle.concurrency);
    if (gap === 0 && concurrency === Infinity) this.#hosts.delete(host);
    else this.#hosts.set(host, next);
    this.delayHost(host, { gap, concurrency });
  }

  pause(host: string, pause: number): void {
    if (pause > 0) this.delayHost(host, { pause });
  }
}
