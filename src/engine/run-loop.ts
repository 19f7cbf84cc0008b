import { Alarm } from './alarm.js';
import { LONGEST_WAIT } from '../core/checks.js';
import type { Committer } from './commit/committer.js';
import { isPromise } from '../core/contracts.js';
import { StateError } from '../core/errors.js';
import type { Request } from '../core/request.js';
import { requestOf, type Start } from './start.js';
import { FEWEST_THREADS_TO_RUN_AHEAD } from '../core/scheduling.js';
import type { CloseReason } from '../core/stats.js';
import { Visit, type VisitParts } from './visit/visit.js';
import { Watchdog } from './watchdog.js';

/** Start requests are pushed this many at a time, so that a long list doesn't starve timers and signals. */
const PUSH_BATCH = 1000;

export interface LoopParts extends VisitParts {
  outputs: VisitParts['outputs'] & { waitsForReader?: boolean };
  committer: Pick<Committer, 'add' | 'hurry' | 'end' | 'isBackedUp' | 'isEmpty'>;
  threads: number;
}

/** Polls the scheduler and keeps up to `threads` visits going, until nothing is left or it is told to stop. */
export class RunLoop {
  readonly alarm = new Alarm();
  /** Whether any poll has found work, be it another worker's. */
  sawWork = false;
  /** The first error that stopped the crawl. */
  failure: { error: unknown } | undefined;
  #inbox: Start[] = [];
  readonly #visits = new Set<Visit>();
  /** Of the visits, those that only wait for the scheduler. */
  #lent = 0;
  readonly #stopper = new AbortController();
  /** Aborts when the crawl is told to stop. */
  readonly stopping: AbortSignal = this.#stopper.signal;

  constructor(private exitWhenComplete: boolean) {}

  async run(parts: LoopParts): Promise<CloseReason> {
    const watchdog = new Watchdog(this.#visits, parts, (visit, ...failure) => {
      this.halt(...failure);
      visit.isAbandoned = true;
      this.#end(visit);
    });
    const reason = await this.#poll(parts).catch(this.halt);
    watchdog.beginGrace();
    while (this.#visits.size > 0) await this.alarm.wait();
    watchdog.close();
    // Requests that were added while the crawl drained, or by the last commit's listeners, are kept for a resume.
    await this.#pushInbox(parts).catch(this.halt);
    await parts.committer.end();
    await parts.walls.requeue().catch(this.halt);
    await this.#pushInbox(parts).catch(this.halt);
    return reason ?? 'stopped';
  }

  async #poll(parts: LoopParts): Promise<CloseReason> {
    const { scheduler, committer, task, threads } = parts;
    while (!this.stopping.aborted) {
      if (this.#inbox.length > 0) {
        await this.#pushInbox(parts);
      } else if (this.#freeOf(threads) <= 0 || committer.isBackedUp) {
        await this.alarm.wait();
      } else {
        // Judged before the poll, since a visit that ends during it may push what the poll has already missed.
        const wasQuiet = this.#visits.size === 0 && committer.isEmpty;
        const polled = scheduler.poll(task, this.#freeOf(threads));
        const request = isPromise(polled) ? await polled : polled;
        if (request) {
          this.#visit(request, parts);
          continue;
        }
        const idle = scheduler.whyEmpty();
        this.sawWork ||= idle.kind !== 'finished';
        if (this.#visits.size === 0) committer.hurry(idle.kind !== 'waiting');
        const isQuiet = wasQuiet && this.#inbox.length === 0;
        if (isQuiet && idle.kind === 'drained' && idle.wait === undefined && !this.stopping.aborted) throw dropped();
        const isOver = isQuiet && idle.kind === 'finished';
        if (isOver && (this.exitWhenComplete || idle.reason === 'max-pages')) return idle.reason;
        // A crawl that waits for `add` needs a timer, or Node would find nothing to do and exit.
        await this.alarm.wait(idle.wait ?? (isOver ? LONGEST_WAIT : undefined));
      }
    }
    return 'stopped';
  }

  #freeOf(threads: number): number {
    return threads - this.#visits.size + (threads < FEWEST_THREADS_TO_RUN_AHEAD ? 0 : Math.min(this.#lent, threads));
  }

  #visit(request: Request, parts: LoopParts): void {
    const visit = new Visit(request, parts);
    this.#visits.add(visit);
    this.sawWork = true;
    void visit
      .run()
      .then((ended) => {
        if (ended && !visit.isAbandoned) {
          if (visit.stage !== 'pipeline') parts.onLinksPushed(request);
          if (ended.delivery) parts.walls.noteDelivered(request);
          parts.scheduler.visited?.(request);
          parts.committer.add(ended);
        }
        this.#end(visit);
      })
      .catch((error: unknown) => {
        if (!visit.isAbandoned) this.halt(error);
        this.#end(visit);
      });
  }

  #end(visit: Visit): void {
    this.#visits.delete(visit);
    this.alarm.ring();
  }

  async #pushInbox({ scheduler, task }: LoopParts): Promise<void> {
    const starts = this.takeInbox();
    for (let from = 0; from < starts.length; from += PUSH_BATCH) {
      if (from > 0) await new Promise(setImmediate);
      await Promise.all(
        starts
          .slice(from, from + PUSH_BATCH)
          .map(async (start) => scheduler.push(task.markRoute(requestOf(start)), task)),
      );
    }
  }

  /** Lets another request have a visit's thread until a remote scheduler has answered. */
  readonly lendThread = async <Value>(pending: PromiseLike<Value>): Promise<Value> => {
    this.#lent++;
    this.alarm.ring();
    try {
      return await pending;
    } finally {
      this.#lent--;
    }
  };

  /** Queues a start request. */
  add(start: Start): void {
    this.#inbox.push(start);
    this.alarm.ring();
  }

  /** Removes the start requests that have not reached the scheduler. */
  takeInbox(): Start[] {
    const starts = this.#inbox;
    this.#inbox = [];
    return starts;
  }

  /** Polls no more. What is in flight is finished and committed; what was thrown, if given, is the crawl's result. */
  readonly halt = (...thrown: [error?: unknown]): undefined => {
    if (thrown.length > 0) this.failure ??= { error: thrown[0] };
    this.#stopper.abort();
    this.alarm.ring();
  };

  setExitWhenComplete(exitWhenComplete: boolean): void {
    this.exitWhenComplete = exitWhenComplete;
    this.alarm.ring();
  }
}

/** The scheduler waits for a request that the loop never got, so nothing could ever wake it. */
function dropped(): StateError {
  const problem = "the scheduler's poll took a request from the queue and did not return it";
  return new StateError('REQUEST_DROPPED', `${problem}; filter in pushWhenNoDuplicate instead`);
}
