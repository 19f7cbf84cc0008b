import { type Command, Option } from 'commander';
import type { LogLevel } from '../core/logger.js';
import { addFetchFlags, type FetchFlags } from './flags/fetching.js';
import { addOutputFlags, type OutputFlags } from './flags/output.js';
import { decimal, each, fillRate, nonEmpty, time, whole } from './flags/values.js';

const MAX_WORKERS = 256;

/** What `crawl` and `run` share. */
export interface CrawlFlags extends FetchFlags, OutputFlags {
  urls?: string[];
  sitemap?: boolean;
  levelLimit?: number;
  startDepth?: number;
  order?: 'fifo' | 'lifo';
  depthPriority?: number;
  maxPages?: number;
  state?: string;
  redis?: string;
  name?: string;
  fresh?: boolean;
  recrawl?: boolean;
  retryFailed?: boolean;
  wait?: boolean;
  outageWait?: number;
  threads?: number;
  workers?: number;
  sleep?: number;
  hostConcurrency?: number;
  pruneCache?: boolean;
  maxFailures?: number;
  minItems?: number;
  minFill?: Record<string, number>;
  logLevel?: LogLevel;
  logFormat?: 'text' | 'json';
  metricsPort?: number;
}

export function addCrawlFlags(command: Command): Command {
  const levels = ['silent', 'error', 'warn', 'info', 'debug'];
  command
    .optionsGroup('Where to start and how deep to go:')
    .option('--urls <file>', 'start URLs from a list or a CSV file; - reads stdin', each)
    .option('--sitemap', "crawl the pages in the start URLs' sitemaps")
    .option('--level-limit <n>', 'the deepest level to fetch (default: no limit)', whole(0))
    .option('--start-depth <n>', 'the level of a start URL (default: 1)', whole(0))
    .addOption(
      new Option('--order <order>', 'which of equal requests is next (default: fifo)').choices(['fifo', 'lifo']),
    )
    .option('--depth-priority <n>', 'above 0 is breadth first, below 0 depth first (default: 0)', decimal)
    .option('--max-pages <n>', 'stop after this many pages', whole(1));
  addOutputFlags(command)
    .optionsGroup('Resuming and sharing:')
    .addOption(
      new Option('--state <dir>', 'keep the crawl in this folder, and resume it')
        .argParser(nonEmpty)
        .conflicts('redis'),
    )
    .option('--redis <url>', 'keep the crawl in Redis, and share it with other workers', nonEmpty)
    .option('--name <name>', "the crawl's name; needed with --redis", nonEmpty)
    .addOption(new Option('--fresh', 'discard the stored crawl and start over').conflicts(['recrawl', 'retryFailed']))
    .option('--recrawl', 'resume an interrupted crawl, or start over after a finished one')
    .option('--retry-failed', 'queue the failed pages again')
    .option('--wait', 'with --redis, wait for more URLs instead of ending')
    .option('--outage-wait <ms>', 'how long to wait for a database or Redis (default: 60000)', time(0))
    .optionsGroup('Speed and politeness:')
    .option('--threads <n>', 'requests in progress at once (default: 8)', whole(1))
    .option('--workers <n>', 'threads that parse and process pages; 0 for none', whole(0, MAX_WORKERS))
    .option('--sleep <ms>', 'the least gap between requests to one host (default: 0)', time(0))
    .option('--host-concurrency <n>', 'the most requests in flight to one host (default: --threads)', whole(1));
  return addFetchFlags(command)
    .option('--prune-cache', 'once the crawl has finished, remove the cache entries that it did not use')
    .optionsGroup('Unattended runs:')
    .option('--max-failures <n>', 'exit 3 if more pages fail, 404 and 410 aside (default: 0)', whole(0))
    .option('--min-items <n>', 'exit 3 with fewer items', whole(0))
    .option('--min-fill <field=rate>', 'exit 3 if fewer items have the field, as in price=0.9', fillRate)
    .addOption(new Option('--log-level <level>', 'below warn, no progress or summary (default: warn)').choices(levels))
    .addOption(
      new Option('--log-format <format>', 'of all that goes to stderr (default: text)').choices(['text', 'json']),
    )
    .option('--metrics-port <port>', 'serve Prometheus metrics on 127.0.0.1', whole(0, 65_535));
}
