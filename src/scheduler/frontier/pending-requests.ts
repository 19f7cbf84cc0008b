import { now } from '../../base/clock.js';
import type { Request } from '../../core/request.js';
import type { CrawlLimits, Idle } from '../../core/scheduling.js';
import { addCount } from '../../core/stats.js';
import { type DepthRule, effectivePriority, isBreadthFirst, LONGEST_HOLD_FOR_RETRY } from '../depth.js';
import { type Entry, newEntry, type Rank, Tier } from './entry.js';
import { headOf, type Host, HostQueues } from './host-queues.js';
import { type FrontierStore, PENDING } from './store.js';

/** Requests are read back from a durable store this many at a time, and fewer when many hosts share the memory. */
const LOAD_A_HOST = 500;
const LOAD_IN_ALL = 10_000;

/** The requests that are queued or out, in the order that they should go. Those in memory are a window on the store's. */
export class PendingRequests {
  readonly hosts: HostQueues;
  readonly out = new Map<string, Entry>();
  /** Queued requests by key. It is made on first use, since a crawl with no level limit and no redirect never asks. */
  #index: Map<string, Entry> | undefined;
  #held = 0;
  #revisitsOut = 0;

  constructor(
    private readonly rule: DepthRule,
    private readonly store: FrontierStore,
    limits: CrawlLimits,
  ) {
    this.hosts = new HostQueues(limits);
  }

  get sizeInMemory(): number {
    return this.#held + this.out.size;
  }

  get queued(): number {
    return this.#count('left') - this.out.size;
  }

  inMemory(): Entry[] {
    return [...this.out.values(), ...this.hosts.entries()];
  }

  /** The pending request with this key, which is brought into memory if need be. */
  find(key: string): Entry | undefined {
    const entry = this.#inMemory(key);
    if (entry) return entry;
    const stored = this.store.getMark(key) & PENDING ? this.store.loadEntry(key) : undefined;
    if (stored) this.#hold(stored);
    return stored;
  }

  add(request: Request, tier: number): void {
    addCount(this.store.counters, 'sequence');
    const sequence = this.#count('sequence') * (this.rule.order === 'lifo' ? -1 : 1);
    const entry = newEntry(request, { tier, score: this.#scoreOf(request, tier), sequence });
    this.#countLeft(entry, 1);
    this.#hold(entry);
    this.store.queued(entry);
  }

  /** Moves a queued request to a lesser depth. */
  lower(entry: Entry, depth: number): void {
    this.hosts.remove(entry);
    this.#requeue(entry, depth);
  }

  /** Queues a request that is out again, as `request`, ahead of all others once `delay` has passed. */
  putBack(entry: Entry, request: Request, depth: number, delay: number): void {
    this.#setOut(entry, false);
    this.hosts.closeLevel(entry);
    this.#list(entry);
    entry.request = request;
    entry.host = request.address.origin.host;
    entry.tier = Tier.putBack;
    entry.due = delay > 0 ? now() + delay : 0;
    this.#requeue(entry, depth);
    if (this.#opensLevels && delay > 0 && entry.due - entry.polledAt <= LONGEST_HOLD_FOR_RETRY)
      this.hosts.openLevel(entry);
  }

  /** Holds a queued request back for a moment. It keeps its rank. */
  postpone(entry: Entry, delay: number): void {
    this.hosts.remove(entry);
    entry.due = now() + delay;
    this.hosts.add(entry);
  }

  /** Removes a request that has ended, whether it was out or still queued. */
  remove(entry: Entry): void {
    if (this.out.has(entry.key)) this.#setOut(entry, false);
    else {
      this.hosts.remove(entry);
      this.#unlist(entry);
    }
    this.hosts.closeLevel(entry);
    this.#countLeft(entry, -1);
  }

  /** The request that should go now, if the limits let one go. */
  peek(): Entry | undefined {
    if (this.#isAtMaxPages()) return undefined;
    for (let host; (host = this.hosts.next());) {
      const head = headOf(host) as Rank;
      if (head.tier === Tier.revisit && this.#hasOrdinaryWork()) return undefined;
      if (head !== host.stored) return head as Entry;
      this.#load(host, head);
    }
    return undefined;
  }

  take(entry: Entry): void {
    entry.polledAt ||= now();
    this.hosts.take(entry, this.#opensLevels);
    this.#unlist(entry);
    this.#setOut(entry, true);
  }

  whyEmpty(): Idle {
    if (this.queued > 0 && !this.#isAtMaxPages()) return { kind: 'waiting', wait: this.hosts.nextWait() };
    if (this.out.size > 0) return { kind: 'drained' };
    return { kind: 'finished', reason: this.queued > 0 ? 'max-pages' : 'finished' };
  }

  /** Frees the memory of queued requests. The store must have written them all. */
  unload(): void {
    for (const entry of this.hosts.unload()) this.#unlist(entry);
  }

  #load(host: Host, from: Rank): void {
    const most = Math.ceil(Math.min(LOAD_A_HOST, LOAD_IN_ALL / this.hosts.hostCount));
    const entries = this.store.loadEntries(host.name, from, most + 1);
    const next = entries.length > most ? entries.pop() : undefined;
    for (const entry of entries) {
      if (this.#inMemory(entry.key)) continue;
      this.#hold(entry);
      // A retry that an earlier process left.
      if (this.#opensLevels && entry.due > 0 && entry.due - now() <= LONGEST_HOLD_FOR_RETRY)
        this.hosts.openLevel(entry);
    }
    this.hosts.setStored(host.name, next);
  }

  #inMemory(key: string): Entry | undefined {
    this.#index ??= new Map(this.hosts.entries().map((entry) => [entry.key, entry]));
    return this.out.get(key) ?? this.#index.get(key);
  }

  #list(entry: Entry): void {
    this.#held++;
    this.#index?.set(entry.key, entry);
  }

  #unlist(entry: Entry): void {
    this.#held--;
    this.#index?.delete(entry.key);
  }

  #hold(entry: Entry): void {
    this.#list(entry);
    this.hosts.add(entry);
  }

  #requeue(entry: Entry, depth: number): void {
    entry.request.data.extras.depth = entry.depth = depth;
    entry.score = this.#scoreOf(entry.request, entry.tier);
    this.hosts.add(entry);
    this.store.queued(entry);
  }

  /** Revisits go shallowest first, so that a page is seldom revisited twice. */
  #scoreOf(request: Request, tier: number): number {
    const depth = request.getDepth();
    return request.revisit && tier !== Tier.ordinary
      ? depth
      : -effectivePriority(this.rule, request.getPriority(), depth);
  }

  get #opensLevels(): boolean {
    return this.hosts.limits.reportsLinks === true && isBreadthFirst(this.rule);
  }

  #hasOrdinaryWork(): boolean {
    return this.queued > this.#count('revisitsLeft') - this.#revisitsOut;
  }

  #isAtMaxPages(): boolean {
    return this.#count('pages') + this.out.size - this.#revisitsOut >= this.hosts.limits.maxPages;
  }

  #setOut(entry: Entry, isOut: boolean): void {
    if (isOut) this.out.set(entry.key, entry);
    else this.out.delete(entry.key);
    if (entry.revisit) this.#revisitsOut += isOut ? 1 : -1;
  }

  #countLeft(entry: Entry, amount: number): void {
    addCount(this.store.counters, 'left', amount);
    if (entry.revisit) addCount(this.store.counters, 'revisitsLeft', amount);
  }

  #count(name: string): number {
    return this.store.counters.get(name) ?? 0;
  }
}
