import { now } from '../base/clock.js';
import type { Middleware, Next } from '../core/contracts.js';
import { BlockedError, PageError, RetryLaterError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { retryAfterOf, retryDelay } from '../core/web/backoff.js';
import { byHost } from './by-host.js';
import { HostHealth } from './host-health.js';

/** A longer wait is logged, since the crawl would seem to hang. */
const NOTICEABLE_PAUSE = 10_000;

/** Gives room to a host that refuses, slows down or falls silent, and takes it back as the host recovers. */
export class ThrottleMiddleware implements Middleware {
  readonly #hosts = byHost<HostHealth>();
  #task!: Task;

  /** `concurrency` is the most requests that may be in flight to one host before it pushes back. */
  constructor(private readonly concurrency: number) {}

  open(task: Task): void {
    this.#task = task;
  }

  async intercept(request: Request, next: Next, task: Task): Promise<Page> {
    if (request.transfer?.isSide) return next(request);
    const { host } = request.address.origin;
    const health = this.#healthOf(host);
    const askedAt = now();
    try {
      if (!health.ask(askedAt)) throw new RetryLaterError(`${host} is silent`, { delay: 0, spendsRetry: false });
      const page = await next(request).catch((error: unknown) => {
        if (!(error instanceof PageError && error.code === 'TIMEOUT')) health.heard();
        if (isBlockOfHost(error)) this.#refused(request, 429, askedAt);
        throw error;
      });
      const status = page.getStatusCode();
      health.heard();
      if (status === 429 || status === 503) this.#refused(request, status, askedAt, page);
      else health.served(now() - askedAt, now());
      return page;
    } finally {
      task.delayHost(host, health.pace);
    }
  }

  discard(page: Page, error: unknown): void {
    if (isBlockOfHost(error)) this.#refused(page.getRequest(), 429, page.init.sentAt ?? now(), page, true);
  }

  /** `wasServed` says that the answer had passed for a good one, so that no run of refusals can be told. */
  #refused(request: Request, status: number, askedAt: number, page?: Page, wasServed = false): void {
    const site = this.#task.getSite();
    const { host } = request.address.origin;
    const { attempts = 0 } = request.data;
    const health = this.#healthOf(host);
    const asked = retryAfterOf(page);
    const needsRest = health.refused(status, asked > 0 || wasServed, attempts > 0, askedAt, now());
    // The host rests until the request's own retry is due, so that the retry is first in line.
    const pause = needsRest && attempts < site.getRetryTimes() ? retryDelay(site, attempts, page) : asked;
    this.#task.delayHost(host, { ...health.pace, pause });
    if (!needsRest || asked < NOTICEABLE_PAUSE) return;
    const message = `${host} answered ${status}, and is left alone for ${Math.round(asked / 1000)} s as it asks`;
    this.#task.getLogger().warn(message, { host, status });
  }

  #healthOf(host: string): HostHealth {
    let health = this.#hosts.get(host);
    if (!health) {
      health = new HostHealth(this.concurrency, this.#task.getSite().settings.retrySleepTime);
      this.#hosts.set(host, health);
    }
    return health;
  }
}

function isBlockOfHost(error: unknown): boolean {
  return error instanceof BlockedError && !error.hasOtherRoute;
}
