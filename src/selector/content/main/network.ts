import { ROW_WIDTH } from './feature-rows.js';

/** How many hidden units a network has: a multiple of four. */
export const UNITS = 12;
/** A stored weight, mean or deviation is a whole number of these. */
export const STEPS = { weight: 1 / 128, mean: 1 / 2, deviation: 1 / 4 };

/**
 * A neural network with one layer of rectified units. It is stored as signed bytes: each feature's mean, each
 * feature's deviation, for each unit a weight for each feature, its bias and its weight in the result, and last the
 * result's bias.
 */
export class Network {
  readonly #columns: number;
  /** With the means and deviations worked in. */
  readonly #weights: Float32Array;

  constructor(stored: Uint8Array) {
    const bytes = Int8Array.from(stored);
    const columns = (this.#columns = (bytes.length - 2 * UNITS - 1) / (UNITS + 2));
    const weights = (this.#weights = Float32Array.from(bytes.subarray(2 * columns), (byte) => byte * STEPS.weight));
    for (let unit = 0, start = 0; unit < UNITS; unit++, start += columns + 2) {
      for (let column = 0; column < columns; column++) {
        weights[start + column] /= bytes[columns + column] * STEPS.deviation;
        weights[start + columns] -= weights[start + column] * bytes[column] * STEPS.mean;
      }
    }
  }

  /** The log odds of one row of features. */
  oddsOf(cells: Uint8Array, block: number): number {
    const weights = this.#weights;
    const columns = this.#columns;
    const stride = columns + 2;
    const row = block * ROW_WIDTH;
    let odds = weights[UNITS * stride];
    // Four units at a time share each read of a feature, and their sums do not wait for each other.
    for (let a = 0; a < UNITS * stride; a += 4 * stride) {
      const b = a + stride;
      const c = b + stride;
      const d = c + stride;
      let sumA = 0;
      let sumB = 0;
      let sumC = 0;
      let sumD = 0;
      for (let column = 0; column < columns; column++) {
        const level = cells[row + column];
        if (level === 0) continue;
        sumA += weights[a + column] * level;
        sumB += weights[b + column] * level;
        sumC += weights[c + column] * level;
        sumD += weights[d + column] * level;
      }
      odds += this.#output(a, sumA) + this.#output(b, sumB) + this.#output(c, sumC) + this.#output(d, sumD);
    }
    return odds;
  }

  #output(unit: number, sum: number): number {
    const bias = unit + this.#columns;
    return Math.max(0, sum + this.#weights[bias]) * this.#weights[bias + 1];
  }
}
