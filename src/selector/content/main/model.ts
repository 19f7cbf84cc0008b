import { describeBlocks, type Vocabulary } from './features.js';
import type { Layout } from './layout.js';
import { Network } from './network.js';
import { hashOf, WordTable } from './words.js';

/** A word's weight is a whole number of these. */
export const WORD_STEP = 1 / 8;

/** A model as bench/content/train.ts writes it. A list of words is `-1 menu 2 main post`: a weight, then its words. */
export interface Weights {
  readonly names: string;
  readonly headings: string;
  readonly words: string;
  readonly kinds: readonly string[];
  /** In base 64. */
  readonly network: string;
}

function readWords(list: string): WordTable {
  const weights = new Map<number, number>();
  let weight = 0;
  for (const item of list.trim().split(/\s+/)) {
    if (/\d/.test(item)) weight = Number(item) * WORD_STEP;
    else weights.set(hashOf(item), weight);
  }
  return new WordTable(weights);
}

/** The words that describe a page's blocks, and the network that judges them. */
export class Model {
  readonly #vocabulary: Vocabulary;
  readonly #network: Network;

  constructor({ names, headings, words, kinds, network }: Weights) {
    this.#vocabulary = {
      names: readWords(names),
      headings: readWords(headings),
      words: readWords(words),
      kinds: kinds.map(readWords),
    };
    this.#network = new Network(Buffer.from(network, 'base64'));
  }

  /** The chance that each block is main content. */
  judge(layout: Layout): Float32Array {
    return this.#network.judge(describeBlocks(layout, this.#vocabulary));
  }
}
