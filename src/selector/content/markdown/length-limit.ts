import { SilklineError } from '../../../base/errors.js';

/** The most characters that the Markdown of one selection may add to its text. */
const MAX_ADDED = 50_000_000;

/** Counts what Markdown repeats: URLs, spanned cells and indents. A small page could otherwise make gigabytes of them. */
export class LengthLimit {
  #left = MAX_ADDED;

  /** `url` names the page in the error. */
  constructor(private readonly url: string | undefined) {}

  spend(characters: number): void {
    if ((this.#left -= characters) >= 0) return;
    const fault = `its links, tables and indents take more than ${MAX_ADDED} characters`;
    throw new SilklineError(
      'TOO_LARGE',
      `Cannot write ${this.url ?? 'the document'} as Markdown: ${fault}; select a part of it`,
    );
  }
}
