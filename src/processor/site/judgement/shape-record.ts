import type { LinkKind } from './link-kinds.js';

/** What is counted for a shape. The counts only grow, so those of several workers add up. */
export interface ShapeCounts {
  /** Pages that the site does not disown. One is enough to keep the shape for good, so no more are counted. */
  kept: number;
  /** The other pages. */
  rowless: number;
  /** Rowless pages that had a new link to a shape with rows. */
  leads: number;
  /** Rowless pages with no new link that could lead to a row. */
  barren: number;
  /** The pages that linked to barren ones, sequels aside. */
  sources: number;
}

/** How many barren pages, linked from how many others, show that a shape is worthless. */
export interface Proof {
  barren: number;
  sources: number;
}

// A list may begin with a long run of pages that give nothing. The histories of a few articles speak for all the others.
const ANY: Proof = { barren: 50, sources: 0 };
const SCATTERED: Proof = { barren: 15, sources: 15 };
const NOFOLLOW: Proof = { barren: 15, sources: 3 };
const VIEW: Proof = { barren: 5, sources: 3 };
/** Links to a shape with no rows are promising until it has had this many pages that lead to none. */
const HOPEFUL_PAGES = 20;
const FIRST_SPOT_CHECK = 32;

/** The least proof that will do for dropping a link. */
export function proofFor(kind: LinkKind, isNofollow: boolean): Proof {
  if (kind === 'sequel') return ANY;
  return kind === 'view' ? VIEW : isNofollow ? NOFOLLOW : SCATTERED;
}

/** What is known of one shape, and what follows from it. */
export class ShapeRecord {
  readonly counts: ShapeCounts = { kept: 0, rowless: 0, leads: 0, barren: 0, sources: 0 };
  /** The URLs that this process has found the shape worthless for, spot checks included. */
  refusals = 0;
  #inFlight = 0;
  #waiting: (() => void)[] = [];
  readonly #sources = new Set<string>();

  constructor(
    readonly shape: string,
    private readonly store: (count: keyof ShapeCounts) => void,
  ) {}

  get isKept(): boolean {
    return this.counts.kept > 0;
  }

  get isHopeful(): boolean {
    return this.refusals === 0 && this.counts.rowless < HOPEFUL_PAGES * this.#patience;
  }

  /** Each page that has led to rows asks for a whole proof more. The first may only have had the site's menu. */
  get #patience(): number {
    return Math.max(1, this.counts.leads);
  }

  add(count: keyof ShapeCounts): void {
    this.counts[count]++;
    this.store(count);
  }

  addSource(referrer: string): void {
    if (this.#sources.size >= SCATTERED.sources || this.#sources.has(referrer)) return;
    this.#sources.add(referrer);
    this.add('sources');
  }

  /** Whether to drop a URL. Ever fewer URLs of a worthless shape are still fetched, in case it has rows after all. */
  drops(proof: Proof): boolean {
    if (this.#lacking(proof) > 0 && this.#lacking(ANY) > 0) return false;
    this.refusals++;
    return this.refusals < FIRST_SPOT_CHECK || !Number.isInteger(Math.log2(this.refusals));
  }

  /** If the pages in flight could complete the proof, a promise that one of them has ended. Many threads then fetch no more than one would. */
  pendingProof(proof: Proof): Promise<void> | undefined {
    const lacking = Math.min(this.#lacking(proof), this.#lacking(ANY));
    if (lacking <= 0 || lacking > this.#inFlight) return undefined;
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  begin(): void {
    this.#inFlight++;
  }

  end(): void {
    this.#inFlight--;
    for (const wake of this.#waiting.splice(0)) wake();
  }

  /** The fewest further pages that could complete a proof. */
  #lacking(proof: Proof): number {
    const { barren, sources } = this.counts;
    return Math.max(proof.barren * this.#patience - barren, proof.sources - sources);
  }
}
