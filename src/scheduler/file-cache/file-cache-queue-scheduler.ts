import { badValue } from '../../core/checks.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import { checkStorable } from '../../core/request-data.js';
import type { Request } from '../../core/request.js';
import type { Commit, CrawlLimits, CrawlState, OpenedCrawl } from '../../core/scheduling.js';
import type { Task } from '../../core/task.js';
import type { Frontier } from '../frontier.js';
import { DURABLE_OPTIONS, type DurableSchedulerOptions, storedOptionsOf } from '../options.js';
import { QueueScheduler } from '../queue-scheduler.js';
import { FileCache } from './file-cache.js';
import { importWebMagicCache } from './webmagic-cache.js';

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
    cache.frontier.backlog.hosts.limits = limits;
    this.#cookies = task.getCookies();
    this.#cookies.apply(cache.file.readTable<string>('cookies'));
    if (!cache.run.resumed && !cache.run.startsOver && this.getOptions().start !== 'fresh') {
      await importWebMagicCache(this.#directory, task, (request) => this.push(request, task));
    }
    return { run: cache.run, checkpoints: cache.takeCheckpoints() };
  }

  override ack(commit: Commit): void {
    super.ack(commit);
    this.#cache?.commit(commit.checkpoints, this.#cookies);
    this.#isStarting = false;
  }

  override inspect(maxFailures: number): CrawlState {
    return this.#use().inspect(maxFailures);
  }

  override close(): void {
    const cache = this.#cache;
    if (!cache) return;
    this.#cache = undefined;
    this.#finalCounters = cache.frontier.ledger.counters;
    try {
      if (!this.#isStarting && !cache.file.hasFailed) cache.commit({}, this.#cookies);
    } finally {
      this.#isStarting = false;
      cache.file.close();
    }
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
