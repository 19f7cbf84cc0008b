import { type Address, parseAddress } from '../core/web/address.js';
import { Committer } from './commit/committer.js';
import type { Checkpoint, MaybePromise, PageProcessor, Pipeline, SpiderListener } from '../core/contracts.js';
import { type Expectations, FieldWatch, missedIn } from './commit/expectations.js';
import { Outage } from './commit/outage.js';
import { Chain, type ChainParts, type MiddlewareLists } from './visit/chain.js';
import { HostPaces } from './visit/host-paces.js';
import { PageChecks } from './page-checks.js';
import type { Processing } from './visit/process-page.js';
import { Outputs } from './commit/outputs.js';
import { StallWatch } from './commit/stalls.js';
import { Reporter } from './reporter.js';
import { RunLoop } from './run-loop.js';
import type { AcknowledgingScheduler, CrawlLimits } from '../core/scheduling.js';
import { Scope } from '../core/web/scope.js';
import { ShapeCounters } from './shape-counters.js';
import { openSupervisor } from './supervision.js';
import { requestOf, type Start } from './start.js';
import { type CloseReason, type CrawlCounts, countsOf, type Stats } from '../core/stats.js';
import { CounterBuffer } from './counters.js';
import { Walls } from './visit/walls.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';

/** The checkpoint that keeps the start URLs' origins, so that a resumed crawl has the scope that it began with. */
const START_ORIGINS = 'start-origins';
/** The checkpoint of a crawl in which routes are pages. One that was stored without it keeps the fingerprints that it has. */
const ROUTES = 'routes';
const LISTED_FAILURES = 100;

type Closer = () => MaybePromise<unknown>;

/** Everything that one run is made of. */
export interface CrawlPlan {
  task: Task;
  limits: CrawlLimits;
  scheduler: AcknowledgingScheduler;
  /** Makes an empty queue in memory, for check-only fetches. */
  newQueue: () => AcknowledgingScheduler;
  checksPages?: boolean;
  processing: Processing;
  processor: PageProcessor;
  middlewareFor: (scope: Scope) => MiddlewareLists;
  downloaderFor: ChainParts['downloaderFor'];
  isRendered: (request: Request) => boolean;
  pipelines: readonly Pipeline[];
  listeners: readonly SpiderListener[];
  expectations: Expectations;
  followLinks: boolean;
  exitWhenComplete: boolean;
  /** Run in order at the very end, after the pipelines and the scheduler have closed. */
  closers: readonly Closer[];
}

/** One run: opens the components, lets the loop work, and closes them in order whatever happens. */
export class Crawl {
  readonly loop: RunLoop;
  readonly reporter: Reporter;
  readonly #outputs: Outputs;
  /** One start URL of each origin, until the scope is fixed. */
  readonly #startAddresses = new Map<string, Address>();
  #scope: Scope | undefined;
  #chain: Chain | undefined;
  #isOpen = false;
  #lastCounts = countsOf({ counters: new Map() });

  constructor(private readonly plan: CrawlPlan) {
    const logger = plan.task.getLogger();
    this.loop = new RunLoop(plan.exitWhenComplete);
    this.reporter = new Reporter(plan.listeners, logger);
    this.#outputs = new Outputs(
      plan.pipelines,
      plan.task,
      new Outage(plan.limits.outageWait, logger),
      new StallWatch(this.loop.stopping, logger),
      plan.limits.threads,
    );
  }

  add(start: Start): void {
    const { address } = requestOf(start);
    if (this.#scope) this.#scope.addStart(address);
    else if (address.credentials || !this.#startAddresses.has(address.origin.href))
      this.#startAddresses.set(address.origin.href, address);
    this.loop.add(start);
  }

  /** The run's counts so far. */
  async counts(): Promise<CrawlCounts> {
    return this.#isOpen ? countsOf(await this.plan.scheduler.inspect(0)) : this.#lastCounts;
  }

  async run(): Promise<Stats> {
    const { scheduler, processing, closers } = this.plan;
    const stats = await this.#crawl().catch(this.loop.halt);
    this.#isOpen = false;
    const own: Closer[] = [
      (): unknown => processing.close?.(),
      ...this.#outputs.closers(),
      ...(this.#chain?.closers() ?? []),
      (): unknown => scheduler.close(),
    ];
    for (const close of [...own, ...closers]) {
      try {
        await close();
      } catch (error) {
        this.loop.halt(error);
      }
    }
    if (this.loop.failure || !stats) throw this.loop.failure?.error;
    return stats;
  }

  async #crawl(): Promise<Stats> {
    const startedAt = performance.now();
    const { task, limits, scheduler, processing, downloaderFor, followLinks } = this.plan;
    await processing.open?.();
    const { run, checkpoints } = await scheduler.open(task, limits);
    this.#isOpen = true;
    task.setRun(run);
    const { scope, origins } = this.#fixScope(run.startsOver ? undefined : checkpoints[START_ORIGINS]);
    const counters = new CounterBuffer();
    const checks = new PageChecks(this.plan.newQueue);
    const chain = (this.#chain = new Chain({
      task,
      downloaderFor,
      middleware: this.plan.middlewareFor(scope),
      paces: new HostPaces((host, pace) => {
        scheduler.delayHost(host, pace);
        checks.delayHost(host, pace);
        // A pace may lift a limit, which lets waiting requests go.
        this.loop.alarm.ring();
      }),
      onDownload: (page, took) => counters.countDownload(page, took),
    }));
    await this.#outputs.open(checkpoints);

    const stored = (await scheduler.inspect(0)).counters;
    const shapes = new ShapeCounters(counters, stored, run);
    const shared = { scheduler, outputs: this.#outputs, reporter: this.reporter, counters, shapes };
    const watch = new FieldWatch(this.plan.expectations, stored);
    const committer = new Committer({
      ...shared,
      watch,
      run,
      stored: { items: stored.get('items') ?? 0, checkpoints },
      onProgress: this.loop.alarm.ring,
      onHalt: this.loop.halt,
    });
    const supervisor = this.plan.processor.getSupervisor?.();
    const hasOrigins = START_ORIGINS in checkpoints;
    const hasRoutes = run.startsOver || !hasOrigins || ROUTES in checkpoints;
    if (hasRoutes) task.setRenderingTest(this.plan.isRendered);
    await committer.begin({
      ...(hasRoutes && { [ROUTES]: true }),
      ...(origins.length > 0 && { [START_ORIGINS]: origins }),
      ...(supervisor && (await openSupervisor(supervisor, { run, checkpoints }, hasOrigins, { ...shared, task }))),
    });

    // After the outputs, so that one which is refused costs no request.
    await chain.open();
    const { threads } = limits;
    const { lendThread } = this.loop;
    const parts = {
      ...shared,
      supervisor,
      chain,
      processing,
      scope,
      task,
      followLinks,
      lendThread,
      committer,
      threads,
    };
    const walls = new Walls(parts, run.startsOver ? {} : checkpoints);
    const onLinksPushed = (request: Request): void => {
      scheduler.linksPushed?.(request);
      this.loop.alarm.ring();
    };
    const reason = await this.loop.run({ ...parts, walls, onLinksPushed });
    const stats = await this.#sumUp(reason, committer.brokenField, performance.now() - startedAt);
    if (reason === 'finished') stats.missed.push(...(await walls.checkGates()));
    if (this.plan.checksPages !== false)
      task.setPageChecker((requests) =>
        checks.check(
          requests.map((request) => task.markRoute(request)),
          { parts, limits, origins, stopping: this.loop.stopping },
        ),
      );
    if (reason === 'finished') task.orphanedPages = (await scheduler.orphanedPages?.()) ?? [];
    if (!this.loop.failure) await committer.finish(stats);
    stats.elapsed = performance.now() - startedAt;
    for (const sentence of stats.missed) task.getLogger().error(sentence);
    return stats;
  }

  #fixScope(stored: Checkpoint): { scope: Scope; origins: string[] } {
    const earlier = ((stored ?? []) as string[]).flatMap((origin) => parseAddress(origin) ?? []);
    const starts = [...earlier, ...this.#startAddresses.values()];
    this.#startAddresses.clear();
    this.#scope = new Scope(this.plan.task.getSite(), starts);
    return { scope: this.#scope, origins: [...new Set(starts.map((start) => start.origin.href))] };
  }

  async #sumUp(reason: CloseReason, brokenField: string | undefined, elapsed: number): Promise<Stats> {
    const { scheduler, expectations, task } = this.plan;
    const state = await scheduler.inspect(LISTED_FAILURES);
    const counts = (this.#lastCounts = countsOf(state));
    // A crawl that was stopped is not over, so it has missed nothing yet.
    const missed = brokenField ? [brokenField] : reason === 'stopped' ? [] : missedIn(counts, expectations);
    const isUntouched = reason === 'finished' && !this.loop.sawWork;
    const hasRequests = (state.counters.get('total') ?? 0) > 0;
    const alreadyComplete = isUntouched && hasRequests && state.run.resumed;
    const logger = task.getLogger();
    if (alreadyComplete)
      logger.warn("this crawl is complete already; to run it again, start afresh: --fresh, or start: 'fresh'");
    else if (isUntouched && !hasRequests)
      logger.warn('nothing to crawl: no start URL was given, or none was within the level limit');
    const closeReason = brokenField ? 'expectation-missed' : reason;
    return {
      ...counts,
      closeReason,
      failures: state.failures,
      redirectedPages: state.redirected ?? [],
      missed,
      alreadyComplete,
      elapsed,
    };
  }
}
