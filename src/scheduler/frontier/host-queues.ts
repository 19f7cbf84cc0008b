import { LRUCache } from 'lru-cache';
import { now } from '../../base/clock.js';
import type { CrawlLimits, Pace } from '../../core/scheduling.js';
import { compareRanks, type Entry, type Rank, Tier } from './entry.js';
import { EntryQueue } from './entry-queue.js';
import { Heap } from './heap.js';

/** Paces are kept for this many hosts that asked for room; the one that was used least recently is forgotten. */
const MAX_PACED_HOSTS = 50_000;
/** Hosts with this many requests in flight, or more, count as equally busy. Redis has six bits for the number. */
export const MAX_LOAD = 63;

/** One host's queue. It exists while the host has requests queued or out, or time to sit out. */
export interface Host {
  readonly name: string;
  queue: EntryQueue;
  /** No request of this host that is only in the store ranks before this. Undefined if there is none. */
  stored: Rank | undefined;
  inFlight: number;
  /** By depth, how many requests are out, or soon to be retried, and have not pushed their links. */
  openLevels: Map<number, number> | undefined;
  /** The next request may go at this time; 0 once it has passed. */
  nextAt: number;
  /** What `nextAt` would be if the requests in flight were never sent. */
  owedUntil: number;
  heapIndex: number;
}

/** The rank of a host's next request, in memory or not. */
export function headOf({ queue, stored }: Host): Rank | undefined {
  const first = queue.first();
  return first && (!stored || compareRanks(first, stored) < 0) ? first : stored;
}

/** Whether the host's next request must wait, since a page two or more levels up may yet link to it. */
function isHeldBack({ queue, openLevels }: Host, head: Rank): boolean {
  const first = queue.first();
  if (!openLevels || head !== first || first.tier !== Tier.ordinary) return false;
  for (const level of openLevels.keys()) if (level <= first.depth - 2) return true;
  return false;
}

/** Queues requests by host, and knows which host should be asked next and when. Nothing here sleeps. */
export class HostQueues {
  readonly #hosts = new Map<string, Host>();
  readonly #ready = new Heap<Host>((a, b) => this.#compare(a, b));
  readonly #resting = new Heap<Host>((a, b) => a.nextAt - b.nextAt);
  readonly #delayed = new Heap<Entry>((a, b) => a.due - b.due);
  readonly #paces = new LRUCache<string, Pace>({ maxSize: MAX_PACED_HOSTS, sizeCalculation: () => 1 });

  constructor(public limits: CrawlLimits) {}

  get hostCount(): number {
    return this.#hosts.size;
  }

  add(entry: Entry): void {
    if (entry.due > 0) return this.#delayed.add(entry);
    const host = this.#host(entry.host);
    host.queue.add(entry);
    if (host.queue.first() === entry) this.#settle(host);
  }

  remove(entry: Entry): void {
    if (entry.due > 0) return this.#delayed.remove(entry);
    const host = this.#host(entry.host);
    host.queue.remove(entry);
    this.#settle(host);
  }

  /** The queued requests that are in memory. */
  entries(): Entry[] {
    return [...this.#hosts.values()].flatMap(({ queue }) => queue.all()).concat(this.#delayed.members);
  }

  /** Says where a host's requests in the store begin. */
  setStored(name: string, stored: Rank | undefined): void {
    const host = this.#host(name);
    host.stored = stored && { tier: stored.tier, score: stored.score, sequence: stored.sequence };
    this.#settle(host);
  }

  /** Leaves every queued request to the store, which must hold them all, and returns them. Delayed ones stay. */
  unload(): Entry[] {
    return [...this.#hosts.values()].flatMap((host) => {
      this.setStored(host.name, headOf(host));
      const entries = host.queue.all();
      host.queue = new EntryQueue();
      return entries;
    });
  }

  /**
   * The ready host with the best request. A host that holds half of the threads yields to another
   * that is ready, so that a slow one cannot take them all.
   */
  next(): Host | undefined {
    if (this.#resting.size > 0 || this.#delayed.size > 0) this.#wake(now());
    const best = this.#ready.first();
    if (!best || this.#ready.size === 1 || best.inFlight * 2 < this.limits.threads) return best;
    const other = this.#ready.second() as Host;
    return other.inFlight < best.inFlight && headOf(other)?.tier !== Tier.revisit ? other : best;
  }

  /** Milliseconds until a host or a delayed request has sat out its time; undefined if none is waiting. */
  nextWait(): number | undefined {
    const at = Math.min(this.#resting.first()?.nextAt ?? Infinity, this.#delayed.first()?.due ?? Infinity);
    return at === Infinity ? undefined : Math.max(0, at - now());
  }

  /** Holds back the requests of this one's host that are two or more levels deeper, until `closeLevel`. */
  openLevel(entry: Entry): void {
    const host = this.#host(entry.host);
    addLevel(host, entry);
    this.#settle(host);
  }

  closeLevel(entry: Entry): void {
    const level = entry.openLevel;
    if (level === undefined) return;
    entry.openLevel = undefined;
    const host = this.#host(entry.host);
    const levels = host.openLevels as Map<number, number>;
    const left = (levels.get(level) as number) - 1;
    if (left > 0) return void levels.set(level, left);
    levels.delete(level);
    this.#settle(host);
  }

  /** Takes a queued request out, with a slot of its host. */
  take(entry: Entry, opensLevel: boolean): void {
    const host = this.#host(entry.host);
    if (opensLevel) addLevel(host, entry);
    host.queue.remove(entry);
    host.inFlight++;
    this.#rest(host, this.#gapOf(host));
  }

  release(name: string, sentAgo: number | undefined): void {
    const host = this.#host(name);
    host.inFlight--;
    if (sentAgo === undefined) host.owedUntil = host.nextAt;
    else if (sentAgo === Infinity && host.inFlight === 0) host.nextAt = host.owedUntil;
    this.#owe(host, this.#gapOf(host) - Math.max(0, sentAgo ?? Infinity));
  }

  delay(name: string, { pause = 0, ...changes }: Pace): void {
    const old = this.#paces.get(name);
    const gap = changes.gap ?? old?.gap ?? 0;
    const concurrency = changes.concurrency ?? old?.concurrency ?? Infinity;
    if (gap > 0 || concurrency < this.limits.hostConcurrency) this.#paces.set(name, { gap, concurrency });
    else this.#paces.delete(name);
    this.#owe(this.#host(name), pause);
  }

  /**
   * Of hosts whose next requests are of equal priority, the less busy goes first. By arrival alone, one page's links would
   * all go to their host at once, each on a new connection, while other hosts sat idle.
   */
  #compare(a: Host, b: Host): number {
    const first = headOf(a) as Rank;
    const second = headOf(b) as Rank;
    return (
      first.tier - second.tier ||
      first.score - second.score ||
      this.#loadOf(a) - this.#loadOf(b) ||
      first.sequence - second.sequence
    );
  }

  /** One thread cannot be shared out, and a caller with no limit on threads may never release what it has polled. */
  #loadOf({ inFlight }: Host): number {
    const { threads } = this.limits;
    return threads > 1 && threads < Infinity ? Math.min(inFlight, MAX_LOAD) : 0;
  }

  #gapOf(host: Host): number {
    return Math.max(this.limits.sleepTime, this.#paceOf(host)?.gap ?? 0);
  }

  #paceOf({ name }: Host): Pace | undefined {
    return this.#paces.size === 0 ? undefined : this.#paces.get(name);
  }

  #owe(host: Host, pause: number): void {
    if (pause > 0) host.owedUntil = Math.max(host.owedUntil, now() + pause);
    this.#rest(host, pause);
  }

  #rest(host: Host, pause: number): void {
    if (pause > 0) host.nextAt = Math.max(host.nextAt, now() + pause);
    this.#settle(host);
  }

  #wake(time: number): void {
    for (let entry; (entry = this.#delayed.first()) && entry.due <= time;) {
      this.#delayed.remove(entry);
      entry.due = 0;
      this.add(entry);
      // It is ahead of its host's other requests now.
      this.closeLevel(entry);
    }
    for (let host; (host = this.#resting.first()) && host.nextAt <= time;) {
      this.#resting.remove(host);
      host.nextAt = host.owedUntil = 0;
      this.#settle(host);
    }
  }

  #host(name: string): Host {
    let host = this.#hosts.get(name);
    if (!host) {
      host = {
        name,
        queue: new EntryQueue(),
        stored: undefined,
        inFlight: 0,
        openLevels: undefined,
        nextAt: 0,
        owedUntil: 0,
        heapIndex: -1,
      };
      this.#hosts.set(name, host);
    }
    return host;
  }

  /** Files a host that has changed: as resting, as ready, as busy or held back, or as gone. */
  #settle(host: Host): void {
    if (this.#ready.has(host)) this.#ready.remove(host);
    else if (this.#resting.has(host)) this.#resting.remove(host);
    const slots = Math.min(this.limits.hostConcurrency, this.#paceOf(host)?.concurrency ?? Infinity);
    const head = headOf(host);
    if (host.nextAt > 0) this.#resting.add(host);
    else if (!head) {
      if (host.inFlight === 0 && !host.openLevels?.size) this.#hosts.delete(host.name);
    } else if (host.inFlight < slots && !isHeldBack(host, head)) this.#ready.add(host);
  }
}

function addLevel(host: Host, entry: Entry): void {
  const levels = (host.openLevels ??= new Map<number, number>());
  levels.set((entry.openLevel = entry.depth), (levels.get(entry.depth) ?? 0) + 1);
}
