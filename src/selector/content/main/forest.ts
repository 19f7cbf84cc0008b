import { ROW_WIDTH } from './feature-rows.js';

/** The first byte of a leaf. */
export const LEAF = 255;
/** What a unit of a leaf's value adds to the log odds. */
export const LEAF_STEP = 1 / 128;
/** Log odds from which later trees do not bring a block back. */
const HOPELESS = -3.7;

/**
 * Boosted decision trees. They are stored one after another, each in preorder, with two bytes for a node: a feature
 * and the highest level of it that goes to the first child, or `LEAF` and a signed value.
 */
export class Forest {
  readonly #nodes: Uint8Array;
  readonly #roots: number[] = [];
  /** Where each split's second child is. */
  readonly #seconds: Uint16Array;

  constructor(nodes: Uint8Array) {
    this.#nodes = nodes;
    this.#seconds = new Uint16Array(nodes.length);
    const endOf = (at: number): number => (nodes[at] === LEAF ? at + 2 : endOf((this.#seconds[at] = endOf(at + 2))));
    for (let at = 0; at < nodes.length; at = endOf(at)) this.#roots.push(at);
  }

  /** The log odds of one row of features. */
  oddsOf(cells: Uint8Array, block: number): number {
    const nodes = this.#nodes;
    const seconds = this.#seconds;
    const roots = this.#roots;
    const row = block * ROW_WIDTH;
    let sum = 0;
    // Most of a page's blocks are plainly boilerplate, and need few trees.
    for (let tree = 0; tree < roots.length && sum > HOPELESS / LEAF_STEP; tree++) {
      let at = roots[tree];
      for (let column = nodes[at]; column !== LEAF; column = nodes[at]) {
        at = cells[row + column] <= nodes[at + 1] ? at + 2 : seconds[at];
      }
      sum += (nodes[at + 1] << 24) >> 24;
    }
    return sum * LEAF_STEP;
  }
}
