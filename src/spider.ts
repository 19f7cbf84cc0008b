import { workerData } from 'node:worker_threads';
import { MAX_URL_LENGTH, showUrl } from './core/address.js';
import { badValue, checkInteger, checkTime, having } from './core/checks.js';
import type { Downloader, MaybePromise, PageProcessor, Pipeline, Scheduler, SpiderListener } from './core/contracts.js';
import { Crawl, type CrawlPlan } from './core/crawl.js';
import { type PageError, UsageError } from './core/errors.js';
import { checkExpectations, type Expectations } from './core/expectations.js';
import { ItemChannel } from './core/item-channel.js';
import { createLogger, type Logger } from './core/logger.js';
import { Request } from './core/request.js';
import type { ResultItems } from './core/result-items.js';
import { isAcknowledging } from './core/scheduling.js';
import { Site } from './core/site.js';
import { type CrawlCounts, countsOf, type Stats } from './core/stats.js';
import { createStep, processWith } from './core/step.js';
import { Task } from './core/task.js';
import { Downloaders } from './downloader/downloaders.js';
import { createPolicies } from './downloader/policies.js';
import { ConsolePipeline } from './pipeline/console-pipeline.js';
import { QueueScheduler } from './scheduler/queue-scheduler.js';
import { TwoMethodAdapter } from './scheduler/two-method-adapter.js';
import { messageOf } from './selector/errors.js';
import type { Parent } from './workers/worker-handle.js';
import { checkWorkerOptions, type WorkerOptions, WorkerPool } from './workers/worker-pool.js';

export interface RunOptions {
  /** Aborting it calls `stop()`. */
  signal?: AbortSignal;
}

/** Builds and runs a crawl. `Item` is what `get`, `getAll` and `items` yield. Setters chain, and precede `run`. */
export class Spider<Item = ResultItems> {
  readonly #processor: PageProcessor;
  readonly #site: Site;
  readonly #downloaders = new Downloaders();
  readonly #closers: (() => MaybePromise<unknown>)[] = [];
  #scheduler: Scheduler = new QueueScheduler();
  #pipelines: Pipeline[] = [];
  #listeners: SpiderListener[] = [];
  #starts: Request[] = [];
  #logger = createLogger();
  #uuid: string | undefined;
  #firstHost: string | undefined;
  #threads = 1;
  #maxPages = Infinity;
  #outageWait = 60_000;
  #expectations: Expectations = {};
  #spawnUrl = true;
  #exitWhenComplete = true;
  #workers: WorkerOptions | undefined;
  #downloader: Downloader | undefined;
  /** In a worker thread, the spider on the main thread. */
  #parent: Parent | undefined;
  #crawl: Crawl | undefined;
  #running: Promise<Stats> | undefined;

  constructor(processor: PageProcessor) {
    this.#processor = having(processor, 'the processor', 'process');
    this.#site = processor.getSite?.() ?? Site.me();
    if (!(this.#site instanceof Site)) throw badValue('the result of getSite', 'a Site', this.#site);
  }

  static create(processor: PageProcessor): Spider {
    return new Spider(processor);
  }

  /** Adds start URLs, before the crawl or while it runs. */
  addUrl(...urls: string[]): this {
    return this.startUrls(urls);
  }

  /** Adds a list of start URLs of any length. */
  startUrls(urls: Iterable<string>): this {
    if (typeof urls === 'string') throw badValue('the argument of startUrls', 'a list of URLs', urls);
    return this.#add(Array.from(urls, (url) => startRequest(new Request(url))));
  }

  /** Adds a copy of each request as a start request, before the crawl or while it runs. */
  addRequest(...requests: Request[]): this {
    return this.#add(requests.map(startRequest));
  }

  /** How many requests may be in progress at once. Default: 1. */
  thread(threads: number): this {
    this.#idle().#threads = checkInteger('thread', threads, 1);
    return this;
  }

  /** Runs download, parse and process in worker threads. Each has its own instance of the processor. */
  setWorkers(options: WorkerOptions): this {
    this.#idle().#workers = checkWorkerOptions(options);
    return this;
  }

  /** Called in a worker thread on the spider that it loaded. `addUrl` and `stop` then reach the main thread's. */
  workFor(parent: Parent): PageProcessor {
    this.#parent = parent;
    return this.#processor;
  }

  getScheduler(): Scheduler {
    return this.#scheduler;
  }

  /** Default: a `QueueScheduler` with no level limit. */
  setScheduler(scheduler: Scheduler): this {
    this.#idle().#scheduler = having(having(scheduler, 'the scheduler', 'push'), 'the scheduler', 'poll');
    return this;
  }

  /** The one that was set, if any. */
  getDownloader(): Downloader | undefined {
    return this.#downloader;
  }

  /** Default: an `AxiosDownloader`. */
  setDownloader(downloader: Downloader): this {
    this.#idle().#downloaders.setDefault(having(downloader, 'the downloader', 'download'));
    this.#downloader = downloader;
    return this;
  }

  /** A downloader for the requests that ask for it with `request.setDownloader(name)`. */
  addDownloader(name: string, downloader: Downloader): this {
    this.#idle().#downloaders.add(name, having(downloader, 'the downloader', 'download'));
    return this;
  }

  getPipelines(): readonly Pipeline[] {
    return this.#pipelines;
  }

  /** Pipelines run in the order added. With none, items go to the console. */
  addPipeline(pipeline: Pipeline): this {
    return this.setPipelines([...this.#pipelines, pipeline]);
  }

  setPipelines(pipelines: Iterable<Pipeline>): this {
    this.#idle().#pipelines = Array.from(pipelines, (pipeline) => having(pipeline, 'a pipeline', 'process'));
    return this;
  }

  clearPipeline(): this {
    return this.setPipelines([]);
  }

  getSpiderListeners(): readonly SpiderListener[] {
    return this.#listeners;
  }

  setSpiderListeners(listeners: Iterable<SpiderListener>): this {
    this.#idle().#listeners = [...listeners];
    return this;
  }

  /** Default: winston, with warnings and errors on stderr. */
  setLogger(logger: Logger): this {
    this.#idle().#logger = having(logger, 'the logger', 'warn');
    return this;
  }

  /** The crawl's name: the one set, else the Site's domain, else the first start URL's host. */
  getUUID(): string {
    return this.#uuid ?? this.#site.getDomain() ?? this.#firstHost ?? '';
  }

  setUUID(uuid: string): this {
    this.#idle().#uuid = uuid;
    return this;
  }

  getSite(): Site {
    return this.#site;
  }

  /** Ends the crawl once this many pages are delivered, counting those of earlier processes and other workers. */
  setMaxPages(maxPages: number): this {
    this.#idle().#maxPages = checkInteger('maxPages', maxPages, 1);
    return this;
  }

  /** How long to wait for a database or Redis that is away, before the crawl stops. Default: 60 s. */
  setOutageWait(outageWait: number): this {
    this.#idle().#outageWait = checkTime('outageWait', outageWait);
    return this;
  }

  getExpectations(): Readonly<Expectations> {
    return this.#expectations;
  }

  /** What the run must yield. A field that has plainly stopped matching stops the crawl before its blanks are written. */
  setExpectations(expectations: Expectations): this {
    this.#idle().#expectations = checkExpectations(expectations);
    return this;
  }

  /** With false, links are not followed. */
  setSpawnUrl(spawnUrl: boolean): this {
    this.#idle().#spawnUrl = spawnUrl;
    return this;
  }

  /** With false, a crawl that has run out of requests waits for more until it is stopped. */
  setExitWhenComplete(exitWhenComplete: boolean): this {
    this.#exitWhenComplete = exitWhenComplete;
    this.#crawl?.loop.setExitWhenComplete(exitWhenComplete);
    return this;
  }

  /** Adds a step to the end of `run`, after the pipelines, the scheduler and the downloaders have closed. */
  onClose(close: () => MaybePromise<unknown>): this {
    this.#idle().#closers.push(close);
    return this;
  }

  /** Crawls, closes every component, and resolves to the statistics. Rejects if the crawl could not start or go on. */
  async run(options: RunOptions = {}): Promise<Stats> {
    return this.#run(this.#pipelinesOrConsole(), options);
  }

  /** Runs in the background. The promise is that of `run`; an error is also logged, so it may be left alone. */
  start(options?: RunOptions): Promise<Stats> {
    const running = this.run(options);
    running.catch((error: unknown) => this.#logger.error(messageOf(error)));
    return running;
  }

  /** Runs the crawl and yields its items, no faster than they are taken. Leaving the loop stops the crawl. */
  async *items(options: RunOptions = {}): AsyncGenerator<Item, Stats, undefined> {
    const channel = new ItemChannel();
    const running = this.#run([...this.leadingPipelines(), ...this.#pipelines, channel], options);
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
    else this.#parent?.stop();
  }

  /** Lets a crawl that waits for more requests end once it has none. */
  stopWhenComplete(): void {
    this.setExitWhenComplete(true);
  }

  /** Stops a running crawl and waits for it, and frees what `get` and `getAll` left open. Not for use in a hook. */
  async close(): Promise<void> {
    this.stop();
    await this.#running?.catch(() => {});
    await this.#downloaders.close();
  }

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
  async get(url: string): Promise<Item | null> {
    let failure: PageError | undefined;
    const [item = null] = await this.#collect([url], { onError: (_, error) => (failure = error) });
    if (failure) throw failure;
    return item;
  }

  /**
   * The items of these pages, in the order of the URLs. No link is followed, and neither the scheduler nor the
   * pipelines are touched. A page that fails is logged, and reported to the listeners.
   */
  getAll(urls: Iterable<string>): Promise<Item[]> {
    return this.#collect([...urls], {});
  }

  /** Takes just these pages through the processor and the pipelines: no link is followed, and no state is touched. */
  async test(...urls: string[]): Promise<Stats> {
    const requests = urls.map((url) => startRequest(new Request(url)));
    return this.#runApart(requests, {
      pipelines: this.#pipelinesOrConsole(),
      closers: [() => this.#downloaders.close()],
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
    const scheduler = this.#idle().#scheduler;
    const plan = this.#plan();
    const crawl = new Crawl({
      ...plan,
      steps: this.#workers?.count ? this.#pool(this.#workers, plan) : plan.steps,
      scheduler: isAcknowledging(scheduler) ? scheduler : new TwoMethodAdapter(scheduler),
      pipelines,
      closers: [(): Promise<void> => this.#downloaders.close(), ...this.#closers],
    });
    for (const request of this.#starts.splice(0)) crawl.add(request);
    const stop = (): void => crawl.loop.halt();
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    this.#crawl = crawl;
    // Begun a tick later, so that the spider counts as running by the time any hook is called.
    this.#running = Promise.resolve().then(() => crawl.run());
    try {
      return await this.#running;
    } finally {
      this.#running = undefined;
      signal?.removeEventListener('abort', stop);
    }
  }

  async #collect(urls: string[], listener: SpiderListener): Promise<Item[]> {
    const requests = urls.map((url) => startRequest(new Request(url)));
    const byUrl = new Map(requests.map((request) => [request.address.href, [] as (Item | undefined)[]]));
    const process = (item: ResultItems): void => {
      const { data, address } = item.getRequest();
      byUrl.get(data.redirects?.[0].url ?? address.href)?.push(this.present(item));
    };
    await this.#runApart(requests, {
      pipelines: [{ process }],
      listeners: [...this.#listeners, listener],
      closers: [],
    });
    return [...byUrl.values()].flat().filter((item) => item !== undefined);
  }

  #runApart(requests: Request[], plan: Pick<CrawlPlan, 'pipelines' | 'closers'> & Partial<CrawlPlan>): Promise<Stats> {
    const apart = { scheduler: new QueueScheduler(), followLinks: false, exitWhenComplete: true, expectations: {} };
    const crawl = new Crawl({ ...this.#plan(Infinity), ...apart, ...plan });
    for (const request of requests) crawl.add(request);
    return crawl.run();
  }

  #pool(options: WorkerOptions, { task, steps }: Pick<CrawlPlan, 'task' | 'steps'>): WorkerPool {
    return new WorkerPool(options, {
      task,
      parent: { add: (requests) => this.#add(requests), stop: () => this.stop() },
      localStep: steps.step,
      downloaderFor: (request) => this.#downloaders.find(request),
      isPortable: (request) => !this.#downloader && request.getDownloader() === null,
    });
  }

  #plan(maxPages = this.#maxPages): Omit<CrawlPlan, 'scheduler' | 'pipelines' | 'closers'> {
    const task = new Task({ site: this.#site, uuid: this.getUUID(), logger: this.#logger });
    const threads = this.#threads;
    const { sleepTime, hostConcurrency = Infinity } = this.#site.settings;
    const downloaderFor = (request: Request): Downloader => this.#downloaders.find(request);
    return {
      task,
      limits: { threads, sleepTime, hostConcurrency, maxPages, outageWait: this.#outageWait },
      steps: { step: createStep(downloaderFor, task, processWith(this.#processor)) },
      download: async (request) => downloaderFor(request).download(request, task),
      createPolicies,
      listeners: this.#listeners,
      expectations: this.#expectations,
      followLinks: this.#spawnUrl,
      exitWhenComplete: this.#exitWhenComplete,
    };
  }

  #pipelinesOrConsole(): readonly Pipeline[] {
    return [...this.leadingPipelines(), ...(this.#pipelines.length > 0 ? this.#pipelines : [new ConsolePipeline()])];
  }

  #add(requests: Request[]): this {
    this.#parent?.add(requests.splice(0));
    this.#firstHost ??= requests[0]?.address.origin.hostname;
    for (const request of requests) {
      if (this.#running) this.#crawl?.add(request);
      else this.#starts.push(request);
    }
    return this;
  }

  #idle(): this {
    if (this.#running) throw new UsageError('the spider is running: set it up before run(), or wait until that ends');
    return this;
  }
}

function startRequest(request: Request): Request {
  if (!(request instanceof Request)) throw badValue('a start request', 'a Request', request);
  if (request.address.href.length <= MAX_URL_LENGTH) return request.copyAt(request.address);
  throw new UsageError(`${showUrl(request.getUrl())} is longer than ${MAX_URL_LENGTH} characters`);
}
