import { promisify } from 'node:util';
import { Page } from '../../core/page.js';
import { messageOf, SilklineError } from '../../base/errors.js';
import { addListed, MAX_BYTES, pastLimit } from './limits.js';
import { type Listing, readXmlListing } from './xml-listing.js';

/** What a sitemap in any format lists, or undefined for any other file. The content decides, since labels are often wrong. */
export async function readListing(page: Page): Promise<Listing | undefined> {
  const text = (await inflated(page)).getRawText().trimStart();
  return text.startsWith('<') ? readXmlListing(text, page.getRequest().address.href) : readLines(text);
}

/** The sitemaps that a robots.txt names, as written. */
export function sitemapsIn(robots: string): string[] {
  return firstGroups(robots, /^[ \t]*site-?map[ \t]*:[ \t]*([^\s#]+)/gim);
}

function readLines(text: string): Listing | undefined {
  const entries = firstGroups(text, /^[ \t]*(https?:\/\/.+)/gim).map((url) => ({ url: url.trim() }));
  return entries.length > 0 ? { isIndex: false, entries, isCutShort: false } : undefined;
}

function firstGroups(text: string, pattern: RegExp): string[] {
  const urls: string[] = [];
  for (const [, url] of text.matchAll(pattern)) addListed(urls, url);
  return urls;
}

/** A `.gz` file is still gzip after the downloader has undone any Content-Encoding. */
async function inflated(page: Page): Promise<Page> {
  const bytes = page.getBytes();
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return page;
  const { gunzip } = await import('node:zlib');
  try {
    const body = await promisify(gunzip)(bytes, { maxOutputLength: MAX_BYTES });
    return new Page(page.getRequest(), { body });
  } catch (cause) {
    if (cause instanceof RangeError) throw pastLimit(`it inflates to more than ${MAX_BYTES / 2 ** 20} MiB`);
    throw new SilklineError('BAD_SITEMAP', `the sitemap's gzip data is damaged: ${messageOf(cause)}`, { cause });
  }
}
