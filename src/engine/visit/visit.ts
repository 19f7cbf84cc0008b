import { now } from '../../base/clock.js';
import { isPromise, type MaybePromise } from '../../core/contracts.js';
import { BlockedError, failureIn, FatalError, type PageError, RetryLaterError, SkipError } from '../../core/errors.js';
import { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { PageOutcome, Supervisor } from '../../core/supervisor.js';
import { showUrl } from '../../core/web/address.js';
import { followRedirect, locationOf, targetOf } from '../../core/web/redirects.js';
import { isAccepted } from '../../core/web/status.js';
import { Attempt, type Chain } from './chain.js';
import { deliver, type DeliveryParts, passOnGuard } from './delivery.js';
import { type EndedRequest, failedRequest } from '../ended-request.js';
import { keepTarget, type Processing } from './process-page.js';
import type { Reporter } from '../reporter.js';
import { type Result, resultOfThrow } from './result.js';
import { beforeRedirects, finalError, retryOf, statusError } from './retries.js';
import type { Walls } from './walls.js';

export interface VisitParts extends DeliveryParts {
  chain: Pick<Chain, 'send'>;
  processing: Processing;
  reporter: Reporter;
  supervisor: Supervisor | undefined;
  walls: Pick<Walls, 'isStaleHop' | 'check' | 'noteDelivered' | 'requeue'>;
}

/** One turn of a polled request: through the middleware and the processor, then to the pipelines or back to the queue. */
export class Visit {
  /** What the visit waits for, and since when. */
  stage: 'download' | 'processor' | 'pipeline' = 'download';
  since = now();
  /** Set when a crawl that is stopping waits no longer. The request stays queued. */
  isAbandoned = false;
  readonly #attempt = new Attempt();
  #page: Page | undefined;
  /** The size of the body, which the page may hand over to the processor. */
  #bytes = 0;

  constructor(
    readonly request: Request,
    private readonly parts: VisitParts,
  ) {}

  /** How the request ended; nothing if it is to be fetched again. Rejects only if the crawl cannot go on. */
  async run(): Promise<EndedRequest | undefined> {
    const { request } = this;
    const { scheduler, walls, supervisor } = this.parts;
    if (walls.isStaleHop(request)) {
      void this.#releaseHost();
      await scheduler.putBack(beforeRedirects(request), 0);
      return undefined;
    }
    try {
      const pending = supervisor?.admit(request);
      if (pending) await pending;
    } catch (thrown) {
      if (thrown instanceof FatalError) throw thrown;
      void this.#releaseHost();
      // What a supervisor passes over is routine, so it is counted and not logged.
      if (thrown instanceof SkipError) return { ack: { request, result: 'skipped', reason: thrown.reason } };
      return await this.#retryOrFail(failureIn('processor', request.address.href, thrown));
    }
    let outcome: PageOutcome | undefined;
    try {
      const result = await this.#fetchAndProcess();
      const ended = await this.#actOn(result);
      const processed = result.kind === 'processed' ? result : undefined;
      if (ended && this.parts.followLinks) outcome = { result: ended.ack.result, processed };
      return ended;
    } finally {
      supervisor?.finish(request, outcome);
    }
  }

  async #actOn(result: Result): Promise<EndedRequest | undefined> {
    const hasArrived = !this.isAbandoned && (result.kind === 'processed' || result.kind === 'skipped');
    const check = hasArrived && this.parts.walls.check(this.request);
    if (check) await this.#stopIfWall(check);
    if (this.isAbandoned) return undefined;
    switch (result.kind) {
      case 'processed':
        this.#enter('pipeline');
        return await deliver(this.#page as Page, this.#bytes, result, this.parts);
      case 'redirect':
        return await this.#redirect(result.location, result.status);
      case 'skipped':
        return this.#skip(result.reason, result.detail);
      case 'failed':
        return await this.#retryOrFail(result.error);
    }
  }

  async #fetchAndProcess(): Promise<Result> {
    const { request } = this;
    const { chain, processing, task } = this.parts;
    const site = task.getSite();
    const url = request.address.href;
    const restoreTarget = keepTarget(request);
    let page: Page;
    try {
      page = await chain.send(request, this.#attempt);
    } catch (thrown) {
      if (thrown instanceof FatalError) throw thrown;
      return resultOfThrow('middleware', url, thrown);
    } finally {
      restoreTarget();
      const released = this.#releaseHost();
      if (isPromise(released)) await released;
    }
    // The answer to a changed clone is still the page that was asked for.
    if (page.getRequest() !== request || !page.init.site) page = new Page(request, { site, ...page.init });
    this.#page = page;
    this.#bytes = page.init.body?.length ?? 0;
    const status = page.getStatusCode();
    const isForProcessor = isAccepted(status, request, site.settings);
    const location = isForProcessor ? undefined : locationOf(page);
    if (!isForProcessor && location === undefined) return { kind: 'failed', error: statusError(page) };
    const { downloaded } = this.#attempt;
    if (downloaded) request.data.startedPrivate ??= downloaded.init.privateAddress ?? false;
    if (location !== undefined) return { kind: 'redirect', location, status };

    this.#enter('processor');
    const result = await processing.process(page);
    const refusal = result.kind === 'failed' && result.error.cause;
    if (refusal instanceof RetryLaterError) await this.#attempt.discard(refusal);
    return result;
  }

  async #redirect(location: string, status: number): Promise<EndedRequest | undefined> {
    const { request } = this;
    const { scheduler, scope, counters, task } = this.parts;
    const { href, origin } = request.address;
    const target = targetOf(location, href);
    const refusal = target && scope.redirectRefusal(origin, target, request.data);
    if (refusal) {
      await this.#stopIfWall(this.parts.walls.check(request, { status, address: target }));
      return this.#skip(refusal, `${href} redirects to ${showUrl(target.href)}`);
    }
    let hop: Request;
    try {
      hop = followRedirect(request, status, location, task.getSite().settings.maxRedirects);
    } catch (error) {
      return failedRequest(request, finalError(request, error as PageError));
    }
    passOnGuard(request, hop);
    hop.data.redirectedAt = now();
    counters.count('redirects');
    await scheduler.putBack(hop, 0);
    return undefined;
  }

  async #retryOrFail(error: PageError): Promise<EndedRequest | undefined> {
    const { request } = this;
    const { scheduler, counters, task } = this.parts;
    const { downloaded, reachedDownloader } = this.#attempt;
    if (error.cause instanceof BlockedError) counters.countBlock(request.address.origin.host, downloaded?.init.proxy);
    const page = this.#page ?? downloaded;
    const retry = retryOf(request, error, { site: task.getSite(), page, wasHeldBack: !page && !reachedDownloader });
    if (!retry) return failedRequest(request, finalError(request, error));
    if (!retry.isFree) counters.count('retries');
    await scheduler.putBack(retry.request, retry.delay);
    return undefined;
  }

  async #stopIfWall(check: Promise<FatalError | undefined> | undefined): Promise<void> {
    const wall = await check;
    if (!wall) return;
    if (!this.isAbandoned) await this.parts.scheduler.putBack(beforeRedirects(this.request), 0);
    throw wall;
  }

  #skip(reason: string, detail: string): EndedRequest {
    this.parts.reporter.skipped(this.request, reason, detail);
    return { ack: { request: this.request, result: 'skipped', reason } };
  }

  #enter(stage: Visit['stage']): void {
    this.stage = stage;
    this.since = now();
  }

  #releaseHost(): MaybePromise<void> {
    const { reachedDownloader, downloaded } = this.#attempt;
    const sentAt = reachedDownloader ? downloaded?.init.sentAt : -Infinity;
    if (!this.isAbandoned)
      return this.parts.scheduler.release(this.request, sentAt === undefined ? undefined : now() - sentAt);
  }
}
