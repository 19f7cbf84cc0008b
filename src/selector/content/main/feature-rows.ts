/** Every feature is a whole number below this. */
export const LEVELS = 64;
/** The room in a row. */
export const ROW_WIDTH = 144;

const MIDDLE = LEVELS / 2;
/** Four levels for each doubling. */
const AMOUNTS = Uint8Array.from({ length: 4096 }, (_, value) => 4 * Math.log2(1 + value));

/** The features of a page's blocks, a row of bytes for each. */
export class FeatureRows {
  readonly cells: Uint8Array;
  /** How many features each row has so far. */
  columns = 0;
  #at = 0;

  constructor(readonly length: number) {
    this.cells = new Uint8Array(length * ROW_WIDTH);
  }

  /** Calls `describe` for each block, which must add the same features to each through the methods below. */
  addColumns(describe: (block: number) => void): void {
    for (let start = 0, block = 0; start < this.cells.length; start += ROW_WIDTH) {
      this.#at = start + this.columns;
      describe(block++);
    }
    this.columns = this.#at - (this.cells.length - ROW_WIDTH);
    if (this.columns > ROW_WIDTH) throw new RangeError(`${this.columns} features do not fit in a row`);
  }

  level(value: number): void {
    this.cells[this.#at++] = value < 0 ? 0 : value >= LEVELS ? LEVELS - 1 : value;
  }

  flag(isSet: boolean): void {
    this.cells[this.#at++] = isSet ? MIDDLE : 0;
  }

  amount(value: number): void {
    this.level(value < AMOUNTS.length ? AMOUNTS[value | 0] : 4 * Math.log2(1 + value));
  }

  /** Only none at all is level 0. */
  share(part: number, whole = 1): void {
    this.level(whole > 0 ? (part / whole) * (LEVELS - 2) + 0.99 : 0);
  }

  /** Log odds, or anything else that lies mostly between -5 and 5. */
  score(value: number): void {
    this.level(MIDDLE + 6 * value);
  }

  /** An amount with a sign. */
  distance(value: number): void {
    this.level(MIDDLE + (Math.sign(value) * AMOUNTS[Math.min(Math.abs(value), AMOUNTS.length - 1) | 0]) / 1.6);
  }
}
