import { SilklineError } from '../../base/errors.js';
import { badValue, checkOptionNames, having } from '../../core/checks.js';
import type { MaybePromise, PageProcessor } from '../../core/contracts.js';
import type { Page } from '../../core/page.js';
import { Request } from '../../core/request.js';
import { Site } from '../../core/site.js';
import type { Supervisor } from '../../core/supervisor.js';
import { parseAddress } from '../../core/web/address.js';
import { compileUrlPattern, type UrlPattern } from '../url-pattern.js';
import {
  afterGuess,
  afterHome,
  afterRobots,
  firstStep,
  isAbsent,
  requestFor,
  type SitemapStep,
  STEP,
} from './discovery.js';
import { MAX_INDEX_NESTING, pastLimit } from './limits.js';
import { readListing } from './listing.js';
import type { Listing } from './xml-listing.js';
import { listingOf } from '../../core/web/listing.js';

/** The extra that marks a page which a sitemap lists. Such a page is a start page, though it has a referrer. */
export const LISTED = 'silkline.listed';

/** Which of the listed pages a `SitemapProcessor` fetches. The rest are counted as skipped. Further sitemaps are always read. */
export interface SitemapProcessorOptions {
  /** Only the pages in whose URL one of these patterns is found. Default: all. */
  follow?: UrlPattern | readonly UrlPattern[];
  /** Leaves out the pages in whose URL one of these patterns is found. */
  deny?: UrlPattern | readonly UrlPattern[];
}

/** Follows sitemaps and feeds, and hands every other page to the processor that it wraps, with its `lastmod` as an extra. */
export class SitemapProcessor implements PageProcessor {
  readonly #inner: PageProcessor;
  readonly #follow: RegExp[];
  readonly #deny: RegExp[];

  constructor(inner: PageProcessor, options: SitemapProcessorOptions = {}) {
    checkOptionNames('SitemapProcessor', options, ['follow', 'deny']);
    this.#inner = having(inner, 'the processor', 'process');
    this.#follow = [options.follow ?? []].flat().map(compileUrlPattern);
    this.#deny = [options.deny ?? []].flat().map(compileUrlPattern);
  }

  /**
   * Start requests for `spider.addRequest`. A URL whose path ends in `/` or `.html` stands for its site, whose
   * robots.txt is asked for the sitemaps. Any other, or one that says sitemap, feed, rss or atom, is read itself.
   */
  static requestsFor(urls: Iterable<string>): Request[] {
    if (typeof urls === 'string') throw badValue('the argument of requestsFor', 'a list of URLs', urls);
    return Array.from(urls, firstStep);
  }

  getSite(): Site {
    return this.#inner.getSite?.() ?? Site.me();
  }

  getSupervisor(): Supervisor | undefined {
    return this.#inner.getSupervisor?.();
  }

  process(page: Page): MaybePromise<unknown> {
    const step = page.getRequest().getExtra<SitemapStep | undefined>(STEP);
    if (!step) return this.#inner.process(page);
    if (step.kind === 'robots') return addSteps(page, afterRobots(page, step));
    return step.kind === 'home' ? addSteps(page, afterHome(page, step)) : this.#readSitemap(page, step);
  }

  async #readSitemap(page: Page, step: SitemapStep): Promise<void> {
    const listing = step.kind === 'guess' && isAbsent(page) ? undefined : await readListing(page);
    // Many sites answer any name with a page of their own.
    if (!listing && step.kind === 'guess') return addSteps(page, afterGuess(page, step));
    if (!listing) throw new SilklineError('BAD_SITEMAP', page.getBytes().length === 0 ? EMPTY : NO_LISTING);
    // Relative URLs are resolved by now, so the page need not be parsed for a base.
    const entries = listing.entries.filter(({ url }) => /^https?:/i.test(url));
    if (listing.isIndex) addSteps(page, sitemapsInIndex(page, entries, step));
    else for (const entry of entries) this.#addPage(page, entry);
    if (!listing.isCutShort) return;
    page.fail(
      new SilklineError('BAD_SITEMAP', `the sitemap is cut short; its first ${entries.length} URLs are followed`),
    );
  }

  #addPage(page: Page, { url, lastmod }: Listing['entries'][number]): void {
    const address = parseAddress(url);
    if (!address) return;
    const isIn = (pattern: RegExp): boolean => pattern.test(address.href);
    if (this.#deny.some(isIn)) return page.skipLink(address.href, 'denied');
    if (this.#follow.length > 0 && !this.#follow.some(isIn)) return page.skipLink(address.href, 'not-followed');
    page.addTargetRequest(new Request({ url, extras: { [LISTED]: true, ...(lastmod && { lastmod }) } }).resetDepth());
  }
}

const EMPTY = 'the sitemap is empty, so its pages are unknown';
const NO_LISTING =
  "this is not a sitemap, a feed or a list of URLs; to look a site's sitemaps up, give the URL of its home page";

function addSteps(page: Page, requests: Request[]): void {
  for (const request of requests) page.addTargetRequest(request.resetDepth());
}

function sitemapsInIndex(page: Page, entries: Listing['entries'], { indexes = 0 }: SitemapStep): Request[] {
  if (indexes >= MAX_INDEX_NESTING) throw pastLimit(`indexes nest more than ${MAX_INDEX_NESTING} deep`);
  const { address, data } = page.getRequest();
  // What robots.txt says of an index holds for the sitemaps beside it, and for no third host.
  return entries.map(({ url }) => {
    const isBeside = parseAddress(url)?.origin.site === address.origin.site;
    return requestFor(
      url,
      { kind: 'sitemap', indexes: indexes + 1 },
      isBeside ? listingOf({ data }).listsFor : undefined,
    );
  });
}
