import { availableParallelism } from 'node:os';
import type { CrawlFlags, RowFlags } from '../flags.js';
import { runSession } from '../session.js';
import { buildSpider } from '../setup/build-spider.js';
import type { Terminal } from '../terminal.js';

const MOST_AUTOMATIC_WORKERS = 4;

/** `silkline crawl`. Resolves to the exit code. */
export async function crawl(urls: string[], flags: CrawlFlags & RowFlags, terminal: Terminal): Promise<number> {
  const { follow, css, xpath } = flags;
  const module = new URL('../site-processor.js', import.meta.url).href;
  const spareWorkers = Math.min(availableParallelism() - 1, MOST_AUTOMATIC_WORKERS);
  const spider = await buildSpider({ module, args: [{ follow, css, xpath }], spareWorkers }, urls, flags);
  return runSession(spider, flags, terminal);
}
