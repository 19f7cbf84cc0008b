import { setTimeout as sleep } from 'node:timers/promises';
import { SilklineError } from '../../base/errors.js';
import type { MaybePromise } from '../../core/contracts.js';
import { RetryLaterError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';

const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 2000;

/** A pipeline's store stayed away for longer than the crawl would wait. */
export class OutageError extends SilklineError {
  constructor(wait: number, cause: RetryLaterError) {
    super('OUTAGE', `gave up after waiting ${wait / 1000} s for a pipeline: ${cause.message}`, { cause });
  }
}

/** Waits out a pipeline's `RetryLaterError`. */
export class Outage {
  #waiting = 0;
  #gaveUp: OutageError | undefined;

  constructor(
    private readonly patience: number,
    private readonly logger: Logger,
  ) {}

  get isOn(): boolean {
    return this.#waiting > 0;
  }

  /** Given what `action` threw, tries it again until it works. Any error but a `RetryLaterError` is thrown on. */
  async retryUntilBack<T>(thrown: unknown, action: () => MaybePromise<T>): Promise<T> {
    if (!(thrown instanceof RetryLaterError)) throw thrown;
    if (this.#waiting++ === 0)
      this.logger.warn(`waiting up to ${this.patience / 1000} s for a pipeline: ${thrown.message}`);
    const deadline = performance.now() + this.patience;
    let cause = thrown;
    try {
      for (let pause = FIRST_PAUSE; !this.#gaveUp && performance.now() < deadline; pause *= 2) {
        await sleep(Math.min(pause, LONGEST_PAUSE, deadline - performance.now()));
        try {
          return await action();
        } catch (error) {
          if (!(error instanceof RetryLaterError)) throw error;
          cause = error;
        }
      }
      throw (this.#gaveUp ??= new OutageError(this.patience, cause));
    } finally {
      this.#waiting--;
    }
  }
}
