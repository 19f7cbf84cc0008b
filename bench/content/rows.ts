/** Blocks to learn from. */
export interface Rows {
  /** `ROW_WIDTH` cells for each row, of which the first `columns` are features. */
  readonly cells: Uint8Array;
  readonly columns: number;
  readonly labels: Float32Array;
  readonly weights: Float32Array;
}

/** Numbers from 0 up to 1 that are the same on every run. */
export function seededRandom(): () => number {
  let state = 1;
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

/** Indexes, in order, each as many times as its weight times `scale` comes to, give or take one. */
export function draw(weights: Float32Array, scale: number, random: () => number): number[] {
  const drawn: number[] = [];
  let due = random();
  weights.forEach((weight, i) => {
    for (due += weight * scale; due >= 1; due--) drawn.push(i);
  });
  return drawn;
}

export function signedByte(value: number): number {
  return Math.max(-127, Math.min(127, Math.round(value))) & 255;
}
