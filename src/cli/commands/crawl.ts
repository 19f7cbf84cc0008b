import { availableParallelism } from 'node:os';
import { UsageError } from '../../core/errors.js';
import { ownFile } from '../../base/own-package.js';
import type { CrawlFlags } from '../flags.js';
import type { RowFlags } from '../flags/rows.js';
import { runSession } from '../session.js';
import { buildSpider } from '../setup/build-spider.js';
import { OPTION_NAMES } from '../../processor/site/options.js';
import { SiteProcessor } from '../../processor/site/site-processor.js';
import type { Terminal } from '../terminal.js';
import { collectSooner } from '../collect-sooner.js';

const MOST_AUTOMATIC_WORKERS = 4;

/** `silkline crawl`. Resolves to the exit code. */
export async function crawl(urls: string[], flags: CrawlFlags & RowFlags, terminal: Terminal): Promise<number> {
  const options: RowFlags = Object.fromEntries(OPTION_NAMES.map((name) => [name, flags[name]]));
  checkFieldNames(new SiteProcessor(options).fieldNames, flags);
  const module = ownFile('dist/cli/site-processor.js').href;
  const spareWorkers = Math.min(availableParallelism() - 1, MOST_AUTOMATIC_WORKERS);
  const spider = await buildSpider(
    { module, args: [options], follow: flags.follow, deny: flags.deny, spareWorkers },
    urls,
    flags,
  );
  collectSooner();
  return runSession(spider, { deny: [], ...flags }, terminal);
}

/** The rows' fields are known in advance here, so a mistyped one need not cost a crawl. */
function checkFieldNames(known: string[], { key = [], minFill = {} }: CrawlFlags): void {
  for (const [flag, names] of Object.entries({ '--key': key, '--min-fill': Object.keys(minFill) })) {
    const unknown = names.find((name) => !known.includes(name));
    if (unknown) throw new UsageError(`${flag}: there is no field "${unknown}"; the rows have ${known.join(', ')}`);
  }
}
