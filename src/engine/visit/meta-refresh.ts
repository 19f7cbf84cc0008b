import { routeIn, withoutFragment } from '../../base/plain-url.js';
import { parseAddress } from '../../core/web/address.js';
import type { Page } from '../../core/page.js';

/** A page that refreshes later than this is meant to be read first, so it is no redirect. */
const MAX_DELAY_SECONDS = 10;

/** The tag belongs in the head, so the rest of a long page is not searched. */
const SEARCHED_CHARACTERS = 32_768;

const MAY_REFRESH = /http-equiv\s*=\s*["']?refresh/i;
const CONTENT = /^\s*(\d+)[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(\S.*))/is;

/** The URL that a page's Refresh header or `<meta http-equiv="refresh">` sends a browser on to, if it is another page. */
export function metaRefreshOf(page: Page): string | undefined {
  const request = page.getRequest();
  if (request.isBinaryContent() || !page.isHtml()) return undefined;
  const header = page.getHeader('refresh');
  if (header === undefined && !MAY_REFRESH.test(page.getRawText().slice(0, SEARCHED_CHARACTERS))) return undefined;
  const html = page.getHtml();
  const match = CONTENT.exec(header ?? html.css('meta[http-equiv="refresh" i]', 'content').get() ?? '');
  if (!match || Number(match[1]) > MAX_DELAY_SECONDS) return undefined;
  const written = match[2] ?? match[3] ?? match[4];
  const target = parseAddress(written, html.getBaseUrl() ?? request.address.href);
  return target && target.href !== withoutFragment(request.address.href) ? target.href + routeIn(written) : undefined;
}
