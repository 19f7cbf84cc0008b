import type { CheerioAPI } from 'cheerio';
import { loadCheerio } from './cheerio.js';
import { absoluteUrl, LinkResolver } from './link-resolver.js';
import { copyTree } from './tree/copy.js';
import { attributeOf, type Element, type Node, RootNode, XHTML } from './tree/nodes.js';
import { parseHtml } from './tree/parser/scanner.js';
import { outerHtml } from './tree/serialize.js';
import { findElements } from './tree/walk.js';
import { parseXml } from './tree/xml.js';

/** How to read a document. */
export interface HtmlOptions {
  /** Read it as XML: names keep their case and prefix, and CDATA is text. */
  xml?: boolean;
  /** The encoding that the page came in. A browser uses it for the query of each link. Default: UTF-8. */
  charset?: string;
  /** Whether `linkTargets()` keeps a `#/` or `#!` route, as it does on a page that the browser has rendered. */
  routes?: boolean;
}

/** A part of a table, or a tag after which such a part needs no table made for it. */
const FIRST_STRUCTURE =
  /<(?:(?<tablePart>t[dhr]|tbody|thead|tfoot|caption|col|colgroup)|table|html|body|script|template|textarea)[\s/>]/i;

function isBase(element: Element): boolean {
  return (
    element.name === 'base' &&
    element.namespace === XHTML &&
    element.parent?.type !== 'root' &&
    'href' in element.attribs
  );
}

/** A document's text and URL, and what is built from them on first use. Every selection from it shares one. */
export class Source {
  readonly #text: string;
  readonly url: string | undefined;
  readonly #options: HtmlOptions;
  #root: Node | undefined;
  #markup: string | undefined;
  #resolver: LinkResolver | undefined;
  #cheerio: CheerioAPI | undefined;
  readonly #deferred = new Set<() => unknown>();

  constructor(text: string, url?: string, options: HtmlOptions = {}) {
    this.#text = text;
    this.url = url;
    this.#options = options;
  }

  get root(): Node {
    return (this.#root ??= (this.#options.xml ? parseXml : parseHtml)(this.#text, this.url));
  }

  /** A copy of the tree, which the caller may change. */
  copyOfRoot(): Node {
    return copyTree(this.root, this.#cheerio === undefined);
  }

  get keepsRoutes(): boolean {
    return this.#options.routes ?? false;
  }

  get baseUrl(): string | undefined {
    if (this.#root === undefined && !/<base/i.test(this.#text)) return this.url;
    if (this.root instanceof RootNode && !this.root.tree.hasBase) return this.url;
    const [base] = findElements(this.root, isBase, 1);
    const href = base && attributeOf(base, 'href');
    const url = href === undefined ? null : absoluteUrl(href, this.url);
    return url === null || /^(javascript|data):/.test(url) ? this.url : url;
  }

  get cheerio(): CheerioAPI {
    if (this.#cheerio === undefined) {
      for (const settle of this.#deferred) settle();
      this.#cheerio = loadCheerio(this.root, { xml: this.#options.xml, baseURI: this.baseUrl });
    }
    return this.#cheerio;
  }

  /** A node's markup. The whole document's is kept until cheerio can change it, since each regex on it needs that. */
  markupOf(node: Node): string {
    return node === this.#root && this.#cheerio === undefined ? (this.#markup ??= outerHtml(node)) : outerHtml(node);
  }

  /** The absolute form of a link in this document, or null if it is malformed. */
  resolve(href: string): string | null {
    return this.resolver.resolve(href);
  }

  get resolver(): LinkResolver {
    return (this.#resolver ??= new LinkResolver(this.baseUrl, this.#options.charset));
  }

  /** A document made of a piece of markup, such as a regex's match or a description in the feed `outer`. */
  static ofFragment(text: string, outer: Source | undefined): Source {
    // Outside a table, the parser drops the tags of rows and cells.
    const markup = FIRST_STRUCTURE.exec(text)?.groups!.tablePart ? `<table>${text}` : text;
    return new Source(markup, outer?.baseUrl, { charset: outer && outer.#options.charset });
  }

  /** Calls `settle` before cheerio can change the tree, so that a selection gives what was there when it was made. */
  defer(settle: () => unknown): void {
    if (this.#cheerio === undefined) this.#deferred.add(settle);
    else settle();
  }

  forget(settle: () => unknown): void {
    this.#deferred.delete(settle);
  }
}
