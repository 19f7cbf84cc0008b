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
