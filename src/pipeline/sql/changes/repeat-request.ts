import { Request } from '../../../core/request.js';

/** What a row keeps of its page's request, so that a check can ask for the page again. It holds no secret. */
interface Kept {
  depth?: number;
  downloader?: string;
  waitFor?: string;
  charset?: string;
  binary?: boolean;
  startedPrivate?: boolean;
  /** What is left out: with `extras` the processor might give other items, and with `more` the server another answer. */
  lacks?: 'extras' | 'more';
}

/** Extras that the crawl itself sets, and on which no item's existence depends. */
const OWN_EXTRAS = new Set(['depth', 'lastmod']);

/** The text for a row's `_request` column. */
export function keptOf({ data }: Request): string {
  const { extras, downloader, waitFor, charset, binary, startedPrivate, method = 'GET', headers, cookies } = data;
  const needsMore = method !== 'GET' || headers || cookies || data.saveTo;
  const hasExtras = Object.keys(extras).some((name) => !OWN_EXTRAS.has(name));
  const lacks = needsMore ? 'more' : hasExtras ? 'extras' : undefined;
  const depth = extras.depth as number | undefined;
  const kept: Kept = {
    depth,
    downloader,
    waitFor,
    charset,
    binary,
    startedPrivate: startedPrivate || undefined,
    lacks,
  };
  return JSON.stringify(kept);
}

/** The request for a check, and whether the items that it gives are the page's own. Undefined if it cannot be made. */
export function requestFrom(
  url: string | null,
  text: string | null,
): { request: Request; givesItems: boolean } | undefined {
  const { depth, lacks, ...options } = JSON.parse(text ?? '{"lacks":"extras"}') as Kept;
  if (lacks === 'more' || !url || !/^https?:\/\//i.test(url) || !URL.canParse(url)) return undefined;
  return {
    request: new Request({ ...options, url, extras: depth === undefined ? {} : { depth } }),
    givesItems: !lacks,
  };
}
