import { checkTime } from '../../core/checks.js';
import type { MaybePromise } from '../../core/contracts.js';
import { StateError } from '../../core/errors.js';
import type { Request } from '../../core/request.js';
import type {
  AcknowledgingScheduler,
  Commit,
  CrawlLimits,
  CrawlState,
  Idle,
  OpenedCrawl,
  Pace,
} from '../../core/scheduling.js';
import { Task } from '../../core/task.js';
import { checkRedisName, parseRedisUrl, type RedisTarget } from '../../storage/redis-url.js';
import { classify } from '../depth.js';
import { DuplicateRemovedScheduler } from '../duplicate-removed-scheduler.js';
import { finalKeyOf, identityKeyOf } from '../fingerprint.js';
import { DURABLE_OPTIONS, type DurableSchedulerOptions, storedOptionsOf } from '../options.js';
import { NO_LIMITS } from '../queue-scheduler.js';
import { CrawlStore, type Snapshot, withStore } from './crawl-store.js';
import { Poller } from './poller.js';
import { DEFAULT_LEASE_TIME, RedisWorker } from './redis-worker.js';
import { requeueRedirected, retryFailures, revisitCutPages } from './requeue.js';

const SHORTEST_LEASE_TIME = 500;

/** Settings for `RedisScheduler`. */
export interface RedisSchedulerOptions extends DurableSchedulerOptions {
  /** Workers that give the same name share one crawl. Default: the Spider's `getUUID()`. */
  name?: string;
  /** How long after its last sign of life a worker's requests go to others. Default: 10 s. */
  leaseTime?: number;
}

interface Session {
  worker: RedisWorker;
  poller: Poller;
}

/** A scheduler whose state is in Redis or Valkey, so that any number of workers on any machines share one crawl. */
export class RedisScheduler extends DuplicateRemovedScheduler implements AcknowledgingScheduler {
  readonly #target: RedisTarget;
  #session: Session | undefined;
  /** The task of the latest session, which names the crawl for calls that bring none. */
  #task: Task | undefined;

  /** `url` is `redis://` or `rediss://`, with `+sentinel` or `+cluster` after the scheme's name for those. */
  constructor(url: string, options: RedisSchedulerOptions = {}) {
    super(options, [...DURABLE_OPTIONS, 'name', 'leaseTime']);
    this.#target = parseRedisUrl(url);
    if (options.name !== undefined) checkRedisName(options.name);
    if (options.leaseTime !== undefined) checkTime('leaseTime', options.leaseTime, SHORTEST_LEASE_TIME);
  }

  override getOptions(): Readonly<RedisSchedulerOptions> {
    return super.getOptions();
  }

  async open(task: Task, limits: CrawlLimits): Promise<OpenedCrawl> {
    const { worker } = (this.#session ??= this.#join(task, limits, this.getOptions().start));
    // Requests may have been pushed by hand before the Spider ran.
    worker.limits = limits;
    worker.task = task;
    await worker.channel.write();
    const { run, checkpoints, found } = await worker.joined;
    if (this.getOptions().retryFailed) await retryFailures(worker.channel, found?.counters.get('sequence') ?? 0);
    await revisitCutPages(worker.channel, this.fingerprint);
    return { run, checkpoints };
  }

  override push(request: Request, task: Task): MaybePromise<void> {
    const { worker, poller } = this.#use(task);
    if (request.data.referrer !== undefined) return super.push(request, task);
    if (!poller.hasOffered) this.#warnOfGuessedName(request, task);
    poller.hasOffered = true;
    const depth = request.getDepth() ?? this.depthRule.startDepth;
    const known = worker.known.depthOf(this.fingerprint(request));
    if (classify(this.depthRule, depth, known) !== 'duplicate') return super.push(request, task);
    // An idle worker may not have heard yet that another has called `resetDuplicateCheck`.
    return worker.channel.write().then(() => super.push(request, task));
  }

  poll(task?: Task, wanted = 1): MaybePromise<Request | null> {
    return this.#use(task).poller.poll(wanted);
  }

  whyEmpty(): Idle {
    return this.#current().poller.idle;
  }

  release(request: Request, sentAgo: number | undefined): MaybePromise<void> {
    return this.#current().worker.release(request, sentAgo);
  }

  visited(request: Request): void {
    this.#current().worker.visited(request);
  }

  putBack(request: Request, delay: number): Promise<void> {
    return this.#current().worker.putBack(request, delay);
  }

  delayHost(host: string, pace: Pace): void {
    this.#session?.worker.delayHost(host, pace);
  }

  linksPushed(request: Request): void {
    // The poll for the thread's next request takes it along.
    this.#current().worker.channel.defer(['linksPushed', request.key]);
  }

  noteRedirect(request: Request, target: string, isGate = false): Promise<number> {
    return this.#current().worker.channel.ask(['noteRedirect', request.key, target, Number(isGate)]);
  }

  async requeueRedirected(target: string): Promise<void> {
    await requeueRedirected(this.#current().worker.channel, target);
  }

  claim(request: Request, identity?: string): Promise<string | undefined> {
    return this.#current().worker.claim(request, finalKeyOf(request, this.fingerprint), identityKeyOf(identity));
  }

  ack(commit: Commit): Promise<void> {
    return this.#current().worker.commit(commit);
  }

  orphanedPages(): Promise<string[]> {
    return this.#current().worker.channel.ask(['orphans']);
  }

  async inspect(maxFailures: number): Promise<CrawlState> {
    const { worker } = this.#current();
    const { counters, failures, redirected } = await worker.snapshot(maxFailures);
    return { run: (await worker.joined).run, counters, failures, redirected };
  }

  /** Leaves the crawl and disconnects. A Spider calls it; so must code that calls `push` or `poll` itself. */
  async close(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.worker.leave();
  }

  /** Requests that are queued, for all workers. */
  async getLeftRequestsCount(task?: Task): Promise<number> {
    const crawl = await this.#snapshot(task);
    return crawl ? (crawl.counters.get('left') ?? 0) - crawl.out : 0;
  }

  /** Distinct requests that were accepted, from all workers. */
  async getTotalRequestsCount(task?: Task): Promise<number> {
    return (await this.#snapshot(task))?.counters.get('total') ?? 0;
  }

  override async resetDuplicateCheck(task?: Task): Promise<void> {
    const wasOpen = this.#session !== undefined;
    const { worker } = (this.#session ??= this.#join(task ?? this.#task ?? new Task(), NO_LIMITS, 'resume'));
    try {
      await worker.forget();
    } finally {
      if (!wasOpen) await this.close();
    }
  }

  protected override leastDepthOf(key: string, task: Task): number | undefined {
    return this.#use(task).worker.known.depthOf(key);
  }

  protected override acceptRequest(request: Request, task: Task): Promise<void> {
    return this.#use(task).worker.push(request);
  }

  protected override countRefusal(counter: string): void {
    this.#session?.worker.channel.count(counter);
  }

  /** Joins for a caller that is no Spider. Once it has been closed, the crawl is resumed whatever `start` says. */
  #use(task = this.#task): Session {
    return (this.#session ??= this.#join(
      task ?? new Task(),
      NO_LIMITS,
      this.#task ? 'resume' : this.getOptions().start,
    ));
  }

  #current(): Session {
    if (this.#session) return this.#session;
    throw new StateError('NOT_OPEN', 'this RedisScheduler is not open; call open, push or poll first');
  }

  #join(task: Task, limits: CrawlLimits, start: RedisSchedulerOptions['start']): Session {
    const { leaseTime = DEFAULT_LEASE_TIME } = this.getOptions();
    const options = storedOptionsOf(this.depthRule, this.getOptions());
    const store = new CrawlStore(this.#target, this.#nameOf(task));
    const worker = new RedisWorker(store, task, limits, { options, start, leaseTime });
    this.#task = task;
    return {
      worker,
      poller: new Poller(worker, this.fingerprint, (request) => this.push(worker.task.markRoute(request), worker.task)),
    };
  }

  #snapshot(task = this.#task): Promise<Snapshot | undefined> {
    return (
      this.#session?.worker.snapshot(0) ?? withStore(this.#target, this.#nameOf(task), (store) => store.snapshot(0))
    );
  }

  #nameOf(task: Task | undefined): string {
    return this.getOptions().name ?? task?.getUUID() ?? '';
  }

  /** A Spider with no name takes its first start URL's host, and another worker's first may be on another. */
  #warnOfGuessedName(firstStart: Request, task: Task): void {
    const { hostname } = firstStart.address.origin;
    if (this.getOptions().name !== undefined || task.getSite().getDomain() || task.getUUID() !== hostname) return;
    const advice = 'other workers must use the same name: give --name, the name option, or setUUID';
    task.getLogger().warn(`this crawl is named "${hostname}" in Redis, after its first start URL; ${advice}`);
  }
}
