import type { BrowserRequestData } from '../../../core/rendering.js';
import { Request } from '../../../core/request.js';

/** What a row keeps of its page's request, so that a check can ask for the page again. It holds no secret. */
interface Kept {
  depth?: number;
  downloader?: string;
  waitFor?: string;
  charset?: string;
  binary?: boolean;
  routed?: true;
  startedPrivate?: boolean;
  /** What is left out: with `extras` the processor might give other items, and with `more` the server another answer. */
  lacks?: 'extras' | 'more';
}

/** Extras that the crawl itself sets, and on which no item's existence depends. */
const OWN_EXTRA = /^(?:depth|lastmod|silkline\..*)$/;

/** The text for a row's `_request` column. */
export function keptOf({ data }: Request): string {
  const {
    extras,
    downloader,
    waitFor,
    charset,
    binary,
    routed,
    method = 'GET',
    headers,
    cookies,
  } = data as BrowserRequestData;
  const [depth, startedPrivate] = [extras.depth as number | undefined, data.startedPrivate || undefined];
  let lacks: Kept['lacks'];
  for (const name in extras) if (!OWN_EXTRA.test(name)) lacks = 'extras';
  if (method !== 'GET' || headers || cookies || data.saveTo) lacks = 'more';
  return JSON.stringify({ depth, downloader, waitFor, charset, binary, routed, startedPrivate, lacks } satisfies Kept);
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
