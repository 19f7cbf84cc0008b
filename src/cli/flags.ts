import { type Command, InvalidArgumentError, Option } from 'commander';
import type { LogLevel } from '../core/logger.js';

// Each flag is undefined unless it was given, so that a spider file keeps its own settings. All are plain data.

/** How pages are fetched. */
export interface FetchFlags {
  header?: string[];
  domain?: string;
  userAgent?: string;
  proxy?: string[];
  ca?: string;
  browser?: boolean;
  waitFor?: string;
  cache?: string;
  cacheMode?: 'revalidate' | 'replay' | 'offline';
  timeout?: number;
  retries?: number;
  charset?: string;
  maxSize?: number;
  ignoreRobots?: boolean;
  allowPrivate?: boolean;
}

/** What `crawl` and `run` share. */
export interface CrawlFlags extends FetchFlags {
  urls?: string[];
  sitemap?: boolean;
  levelLimit?: number;
  startDepth?: number;
  order?: 'fifo' | 'lifo';
  depthPriority?: number;
  maxPages?: number;
  output?: string[];
  replace?: boolean;
  table?: string;
  key?: string[];
  seenTimes?: boolean;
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
  maxFailures?: number;
  minItems?: number;
  minFill?: Record<string, number>;
  logLevel?: LogLevel;
  logFormat?: 'text' | 'json';
  metricsPort?: number;
}

/** What only `crawl` has. */
export interface RowFlags {
  follow?: string[];
  css?: string[];
  xpath?: string[];
}

const LONGEST_TIME = 2 ** 31 - 1;
const MAX_WORKERS = 256;

/** A flag's name as it is typed. */
export function spell(flag: string): string {
  return `--${flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function whole(least: number, most = Number.MAX_SAFE_INTEGER, unit = ''): (text: string) => number {
  const range = most >= LONGEST_TIME ? `at least ${least}` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number${unit}, ${range}.`);
  };
}

function time(least: number): (text: string) => number {
  return whole(least, LONGEST_TIME, ' of milliseconds');
}

function decimal(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number.');
}

function size(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$/i.exec(text) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()));
  if (bytes >= 1) return bytes;
  throw new InvalidArgumentError('It must be a size such as 500000, 512KB or 64MB.');
}

function fillRate(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, field, amount, percent] = /^(.+)=(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const rate = Number(amount) / (percent ? 100 : 1);
  if (rate <= 1) return { ...earlier, [field]: rate };
  throw new InvalidArgumentError('It must be a field and a share of the items, such as price=0.9 or price=90%.');
}

/** An empty value is most often a shell variable that was not set. */
export function nonEmpty(text: string): string {
  if (text.trim() !== '') return text;
  throw new InvalidArgumentError('It must not be empty.');
}

function each(text: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(text)];
}

function columns(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((column) => nonEmpty(column).trim())];
}

export function addRowFlags(command: Command): Command {
  return command
    .optionsGroup('Rows and links (each may be repeated):')
    .option('--css <name=selector>', "a field: the first match's text, or with selector@attr its attribute", each)
    .option('--xpath <name=expr>', "a field: the first match's text or value", each)
    .option('--follow <regex>', 'follow only the links and sitemap pages in which the pattern is found', each);
}

export function addFetchFlags(command: Command): Command {
  const cacheModes = ['revalidate', 'replay', 'offline'];
  return command
    .optionsGroup('Fetching:')
    .option('--header <"name: value">', "a header for the start URLs' site; may be repeated", each)
    .option('--domain <domain>', 'the domain that gets the headers, subdomains included', nonEmpty)
    .option('--user-agent <text>', 'the User-Agent; its first word is looked for in robots.txt', nonEmpty)
    .option('--proxy <url>', 'an http, https or socks5 proxy; repeat it for a pool', each)
    .option('--ca <file>', 'a PEM file of certificate authorities to trust', nonEmpty)
    .option('--browser', 'render pages in Chromium')
    .option('--wait-for <selector>', 'with --browser, wait until this CSS selector matches', nonEmpty)
    .option('--cache <dir>', 'keep answers in this folder', nonEmpty)
    .addOption(new Option('--cache-mode <mode>', 'how to use the cache (default: revalidate)').choices(cacheModes))
    .option('--timeout <ms>', 'the deadline for a whole download (default: 30000)', time(1))
    .option('--retries <n>', 'further attempts at a page (default: 2)', whole(0))
    .option('--charset <name>', 'read every page in this charset, whatever it says', nonEmpty)
    .option('--max-size <size>', 'the largest page, after decompression (default: 32MB)', size)
    .option('--ignore-robots', 'do not obey robots.txt')
    .option('--allow-private', 'follow links from public hosts to private addresses');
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
    .option('--max-pages <n>', 'stop after this many pages', whole(1))
    .optionsGroup('Output:')
    .option(
      '-o, --output <target>',
      'x.jsonl, x.csv, x.db, or a postgres://, mysql:// or redis:// URL; may be repeated (default: JSON Lines on stdout)',
      each,
    )
    .option('--replace', 'overwrite an output file that holds data')
    .option('--table <name>', 'the SQL table (default: items)', nonEmpty)
    .option('--key <columns>', "upsert on these columns (default: replace each page's rows)", columns)
    .option('--seen-times', 'record when each SQL row was first and last seen')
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
    .option('--workers <n>', 'threads that download, parse and process; 0 for none', whole(0, MAX_WORKERS))
    .option('--sleep <ms>', 'the least gap between requests to one host (default: 0)', time(0))
    .option('--host-concurrency <n>', 'the most requests in flight to one host (default: --threads)', whole(1));
  return addFetchFlags(command)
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
