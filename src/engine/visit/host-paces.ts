import { LRUCache } from 'lru-cache';
import type { Pace } from '../../core/scheduling.js';

/** Paces are kept for this many hosts; the one that was used least recently is forgotten. */
const MAX_HOSTS = 20_000;

type Limits = Required<Omit<Pace, 'pause'>>;

const UNLIMITED: Readonly<Limits> = { gap: 0, concurrency: Infinity };

/** Tells the scheduler the strictest of the paces that components ask for, so that none lifts another's limit. */
export class HostPaces {
  readonly #hosts = new LRUCache<string, Map<object, Limits>>({
    maxSize: MAX_HOSTS,
    sizeCalculation: () => 1,
    dispose: (_, host, reason) => reason === 'evict' && this.delayHost(host, UNLIMITED),
  });

  constructor(private readonly delayHost: (host: string, pace: Pace) => void) {}

  /** The call costs next to nothing if the limits are those in force. */
  ask(asker: object, host: string, pace: Pace): void {
    if (pace.pause && pace.pause > 0) this.delayHost(host, { pause: pace.pause });
    const known = this.#hosts.get(host);
    const old = known?.get(asker) ?? UNLIMITED;
    const { gap = old.gap, concurrency = old.concurrency } = pace;
    if (gap === old.gap && concurrency === old.concurrency) return;
    const asked = (known ?? new Map<object, Limits>()).set(asker, { gap, concurrency });
    const strictest = {
      gap: Math.max(...Array.from(asked.values(), (limits) => limits.gap)),
      concurrency: Math.max(1, Math.min(...Array.from(asked.values(), (limits) => limits.concurrency))),
    };
    if (strictest.gap === 0 && strictest.concurrency === Infinity) this.#hosts.delete(host);
    else this.#hosts.set(host, asked);
    this.delayHost(host, strictest);
  }
}
