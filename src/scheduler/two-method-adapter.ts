import type { Scheduler } from '../core/contracts.js';
import { restarted } from '../core/request-data.js';
import { Request } from '../core/request.js';
import type {
  AcknowledgingScheduler,
  Commit,
  CrawlLimits,
  CrawlState,
  Idle,
  OpenedCrawl,
  Pace,
} from '../core/scheduling.js';
import type { Task } from '../core/task.js';
import { fingerprinterOf } from './fingerprint.js';
import { QueueScheduler } from './queue-scheduler.js';

const pageKeyOf = fingerprinterOf({});

/**
 * Runs a scheduler that has only `push` and `poll`. It decides alone what is a duplicate and what comes next; a few of
 * its requests at a time pass through a queue of ours, which adds politeness, retries and redirects.
 */
export class TwoMethodAdapter implements AcknowledgingScheduler {
  readonly #tickets = new WeakMap<Request, string>();
  readonly #window = new QueueScheduler({
    fingerprint: (request): string => this.#tickets.get(request) ?? request.key,
  });
  #issued = 0;
  #windowSize = 1;
  /** Pushes run one at a time, as they would behind a Java scheduler's lock. */
  #pushing: Promise<unknown> = Promise.resolve();

  constructor(readonly scheduler: Scheduler) {}

  async open(task: Task, limits: CrawlLimits): Promise<OpenedCrawl> {
    this.#windowSize = limits.threads;
    return this.#window.open(task, limits);
  }

  push(request: Request, task: Task): Promise<unknown> {
    const push = this.#pushing.then(() => this.scheduler.push(request, task));
    this.#pushing = push.catch(() => {});
    return push;
  }

  async poll(task: Task): Promise<Request | null> {
    for (;;) {
      const ready = this.#window.poll(task);
      if (ready || this.#window.getLeftRequestsCount() >= this.#windowSize) return ready;
      const polled = await this.scheduler.poll(task);
      if (!polled) return this.#window.poll(task);
      const request = polled.copyAt(polled.address);
      this.#tickets.set(request, String(this.#issued++));
      await this.#window.push(request, task);
    }
  }

  whyEmpty(): Idle {
    return this.#window.whyEmpty();
  }

  release(request: Request, sentAgo: number | undefined): void {
    this.#window.release(request, sentAgo);
  }

  putBack(request: Request, delay: number): void {
    this.#window.putBack(request, delay);
  }

  delayHost(host: string, pace: Pace): void {
    this.#window.delayHost(host, pace);
  }

  noteRedirect(request: Request, target: string): number {
    return this.#window.noteRedirect(request, target);
  }

  requeueRedirected(target: string): void {
    this.#window.requeueRedirected(target);
  }

  /** Whatever the scheduler hands out is delivered, copies aside, under the key that a built-in one would give it. */
  claim(request: Request, identity?: string): string | undefined {
    if (identity !== undefined && this.#window.claim(request, identity) === undefined) return undefined;
    const asQueued = new Request(restarted(request.data));
    return pageKeyOf(asQueued.getMethod() === 'GET' ? request : asQueued);
  }

  ack(commit: Commit): void {
    this.#window.ack(commit);
  }

  inspect(maxFailures: number): CrawlState {
    return this.#window.inspect(maxFailures);
  }

  /** The window keeps what it holds, for a spider that is run again. */
  async close(): Promise<void> {
    await this.#window.close();
    await (this.scheduler as { close?: () => unknown }).close?.();
  }
}
