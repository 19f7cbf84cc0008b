import { SilklineError } from '../../base/errors.js';

/** The protocol allows 50 MiB and 50,000 URLs a file, and no index within an index. Real sites go past all three. */
export const MAX_BYTES = 64 * 2 ** 20;
const MAX_URLS = 250_000;
export const MAX_INDEX_NESTING = 5;
export const MAX_ELEMENT_NESTING = 200;

export function pastLimit(problem: string): SilklineError {
  return new SilklineError('SITEMAP_LIMIT', `the sitemap is refused: ${problem}`);
}

/** Adds a URL to those that one file lists. */
export function addListed<Listed>(urls: Listed[], url: Listed): void {
  if (urls.push(url) > MAX_URLS) throw pastLimit(`it lists more than ${MAX_URLS} URLs`);
}
