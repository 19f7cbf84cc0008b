import { parseAddress } from '../../core/web/address.js';
import { badValue, having } from '../../core/checks.js';
import type { MaybePromise, PageProcessor } from '../../core/contracts.js';
import type { Page } from '../../core/page.js';
import { Request } from '../../core/request.js';
import { Site } from '../../core/site.js';
import { SilklineError } from '../../base/errors.js';
import { MAX_BYTES, MAX_INDEX_NESTING, pastLimit } from './limits.js';
import { readListing, sitemapsIn } from './listing.js';

/** The extra that marks a request on the way to the listed pages. It is all the state there is, so a crawl resumes. */
const HOP = 'silkline.sitemap';

interface Hop {
  /** `guess` is the /sitemap.xml of a site whose robots.txt names none. */
  kind: 'robots' | 'guess' | 'sitemap';
  /** How many indexes led here. */
  indexes: number;
}

/** The ways in which servers say that a file is not there. */
const ABSENT = [400, 401, 403, 404, 410];

function hopTo(url: string, kind: Hop['kind'], indexes = 0, listsFor?: string): Request {
  const request = new Request(url).setBinaryContent(true).putExtra(HOP, { kind, indexes } satisfies Hop);
  request.data.linksOnly = 'sitemap';
  if (kind !== 'robots') request.data.roomFor = MAX_BYTES;
  if (listsFor) request.data.listsFor = listsFor;
  if (kind !== 'sitemap') request.data.alsoAccept = ABSENT;
  return request;
}

function startAt(url: string): Request {
  const { pathname, search } = new URL(new Request(url).address.href);
  const isPage = /(?:\/|\.html?)$/i.test(pathname) && !/sitemap|\b(?:feeds?|rss\d?|atom)\b/i.test(pathname + search);
  return isPage || pathname === '/robots.txt'
    ? hopTo(new URL('/robots.txt', url).href, 'robots')
    : hopTo(url, 'sitemap');
}

/** Follows sitemaps and feeds, and hands every other page to the processor that it wraps. */
export class SitemapProcessor implements PageProcessor {
  readonly #inner: PageProcessor;

  constructor(inner: PageProcessor) {
    this.#inner = having(inner, 'the processor', 'process');
  }

  /**
   * Start requests for `spider.addRequest`. A URL whose path ends in `/` or `.html` stands for its site, whose
   * robots.txt is asked for the sitemaps. Any other, or one that says sitemap, feed, rss or atom, is read itself.
   */
  static requestsFor(urls: Iterable<string>): Request[] {
    if (typeof urls === 'string') throw badValue('the argument of requestsFor', 'a list of URLs', urls);
    return Array.from(urls, startAt);
  }

  getSite(): Site {
    return this.#inner.getSite?.() ?? Site.me();
  }

  process(page: Page): MaybePromise<unknown> {
    const hop = page.getRequest().getExtra<Hop | undefined>(HOP);
    if (!hop) return this.#inner.process(page);
    return hop.kind === 'robots' ? followRobots(page) : followSitemap(page, hop);
  }
}

function followRobots(page: Page): void {
  const { address, data } = page.getRequest();
  const named = ABSENT.includes(page.getStatusCode()) ? [] : sitemapsIn(page.getRawText());
  const urls = named.flatMap((url) => parseAddress(url, address.href)?.href ?? []);
  for (const url of urls) page.addTargetRequest(hopTo(url, 'sitemap', 0, address.origin.href).resetDepth());
  if (urls.length > 0) return;
  // A missing robots.txt may redirect to an error page on another host.
  const guess = new URL('/sitemap.xml', data.redirects?.[0].url ?? address.href).href;
  page.addTargetRequest(hopTo(guess, 'guess').resetDepth());
}

async function followSitemap(page: Page, { kind, indexes }: Hop): Promise<void> {
  if (kind === 'guess' && ABSENT.includes(page.getStatusCode())) {
    const problem = `robots.txt names no sitemap, and this one answered ${page.getStatusCode()}`;
    throw new SilklineError('NO_SITEMAP', `${problem}; give the sitemap's own URL, or crawl by links`);
  }
  const { isIndex, urls, isCutShort } = await readListing(page);
  if (isIndex && indexes >= MAX_INDEX_NESTING) throw pastLimit(`indexes nest more than ${MAX_INDEX_NESTING} deep`);
  const { address, data } = page.getRequest();
  // What robots.txt says of an index holds for the sitemaps beside it, and for no third host.
  const listsFor = (url: string): string | undefined =>
    parseAddress(url)?.origin.site === address.origin.site ? data.listsFor : undefined;
  for (const url of urls) {
    // Relative URLs are resolved by now, so the page need not be parsed for a base.
    if (!/^https?:/i.test(url)) continue;
    page.addTargetRequest(
      (isIndex ? hopTo(url, 'sitemap', indexes + 1, listsFor(url)) : new Request(url)).resetDepth(),
    );
  }
  if (isCutShort) {
    page.fail(new SilklineError('BAD_SITEMAP', `the sitemap is cut short; its first ${urls.length} URLs are followed`));
  }
}
