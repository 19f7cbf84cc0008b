import { checkInteger } from '../core/checks.js';
import { isPromise, type MaybePromise, type Scheduler } from '../core/contracts.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { type DepthRule, classify, MAX_DEPTH } from './depth.js';
import { type Fingerprinter, fingerprinterOf } from './fingerprint.js';
import { type DurableSchedulerOptions, ruleOf, type SchedulerOptions } from './options.js';

/**
 * The base of the built-in schedulers: it drops duplicates, and applies the depth rule to the rest.
 * A class that extends it directly keeps its own queue, as in WebMagic: it overrides `pushWhenNoDuplicate` and `poll`.
 */
export abstract class DuplicateRemovedScheduler implements Scheduler {
  /** What the depth options mean for a request. */
  protected depthRule: DepthRule;
  /** Gives the key under which a request counts as seen. */
  protected fingerprint: Fingerprinter;
  #options: DurableSchedulerOptions;
  readonly #ownOptions: readonly string[];
  readonly #offered = new Set<string>();
  /** Calls of the base `pushWhenNoDuplicate` that no finished push has accounted for yet. */
  #passed = 0;

  /** `ownOptions` names the options that a subclass adds. */
  constructor(options: SchedulerOptions = {}, ownOptions: readonly string[] = []) {
    this.depthRule = ruleOf(options, ownOptions);
    this.fingerprint = fingerprinterOf(options);
    this.#options = options;
    this.#ownOptions = ownOptions;
  }

  /** The options as they were given. */
  getOptions(): Readonly<DurableSchedulerOptions> {
    return this.#options;
  }

  /** Changes some options before the scheduler is first used, as the command line does to a file's own scheduler. */
  setOptions(changes: DurableSchedulerOptions): this {
    const options = { ...this.#options, ...changes };
    this.depthRule = ruleOf(options, this.#ownOptions);
    this.fingerprint = fingerprinterOf(options);
    this.#options = options;
    return this;
  }

  abstract poll(task: Task, wanted?: number): MaybePromise<Request | null | undefined>;

  push(request: Request, task: Task): MaybePromise<void> {
    const depth = request.getDepth() ?? this.depthRule.startDepth;
    if (classify(this.depthRule, depth, this.leastDepthOf(this.fingerprint(request), task)) === 'duplicate')
      return this.countRefusal('duplicates');
    const pushed = this.pushWhenNoDuplicate(request, task);
    return isPromise(pushed) ? Promise.resolve(pushed).finally(this.#countIfFiltered) : this.#countIfFiltered();
  }

  /** Goes by totals, since an override may pass on a request of its own in place of the one that it was given. */
  readonly #countIfFiltered = (): void => {
    if (this.#passed > 0) this.#passed--;
    else this.countRefusal('skipped:filtered');
  };

  /**
   * Called for each request that is not known to be a duplicate. Stamps `startDepth` on one that has no depth, rejects
   * one beyond `levelLimit`, and accepts the rest. Override it to filter or label requests, and call `super` to accept.
   * One that it does not pass on counts as `skipped.filtered`.
   */
  protected pushWhenNoDuplicate(request: Request, task: Task): MaybePromise<void> {
    const depth = checkInteger(
      "a request's depth",
      (request.data.extras.depth ??= this.depthRule.startDepth),
      0,
      MAX_DEPTH,
    );
    // Worked out again, since an override may have changed the URL.
    request.key = this.fingerprint(request);
    const isTooDeep = classify(this.depthRule, depth) === 'too-deep';
    const accepted = isTooDeep ? this.countRefusal('skipped:depth') : this.acceptRequest(request, task);
    this.#passed++;
    return accepted;
  }

  /** Forgets which pages have been seen, so that they can be queued again. */
  resetDuplicateCheck(_task?: Task): MaybePromise<void> {
    this.#offered.clear();
  }

  /**
   * The least depth at which a page is known; undefined if it is not, or not without asking a server.
   * A direct subclass never says what it accepts, so here a page is known from its first offer.
   */
  protected leastDepthOf(key: string, _task: Task): number | undefined {
    if (this.#offered.has(key)) return 0;
    this.#offered.add(key);
    return undefined;
  }

  /** Marks the request as seen and queues it, in one atomic step that checks again for a duplicate. */
  protected acceptRequest(_request: Request, _task: Task): MaybePromise<void> {}

  /** Counts a request that was turned away. */
  protected countRefusal(_counter: 'duplicates' | 'skipped:depth' | 'skipped:filtered'): void {}
}
