/** One page's share of a multi-page model. */
export interface Part {
  type: string;
  /** Names the whole: the model and its page key. */
  whole: string;
  page: string;
  otherPages: string[];
  /** In base64 of V8's format, which keeps dates and big integers. */
  fields: string;
}

/** A part that begins to wait, or a whole that was joined from these pages. */
export type Change = { waiting: Part } | { whole: string; joined: string[] };

interface Unfinished {
  parts: Map<string, Part>;
  /** The pages that a part has named, and that have not come. */
  missing: Set<string>;
}

/** The parts that wait, and the pages of the wholes that are joined. */
export class Parts {
  readonly waiting = new Map<string, Unfinished>();
  readonly joined = new Map<string, string[]>();
  characters = 0;

  /** Returns the part as it is kept, or nothing if it is known already. */
  add(part: Part): Part | undefined {
    const { parts, missing }: Unfinished = this.waiting.get(part.whole) ?? { parts: new Map(), missing: new Set() };
    if (this.joined.has(part.whole) || parts.has(part.page)) return undefined;
    // Each part may name all the others, so only the names that are new are kept.
    const kept = { ...part, otherPages: part.otherPages.filter((page) => !parts.has(page) && !missing.has(page)) };
    for (const page of kept.otherPages) missing.add(page);
    missing.delete(part.page);
    this.waiting.set(part.whole, { parts: parts.set(part.page, kept), missing });
    this.characters += part.fields.length;
    return kept;
  }

  /** Returns the parts that wait no longer. */
  join(whole: string, pages: string[]): Part[] {
    const parts = [...(this.waiting.get(whole)?.parts.values() ?? [])];
    for (const { fields } of parts) this.characters -= fields.length;
    this.waiting.delete(whole);
    this.joined.set(whole, pages);
    return parts;
  }

  apply(change: Change): void {
    if ('waiting' in change) this.add(change.waiting);
    else this.join(change.whole, change.joined);
  }

  /** All the parts of a whole, if this one is the last that it lacks. */
  completedBy(part: Part): Part[] | undefined {
    const { parts, missing } = this.waiting.get(part.whole) ?? {};
    if (missing && missing.size > Number(missing.has(part.page))) return undefined;
    if (part.otherPages.some((page) => page !== part.page && !parts?.has(page))) return undefined;
    return [...new Map(parts).set(part.page, part).values()];
  }
}

/** Enough to recognise the parts that a kill has replayed. */
const STORED_WHOLES = 1000;

/** Parts that are stored as a checkpoint's entries, so that a commit writes only what has changed. Keys are used again. */
export class StoredParts extends Parts {
  #wholes = 0;
  readonly #keys = new Map<Part, string>();
  readonly #freeKeys: string[] = [];
  #changed: Record<string, Change | null> = {};

  /** Stores a change under a key of its own. */
  override apply(change: Change): void {
    if ('waiting' in change) {
      const kept = this.add(change.waiting);
      if (!kept) return;
      const key = this.#freeKeys.pop() ?? `part ${this.#keys.size}`;
      this.#keys.set(kept, key);
      this.#changed[key] = { waiting: kept };
      return;
    }
    for (const part of this.join(change.whole, change.joined)) {
      const key = this.#keys.get(part)!;
      this.#keys.delete(part);
      this.#freeKeys.push(key);
      this.#changed[key] = null;
    }
    this.#changed[`whole ${this.#wholes++ % STORED_WHOLES}`] = change;
  }

  /** Takes over what an earlier process stored. The next commit writes it again, under this one's keys. */
  restore(keys: string[], changes: Change[]): void {
    for (const key of keys) this.#changed[key] = null;
    for (const change of changes) this.apply(change);
  }

  /** The entries that have changed since the last call, with null for those that are gone. */
  takeChanges(): Record<string, Change | null> {
    const changed = this.#changed;
    this.#changed = {};
    return changed;
  }
}
