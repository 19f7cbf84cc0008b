/** Depths are packed beside four flags into 32 bits. */
export const MAX_DEPTH = 100_000_000;

export interface DepthRule {
  startDepth: number;
  /** Infinity for none. */
  levelLimit: number;
  depthPriority: number;
  order: 'fifo' | 'lifo';
}

/** A request that waits for a retry holds deeper ones back only until this long after its first attempt began. */
export const LONGEST_HOLD_FOR_RETRY = 5000;

/** Whether the order goes level by level, so that a request can wait for the pages that might link to it. */
export function isBreadthFirst({ depthPriority, order }: Pick<DepthRule, 'depthPriority' | 'order'>): boolean {
  return depthPriority > 0 || (depthPriority === 0 && order === 'fifo');
}

/** What a request at `depth` is to a scheduler that knows its page at `leastDepth`, or not at all. */
export function classify(
  rule: DepthRule,
  depth: number,
  leastDepth?: number,
): 'duplicate' | 'too-deep' | 'new' | 'shallower' {
  if (leastDepth === undefined) return depth > rule.levelLimit ? 'too-deep' : 'new';
  return depth < leastDepth ? 'shallower' : 'duplicate';
}

/** The effective priority of an ordinary request. The highest goes first. */
export function effectivePriority(rule: DepthRule, priority: number, depth: number): number {
  return priority - depth * rule.depthPriority;
}
