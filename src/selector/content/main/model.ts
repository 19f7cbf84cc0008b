import { describeContext } from './context.js';
import type { FeatureRows } from './feature-rows.js';
import { describeBlocks, type Vocabulary } from './features.js';
import { Forest } from './forest.js';
import type { Layout } from './layout.js';
import { Network } from './network.js';
import { hashOf, WordTable } from './words.js';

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

function readWords(list: string): WordTable {
  const weights = new Map<number, number>();
  let weight = 0;
  for (const item of list.trim().split(/\s+/)) {
    if (/\d/.test(item)) weight = Number(item) * WORD_STEP;
    else weights.set(hashOf(item), weight);
  }
  return new WordTable(weights);
}

export function chanceOf(odds: number): number {
  return 1 / (1 + Math.exp(-odds));
}

export function firstPass(forest: Forest, { cells, length }: FeatureRows): Float32Array {
  const chances = new Float32Array(length);
  for (let i = 0; i < length; i++) chances[i] = chanceOf(forest.oddsOf(cells, i));
  return chances;
}

/** Where the trees are in doubt, blends in the network's verdict: the two err on different pages. */
export function secondPass(network: Network, { cells }: FeatureRows, first: Float32Array): Float32Array {
  return first.map((chance, i) =>
    chance < 0.05 || chance > 0.95 ? chance : 0.4 * chance + 0.6 * chanceOf(network.oddsOf(cells, i)),
  );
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
    const first = firstPass(this.#forest, features);
    describeContext(layout, first, features);
    return secondPass(this.#network, features, first);
  }
}
