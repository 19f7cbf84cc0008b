import type { Page } from '../../../core/page.js';
import type { Request } from '../../../core/request.js';
import { LISTED } from '../../sitemap/sitemap-processor.js';

export const MARKS = ['noindex', 'nofollow'] as const;

/** What a page asks of crawlers. */
export type Mark = (typeof MARKS)[number];

const ROBOTS_META = 'meta:is([name=robots i], [name=silkline i])';
/** These take a value, which may be "none". */
const SETTING = /\b(?:max-[\w-]+|unavailable_after)\s*:\s*[^,\s]*/g;
/** From the name of another crawler to the next name, as in "googlebot: noindex, nofollow". */
const FOR_ANOTHER = /(?<![\w-])(?!silkline\b)[\w-]+:(?:(?!silkline:).)*/g;
const FEED_TYPE = /^\s*application\/(?:(?:rss|atom|rdf)\+xml|feed\+json)/i;

/** The marks in a page's robots meta tags and X-Robots-Tag headers. */
export function marksOf(page: Page): Mark[] {
  const tags = page.isHtml() ? page.getHtml().css(ROBOTS_META, 'content').all() : [];
  const lines = tags.concat(page.getHeaders()['x-robots-tag'] ?? []);
  const words = lines.flatMap((line) =>
    line
      .toLowerCase()
      .replace(SETTING, '')
      .replace(FOR_ANOTHER, '')
      .split(/[\s,;:]+/),
  );
  return MARKS.filter((mark) => words.includes(mark) || words.includes('none'));
}

/** Whether a page is an RSS, Atom or JSON feed, which only repeats other pages. */
export function isFeed(page: Page): boolean {
  const type = page.getHeader('content-type') ?? '';
  if (page.isHtml()) return false;
  return FEED_TYPE.test(type) || (type.includes('xml') && /<(?:rss|feed)[\s>]/.test(page.getRawText().slice(0, 1024)));
}

/** Whether the user gave this page as a start, or asked for the sitemap that lists it. */
export function isStart(request: Request): boolean {
  return request.data.referrer === undefined || request.getExtra(LISTED) === true;
}
