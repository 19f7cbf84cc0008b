import { ROW_WIDTH } from './feature-rows.js';

/** The first byte of a leaf. */
export const LEAF = 255;
/** What a unit of a leaf's value adds to the log odds. */
export const LEAF_STEP = 1 / 128;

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

  /** The log odds of each row of features. */
  oddsOf(cells: Uint8Array): Float32Array {
    const odds = new Float32Array(cells.length / ROW_WIDTH);
    const nodes = this.#nodes;
    const seconds = this.#seconds;
    const roots = this.#roots;
    for (let i = 0, row = 0; i < odds.length; i++, row += ROW_WIDTH) {
      let sum = 0;
      for (let tree = 0; tree < roots.length; tree++) {
        let at = roots[tree];
        while (nodes[at] !== LEAF) at = cells[row + nodes[at]] <= nodes[at + 1] ? at + 2 : seconds[at];
        sum += (nodes[at + 1] << 24) >> 24;
      }
      odds[i] = sum * LEAF_STEP;
    }
    return odds;
  }
}
