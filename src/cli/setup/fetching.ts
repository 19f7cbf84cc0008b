import { readFileSync } from 'node:fs';
import type { Downloader } from '../../core/contracts.js';
import { UsageError } from '../../core/errors.js';
import type { Site } from '../../core/site.js';
import type { Stats } from '../../core/stats.js';
import type { AxiosDownloader } from '../../downloader/axios-downloader.js';
import type { CachingDownloader } from '../../downloader/caching-downloader.js';
import { checkSelector } from '../../selector/check.js';
import type { Spider } from '../../spider.js';
import { blaming } from '../../core/checks.js';
import { refuse } from '../flag-checks.js';
import type { CrawlFlags } from '../flags.js';
import type { FetchFlags } from '../flags/fetching.js';
import { applyLoginFlags } from './login.js';

type PruneFlag = Pick<CrawlFlags, 'pruneCache'>;

/** Applies the flags that say how pages are fetched. The downloader is replaced only if one of them needs that. */
export async function applyFetchFlags(spider: Spider, flags: FetchFlags & PruneFlag): Promise<void> {
  applySiteFlags(spider.getSite(), flags);
  await applyLoginFlags(spider, flags);
  const own = spider.getDownloader();
  if (own) refuse(flags, ['proxy', 'ca', 'browser'], "cannot change the file's own downloader; set it in the file");
  if (!flags.browser) refuse(flags, ['waitFor', 'scroll', 'click'], 'needs --browser');
  if (!flags.cache) refuse(flags, ['cacheMode', 'pruneCache'], 'needs --cache');
  if (flags.cacheMode === 'offline') refuse(flags, ['pruneCache'], 'cannot change an offline cache');

  const { waitFor, scroll, click, cache, cacheMode: mode } = flags;
  const http = (flags.proxy ?? flags.ca) ? await httpDownloader(flags) : undefined;
  let downloader: Downloader | undefined = own ?? http;
  if (flags.browser) {
    if (waitFor) blaming('--wait-for', () => checkSelector('css', waitFor));
    if (click) blaming('--click', () => checkSelector('css', click));
    const { BrowserDownloader } = await import('../../downloader/browser-downloader.js');
    downloader = new BrowserDownloader({ waitFor, scroll, click, http });
  }
  if (cache) {
    const { CachingDownloader } = await import('../../downloader/caching-downloader.js');
    downloader = new CachingDownloader(cache, { mode, downloader });
  }
  if (downloader) spider.setDownloader(downloader);
}

/** Does what `--prune-cache` asks after a run, and says what was removed. */
export async function pruneCache(spider: Spider, stats: Stats): Promise<string> {
  const count = await (spider.getDownloader() as CachingDownloader).prune(stats);
  return `Pruned ${count} unused ${count === 1 ? 'entry' : 'entries'} from the cache.`;
}

function applySiteFlags(site: Site, flags: FetchFlags): void {
  const { header = [], domain, userAgent, timeout, retries, charset, maxSize } = flags;
  for (const [name, value] of headersOf(header)) blaming('--header', () => site.addHeader(name, value));
  if (domain) blaming('--domain', () => site.setDomain(domain));
  if (userAgent) blaming('--user-agent', () => site.setUserAgent(userAgent));
  if (charset) blaming('--charset', () => site.setCharset(charset));
  if (timeout !== undefined) site.setTimeOut(timeout);
  if (retries !== undefined) site.setRetryTimes(retries).setCycleRetryTimes(retries);
  if (maxSize !== undefined) site.setMaxPageSize(maxSize);
  if (flags.ignoreRobots) site.setObeyRobots(false);
  if (flags.allowPrivate) site.setAllowPrivateAddresses(true);
}

/** A name that is given twice gets both values. A malformed header is not shown, since it may hold a secret. */
function headersOf(lines: string[]): Map<string, string> {
  const headers = new Map<string, string>();
  for (const line of lines) {
    const [, written, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:(.*)$/s.exec(line) ?? [];
    if (!written) throw new UsageError('--header must be a name, a colon and a value, as in "Accept-Language: de"');
    const name = written.toLowerCase();
    const earlier = headers.has(name) ? headers.get(name) + (name === 'cookie' ? '; ' : ', ') : '';
    headers.set(name, earlier + value.trim());
  }
  return headers;
}

async function httpDownloader({ proxy = [], ca }: FetchFlags): Promise<AxiosDownloader> {
  const { AxiosDownloader } = await import('../../downloader/axios-downloader.js');
  const { Proxy } = await import('../../downloader/proxy/proxy.js');
  const { SimpleProxyProvider } = await import('../../downloader/proxy/simple-proxy-provider.js');
  const downloader = blaming(`--ca ${ca}`, () => new AxiosDownloader({ ca: ca && readCertificates(ca) }));
  const proxies = proxy.map((url) => blaming('--proxy', () => Proxy.from(url)));
  if (proxies.length > 0) downloader.setProxyProvider(SimpleProxyProvider.from(...proxies));
  return downloader;
}

function readCertificates(file: string): string {
  const text = readFileSync(file, 'utf8');
  if (text.includes('-----BEGIN')) return text;
  throw new Error('it holds no PEM certificate; convert a DER file with "openssl x509 -inform der"');
}
