import { ROW_WIDTH } from './feature-rows.js';

/** How many hidden units a network has. */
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

  /** The log odds of each row of features. */
  oddsOf(cells: Uint8Array): Float32Array {
    const weights = this.#weights;
    const columns = this.#columns;
    const odds = new Float32Array(cells.length / ROW_WIDTH);
    for (let i = 0, row = 0; i < odds.length; i++, row += ROW_WIDTH) {
      let result = weights[weights.length - 1];
      for (let unit = 0, start = 0; unit < UNITS; unit++, start += columns + 2) {
        let sum = weights[start + columns];
        for (let column = 0; column < columns; column++) sum += weights[start + column] * cells[row + column];
        if (sum > 0) result += sum * weights[start + columns + 1];
      }
      odds[i] = result;
    }
    return odds;
  }
}
