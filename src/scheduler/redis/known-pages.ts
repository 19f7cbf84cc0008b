import { SeenTable } from '../frontier/seen-table.js';
import type { Operation } from './channel.js';

/** About 25 MB. */
const MAX_KEYS = 1_000_000;
/** Longer than a master goes on taking writes that its successor will not have. */
const KEEP_STARTS_FOR = 120_000;

/** What one worker remembers of its own pushes. Redis alone knows the rest. */
export class KnownPages {
  #depths = new SeenTable();
  #starts: { at: number; push: Operation }[] = [];

  /** The page is in Redis at this depth, or a lesser one. */
  depthOf(key: string): number | undefined {
    const value = this.#depths.get(key);
    return value === 0 ? undefined : value - 1;
  }

  note(key: string, depth: number): void {
    if (this.#depths.size >= MAX_KEYS) this.#depths = new SeenTable();
    if (depth < (this.depthOf(key) ?? Infinity)) this.#depths.set(key, depth + 1);
  }

  /** A link that a failover loses is found again with its page. A start request has no page, so it is kept a while. */
  noteStart(push: Operation): void {
    this.#starts.push({ at: performance.now(), push });
  }

  dropOldStarts(): void {
    const since = performance.now() - KEEP_STARTS_FOR;
    if (this.#starts[0]?.at < since) this.#starts = this.#starts.filter(({ at }) => at >= since);
  }

  /** Forgets everything, and returns the pushes of the start requests that were kept. */
  forget(): Operation[] {
    this.#depths = new SeenTable();
    return this.#starts.splice(0).map(({ push }) => push);
  }
}
