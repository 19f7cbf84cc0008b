import type { Checkpoint, MaybePromise } from '../core/contracts.js';
import type { CookieChanges, CookieJar } from '../core/web/cookie-jar.js';
import type { Request } from '../core/request.js';
import type {
  AcknowledgingScheduler,
  Commit,
  CrawlLimits,
  CrawlState,
  Idle,
  OpenedCrawl,
  Pace,
} from '../core/scheduling.js';
import { newRun, type Task } from '../core/task.js';
import { DuplicateRemovedScheduler } from './duplicate-removed-scheduler.js';
import { finalKeyOf, identityKeyOf } from './fingerprint.js';
import { Frontier } from './frontier/frontier.js';
import { depthIn, MemoryStore, stateOf } from './frontier/store.js';

/** What holds for a scheduler that is used without a Spider. */
export const NO_LIMITS: CrawlLimits = {
  threads: Infinity,
  sleepTime: 0,
  hostConcurrency: Infinity,
  maxPages: Infinity,
  outageWait: 0,
};

/** The default scheduler: exact depth, priorities and politeness, in memory. */
export class QueueScheduler extends DuplicateRemovedScheduler implements AcknowledgingScheduler {
  #frontier: Frontier | undefined;
  readonly #run = newRun('memory');
  /** Kept, like the queue, for a spider that is run again. */
  readonly #checkpoints: Record<string, Checkpoint> = {};
  readonly #cookies: CookieChanges = new Map();
  #latestJar: CookieJar | undefined;

  /** The crawl's state, which is made on first use. */
  protected frontier(_task?: Task): Frontier {
    return (this.#frontier ??= new Frontier(this.depthRule, new MemoryStore(), NO_LIMITS));
  }

  open(task: Task, limits: CrawlLimits): MaybePromise<OpenedCrawl> {
    this.frontier(task).pending.hosts.limits = limits;
    for (const change of this.#latestJar?.takeChanges() ?? []) this.#cookies.set(...change);
    this.#latestJar = task.getCookies();
    this.#latestJar.apply(this.#cookies);
    return { run: this.#run, checkpoints: { ...this.#checkpoints } };
  }

  poll(task?: Task): Request | null {
    return this.frontier(task).poll();
  }

  whyEmpty(): Idle {
    return this.frontier().pending.whyEmpty();
  }

  release(request: Request, sentAgo: number | undefined): void {
    const frontier = this.frontier();
    frontier.pending.hosts.release(frontier.outEntry(request).host, sentAgo);
  }

  putBack(request: Request, delay: number): void {
    this.frontier().putBack(request, delay);
  }

  delayHost(host: string, pace: Pace): void {
    this.frontier().pending.hosts.delay(host, pace);
  }

  linksPushed(request: Request): void {
    const { pending } = this.frontier();
    const entry = pending.out.get(request.key);
    if (entry) pending.hosts.closeLevel(entry);
  }

  noteRedirect(request: Request, target: string, isGate = false): number {
    return this.frontier().noteRedirect(request, target, isGate);
  }

  requeueRedirected(target: string): void {
    this.frontier().requeueRedirected(target);
  }

  claim(request: Request, identity?: string): string | undefined {
    const key = finalKeyOf(request, this.fingerprint);
    return this.frontier().claim(request, key, identityKeyOf(identity)) ? key : undefined;
  }

  ack({ acks, checkpoints, counters }: Commit): void {
    Object.assign(this.#checkpoints, checkpoints);
    const frontier = this.frontier();
    for (const ack of acks) frontier.ack(ack);
    for (const [name, amount] of counters) frontier.count(name, amount);
  }

  inspect(maxFailures: number): CrawlState {
    return { run: this.#run, ...stateOf(this.frontier().store, maxFailures) };
  }

  close(): MaybePromise<void> {
    const frontier = this.frontier();
    for (const entry of frontier.pending.out.values()) frontier.putBack(entry.request, 0);
  }

  /** Requests that are queued. */
  getLeftRequestsCount(task?: Task): number {
    return this.frontier(task).pending.queued;
  }

  /** Distinct requests that were accepted. */
  getTotalRequestsCount(task?: Task): number {
    return this.frontier(task).store.counters.get('total') ?? 0;
  }

  override resetDuplicateCheck(task?: Task): void {
    this.frontier(task).forget();
  }

  protected override leastDepthOf(key: string, task: Task): number | undefined {
    return depthIn(this.frontier(task).store.getMark(key));
  }

  protected override acceptRequest(request: Request, task: Task): void {
    this.frontier(task).accept(request);
  }

  protected override countRefusal(counter: string): void {
    this.frontier().count(counter);
  }
}
