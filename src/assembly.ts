import type {
  Downloader,
  MaybePromise,
  Middleware,
  PageProcessor,
  Pipeline,
  SpiderListener,
} from './core/contracts.js';
import { Crawl } from './engine/crawl.js';
import type { Expectations } from './engine/commit/expectations.js';
import type { Logger } from './core/logger.js';
import type { AcknowledgingScheduler } from './core/scheduling.js';
import type { Site } from './core/site.js';
import type { Start } from './engine/start.js';
import { type Processing, processPage } from './engine/visit/process-page.js';
import { Task } from './core/task.js';
import type { Downloaders } from './downloader/downloaders.js';
import type { Scope } from './core/web/scope.js';
import type { MiddlewareLists } from './engine/visit/chain.js';
import { CookieMiddleware } from './middleware/cookies.js';
import { HeaderMiddleware } from './middleware/headers.js';
import { HostOutageMiddleware } from './middleware/host-outage.js';
import { RobotsMiddleware } from './middleware/robots.js';
import { ThrottleMiddleware } from './middleware/throttle.js';
import { QueueScheduler } from './scheduler/queue-scheduler.js';
import { handingOver } from './engine/hand-over.js';
import type { Parent } from './engine/workers/worker-handle.js';
import { type WorkerOptions, WorkerPool } from './engine/workers/worker-pool.js';

/** All that a Spider has been told. Each setting is described at its setter. */
export interface SpiderOptions {
  processor: PageProcessor;
  site: Site;
  scheduler: AcknowledgingScheduler;
  downloaders: Downloaders;
  /** The default downloader, if it is the user's. */
  downloader?: Downloader;
  middleware: readonly Middleware[];
  pipelines: readonly Pipeline[];
  listeners: readonly SpiderListener[];
  closers: readonly (() => MaybePromise<unknown>)[];
  logger: Logger;
  uuid?: string;
  threads: number;
  workers?: WorkerOptions;
  maxPages: number;
  outageWait: number;
  expectations: Expectations;
  spawnUrl: boolean;
  /** False for a run of a few chosen pages, after which a pipeline should check no others. */
  checksPages?: boolean;
  exitWhenComplete: boolean;
}

/** Wires a spider's components into one run. `parent` takes the calls that processors make in worker threads. */
export function assemble(options: SpiderOptions, starts: readonly Start[], parent: Parent): Crawl {
  const { site, uuid, logger, workers, threads, maxPages, outageWait } = options;
  const { sleepTime, hostConcurrency = Infinity } = site.settings;
  const task = new Task({ site, uuid, logger });
  const local: Processing = { process: (page) => processPage(options.processor, page) };
  const countQueued = async (): Promise<number> => (await crawl.counts()).left;
  const processing = workers?.count ? new WorkerPool(workers, { task, threads, parent, local, countQueued }) : local;
  const mayKeepPages = options.downloader !== undefined || options.middleware.length > 0;
  const crawl: Crawl = new Crawl({
    ...options,
    task,
    limits: {
      threads,
      sleepTime,
      hostConcurrency,
      maxPages,
      outageWait,
      reportsLinks: 'linksPushed' in options.scheduler,
    },
    newQueue: () => new QueueScheduler(),
    processing: mayKeepPages ? processing : handingOver(processing),
    middlewareFor: (scope) => middlewareOf(options, scope),
    downloaderFor: (request) => options.downloaders.find(request),
    isRendered: (request) => options.downloaders.renders(request),
    followLinks: options.spawnUrl,
  });
  for (const start of starts) crawl.add(start);
  return crawl;
}

function middlewareOf({ site, threads, outageWait, middleware }: SpiderOptions, scope: Scope): MiddlewareLists {
  const { obeyRobots, hostConcurrency = Infinity } = site.settings;
  const cookies = new CookieMiddleware(scope);
  return {
    gates: [
      ...(obeyRobots ? [new RobotsMiddleware()] : []),
      new HostOutageMiddleware(outageWait),
      new ThrottleMiddleware(Math.min(hostConcurrency, threads)),
    ],
    identity: [new HeaderMiddleware(site, scope), cookies],
    // The jar stands inside the user's middleware too, so that a second call of `next` has the cookies of the first.
    custom: middleware.length > 0 ? [...middleware, cookies] : [],
  };
}
