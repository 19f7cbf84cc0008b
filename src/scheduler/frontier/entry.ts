import type { Request } from '../../core/request.js';

/** Requests that were put back go first, and revisits last. */
export const Tier = { putBack: 0, ordinary: 1, revisit: 2 } as const;

/** A place in the queue. The least goes first, comparing field by field. */
export interface Rank {
  tier: number;
  /** The effective priority, negated; in the tier of revisits, the depth. */
  score: number;
  /** The order of arrival, negated for `lifo`. */
  sequence: number;
}

export function compareRanks(a: Rank, b: Rank): number {
  return a.tier - b.tier || a.score - b.score || a.sequence - b.sequence;
}

/** A request that is queued or out. */
export interface Entry extends Rank {
  readonly key: string;
  request: Request;
  host: string;
  /** The depth at which it will be, or is being, fetched. */
  depth: number;
  readonly revisit: boolean;
  /** Not to be handed out before this time; 0 for at once. */
  due: number;
  /** When it was first handed out; 0 until then. */
  polledAt: number;
  /** The depth under which its host counts it among the pages whose links are still to come. */
  openLevel: number | undefined;
  /** The key of the page that it ended on, once it has asked to deliver that. */
  finalKey: string | undefined;
  /** Whether it has the right to deliver the page of its own key. */
  claimsItself: boolean;
  /** Whether it lost its claim to another page with the same identity. */
  isCopy: boolean;
  /** Its place in an `EntryQueue`. */
  heapIndex: number;
  ahead: Entry | undefined;
  behind: Entry | undefined;
}

export function newEntry(request: Request, { tier, score, sequence }: Rank, due = 0): Entry {
  const { key, revisit } = request;
  const { host } = request.address.origin;
  const depth = request.getDepth();
  return {
    key,
    request,
    host,
    depth,
    revisit,
    tier,
    score,
    sequence,
    due,
    polledAt: 0,
    openLevel: undefined,
    finalKey: undefined,
    claimsItself: false,
    isCopy: false,
    heapIndex: -1,
    ahead: undefined,
    behind: undefined,
  };
}
