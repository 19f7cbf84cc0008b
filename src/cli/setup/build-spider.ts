import { existsSync } from 'node:fs';
import { parseAddress } from '../../core/web/address.js';
import { UsageError } from '../../core/errors.js';
import { ownFile } from '../../base/own-package.js';
import { createLogger } from '../../core/logger.js';
import { Scope } from '../../core/web/scope.js';
import { loadSource, spiderOf } from '../../loader/load-spider.js';
import type { Spider } from '../../spider.js';
import type { CrawlFlags } from '../flags.js';
import { applyFetchFlags } from './fetching.js';
import { addOutputs } from './outputs.js';
import { applySchedulerFlags } from './scheduling.js';
import { startUrlsOf } from './start-urls.js';

const DEFAULT_THREADS = 8;

/** Where a spider comes from, in a form that a worker thread can load again. */
export interface SpiderModule {
  module: string;
  args: unknown[];
  /** The patterns that narrow the pages of `--sitemap`. */
  follow?: string[];
  deny?: string[];
  /** Without --workers, how many to start once the main thread is busy. */
  spareWorkers: number;
}

/** Loads a spider and applies the flags to it. Every mistake is found here: nothing is fetched, and no file is written. */
export async function buildSpider(given: SpiderModule, startUrls: string[], flags: CrawlFlags): Promise<Spider> {
  const urls = await startUrlsOf(startUrls, flags.urls ?? []);
  const { module, args } = flags.sitemap
    ? {
        module: ownFile('dist/cli/with-sitemaps.js').href,
        args: [given.module, given.args, { follow: given.follow, deny: given.deny }],
      }
    : given;
  const source = await loadSource(module, args);
  const spider = spiderOf(source);
  if (source.kind !== 'Spider') spider.thread(DEFAULT_THREADS);
  if (flags.workers !== undefined) spider.setWorkers({ count: flags.workers, module, args });
  else if (given.spareWorkers > 0) spider.setWorkers({ count: given.spareWorkers, module, args, whenBusy: true });
  applyRunFlags(spider, flags);
  await applyFetchFlags(spider, flags);
  await applySchedulerFlags(spider, flags);
  await addOutputs(spider, flags);

  const mayResume = flags.redis !== undefined || (flags.state !== undefined && !flags.fresh && existsSync(flags.state));
  if (urls.length === 0 && source.kind === 'processor' && !mayResume) {
    throw new UsageError('there is nothing to crawl: give a start URL, or a list with --urls');
  }
  // The crawl would refuse headers that have no one site to go to, but only after it had opened its state.
  if (flags.header && urls.length > 0)
    new Scope(
      spider.getSite(),
      urls.flatMap((url) => parseAddress(url) ?? []),
    );
  if (!flags.sitemap) return spider.startUrls(urls);
  const { SitemapProcessor } = await import('../../processor/sitemap/sitemap-processor.js');
  for (const request of SitemapProcessor.requestsFor(urls)) spider.addRequest(request);
  return spider;
}

function applyRunFlags(spider: Spider, flags: CrawlFlags): void {
  const { threads, sleep, hostConcurrency, maxPages, outageWait, name, minItems, minFill, logLevel, logFormat } = flags;
  if (threads !== undefined) spider.thread(threads);
  if (sleep !== undefined) spider.getSite().setSleepTime(sleep);
  if (hostConcurrency !== undefined) spider.getSite().setHostConcurrency(hostConcurrency);
  if (maxPages !== undefined) spider.setMaxPages(maxPages);
  if (outageWait !== undefined) spider.setOutageWait(outageWait);
  if (name !== undefined) spider.setUUID(name);
  if (logLevel ?? logFormat) spider.setLogger(createLogger({ level: logLevel, format: logFormat }));
  const own = spider.getExpectations();
  spider.setExpectations({ minItems: minItems ?? own.minItems, minFillRate: { ...own.minFillRate, ...minFill } });
}
