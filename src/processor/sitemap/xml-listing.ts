import { decodeHTMLStrict } from 'entities/decode';
import type { Handler } from 'htmlparser2';
import { isAbsolute } from '../../base/plain-url.js';
import { addListed, MAX_ELEMENT_NESTING, pastLimit } from './limits.js';

/** What one sitemap, index or feed lists. */
export interface Listing {
  /** Whether the URLs are of further sitemaps. */
  isIndex: boolean;
  entries: { url: string; lastmod?: string }[];
  /** Whether the file ends before its root element does. */
  isCutShort: boolean;
}

/** For each root element, the name of its entries and of the child that holds an entry's URL. */
const FORMATS = new Map([
  ['urlset', { entry: 'url', link: 'loc' }],
  ['sitemapindex', { entry: 'sitemap', link: 'loc' }],
  ['rss', { entry: 'item', link: 'link' }],
  ['rdf', { entry: 'item', link: 'link' }],
  ['feed', { entry: 'entry', link: 'link' }],
]);

interface OpenElement {
  /** In lower case, without a prefix: sitemaps get their namespaces wrong too often for those to count. */
  name: string;
  attributes: Record<string, string>;
  base: string;
  text: string;
}

/** Collects URLs from the parser's events, and builds no tree. */
class ListingHandler implements Partial<Handler> {
  root: string | undefined;
  readonly entries: Listing['entries'] = [];
  readonly open: OpenElement[] = [];
  #format: { entry: string; link: string } | undefined;
  #entry: OpenElement | undefined;
  #link: string | undefined;
  #permalink: string | undefined;
  #lastmod: string | undefined;

  constructor(private readonly url: string) {}

  onopentag(tag: string, attributes: Record<string, string>): void {
    const name = tag.slice(tag.indexOf(':') + 1).toLowerCase();
    const outer = this.open.at(-1)?.base ?? this.url;
    const base = 'xml:base' in attributes ? (URL.parse(attributes['xml:base'], outer)?.href ?? outer) : outer;
    const element = { name, attributes, base, text: '' };
    if (this.open.push(element) > MAX_ELEMENT_NESTING) {
      throw pastLimit(`its elements nest more than ${MAX_ELEMENT_NESTING} deep`);
    }
    if (this.root === undefined) this.#format = FORMATS.get((this.root = name));
    else if (name === this.#format?.entry) this.#entry ??= element;
  }

  ontext(text: string): void {
    if (this.#entry) this.open[this.open.length - 1].text += text;
  }

  onclosetag(): void {
    const element = this.open.pop();
    if (!element || !this.#entry) return;
    const { name, attributes, base, text } = element;
    if (element === this.#entry) {
      // Some generators leave out <loc>, and write the URL straight into the entry.
      const url = this.#link ?? this.#permalink ?? resolved(text);
      if (url) addListed(this.entries, { url, lastmod: this.#lastmod });
      this.#entry = this.#link = this.#permalink = this.#lastmod = undefined;
    } else if (this.open.at(-1) === this.#entry) {
      const { href = text, rel = 'alternate', isPermaLink } = attributes;
      if (name === this.#format?.link && rel === 'alternate') this.#link ??= resolved(href, base);
      else if (name === 'guid' && isPermaLink !== 'false') this.#permalink ??= resolved(text);
      else if (name === 'lastmod' || name === 'updated') this.#lastmod ??= text.trim() || undefined;
    }
  }
}

function resolved(text: string, base?: string): string | undefined {
  const url = text.trim();
  if (isAbsolute(url)) return url;
  return url === '' ? undefined : URL.parse(url, base)?.href;
}

/** Sitemaps that are made from HTML templates use its entities, such as `&eacute;`, which XML does not know. */
function withoutHtmlEntities(xml: string): string {
  return xml.replace(/<!\[CDATA\[.*?(?:\]\]>|$)|&(?!amp;)([A-Za-z\d]+);/gs, (match, name?: string) =>
    name ? Array.from(decodeHTMLStrict(match), (character) => `&#${character.codePointAt(0)};`).join('') : match,
  );
}

/** Reads an XML sitemap, a sitemap index, RSS or Atom. Undefined for any other document. */
export async function readXmlListing(xml: string, url: string): Promise<Listing | undefined> {
  const root = /<(?![?!])(?:[\w.-]+:)?([\w.-]+)/.exec(xml.slice(0, 65_536).replace(/<!--.*?(?:-->|$)/gs, ''));
  if (!root || !FORMATS.has(root[1].toLowerCase())) return undefined;
  const { Parser } = await import('htmlparser2');
  const handler = new ListingHandler(url);
  // Never ended: that would close the open elements, and so list a URL that was cut in two.
  new Parser(handler, { xmlMode: true }).write(withoutHtmlEntities(xml));
  return { isIndex: handler.root === 'sitemapindex', entries: handler.entries, isCutShort: handler.open.length > 0 };
}
