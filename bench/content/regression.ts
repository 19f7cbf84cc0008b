import { chanceOf } from '../../src/selector/content/main/network.js';
import { seededRandom } from './random.js';

export interface Example {
  /** The words that it has, by number, and what each of them counts for. */
  readonly words: Int32Array;
  readonly share: number;
  readonly label: number;
  readonly weight: number;
}

export interface RegressionOptions {
  /** How many words keep a weight. */
  readonly kept: number;
  readonly epochs: number;
  readonly rate: number;
  /** The greater it is, the less a rare word's weight moves. */
  readonly damping: number;
}

/** Logistic regression by AdaGrad. */
function fit(examples: Example[], isUsed: Uint8Array, options: RegressionOptions): Float32Array {
  const random = seededRandom();
  const weights = new Float32Array(isUsed.length);
  const squares = new Float32Array(isUsed.length).fill(options.damping);
  let bias = 0;
  for (let step = 0; step < options.epochs * examples.length; step++) {
    const { words, share, label, weight } = examples[Math.floor(random() * examples.length)];
    let sum = 0;
    for (const word of words) sum += weights[word];
    const error = weight * (label - chanceOf(bias + sum * share));
    bias += 0.02 * error;
    for (const word of words) {
      if (!isUsed[word]) continue;
      squares[word] += (error * share) ** 2;
      weights[word] += (options.rate * error * share) / Math.sqrt(squares[word]);
    }
  }
  return weights;
}

/** The weights of the few words, of those allowed, that best predict the labels on many pages. */
export function regress(pages: Example[][], isAllowed: Uint8Array, options: RegressionOptions): Map<number, number> {
  const examples = pages.flat();
  const spread = new Float32Array(isAllowed.length);
  for (const page of pages) {
    for (const word of new Set(page.flatMap(({ words }) => [...words]))) spread[word] += page[0].weight;
  }
  const worth = fit(examples, isAllowed, options).map((weight, word) => Math.abs(weight) * Math.sqrt(spread[word]));
  const best = [...worth.keys()]
    .filter((word) => isAllowed[word])
    .sort((a, b) => worth[b] - worth[a])
    .slice(0, options.kept);
  const isKept = new Uint8Array(isAllowed.length);
  for (const word of best) isKept[word] = 1;
  const weights = fit(examples, isKept, options);
  return new Map(best.map((word) => [word, weights[word]]));
}
