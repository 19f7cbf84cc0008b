import { workerData } from 'node:worker_threads';
import { assemble, type SpiderOptions } from './assembly.js';
import { checkInteger, checkTime, having } from './core/checks.js';
import type {
  Downloader,
  MaybePromise,
  Middleware,
  PageProcessor,
  Pipeline,
  Scheduler,
  SpiderListener,
} from './core/contracts.js';
import type { Crawl } from './engine/crawl.js';
import { ListScheduler } from './list-scheduler.js';
import { type PageError, UsageError } from './core/errors.js';
import { checkExpectations, type Expectations } from './engine/commit/expectations.js';
import { ItemChannel } from './engine/commit/item-channel.js';
import type { Logger } from './core/logger.js';
import type { Request } from './core/request.js';
import type { ResultItems } from './core/result-items.js';
import { isAcknowledging } from './core/scheduling.js';
import type { Site } from './core/site.js';
import { requestOf, type Start, startOf, startsOf } from './engine/start.js';
import { type CrawlCounts, countsOf, type Stats } from './core/stats.js';
import { ConsolePipeline } from './pipeline/console-pipeline.js';
import { QueueScheduler } from './scheduler/queue-scheduler.js';
import { TwoMethodAdapter } from './scheduler/two-method-adapter.js';
import { defaultOptions, DEFAULTS } from './spider-defaults.js';
import { messageOf } from './base/errors.js';
import { routeIn } from './base/plain-url.js';
import type { Parent } from './engine/workers/worker-handle.js';
import { checkWorkerOptions, type WorkerOptions } from './engine/workers/worker-pool.js';

/** Settings for one `run`, `start` or `items`. */
export interface RunOptions {
  /** Aborting it calls `stop()`. */
  signal?: AbortSignal;
}

/** Builds and runs a crawl. `Item` is what `get`, `getAll` and `items` yield. Setters chain, and precede `run`. */
export class Spider<Item = ResultItems> {
  readonly #options: SpiderOptions;
  readonly #starts: Start[] = [];
  #firstHost: string | undefined;
  /** In a worker thread, the spider on the main thread. */
  #parent: Parent | undefined;
  #crawl: Crawl | undefined;
  #running: Promise<Stats> | undefined;
  #itemChannel: ItemChannel | undefined;
  /** The runs of `get`, `getAll` and `test` that are under way. */
  readonly #runsApart = new Set<Crawl>();

  constructor(processor: PageProcessor) {
    this.#options = defaultOptions(processor);
  }

  /** A spider for this processor, whose `getSite()` is read now. */
  static create(processor: PageProcessor): Spider {
    return new Spider(processor);
  }

  /** Adds start URLs, before the crawl or while it runs. */
  addUrl(...urls: string[]): this {
    return this.startUrls(urls);
  }

  /** Adds a list of start URLs of any length. */
  startUrls(urls: Iterable<string>): this {
    return this.#add(startsOf(urls));
  }

  /** Adds a copy of each request as a start request, before the crawl or while it runs. */
  addRequest(...requests: Request[]): this {
    return this.#add(requests.map(startOf));
  }

  /** How many requests may be in progress at once. Default: 1. */
  thread(threads: number): this {
    return this.#set({ threads: checkInteger('thread', threads, 1) });
  }

  /** Decodes, parses and processes pages in worker threads. Each has its own instance of the processor. */
  setWorkers(options: WorkerOptions): this {
    return this.#set({ workers: checkWorkerOptions(options) });
  }

  /**
   * Called in a worker thread on the spider that it loaded. `addUrl` and `stop` then reach the main thread's.
   * @internal
   */
  workFor(parent: Parent): PageProcessor {
    this.#parent = parent;
    return this.#options.processor;
  }

  /** The scheduler that was set, or the default `QueueScheduler`. */
  getScheduler(): Scheduler {
    const { scheduler } = this.#options;
    return scheduler instanceof TwoMethodAdapter ? scheduler.scheduler : scheduler;
  }

  /** Default: a `QueueScheduler` with no level limit. */
  setScheduler(scheduler: Scheduler): this {
    having(having(scheduler, 'the scheduler', 'push'), 'the scheduler', 'poll');
    return this.#set({ scheduler: isAcknowledging(scheduler) ? scheduler : new TwoMethodAdapter(scheduler) });
  }

  /** The one that was set, if any. */
  getDownloader(): Downloader | undefined {
    return this.#options.downloader;
  }

  /** Default: an `AxiosDownloader`. */
  setDownloader(downloader: Downloader): this {
    this.#set({ downloader: having(downloader, 'the downloader', 'download') }).#options.downloaders.setDefault(
      downloader,
    );
    return this;
  }

  /** A downloader for the requests that ask for it with `request.setDownloader(name)`. */
  addDownloader(name: string, downloader: Downloader): this {
    this.#idle().#options.downloaders.add(name, having(downloader, 'the downloader', 'download'));
    return this;
  }

  /** Middleware runs in the order added, so the first is outermost. The built-in rules of fetching come before it. */
  addMiddleware(middleware: Middleware): this {
    return this.#set({ middleware: [...this.#options.middleware, having(middleware, 'a middleware', 'intercept')] });
  }

  /** The pipelines that were added, in order. */
  getPipelines(): readonly Pipeline[] {
    return this.#options.pipelines;
  }

  /** Pipelines run in the order added. With none, items go to the console. */
  addPipeline(pipeline: Pipeline): this {
    return this.setPipelines([...this.#options.pipelines, pipeline]);
  }

  /** Replaces all of the pipelines. */
  setPipelines(pipelines: Iterable<Pipeline>): this {
    return this.#set({ pipelines: Array.from(pipelines, (pipeline) => having(pipeline, 'a pipeline', 'process')) });
  }

  /** Removes all of the pipelines. */
  clearPipeline(): this {
    return this.setPipelines([]);
  }

  /** The listeners that were set. */
  getSpiderListeners(): readonly SpiderListener[] {
    return this.#options.listeners;
  }

  /** Replaces the listeners, which hear how each request ended once that is committed. */
  setSpiderListeners(listeners: Iterable<SpiderListener>): this {
    return this.#set({ listeners: [...listeners] });
  }

  /** Default: winston, with warnings and errors on stderr. */
  setLogger(logger: Logger): this {
    return this.#set({ logger: having(logger, 'the logger', 'warn') });
  }

  /** The crawl's name: the one set, else the Site's domain, else the first start URL's host. */
  getUUID(): string {
    return this.#options.uuid ?? this.#options.site.getDomain() ?? this.#firstHost ?? '';
  }

  /** Names the crawl. A stored crawl belongs to its name, and Redis workers with one name share a crawl. */
  setUUID(uuid: string): this {
    return this.#set({ uuid });
  }

  /** The processor's Site, or a default one. Its setters work until the crawl runs. */
  getSite(): Site {
    return this.#options.site;
  }

  /** Ends the crawl once this many pages are delivered, counting those of earlier processes and other workers. */
  setMaxPages(maxPages: number): this {
    return this.#set({ maxPages: checkInteger('maxPages', maxPages, 1) });
  }

  /** How long to wait for a database, Redis or host that is away. Default: 60 s. */
  setOutageWait(outageWait: number): this {
    return this.#set({ outageWait: checkTime('outageWait', outageWait) });
  }

  /** What `setExpectations` was given. */
  getExpectations(): Readonly<Expectations> {
    return this.#options.expectations;
  }

  /** What the run must yield. A field that has plainly stopped matching stops the crawl before its blanks are written. */
  setExpectations(expectations: Expectations): this {
    return this.#set({ expectations: checkExpectations(expectations) });
  }

  /** With false, links are not followed. */
  setSpawnUrl(spawnUrl: boolean): this {
    return this.#set({ spawnUrl });
  }

  /** With false, a crawl that has run out of requests waits for more until it is stopped. */
  setExitWhenComplete(exitWhenComplete: boolean): this {
    this.#options.exitWhenComplete = exitWhenComplete;
    this.#crawl?.loop.setExitWhenComplete(exitWhenComplete);
    return this;
  }

  /** Adds a step to the end of `run`, after the pipelines, the scheduler and the downloaders have closed. */
  onClose(close: () => MaybePromise<unknown>): this {
    return this.#set({ closers: [...this.#options.closers, close] });
  }

  /** Crawls, closes every component, and resolves to the statistics. Rejects if the crawl could not start or go on. */
  async run(options: RunOptions = {}): Promise<Stats> {
    return this.#run(this.#pipelinesOrConsole(), options);
  }

  /** Runs in the background. The promise is that of `run`; an error is also logged, so it may be left alone. */
  start(options?: RunOptions): Promise<Stats> {
    const running = this.run(options);
    running.catch((error: unknown) => this.#options.logger.error(messageOf(error)));
    return running;
  }

  /** Runs the crawl and yields its items, no faster than they are taken. Leaving the loop stops the crawl. */
  async *items(options: RunOptions = {}): AsyncGenerator<Item, Stats, undefined> {
    const channel = (this.#idle().#itemChannel = new ItemChannel());
    const running = this.#run([...this.leadingPipelines(), ...this.#options.pipelines, channel], options);
    const end = (): void => channel.end();
    running.then(end, end);
    try {
      for (let item; (item = await channel.take());) {
        const presented = this.present(item);
        if (presented !== undefined) yield presented;
      }
    } finally {
      this.stop();
      channel.end();
      await running;
    }
    return running;
  }

  /** Asks the crawl to end: pages in flight are finished and committed, and then `run` resolves. Safe in any hook. */
  stop(): void {
    if (this.#running) this.#crawl?.loop.halt();
    else {
      for (const crawl of this.#runsApart) crawl.loop.halt();
      this.#parent?.stop();
    }
  }

  /** Lets a crawl that waits for more requests end once it has none. */
  stopWhenComplete(): void {
    this.setExitWhenComplete(true);
  }

  /** Stops a running crawl and waits for it, and frees what `get` and `getAll` left open. Not for use in a hook. */
  async close(): Promise<void> {
    this.stop();
    // The caller may be the loop's own body, for which the crawl would wait.
    this.#itemChannel?.end();
    await this.#running?.catch(() => {});
    await this.#options.downloaders.close();
  }

  /** `Init` before the first run, `Running` during one, and `Stopped` after it. */
  getStatus(): 'Init' | 'Running' | 'Stopped' {
    return this.#running ? 'Running' : this.#crawl ? 'Stopped' : 'Init';
  }

  /** Pages that the latest `run` has delivered so far. */
  getPageCount(): number {
    return this.#crawl?.reporter.pages ?? 0;
  }

  /** The counts so far, while the crawl runs or after it. */
  async getCounts(): Promise<CrawlCounts> {
    return this.#crawl?.counts() ?? countsOf({ counters: new Map() });
  }

  /** One page's first item, or null if it has none. Rejects if the page fails. See `getAll`. */
  async get(page: string | Request): Promise<Item | null> {
    let failure: PageError | undefined;
    const [item = null] = await this.#collect([page], { onError: (_, error) => (failure = error) });
    if (failure) throw failure;
    return item;
  }

  /**
   * The items of these pages, in the order of the URLs. No link is followed, and neither the scheduler nor the
   * pipelines are touched. A page that fails is logged, and reported to the listeners.
   */
  getAll(pages: Iterable<string | Request>): Promise<Item[]> {
    return this.#collect(pages, {});
  }

  /** Takes just these pages through the processor and the pipelines: no link is followed, and no state is touched. */
  async test(...urls: string[]): Promise<Stats> {
    return this.#runApart(startsOf(urls), {
      pipelines: this.#pipelinesOrConsole(),
      closers: [() => this.#options.downloaders.close()],
    });
  }

  /** Turns an item into what `get`, `getAll` and `items` yield; undefined leaves it out. */
  protected present(item: ResultItems): Item | undefined {
    return item as Item;
  }

  /** Pipelines of a subclass's own, which run before the user's. */
  protected leadingPipelines(): Pipeline[] {
    return [];
  }

  async #run(pipelines: readonly Pipeline[], { signal }: RunOptions): Promise<Stats> {
    if (workerData?.silkline)
      throw new UsageError("the workers' module runs a spider when it is loaded; it should only export one");
    const closers = [(): Promise<void> => this.#options.downloaders.close(), ...this.#options.closers];
    const crawl = (this.#crawl = this.#idle().#assemble(this.#starts.splice(0), { pipelines, closers }));
    const stop = (): void => crawl.loop.halt();
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    // Begun a tick later, so that the spider counts as running by the time any hook is called.
    this.#running = Promise.resolve().then(() => crawl.run());
    try {
      return await this.#running;
    } finally {
      this.#running = undefined;
      this.#add(crawl.loop.takeInbox());
      signal?.removeEventListener('abort', stop);
    }
  }

  async #collect(pages: Iterable<string | Request>, listener: SpiderListener): Promise<Item[]> {
    const requests = startsOf(pages).map(requestOf);
    const scheduler = new ListScheduler();
    for (const request of requests)
      if (routeIn(request.getUrl()) && this.#options.downloaders.renders(request)) request.data.routed = true;
    const byKey = new Map(requests.map((request) => [scheduler.keyOf(request), [] as (Item | undefined)[]]));
    const process = (item: ResultItems): unknown => byKey.get(item.page.key)?.push(this.present(item));
    const listeners = [...this.#options.listeners, listener];
    await this.#runApart(requests, { scheduler, pipelines: [{ process }], listeners, closers: [] });
    return [...byKey.values()].flat().filter((item) => item !== undefined);
  }

  /** Fetches just these requests, on this thread and with a queue of their own. */
  #runApart(starts: Start[], changes: Partial<SpiderOptions>): Promise<Stats> {
    const { threads, outageWait } = this.#options;
    const apart = { scheduler: new QueueScheduler(), workers: undefined, spawnUrl: false, checksPages: false };
    const crawl = this.#assemble(starts, { ...DEFAULTS, ...apart, threads, outageWait, ...changes });
    this.#runsApart.add(crawl);
    return crawl.run().finally(() => this.#runsApart.delete(crawl));
  }

  #assemble(starts: Start[], changes: Partial<SpiderOptions>): Crawl {
    const parent: Parent = { add: (requests) => this.#add(requests), stop: () => this.stop() };
    return assemble({ ...this.#options, uuid: this.getUUID(), ...changes }, starts, parent);
  }

  #pipelinesOrConsole(): readonly Pipeline[] {
    return [
      ...this.leadingPipelines(),
      ...(this.#options.pipelines.length > 0 ? this.#options.pipelines : [new ConsolePipeline()]),
    ];
  }

  #add(starts: Start[]): this {
    this.#parent?.add(starts.splice(0).map(requestOf));
    if (starts.length > 0) this.#firstHost ??= requestOf(starts[0]).address.origin.hostname;
    for (const start of starts) {
      if (this.#running) this.#crawl?.add(start);
      else this.#starts.push(start);
    }
    return this;
  }

  #set(changes: Partial<SpiderOptions>): this {
    Object.assign(this.#idle().#options, changes);
    return this;
  }

  #idle(): this {
    if (this.#running) throw new UsageError('the spider is running: set it up before run(), or wait until that ends');
    return this;
  }
}
