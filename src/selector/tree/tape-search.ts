import type { Prefilter } from './nodes.js';
import { CELLS, DOCUMENT, END, KIND, KIND_BITS, LABEL, PARENT, ROOT, START, type Tape } from './tape.js';

/** Goes through the descendants of a scope that a prefilter lets through. */
export class TapeSearch {
  readonly #tape: Tape;
  readonly #scope: number;
  readonly #tags: number[] | undefined;
  readonly #attributeText: string | undefined;
  readonly #last: number;
  #from: number;
  /** Where the source next has the text, and an `&`: a character reference may hide the text. */
  #nextText = -1;
  #nextReference = -1;

  constructor(tape: Tape, scope: number, { tags, attributeText }: Prefilter) {
    this.#tape = tape;
    this.#scope = scope;
    this.#from = scope + CELLS;
    this.#tags = tags && [];
    this.#last = tags ? 0 : tape.size - CELLS;
    for (const name of tags ?? []) {
      const tag = tape.findTag(name);
      if (tag === undefined || tape.lastOf(tag) <= scope) continue;
      this.#tags!.push(tag.number);
      this.#last = Math.max(this.#last, tape.lastOf(tag));
    }
    // A search for the text may read to the end of the source, which would be quadratic over many small scopes.
    this.#attributeText =
      scope === DOCUMENT && attributeText && !/[\n\uFFFD]/.test(attributeText) ? attributeText : undefined;
  }

  /** The next element, or 0. */
  next(): number {
    const { cells } = this.#tape;
    const scope = this.#scope;
    const tags = this.#tags;
    const last = this.#last;
    for (let at = this.#from; at <= last; at += CELLS) {
      const label = cells[at + LABEL];
      // The tests that seldom change their answer go first.
      if (cells[at + PARENT] < scope && (label & KIND) < ROOT) break;
      if (tags === undefined ? (label & KIND) >= ROOT : !has(tags, label >> KIND_BITS)) continue;
      if (
        this.#attributeText !== undefined &&
        !this.#mayHoldText(cells[at + START], cells[at + END], this.#attributeText)
      )
        continue;
      this.#from = at + CELLS;
      return at;
    }
    return 0;
  }

  #mayHoldText(start: number, end: number, attributeText: string): boolean {
    if (end < 0) return true;
    if (this.#nextText < start) this.#nextText = this.#tape.indexOf(attributeText, start);
    if (this.#nextReference < start) this.#nextReference = this.#tape.indexOf('&', start);
    return this.#nextText < end || this.#nextReference < end;
  }
}

/** V8 calls out for `includes`, which costs more than so short a list. */
function has(numbers: number[], wanted: number): boolean {
  for (let i = 0; i < numbers.length; i++) if (numbers[i] === wanted) return true;
  return false;
}
