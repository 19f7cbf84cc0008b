import { type FeatureRows, ROW_WIDTH } from '../../src/selector/content/main/feature-rows.js';
import { chanceOf, STEPS, UNITS } from '../../src/selector/content/main/network.js';
import { draw, seededRandom } from './random.js';

const BATCHES = 7000;
/** A batch has about this many blocks from each of this many pages. */
const BLOCKS = 8;
const PAGES = 16;
const RATE = 0.004;
const DECAY = 0.4;
/** The share of its features that each page hides, so that the network relies on none. */
const DROPOUT = 0.15;

/** A page to learn from. */
export interface Lesson {
  readonly rows: FeatureRows;
  readonly labels: Float32Array;
  /** By block: how much the page's F1 depends on it. */
  readonly weights: Float32Array;
  /** How much the page counts. */
  readonly weight: number;
}

function signedByte(value: number): number {
  return Math.max(-127, Math.min(127, Math.round(value))) & 255;
}

/** Each feature's mean and deviation, as they will be stored. */
function scalesOf(lessons: Lesson[], random: () => number): { means: number[]; deviations: number[] } {
  const drawn = lessons.flatMap(({ rows, weights }) =>
    draw(weights, 5, random).map((i) => rows.cells.subarray(i * ROW_WIDTH)),
  );
  const meanOf = (valueOf: (row: Uint8Array) => number): number =>
    drawn.reduce((sum, row) => sum + valueOf(row), 0) / drawn.length;
  const means = Array.from({ length: lessons[0].rows.columns }, (_, column) => meanOf((row) => row[column]));
  const variances = means.map((mean, column) => meanOf((row) => (row[column] - mean) ** 2));
  return {
    means: means.map((mean) => signedByte(mean / STEPS.mean)),
    deviations: variances.map((variance) => signedByte(Math.sqrt(Math.max(16, variance)) / STEPS.deviation)),
  };
}

/** A network for the logistic loss, trained by AdamW, in the form that `Network` reads. */
export function descend(lessons: Lesson[]): Uint8Array {
  const random = seededRandom();
  const totals = lessons.map(({ weights }) => weights.reduce((sum, weight) => sum + weight));
  const { means, deviations } = scalesOf(lessons, random);
  const columns = means.length;
  const stride = columns + 2;
  const weights = Float64Array.from({ length: UNITS * stride }, () => (random() - 0.5) * 0.2);
  const [gradients, momenta, variances] = [0, 0, 0].map(() => new Float64Array(weights.length));
  // The last input is always 1, and its weight is the bias.
  const inputs = new Float64Array(columns + 1).fill(1);
  const sums = new Float64Array(UNITS);

  const learnFromInputs = (label: number, weight: number): void => {
    let odds = 0;
    for (let unit = 0, start = 0; unit < UNITS; unit++, start += stride) {
      let sum = 0;
      for (let i = 0; i <= columns; i++) sum += weights[start + i] * inputs[i];
      odds += (sums[unit] = Math.max(0, sum)) * weights[start + columns + 1];
    }
    const error = weight * (chanceOf(odds) - label);
    for (let unit = 0, start = 0; unit < UNITS; unit++, start += stride) {
      if (sums[unit] === 0) continue;
      gradients[start + columns + 1] += error * sums[unit];
      const share = error * weights[start + columns + 1];
      for (let i = 0; i <= columns; i++) gradients[start + i] += share * inputs[i];
    }
  };
  const learnFrom = (lesson: Lesson, total: number): void => {
    const scales = deviations.map((own) => (random() < DROPOUT ? 0 : 1 / ((1 - DROPOUT) * own * STEPS.deviation)));
    for (const block of draw(lesson.weights, BLOCKS / total, random)) {
      for (let column = 0; column < columns; column++)
        inputs[column] = (lesson.rows.cells[block * ROW_WIDTH + column] - means[column] * STEPS.mean) * scales[column];
      learnFromInputs(lesson.labels[block], lesson.weight * total);
    }
  };

  for (let batch = 0; batch < BATCHES; batch++) {
    for (let i = 0; i < PAGES; i++) {
      const page = Math.floor(random() * lessons.length);
      if (totals[page] > 0) learnFrom(lessons[page], totals[page]);
    }
    const rate = RATE * (1 - batch / BATCHES);
    for (let i = 0; i < weights.length; i++) {
      momenta[i] = 0.9 * momenta[i] + 0.1 * gradients[i];
      variances[i] = 0.99 * variances[i] + 0.01 * gradients[i] ** 2;
      weights[i] -= rate * (momenta[i] / (Math.sqrt(variances[i]) + 1e-6) + DECAY * weights[i]);
    }
    gradients.fill(0);
  }
  return Uint8Array.from([
    ...means,
    ...deviations,
    ...Array.from(weights, (weight) => signedByte(weight / STEPS.weight)),
  ]);
}
