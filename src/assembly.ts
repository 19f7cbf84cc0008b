import type { Downloader, MaybePromise, PageProcessor, Pipeline, SpiderListener } from './core/contracts.js';
import { Crawl } from './engine/crawl.js';
import type { Expectations } from './engine/commit/expectations.js';
import type { Logger } from './core/logger.js';
import type { Request } from './core/request.js';
import type { AcknowledgingScheduler } from './core/scheduling.js';
import type { Site } from './core/site.js';
import type { Start } from './engine/start.js';
import { createStep, processWith } from './engine/step.js';
import { Task } from './core/task.js';
import type { Downloaders } from './downloader/downloaders.js';
import { createPolicies } from './engine/policies.js';
import type { Parent } from './engine/workers/worker-handle.js';
import { type WorkerOptions, WorkerPool } from './engine/workers/worker-pool.js';

/** All that a Spider has been told. Each setting is described at its setter. */
export interface Recipe {
  processor: PageProcessor;
  site: Site;
  scheduler: AcknowledgingScheduler;
  downloaders: Downloaders;
  /** The default downloader, if it is the user's. */
  downloader?: Downloader;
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
  exitWhenComplete: boolean;
}

/** Wires a recipe's components into one run. `parent` takes the calls that processors make in worker threads. */
export function assemble(recipe: Recipe, starts: readonly Start[], parent: Parent): Crawl {
  const { site, uuid, logger, workers, threads, maxPages, outageWait } = recipe;
  const { sleepTime, hostConcurrency = Infinity } = site.settings;
  const task = new Task({ site, uuid, logger });
  const downloaderFor = (request: Request): Downloader => recipe.downloaders.find(request);
  const step = createStep(downloaderFor, task, processWith(recipe.processor));
  const isPortable = (request: Request): boolean => !recipe.downloader && request.getDownloader() === null;
  const countQueued = async (): Promise<number> => (await crawl.counts()).left;
  const crawl: Crawl = new Crawl({
    ...recipe,
    task,
    limits: { threads, sleepTime, hostConcurrency, maxPages, outageWait },
    steps: workers?.count
      ? new WorkerPool(workers, { task, parent, localStep: step, downloaderFor, isPortable, countQueued })
      : { step },
    download: async (request) => downloaderFor(request).download(request, task),
    createPolicies,
    followLinks: recipe.spawnUrl,
  });
  for (const start of starts) crawl.add(start);
  return crawl;
}
