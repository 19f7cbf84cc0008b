import { checkInteger } from '../core/checks.js';
import type { MaybePromise, Scheduler } from '../core/contracts.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { type DepthRule, judge, MAX_DEPTH } from './depth.js';
import { type Fingerprinter, fingerprinterOf } from './fingerprint.js';
import { type DurableSchedulerOptions, ruleOf, type SchedulerOptions } from './options.js';

/**
 * The base of the built-in schedulers: it drops duplicates, and applies the depth rule to the rest.
 * A class that extends it directly keeps its own queue, as in WebMagic: it overrides `pushWhenNoDuplicate` and `poll`.
 */
export abstract class DuplicateRemovedScheduler implements Scheduler {
  protected depthRule: DepthRule;
  protected fingerprint: Fingerprinter;
  #options: DurableSchedulerOptions;
  readonly #ownOptions: readonly string[];
  readonly #offered = new Set<string>();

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
    if (judge(this.depthRule, depth, this.leastDepthOf(this.fingerprint(request), task)) !== 'duplicate') {
      return this.pushWhenNoDuplicate(request, task);
    }
    return this.countRefusal('duplicates');
  }

  /**
   * Called for each request that is not known to be a duplicate. Stamps `startDepth` on one that has no depth, rejects
   * one beyond `levelLimit`, and accepts the rest. Override it to filter or label requests, and call `super` to accept.
   */
  protected pushWhenNoDuplicate(request: Request, task: Task): MaybePromise<void> {
    const depth = checkInteger(
      "a request's depth",
      (request.data.extras.depth ??= this.depthRule.startDepth),
      0,
      MAX_DEPTH,
    );
    if (judge(this.depthRule, depth) === 'too-deep') return this.countRefusal('skipped:depth');
    // Worked out again, since an override may have changed the URL.
    request.key = this.fingerprint(request);
    return this.acceptRequest(request, task);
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
  protected countRefusal(_counter: 'duplicates' | 'skipped:depth'): void {}
}
