import type { Sieve } from './nodes.js';
import { CELLS, DOCUMENT, END, KIND, KIND_BITS, LABEL, PARENT, ROOT, START, type Tape } from './tape.js';

/** Goes through the elements of a scope that a sieve lets through. The tape must be in document order. */
export class TapeSearch {
  readonly #tape: Tape;
  readonly #scope: number;
  readonly #tags: number[] | undefined;
  readonly #mention: string | undefined;
  #from: number;
  /** The next of each in the source, from the last tag that was looked at. A character reference may hide a mention. */
  #nextMention = -1;
  #nextReference = -1;

  constructor(tape: Tape, scope: number, { tags, mention }: Sieve) {
    this.#tape = tape;
    this.#scope = this.#from = scope;
    this.#tags = tags?.map((name) => tape.findTag(name)?.number ?? -1);
    // Looking for it may read on to the end of the source, which each of many small scopes must not do.
    this.#mention = scope === DOCUMENT && mention && !mention.includes('\uFFFD') ? mention : undefined;
  }

  /** The next element, or 0. */
  next(): number {
    const { cells } = this.#tape;
    const scope = this.#scope;
    const tags = this.#tags;
    for (let at = this.#from; at < cells.length; at += CELLS) {
      const label = cells[at + LABEL];
      // The tests that seldom change their answer go first.
      if (cells[at + PARENT] < scope && at !== scope && (label & KIND) < ROOT) break;
      if (tags === undefined ? (label & KIND) >= ROOT : !has(tags, label >> KIND_BITS)) continue;
      if (this.#mention !== undefined && !this.#mayMention(cells[at + START], cells[at + END], this.#mention)) continue;
      this.#from = at + CELLS;
      return at;
    }
    return 0;
  }

  #mayMention(start: number, end: number, mention: string): boolean {
    if (end < 0) return true;
    if (this.#nextMention < start) this.#nextMention = this.#tape.indexOf(mention, start);
    if (this.#nextReference < start) this.#nextReference = this.#tape.indexOf('&', start);
    return this.#nextMention < end || this.#nextReference < end;
  }
}

/** V8 calls out for `includes`, which costs more than so short a list. */
function has(numbers: number[], wanted: number): boolean {
  for (let i = 0; i < numbers.length; i++) if (numbers[i] === wanted) return true;
  return false;
}
