import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import type { Logger } from '../../core/logger.js';
import { checkStorable, type RequestData } from '../../core/request-data.js';
import type { Request } from '../../core/request.js';
import {
  type Ack,
  type Commit,
  type CrawlLimits,
  FEWEST_THREADS_TO_RUN_AHEAD,
  type Pace,
} from '../../core/scheduling.js';
import type { Task } from '../../core/task.js';
import { Channel, type ChannelOwner, type Operation } from './channel.js';
import type { CrawlStore, Snapshot } from './crawl-store.js';
import { LeasedRequests } from './leased-requests.js';
import { join, type Joined, type JoinOptions } from './join.js';
import { KnownPages } from './known-pages.js';
import { packCutPages, queueFieldsOf } from './requeue.js';
import { LeaseRenewer } from './lease-renewer.js';

export const DEFAULT_LEASE_TIME = 10_000;
const BEATS_A_LEASE = 10;

/** One process's part in a crawl, from joining to leaving. It can be used at once: operations wait for the join. */
export class RedisWorker implements ChannelOwner {
  readonly id = `${hostname()}:${process.pid}:${randomUUID().slice(0, 8)}`;
  readonly leaseTime: number;
  readonly joined: Promise<Joined>;
  readonly channel: Channel;
  readonly known = new KnownPages();
  readonly leased = new LeasedRequests();
  /** When it was last given a request. */
  busyAt = performance.now();
  /** The limits that it has put on hosts. */
  readonly #paces = new Map<string, [gap: number, concurrency: number]>();
  readonly #levelLimit: number;
  readonly #heartbeat: NodeJS.Timeout;
  #renewer: LeaseRenewer | undefined;
  #hasLeft = false;

  constructor(
    readonly store: CrawlStore,
    public task: Task,
    public limits: CrawlLimits,
    joining: Pick<JoinOptions, 'options' | 'start' | 'leaseTime'>,
  ) {
    this.leaseTime = joining.leaseTime;
    this.#levelLimit = joining.options.levelLimit ?? Infinity;
    this.joined = join(store, { ...joining, worker: this.id, maxPages: limits.maxPages, logger: this.logger });
    const stamp = this.joined.then((joined) => joined.stamp);
    // A failure to join is the failure of every operation, and is reported by those.
    stamp.catch(() => {});
    this.channel = new Channel(store, this, stamp);
    this.#heartbeat = setInterval(() => this.#beat(), this.leaseTime / BEATS_A_LEASE).unref();
    void this.channel.write();
  }

  get cookies(): CookieJar {
    return this.task.getCookies();
  }

  get logger(): Logger {
    return this.task.getLogger();
  }

  get roomAhead(): number {
    const { threads } = this.limits;
    const isWorthIt = threads >= FEWEST_THREADS_TO_RUN_AHEAD && threads < Infinity;
    return isWorthIt && this.leased.isOpen ? threads - this.leased.unstarted : 0;
  }

  onLost(): void {
    // Leaving was sent twice, and the first had got through.
    if (this.#hasLeft) return;
    this.logger.warn(
      `this worker's lease ran out, or Redis at ${this.store.target.shown} lost its latest writes; ` +
        'the pages that it held will be fetched again',
    );
    this.leased.lapse();
    for (const [host, pace] of this.#paces) void this.channel.write(['pace', host, ...pace]);
    for (const push of this.known.forget()) {
      this.known.noteStart(push);
      void this.channel.write(['pushAgain', ...push]);
    }
  }

  onReset(): void {
    this.known.forget();
  }

  forget(): Promise<void> {
    this.known.forget();
    return this.channel.write(['forget']);
  }

  hold(texts: readonly string[], isAlone: boolean): void {
    if (texts.length === 0) return;
    for (const request of this.leased.add(texts, isAlone)) this.known.note(request.key, request.getDepth());
    this.busyAt = performance.now();
    this.#renewer ??= new LeaseRenewer(this.store, this, (2 * this.leaseTime) / BEATS_A_LEASE);
  }

  push(request: Request): Promise<void> {
    checkStorable(request.data);
    const push = [request.key, request.getDepth(), ...queueFieldsOf(request)];
    this.known.note(request.key, request.getDepth());
    if (request.data.referrer === undefined) this.known.noteStart(push);
    return this.channel.write(['push', ...push]);
  }

  /** A request that is tried alone waits until Redis knows, so that a death in its processor is told from one before. */
  release(request: Request, sentAgo: number | undefined): Promise<void> | undefined {
    this.leased.jsonOf(request);
    const written = this.channel.write(['release', request.key, sentAgo === undefined ? '' : Math.floor(sentAgo)]);
    return this.leased.isOpen ? undefined : written;
  }

  visited(request: Request): void {
    if (!this.leased.isOpen) void this.channel.write(['visited', request.key]);
  }

  putBack(request: Request, delay: number): Promise<void> {
    const json = storableJsonOf(request.data, this.leased.jsonOf(request));
    this.leased.remove(request);
    return this.channel.write(['putBack', request.key, delay, ...queueFieldsOf(request, json)]);
  }

  delayHost(host: string, { pause = 0, ...changes }: Pace): void {
    const [oldGap, oldConcurrency] = this.#paces.get(host) ?? [0, Infinity];
    const { gap = oldGap, concurrency = oldConcurrency } = changes;
    if (gap > 0 || concurrency < Infinity) this.#paces.set(host, [gap, concurrency]);
    else this.#paces.delete(host);
    void this.channel.write(['pace', host, gap, concurrency, 'pause', host, pause]);
    if (pause === 0 && gap <= oldGap && concurrency >= oldConcurrency) return;
    // These were leased before the host asked for room.
    for (const request of this.leased.withdraw(host)) {
      void this.release(request, Infinity);
      void this.putBack(request, 0);
    }
  }

  async claim(request: Request, finalKey: string, identity = ''): Promise<string | undefined> {
    this.leased.jsonOf(request);
    return (await this.channel.ask<number>(['claim', request.key, finalKey, identity])) ? finalKey : undefined;
  }

  async commit({ acks, checkpoints, counters }: Commit): Promise<void> {
    const commit: (string | number)[] = ['begin'];
    for (const ack of acks) commit.push(...this.#operationOf(ack));
    for (const [name, amount] of counters) commit.push('commitCount', name, amount);
    for (const [name, checkpoint] of Object.entries(checkpoints))
      commit.push('checkpoint', name, JSON.stringify(checkpoint));
    for (const { request } of acks) this.leased.remove(request);
    const done = this.channel.write(commit);
    await (acks.some((ack) => this.#isCut(ack)) ? packCutPages(this.channel) : done);
  }

  /** The crawl once everything so far has reached it. */
  async snapshot(maxFailures: number): Promise<Snapshot> {
    await this.channel.write();
    const snapshot = await this.channel.retryUntilBack(() => this.store.snapshot(maxFailures));
    if (snapshot) return snapshot;
    throw this.store.vanished();
  }

  /** Gives back the requests that are still held. If Redis is beyond reach, the lease running out does that. */
  async leave(): Promise<void> {
    clearInterval(this.#heartbeat);
    try {
      if (this.channel.isBroken) return;
      // Apart, so that start requests which Redis turns out to have lost are pushed again first.
      await this.channel.write();
      this.#hasLeft = true;
      await this.channel.write(['leave']);
    } finally {
      this.store.close();
      await this.#renewer?.stop();
    }
  }

  #beat(): void {
    this.#renewer?.beat();
    if (this.channel.isBroken) return;
    this.channel.write().then(
      () => this.known.dropOldStarts(),
      () => {},
    );
  }

  #isCut({ linkDepth = 0 }: Ack): boolean {
    return linkDepth > this.#levelLimit;
  }

  #operationOf(ack: Ack): Operation {
    const links = ack.linkDepth === undefined ? 'none' : this.#isCut(ack) ? 'cut' : 'all';
    const head = ['ack', ack.request.key, ack.result, links];
    if (ack.result === 'failed') return [...head, ack.failure.code, JSON.stringify(ack.failure)];
    return [...head, ack.result === 'skipped' ? ack.reason : '', ''];
  }
}

/** A processor that asks for a retry may have put anything in the extras. If it cannot be stored, the polled ones stay. */
function storableJsonOf(data: RequestData, polled: string): string {
  try {
    checkStorable(data);
    return JSON.stringify(data);
  } catch {
    const { extras, first } = JSON.parse(polled) as RequestData;
    return JSON.stringify({ ...data, extras, first: data.first && { ...data.first, extras: first?.extras ?? extras } });
  }
}
