import type { CheerioAPI } from 'cheerio';
import { mainContent } from './foreign-dom.js';
import { readJsonLd, readOpenGraph } from './content/structured-data.js';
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

  /** The text of the page's main content, a line for each paragraph, without navigation and other boilerplate. */
  smartContent(): Selectable {
    const content = new Source(mainContent(this.#source));
    return new PlainText(textLines(content.root) || []);
  }

  /** Every JSON-LD object on the page, with arrays and `@graph` lists opened. A block that is not JSON is left out. */
  jsonLd(): Record<string, unknown>[] {
    return readJsonLd(this);
  }

  /** The page's OpenGraph properties, `og:title` as `title` and `article:author` whole. Of repeats, the first counts. */
  openGraph(): Record<string, string> {
    return readOpenGraph(this);
  }
}
