import type { SpiderOptions } from './assembly.js';
import { badValue, having } from './core/checks.js';
import type { PageProcessor } from './core/contracts.js';
import { createLogger } from './core/logger.js';
import { Site } from './core/site.js';
import { Downloaders } from './downloader/downloaders.js';
import { QueueScheduler } from './scheduler/queue-scheduler.js';

export const DEFAULTS = {
  threads: 1,
  maxPages: Infinity,
  outageWait: 60_000,
  expectations: {},
  spawnUrl: true,
  exitWhenComplete: true,
};

/** The settings and components of a new spider. */
export function defaultOptions(processor: PageProcessor): SpiderOptions {
  const site = having(processor, 'the processor', 'process').getSite?.() ?? Site.me();
  if (!(site instanceof Site)) throw badValue('the result of getSite', 'a Site', site);
  const components = { scheduler: new QueueScheduler(), downloaders: new Downloaders(), logger: createLogger() };
  return {
    ...DEFAULTS,
    ...components,
    processor,
    site,
    middleware: [],
    pipelines: [],
    listeners: [],
    closers: [],
  };
}
