import { type FeatureRows, ROW_WIDTH } from './feature-rows.js';

/** How many hidden units a network has: a multiple of six. */
export const UNITS = 24;
/** A stored weight, mean or deviation is a whole number of these. */
export const STEPS = { weight: 1 / 128, mean: 1 / 2, deviation: 1 / 4 };

/** How a block's features differ from those of the one before, and where the weights of each begin. */
const changes = new Float64Array(ROW_WIDTH);
const places = new Int32Array(ROW_WIDTH);

export function chanceOf(odds: number): number {
  return 1 / (1 + Math.exp(-odds));
}

/**
 * A neural network with one layer of rectified units. It is stored as signed bytes: each feature's mean, each
 * feature's deviation, and for each unit a weight for each feature, its bias and its weight in the result.
 */
export class Network {
  readonly #columns: number;
  /** By feature and then by unit. These and the biases have the means and deviations worked in. */
  readonly #weights: Float64Array;
  readonly #biases = new Float64Array(UNITS);
  readonly #outputs = new Float64Array(UNITS);

  constructor(stored: Uint8Array) {
    const bytes = Int8Array.from(stored);
    const columns = (this.#columns = (bytes.length - 2 * UNITS) / (UNITS + 2));
    this.#weights = new Float64Array(columns * UNITS);
    for (let unit = 0, at = 2 * columns; unit < UNITS; unit++) {
      for (let column = 0; column < columns; column++) {
        const weight = (bytes[at++] * STEPS.weight) / (bytes[columns + column] * STEPS.deviation);
        this.#weights[column * UNITS + unit] = weight;
        this.#biases[unit] -= weight * bytes[column] * STEPS.mean;
      }
      this.#biases[unit] += bytes[at++] * STEPS.weight;
      this.#outputs[unit] = bytes[at++] * STEPS.weight;
    }
  }

  /** The chance that each block is main content. */
  judge({ cells, length }: FeatureRows): Float32Array {
    const columns = this.#columns;
    const outputs = this.#outputs;
    const sums = this.#biases.slice();
    const chances = new Float32Array(length);
    for (let block = 0, row = 0; block < length; block++, row += ROW_WIDTH) {
      // Neighbours share most of their features, so the sums are carried from one to the next.
      let count = 0;
      for (let column = 0; column < columns; column++) {
        const change = cells[row + column] - (block > 0 ? cells[row - ROW_WIDTH + column] : 0);
        changes[count] = change;
        places[count] = column * UNITS;
        count += Number(change !== 0);
      }
      for (let unit = 0; unit < UNITS; unit += 6) this.#addChanges(sums, unit, count);
      let odds = 0;
      for (let unit = 0; unit < UNITS; unit++) if (sums[unit] > 0) odds += sums[unit] * outputs[unit];
      chances[block] = chanceOf(odds);
    }
    return chances;
  }

  /** Six units at a time share each read of a change, and their sums stay in registers. */
  #addChanges(sums: Float64Array, unit: number, count: number): void {
    const weights = this.#weights;
    let a = 0,
      b = 0,
      c = 0,
      d = 0,
      e = 0,
      f = 0;
    for (let i = 0; i < count; i++) {
      const change = changes[i];
      const at = places[i] + unit;
      a += change * weights[at];
      b += change * weights[at + 1];
      c += change * weights[at + 2];
      d += change * weights[at + 3];
      e += change * weights[at + 4];
      f += change * weights[at + 5];
    }
    sums[unit] += a;
    sums[unit + 1] += b;
    sums[unit + 2] += c;
    sums[unit + 3] += d;
    sums[unit + 4] += e;
    sums[unit + 5] += f;
  }
}
