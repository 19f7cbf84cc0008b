import { parseAddress } from '../../../core/web/address.js';
import type { Page } from '../../../core/page.js';
import { Html } from '../../../selector/html.js';

const PAGE_RELATIONS =
  'next|prev|previous|first|last|up|start|top|index|contents|toc|chapter|section|subsection|appendix|glossary';
const IS_PAGE = ':is([type="text/html" i], [type="application/xhtml+xml" i])';

/** Each attribute, with the elements in which it leads to a page. */
const CARRIERS = Object.entries({
  href: [
    'area[href]',
    // One pattern reads a link's attributes once, where a list of `[rel~=next]` would read them for each word.
    String.raw`link[rel~=(?i)(^|\s)(${PAGE_RELATIONS})(\s|$)][href]`,
    `link[hreflang][rel~=alternate i][href]:is(:not([type]), ${IS_PAGE})`,
  ].join(),
  src: `frame[src], iframe[src], embed[src]${IS_PAGE}`,
  data: `object[data]:is(${IS_PAGE}, [data$=".html" i], [data$=".htm" i])`,
});
/** A menu that jumps to the option that is chosen. */
const MENU = 'select[onchange]';
const MENU_ENTRY = 'option:is([value^="/"], [value^="http"], [value$=".html"], [value$=".htm"])';
/** Many pages have none of these, so one search rules them all out. */
const RARE = `frame, iframe, embed, object, ${MENU}, noscript, noframes, meta[http-equiv="refresh" i]`;
const REFRESH_TARGET = /^\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)/i;
const LINK_IN_HEADER = /<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"([^"<]*)|([\w-]+))/gi;
/** Most of what a `<noscript>` holds is an image or a style sheet, and is not worth parsing. */
const MAY_LINK = /<(?:a|area|i?frame|link(?![^<>]*stylesheet))[\s/]/i;
/** Markup within markup is searched to this depth. */
const MAX_NESTING = 3;

/** The http and https URLs of the pages that this one leads to by any means but a script, each once. */
export function findLinks(page: Page): string[] {
  const paged = linksInHeader(page, ['next', 'prev']);
  if (!page.isHtml()) return paged;
  const links = page.getHtml().linkTargets();
  const others = [...paged, ...linksBesideAnchors(page.getHtml(), page.getCharset(), 0)];
  return others.length === 0 ? links : [...new Set(links.concat(others))];
}

/** The URLs in a page's Link headers that have one of these relations. */
export function linksInHeader(page: Page, relations: readonly string[]): string[] {
  const header = page.getHeaders().link;
  if (header === undefined) return [];
  return Array.from(String(header).matchAll(LINK_IN_HEADER))
    .filter(([, , quoted, bare]) => (quoted ?? bare).split(' ').some((rel) => relations.includes(rel.toLowerCase())))
    .flatMap(([, url]) => parseAddress(url, page.getRequest().address.href)?.href ?? []);
}

function linksBesideAnchors(html: Html, charset: string, nesting: number): string[] {
  const base = html.getBaseUrl();
  const hasRare = html.css(RARE).match();
  let links = (hasRare ? CARRIERS : CARRIERS.slice(0, 1)).flatMap(([attribute, selector]) =>
    html.css(selector, `abs:${attribute}`).all(),
  );
  if (hasRare) {
    links = links.concat(html.css(MENU).css(MENU_ENTRY, 'abs:value').all());
    links = links.concat(html.css('meta[http-equiv="refresh" i]', 'content').regex(REFRESH_TARGET).all());
    // The parser leaves what these hold as text.
    const held = [html.css('noscript, noframes, iframe', 'innerHtml'), html.css('iframe[srcdoc]', 'srcdoc')];
    for (const markup of nesting < MAX_NESTING ? held.flatMap((texts) => texts.all()) : []) {
      if (!MAY_LINK.test(markup)) continue;
      const inner = new Html(markup, base, { charset });
      for (const link of inner.linkTargets().concat(linksBesideAnchors(inner, charset, nesting + 1))) links.push(link);
    }
  }
  return links.flatMap((link) => parseAddress(link, base)?.href ?? []);
}
