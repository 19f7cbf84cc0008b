import { LEVELS, ROW_WIDTH } from '../../src/selector/content/main/feature-rows.js';
import { Forest, LEAF, LEAF_STEP } from '../../src/selector/content/main/forest.js';
import { chanceOf } from '../../src/selector/content/main/model.js';
import { type Rows, seededRandom, signedByte } from './rows.js';

const TREES = 60;
const LEAVES = 12;
const RATE = 0.18;
/** How hard a leaf is drawn toward 0, in units of weight. */
const SHRINKAGE = 3;
/** The share of the features, and the number of rows, that each tree sees. */
const COLUMN_SHARE = 0.35;
const SAMPLED_ROWS = 16_000;

interface TreeNode {
  readonly rows: number[];
  /** For each feature and level, the sums of the gradient and of its slope. */
  readonly histogram: Float64Array;
  readonly value: number;
  readonly split: { gain: number; column: number; level: number };
  children?: [TreeNode, TreeNode];
}

function growTree(cells: Uint8Array, sample: number[], slopes: Float32Array, columns: Int32Array): number[] {
  const histogramOf = (rows: number[]): Float64Array => {
    const histogram = new Float64Array(columns.length * LEVELS * 2);
    for (const row of rows) {
      const gradient = slopes[2 * row];
      const curve = slopes[2 * row + 1];
      const start = row * ROW_WIDTH;
      for (let c = 0; c < columns.length; c++) {
        const at = (c * LEVELS + cells[start + columns[c]]) * 2;
        histogram[at] += gradient;
        histogram[at + 1] += curve;
      }
    }
    return histogram;
  };
  const worth = (gradient: number, curve: number): number => gradient ** 2 / (curve + SHRINKAGE);
  const nodeOf = (rows: number[], histogram: Float64Array): TreeNode => {
    let [gradient, curve] = [0, 0];
    for (let at = 0; at < LEVELS * 2; at += 2)
      [gradient, curve] = [gradient + histogram[at], curve + histogram[at + 1]];
    let split = { gain: 0, column: 0, level: 0 };
    columns.forEach((column, c) => {
      let lowGradient = 0;
      let lowCurve = 0;
      for (let level = 0; level < LEVELS - 1; level++) {
        lowGradient += histogram[(c * LEVELS + level) * 2];
        lowCurve += histogram[(c * LEVELS + level) * 2 + 1];
        const gain =
          worth(lowGradient, lowCurve) + worth(gradient - lowGradient, curve - lowCurve) - worth(gradient, curve);
        if (gain > split.gain + 1e-9) split = { gain, column, level };
      }
    });
    return { rows, histogram, split, value: (RATE * gradient) / (curve + SHRINKAGE) };
  };

  const root = nodeOf(sample, histogramOf(sample));
  const leaves = [root];
  while (leaves.length < LEAVES && leaves.sort((a, b) => a.split.gain - b.split.gain).at(-1)!.split.gain > 0) {
    const node = leaves.pop()!;
    const sides: number[][] = [[], []];
    for (const row of node.rows) sides[Number(cells[row * ROW_WIDTH + node.split.column] > node.split.level)].push(row);
    const smaller = Number(sides[1].length < sides[0].length);
    const counted = histogramOf(sides[smaller]);
    for (let at = 0; at < counted.length; at++) node.histogram[at] -= counted[at];
    const [low, high] = sides.map((rows, side) => nodeOf(rows, side === smaller ? counted : node.histogram));
    leaves.push(...(node.children = [low, high]));
  }
  const bytesOf = ({ children, split, value }: TreeNode): number[] =>
    children === undefined
      ? [LEAF, signedByte(value / LEAF_STEP)]
      : [split.column, split.level, ...children.flatMap(bytesOf)];
  return bytesOf(root);
}

/** Gradient-boosted trees for the logistic loss, in the form that `Forest` reads. */
export function boost({ cells, labels, columns, weights }: Rows): Uint8Array {
  const random = seededRandom();
  const odds = new Float32Array(labels.length);
  const slopes = new Float32Array(2 * labels.length);
  const needs = new Float32Array(labels.length);
  const bytes: number[] = [];
  for (let round = 0; round < TREES; round++) {
    let need = 0;
    for (let row = 0; row < labels.length; row++) {
      const chance = chanceOf(odds[row]);
      const gradient = (slopes[2 * row] = weights[row] * (labels[row] - chance));
      const curve = (slopes[2 * row + 1] = weights[row] * chance * (1 - chance));
      need += needs[row] = Math.abs(gradient) + curve;
    }
    // A row is drawn the more often the more there is to learn from it, and then counts for that much less.
    const sample: number[] = [];
    for (let row = 0; row < labels.length; row++) {
      const chance = Math.min(1, (needs[row] * SAMPLED_ROWS) / need);
      if (random() >= chance) continue;
      sample.push(row);
      slopes[2 * row] /= chance;
      slopes[2 * row + 1] /= chance;
    }
    const seen = Int32Array.from({ length: columns }, (_, i) => i).filter(() => random() < COLUMN_SHARE);
    const tree = growTree(cells, sample, slopes, seen);
    const added = new Forest(Uint8Array.from(tree));
    for (let row = 0; row < labels.length; row++) odds[row] += added.oddsOf(cells, row);
    bytes.push(...tree);
  }
  return Uint8Array.from(bytes);
}
