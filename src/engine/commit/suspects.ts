import { messageOf, SilklineError } from '../../base/errors.js';
import { DatabaseError } from '../../storage/driver.js';
import type { EndedRequest } from '../ended-request.js';

/** How many failures in a row mean a broken pipeline, when their errors point to that, and when they do not. */
const FEW = 10;
const MANY = 1000;
/** With these codes a pipeline blames the item, so they are no sign that the pipeline is broken. */
const REFUSED_ITEM = ['BAD_ITEM', 'INVALID_ITEM'];

/** Holds the pages that failed in a pipeline until it is known whether the pages are at fault, or the pipeline. */
export class Suspects {
  readonly #held: EndedRequest[] = [];
  /** Set once the pipeline is taken for broken. The pages then stay queued. */
  error: SilklineError | undefined;

  constructor(
    /** Whether any item of the run has got through. */
    private hasWorked: boolean,
    /** Whether the run stopped for a broken pipeline, and no item has got through since. */
    public hasStopped: boolean,
  ) {}

  get isEmpty(): boolean {
    return this.#held.length === 0;
  }

  /** The requests to acknowledge now. Suspects are among them once another page's items have got through. */
  sift(group: readonly EndedRequest[], isDrained: boolean): EndedRequest[] {
    const settled: EndedRequest[] = [];
    for (const ended of group) {
      if (ended.inPipeline && !isRefusal(ended.error)) {
        const count = this.#held.push(ended);
        if (count >= MANY || (count >= FEW && this.#lookBroken())) settled.push(...this.#judge());
        continue;
      }
      if (ended.delivery?.items.length && !this.error) {
        if (!this.isEmpty) settled.push(...this.#held.splice(0));
        this.hasWorked = true;
        this.hasStopped = false;
      }
      settled.push(ended);
    }
    if (isDrained) settled.push(...this.#judge());
    return settled;
  }

  /** A system's error has a code. A pipeline that has taken nothing and always says the same is not judging the items. */
  #lookBroken(): boolean {
    const causes = this.#held.slice(-FEW).map(({ error }) => error?.cause);
    if (causes.every((cause) => (cause as { code?: unknown } | undefined)?.code !== undefined)) return true;
    return !this.hasWorked && !this.hasStopped && new Set(causes.map(messageOf)).size === 1;
  }

  /** The pages that fail now. If a stop has not helped a pipeline that once worked, a further one would not either. */
  #judge(): EndedRequest[] {
    const { length } = this.#held;
    if (this.error) return [];
    if (length < FEW || (this.hasStopped && this.hasWorked && !this.#lookBroken())) return this.#held.splice(0);
    const { error } = this.#held[length - 1];
    const message = `stopped after ${length} pages in a row failed in a pipeline; the last was ${error?.message}`;
    const advice = "to refuse an item, throw new SilklineError('INVALID_ITEM', reason)";
    this.error = new SilklineError('PIPELINE_BROKEN', `${message} (${advice})`, { cause: error });
    this.hasStopped = true;
    return [];
  }
}

/** Whether a pipeline that works refused an item, as a database does a row that breaks a constraint. */
function isRefusal(error: EndedRequest['error']): boolean {
  const trouble = error?.cause instanceof DatabaseError ? error.cause.trouble : undefined;
  return REFUSED_ITEM.includes(error?.code ?? '') || trouble === 'data' || trouble === 'duplicate';
}
