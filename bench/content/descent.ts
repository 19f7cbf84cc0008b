import { ROW_WIDTH } from '../../src/selector/content/main/feature-rows.js';
import { chanceOf } from '../../src/selector/content/main/model.js';
import { STEPS, UNITS } from '../../src/selector/content/main/network.js';
import { draw, type Rows, seededRandom, signedByte } from './rows.js';

const EXAMPLES = 200_000;
const BATCH = 128;
const RATE = 0.006;
const DECAY = 0.4;
/** The share of its features that each example hides, so that the network relies on none. */
const DROPOUT = 0.2;

/** Each feature's mean and deviation, as they will be stored. */
function scalesOf({ cells, columns }: Rows, drawn: number[]): { means: number[]; deviations: number[] } {
  const [sums, squares] = [new Float64Array(columns), new Float64Array(columns)];
  for (const row of drawn) {
    for (let column = 0; column < columns; column++) {
      sums[column] += cells[row * ROW_WIDTH + column] / drawn.length;
      squares[column] += cells[row * ROW_WIDTH + column] ** 2 / drawn.length;
    }
  }
  return {
    means: Array.from(sums, (mean) => signedByte(mean / STEPS.mean)),
    deviations: Array.from(sums, (mean, i) =>
      signedByte(Math.sqrt(Math.max(16, squares[i] - mean ** 2)) / STEPS.deviation),
    ),
  };
}

/** A network for the logistic loss, trained by AdamW, in the form that `Network` reads. */
export function descend(rows: Rows): Uint8Array {
  const { cells, columns, labels } = rows;
  const random = seededRandom();
  const drawn = draw(rows.weights, EXAMPLES / rows.weights.reduce((sum, weight) => sum + weight), random);
  const { means, deviations } = scalesOf(rows, drawn);
  const stride = columns + 2;
  const weights = Float64Array.from({ length: UNITS * stride + 1 }, () => (random() - 0.5) * 0.2);
  const [gradients, momenta, variances] = [0, 0, 0].map(() => new Float64Array(weights.length));
  const inputs = new Float64Array(columns + 1).fill(1);
  const sums = new Float64Array(UNITS);

  const learnFrom = (row: number): void => {
    for (let column = 0; column < columns; column++) {
      const value =
        (cells[row * ROW_WIDTH + column] - means[column] * STEPS.mean) / (deviations[column] * STEPS.deviation);
      inputs[column] = random() < DROPOUT ? 0 : value / (1 - DROPOUT);
    }
    let odds = weights[UNITS * stride];
    for (let unit = 0, start = 0; unit < UNITS; unit++, start += stride) {
      let sum = 0;
      for (let i = 0; i <= columns; i++) sum += weights[start + i] * inputs[i];
      odds += (sums[unit] = Math.max(0, sum)) * weights[start + columns + 1];
    }
    const error = chanceOf(odds) - labels[row];
    gradients[UNITS * stride] += error;
    for (let unit = 0, start = 0; unit < UNITS; unit++, start += stride) {
      if (sums[unit] === 0) continue;
      gradients[start + columns + 1] += error * sums[unit];
      const share = error * weights[start + columns + 1];
      for (let i = 0; i <= columns; i++) gradients[start + i] += share * inputs[i];
    }
  };

  for (let seen = 0; seen < EXAMPLES; seen += BATCH) {
    for (let i = 0; i < BATCH; i++) learnFrom(drawn[Math.floor(random() * drawn.length)]);
    const rate = RATE * (1 - seen / EXAMPLES);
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
