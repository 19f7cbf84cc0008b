import { UsageError } from '../../core/errors.js';
import type { CrawlFlags } from '../flags.js';
import { runSession } from '../session.js';
import { buildSpider } from '../setup/build-spider.js';
import type { Terminal } from '../terminal.js';
import { sourceFileFor } from '../../loader/resolution.js';
import { resolve } from 'node:path';

/** `silkline run`. Resolves to the exit code. */
export async function run(file: string, urls: string[], flags: CrawlFlags, terminal: Terminal): Promise<number> {
  if (/^https?:\/\//i.test(file))
    throw new UsageError('run takes a spider file before the URLs; to crawl with no code, use "silkline crawl"');
  const module = sourceFileFor(resolve(file)) ?? file;
  return runSession(await buildSpider({ module, args: [], spareWorkers: 0 }, urls, flags), flags, terminal);
}
