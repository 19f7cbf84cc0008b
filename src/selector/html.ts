import type { CheerioAPI } from 'cheerio';
import { Selectable } from './selectable.js';
import { type HtmlOptions, Source } from './source.js';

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
}
