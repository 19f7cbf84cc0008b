import { badValue } from '../../core/checks.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import { checkStorable } from '../../core/request-data.js';
import type { Request } from '../../core/request.js';
import type { Commit, CrawlLimits, CrawlState, Idle, OpenedCrawl } from '../../core/scheduling.js';
import type { Task } from '../../core/task.js';
import { releaseClosedFiles } from '../../storage/sqlite.js';
import { identityKeyOf } from '../fingerprint.js';
import type { Frontier } from '../frontier/frontier.js';
import { DURABLE_OPTIONS, type DurableSchedulerOptions, storedOptionsOf } from '../options.js';
import { QueueScheduler } from '../queue-scheduler.js';
import { FileCache } from './file-cache.js';
import { importWebMagicCache } from './webmagic-cache.js';

/** How often to ask again while a request that is suspected of a crash waits to go alone. */
const SUSPECT_WAIT = 1000;

/** A `QueueScheduler` whose state is a SQLite file in `directory`. A crawl that is killed at any moment resumes whole. */
export class FileCacheQueueScheduler extends QueueScheduler {
  readonly #directory: string;
  #cache: FileCache | undefined;
  #cookies: CookieJar | undefined;
  /** The counters as they were at `close`, so that asking for a count afterwards opens nothing. */
  #finalCounters: ReadonlyMap<string, number> | undefined;
  /** From `open` to the first commit. A crawl that fails to start leaves the state as it found it. */
  #isStarting = false;

  constructor(directory: string, options: DurableSchedulerOptions = {}) {
    super(options, DURABLE_OPTIONS);
    if (typeof directory !== 'string' || directory === '')
      throw badValue("the file cache's directory", 'a path', directory);
    this.#directory = directory;
  }

  override async open(task: Task, limits: CrawlLimits): Promise<OpenedCrawl> {
    const cache = (this.#cache ??= this.#openCache(this.getOptions(), task, limits.maxPages));
    this.#isStarting = true;
    cache.frontier.pending.hosts.limits = limits;
    this.#cookies = task.getCookies();
    this.#cookies.apply(cache.file.readTable<string>('cookies'));
    if (!cache.run.resumed && !cache.run.startsOver && this.getOptions().start !== 'fresh') {
      await importWebMagicCache(this.#directory, task, (request) => this.push(request, task));
    }
    return { run: cache.run, checkpoints: cache.takeCheckpoints() };
  }

  override poll(task?: Task): Request | null {
    const { frontier, journal } = this.#use(task);
    const request = frontier.poll(journal.mayStart);
    if (!request) return null;
    // A request that keeps killing the process can be failed only if it is stored.
    if (journal.hasSuspects) this.#store(request);
    journal.note('out', request.key);
    return request;
  }

  override whyEmpty(): Idle {
    const idle = super.whyEmpty();
    if (idle.kind !== 'waiting' || !this.#use().journal.hasSuspects) return idle;
    return { kind: 'waiting', wait: Math.min(idle.wait ?? Infinity, SUSPECT_WAIT) };
  }

  override release(request: Request, sentAgo: number | undefined): void {
    super.release(request, sentAgo);
    this.#use().journal.note('downloaded', request.key);
  }

  visited(request: Request): void {
    this.#use().journal.note('visited', request.key);
  }

  override putBack(request: Request, delay: number): void {
    super.putBack(request, delay);
    this.#use().journal.note('back', request.key);
  }

  override claim(request: Request, identity?: string): string | undefined {
    const page = super.claim(request, identity);
    const identityKey = page && identityKeyOf(identity);
    if (!identityKey) return page;
    // A claim that outlived its request would keep every copy of the page from being delivered.
    this.#store(request);
    this.#use().journal.noteClaim([identityKey, page, request.key]);
    return page;
  }

  override ack(commit: Commit): void {
    super.ack(commit);
    const cache = this.#use();
    cache.commit(commit.checkpoints, this.#cookies);
    for (const { request } of commit.acks) cache.journal.forget(request.key);
    this.#isStarting = false;
  }

  override inspect(maxFailures: number): CrawlState {
    return this.#use().inspect(maxFailures);
  }

  override async close(): Promise<void> {
    const cache = this.#cache;
    if (!cache) return;
    this.#cache = undefined;
    this.#finalCounters = cache.frontier.store.counters;
    const hasStarted = !this.#isStarting;
    this.#isStarting = false;
    cache.close(hasStarted, this.#cookies);
    await releaseClosedFiles();
  }

  override getLeftRequestsCount(task?: Task): number {
    return this.#finalCount('left') ?? super.getLeftRequestsCount(task);
  }

  override getTotalRequestsCount(task?: Task): number {
    return this.#finalCount('total') ?? super.getTotalRequestsCount(task);
  }

  protected override frontier(task?: Task): Frontier {
    return this.#use(task).frontier;
  }

  protected override acceptRequest(request: Request, task: Task): void {
    checkStorable(request.data);
    super.acceptRequest(request, task);
    this.#cache?.limitMemory();
  }

  /** Commits at once if a request that is out was queued after the last commit. */
  #store(request: Request): void {
    const cache = this.#use();
    if (!cache.isCommitted(cache.frontier.outEntry(request))) cache.commit({}, this.#cookies);
  }

  /** Opens the state for a caller that is no Spider. Once it has been closed, it is resumed whatever `start` says. */
  #use(task?: Task): FileCache {
    return (this.#cache ??= this.#openCache(this.#finalCounters ? {} : this.getOptions(), task, Infinity));
  }

  #openCache({ start, retryFailed }: DurableSchedulerOptions, task: Task | undefined, maxPages: number): FileCache {
    const options = storedOptionsOf(this.depthRule, this.getOptions());
    return FileCache.open(this.#directory, { name: task?.getUUID() ?? '', options, start, retryFailed, maxPages });
  }

  #finalCount(name: string): number | undefined {
    return this.#cache || !this.#finalCounters ? undefined : (this.#finalCounters.get(name) ?? 0);
  }
}
