/** Depths are packed beside four flags into 32 bits. */
export const MAX_DEPTH = 100_000_000;

export interface DepthRule {
  startDepth: number;
  /** Infinity for none. */
  levelLimit: number;
  depthPriority: number;
  order: 'fifo' | 'lifo';
}

/**
 * What a request at `depth` is to a scheduler that knows its page at `leastDepth`, or not at all.
 * With no limit every page is reached anyway, so a shorter path changes nothing.
 */
export function classify(
  rule: DepthRule,
  depth: number,
  leastDepth?: number,
): 'duplicate' | 'too-deep' | 'new' | 'shallower' {
  if (leastDepth === undefined) return depth > rule.levelLimit ? 'too-deep' : 'new';
  return depth < leastDepth && rule.levelLimit !== Infinity ? 'shallower' : 'duplicate';
}

/** The effective priority of an ordinary request. The highest goes first. */
export function effectivePriority(rule: DepthRule, priority: number, depth: number): number {
  return priority - depth * rule.depthPriority;
}
