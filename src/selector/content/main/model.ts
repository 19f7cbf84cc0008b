import { describeContext } from './context.js';
import { describeBlocks, type Vocabulary } from './features.js';
import { Forest } from './forest.js';
import type { Layout } from './layout.js';
import { Network } from './network.js';
import { hashOf } from './words.js';

/** A word's weight is a whole number of these. */
export const WORD_STEP = 1 / 8;

/** A model as bench/content/train.ts writes it. A list of words is `-1 menu 2 main post`: a weight, then its words. */
export interface Weights {
  readonly names: string;
  readonly words: string;
  readonly kinds: readonly string[];
  /** These two are in base 64. */
  readonly forest: string;
  readonly network: string;
}

function readWords(list: string): Map<number, number> {
  const weights = new Map<number, number>();
  let weight = 0;
  for (const item of list.trim().split(/\s+/)) {
    if (/\d/.test(item)) weight = Number(item) * WORD_STEP;
    else weights.set(hashOf(item), weight);
  }
  return weights;
}

export function chanceOf(odds: number): number {
  return 1 / (1 + Math.exp(-odds));
}

/** The verdict of both passes. They err on different pages, so together they do better than either. */
export function blend(first: Float32Array, second: Float32Array): Float32Array {
  return first.map((chance, i) => 0.4 * chance + 0.6 * second[i]);
}

/** Trees judge each block, and then a network judges it again in the light of the verdicts around it. */
export class Model {
  readonly #vocabulary: Vocabulary;
  readonly #forest: Forest;
  readonly #network: Network;

  constructor({ names, words, kinds, forest, network }: Weights) {
    this.#vocabulary = { names: readWords(names), words: readWords(words), kinds: kinds.map(readWords) };
    this.#forest = new Forest(Buffer.from(forest, 'base64'));
    this.#network = new Network(Buffer.from(network, 'base64'));
  }

  /** The chance that each block is main content. */
  judge(layout: Layout): Float32Array {
    const features = describeBlocks(layout, this.#vocabulary);
    const first = this.#forest.oddsOf(features.cells).map(chanceOf);
    describeContext(layout, first, features);
    return blend(first, this.#network.oddsOf(features.cells).map(chanceOf));
  }
}
