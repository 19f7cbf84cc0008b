import type { CheerioAPI } from 'cheerio';
import { mainContentOf } from './content/main/main-content.js';
import { type Metadata, metadataOf } from './content/metadata/metadata.js';
import { readJsonLd, readOpenGraph } from './content/structured-data.js';
import { textHashOf } from './content/text-hash.js';
import { PlainText } from './plain-text.js';
import { Selectable } from './selectable.js';
import { type HtmlOptions, Source } from './source.js';
import { textLines } from './tree/text.js';

/** An HTML or XML document, parsed on first use into the tree that a browser builds. */
export class Html extends Selectable {
  readonly #source: Source;

  /** `url` is the page's address, against which its links resolve. */
  constructor(text: string, url?: string, options?: HtmlOptions) {
    const source = new Source(text, url, options);
    super(() => [{ node: source.root, source }], source);
    this.#source = source;
  }

  /** A cheerio instance over the tree that the selectors use, so they see the changes made through it. */
  getCheerio(): CheerioAPI {
    return this.#source.cheerio;
  }

  /** What links resolve against: the `<base href>` if there is one, or else the page's URL. */
  getBaseUrl(): string | undefined {
    return this.#source.baseUrl;
  }

  /**
   * The page's main content, without navigation, comment forms and other boilerplate, as one element that `markdown()`,
   * `allText()`, `links()` and `css()` can follow. It is a copy, so the page stays whole. A page with no text has none.
   */
  mainContent(): Selectable {
    const source = this.#source;
    const node = mainContentOf(source);
    return new Selectable(node === undefined ? [] : [{ node, source }], source);
  }

  /** The text of `mainContent()`, a line for each paragraph. */
  smartContent(): Selectable {
    const content = mainContentOf(this.#source);
    return new PlainText(content === undefined ? [] : textLines(content));
  }

  /** The page's title, author, date of publication and the like, from its markup, JSON-LD and visible text. */
  metadata(): Metadata {
    return metadataOf(this.#source);
  }

  /** A quick hash of the text as it was parsed, without tags and scripts, such as `page.setIdentity` takes. Null if there is none. */
  textHash(): string | null {
    return textHashOf(this.#source);
  }

  /** Every JSON-LD object on the page, with arrays and `@graph` lists opened. A block that is not JSON is left out. */
  jsonLd(): Record<string, unknown>[] {
    return readJsonLd(this.#source.root);
  }

  /** The page's OpenGraph properties, `og:title` as `title` and `article:author` whole. Of repeats, the first counts. */
  openGraph(): Record<string, string> {
    return readOpenGraph(this.#source.root);
  }
}
