const { timeOrigin } = performance;

/** Milliseconds since the epoch, on a clock that never steps back and that all threads share. */
export function now(): number {
  return timeOrigin + performance.now();
}
