/** A shorter run of shared words may be chance. */
const SHORTEST_RUN = 3;
/** A phrase is sought in at most this many places, which bounds the time on pages that repeat themselves. */
const MOST_PLACES = 30;

type Run = { onPage: number; inTruth: number; length: number };

function sharedRuns(page: number[], truth: number[]): Run[] {
  const keyAt = (words: number[], at: number): number => (words[at] * 92_821 + words[at + 1]) * 92_821 + words[at + 2];
  const places = new Map<number, number[]>();
  for (let at = 0; at + SHORTEST_RUN <= truth.length; at++) {
    const known = places.get(keyAt(truth, at));
    if (known === undefined) places.set(keyAt(truth, at), [at]);
    else if (known.length < MOST_PLACES) known.push(at);
  }
  const runs: Run[] = [];
  for (let onPage = 0; onPage + SHORTEST_RUN <= page.length; onPage++) {
    for (const inTruth of places.get(keyAt(page, onPage)) ?? []) {
      if (onPage > 0 && page[onPage - 1] === truth[inTruth - 1]) continue;
      let length = 0;
      while (onPage + length < page.length && page[onPage + length] === truth[inTruth + length]) length++;
      runs.push({ onPage, inTruth, length });
    }
  }
  return runs.sort((a, b) => b.length - a.length);
}

/**
 * The share of each block's words that are in the true content. Each true word is matched once, the longest shared
 * runs first, so that a heading is credited and its copy in a table of contents is not.
 */
export function labelBlocks(blocks: number[][], truth: number[]): Float32Array {
  const page = blocks.flat();
  const matches = new Int32Array(page.length).fill(-1);
  const isUsed = new Uint8Array(truth.length);
  const match = (onPage: number, inTruth: number): void => {
    if (matches[onPage] >= 0 || isUsed[inTruth]) return;
    matches[onPage] = inTruth;
    isUsed[inTruth] = 1;
  };
  for (const { onPage, inTruth, length } of sharedRuns(page, truth)) {
    for (let i = 0; i < length; i++) match(onPage + i, inTruth + i);
  }
  // A block too short for a run counts if it is among the unmatched words that follow the last match.
  let start = 0;
  let next = 0;
  return Float32Array.from(blocks, (words) => {
    if (words.length > 0 && words.length < SHORTEST_RUN && matches[start] < 0) {
      const fits = (at: number): boolean => words.every((word, i) => truth[at + i] === word && !isUsed[at + i]);
      const place = [0, 1, 2, 3, 4, 5].map((gap) => next + gap).find(fits);
      if (place !== undefined) words.forEach((_, i) => match(start + i, place + i));
    }
    const found = matches.subarray(start, (start += words.length)).filter((at) => at >= 0);
    if (2 * found.length > words.length) next = found.at(-1)! + 1;
    return found.length / (words.length || 1);
  });
}
