import type { Pipeline } from '../core/contracts.js';
import type { ResultItems } from '../core/result-items.js';

/** Keeps every item in memory. */
export class CollectorPipeline implements Pipeline {
  readonly #collected: ResultItems[] = [];

  process(resultItems: ResultItems): void {
    this.#collected.push(resultItems);
  }

  /** The items so far, in order of arrival. */
  getCollected(): ResultItems[] {
    return this.#collected;
  }
}
