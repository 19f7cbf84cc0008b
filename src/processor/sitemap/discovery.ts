import { SilklineError } from '../../base/errors.js';
import type { Page } from '../../core/page.js';
import { Request } from '../../core/request.js';
import { parseAddress } from '../../core/web/address.js';
import { MAX_BYTES } from './limits.js';
import { sitemapsIn } from './listing.js';
import { listingOf } from '../../core/web/listing.js';

/** The extra that marks a request on the way to the listed pages. It is all the state there is, so a crawl resumes. */
export const STEP = 'silkline.sitemap';

/** One request of the search for a site's sitemaps. */
export interface SitemapStep {
  /** `guess` is a usual name for a sitemap. `home` asks whether the start URL redirects to another site. */
  kind: 'robots' | 'home' | 'guess' | 'sitemap';
  /** How many indexes led here. */
  indexes?: number;
  /** The start URL, until it has been asked where it leads. */
  start?: string;
  /** Which of the usual names a guess is. */
  guess?: number;
  /** For `home`: the origin whose robots.txt was read, the sitemaps that it names, and whether every guess failed. */
  found?: { origin?: string; named: string[]; hasGuessed?: boolean };
}

const USUAL_NAMES = [
  '/sitemap.xml',
  '/sitemap_index.xml',
  '/sitemap-index.xml',
  '/wp-sitemap.xml',
  '/sitemap.xml.gz',
  '/sitemapindex.xml',
  '/sitemap/sitemap.xml',
  '/sitemap.txt',
];

/** The ways in which servers say that a file is not there. */
const ABSENT = [400, 401, 403, 404, 410];

/** The request for a step. It may lead to any host, and what it lists counts as linked from the origin `listsFor`. */
export function requestFor(url: string, step: SitemapStep, listsFor?: string): Request {
  const request = new Request(url).setBinaryContent(true).putExtra(STEP, step);
  listingOf(request).linksOnly = 'sitemap';
  if (listsFor) listingOf(request).listsFor = listsFor;
  if (step.kind !== 'robots') listingOf(request).roomFor = MAX_BYTES;
  if (step.kind !== 'sitemap')
    listingOf(request).alsoAccept = step.kind === 'home' ? [...ABSENT, 405, 500, 501] : ABSENT;
  // A HEAD is another request than the page's own GET, which a sitemap may yet list.
  return step.kind === 'home' ? request.setMethod('HEAD') : request;
}

/** The first step for a start URL: its site's robots.txt if it is a page, or else the file itself. */
export function firstStep(url: string): Request {
  const { href, origin } = new Request(url).address;
  const { pathname, search } = new URL(href);
  const isPage = /(?:\/|\.html?)$/i.test(pathname) && !/sitemap|\b(?:feeds?|rss\d?|atom)\b/i.test(pathname + search);
  if (!isPage && pathname !== '/robots.txt') return requestFor(url, { kind: 'sitemap' });
  const start = isPage ? href : new URL('/', href).href;
  return requestFor(new URL('/robots.txt', url).href, { kind: 'robots', start }, origin.href);
}

/** Whether the server says that the file is not there. */
export function isAbsent(page: Page): boolean {
  return ABSENT.includes(page.getStatusCode());
}

/** The sitemaps that a robots.txt names. If they or it are on another site, the site may have moved there. */
export function afterRobots(page: Page, { start }: SitemapStep): Request[] {
  const { address } = page.getRequest();
  const asked = originAskedBy(page);
  const named = (isAbsent(page) ? [] : sitemapsIn(page.getRawText())).flatMap(
    (url) => parseAddress(url, address.href) ?? [],
  );
  // An old host may redirect every path to the new one's home page.
  const origin = address.href.endsWith('/robots.txt') ? address.origin.href : undefined;
  const found = { origin, named: named.map(({ href }) => href) };
  const mayHaveMoved = [address, ...named].some(({ href }) => !isSameSite(href, asked));
  if (start && mayHaveMoved) return [requestFor(start, { kind: 'home', found }, asked)];
  return sitemapsOf(asked, found.named, start);
}

/** The next step once it is known where the start URL leads. */
export function afterHome(page: Page, { found }: SitemapStep): Request[] {
  const { origin, named = [], hasGuessed } = found ?? {};
  const home = page.getRequest().address.origin.href;
  const hasMoved = !isSameSite(home, originAskedBy(page));
  if (hasMoved && named.length === 0 && home !== origin) {
    return [requestFor(new URL('/robots.txt', home).href, { kind: 'robots' }, home)];
  }
  if (hasGuessed) throw noSitemap();
  return sitemapsOf(home, named);
}

/** The next usual name after one that is no sitemap. After the last, the start URL is asked whether the site has moved. */
export function afterGuess(page: Page, { guess = 0, start }: SitemapStep): Request[] {
  const origin = originAskedBy(page);
  if (guess + 1 < USUAL_NAMES.length) return [guessAt(origin, guess + 1, start)];
  if (!start) throw noSitemap();
  return [requestFor(start, { kind: 'home', found: { origin, named: [], hasGuessed: true } }, origin)];
}

function sitemapsOf(origin: string, named: string[], start?: string): Request[] {
  if (named.length === 0) return [guessAt(origin, 0, start)];
  return named.map((url) => requestFor(url, { kind: 'sitemap' }, origin));
}

function guessAt(origin: string, guess: number, start: string | undefined): Request {
  return requestFor(new URL(USUAL_NAMES[guess], origin).href, { kind: 'guess', guess, start }, origin);
}

/** A missing file may redirect to an error page on another host. */
function originAskedBy(page: Page): string {
  return new URL(page.getRedirects()[0]?.url ?? page.getRequest().address.href).origin;
}

function isSameSite(a: string, b: string): boolean {
  return parseAddress(a)?.origin.site === parseAddress(b)?.origin.site;
}

function noSitemap(): SilklineError {
  const problem = `robots.txt names no sitemap, and there is none at ${USUAL_NAMES[0]} or another usual name`;
  return new SilklineError('NO_SITEMAP', `${problem}; give the sitemap's own URL, or crawl by links`);
}
