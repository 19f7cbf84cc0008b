import { parseAddress } from '../core/web/address.js';
import { now } from '../base/clock.js';
import { isPromise, type MaybePromise } from '../core/contracts.js';
import { type Ending, failedEnding } from './ending.js';
import { failureIn, StateError } from '../core/errors.js';
import { NotTakenError } from './commit/item-channel.js';
import { OutageError } from './commit/outage.js';
import type { Outcome, Policy, Step } from './outcome.js';
import type { Outputs } from './commit/outputs.js';
import type { Reporter } from './reporter.js';
import type { Request } from '../core/request.js';
import type { AcknowledgingScheduler } from '../core/scheduling.js';
import type { Scope } from '../core/web/scope.js';
import type { Tally } from './counters.js';
import type { Task } from '../core/task.js';

export interface VisitorParts {
  scheduler: AcknowledgingScheduler;
  policies: readonly Policy[];
  step: Step;
  outputs: Outputs;
  scope: Scope;
  reporter: Reporter;
  tally: Tally;
  task: Task;
  followLinks: boolean;
  lendThread: <Answer>(answer: PromiseLike<Answer>) => Promise<Answer>;
}

type Processed = Extract<Outcome, { kind: 'page' }>;

/** Takes one polled request through the policies, the step and the pipelines. */
export class Visitor {
  constructor(private readonly parts: VisitorParts) {}

  /** How the request ended; nothing if it is to be fetched again. Rejects only if the crawl cannot go on. */
  async visit(request: Request): Promise<Ending | undefined> {
    const { scheduler, step, reporter, tally } = this.parts;
    const asked = this.#before(request, 0);
    const verdict = isPromise(asked) ? await asked : asked;
    const outcome = this.#after(request, verdict ?? (await step(request)), verdict !== undefined);
    switch (outcome.kind) {
      case 'page':
        return await this.#deliver(request, outcome);
      case 'failed':
        return failedEnding(request, outcome.error);
      case 'skipped':
        if (outcome.detail) reporter.skipped(outcome.reason, outcome.detail);
        return { ack: { request, result: 'skipped', reason: outcome.reason } };
      case 'later':
        if (outcome.counter) tally.count(outcome.counter);
        await scheduler.putBack(outcome.request, outcome.delay);
        return undefined;
      case 'redirect':
        throw new TypeError(`no policy followed the redirect from ${request.getUrl()}`);
    }
  }

  /** The outcome of the first policy, from this one on, that holds the request back. */
  #before(request: Request, from: number): MaybePromise<Outcome | undefined> {
    const { policies } = this.parts;
    for (let i = from; i < policies.length; i++) {
      const verdict = policies[i].before?.(request);
      if (isPromise(verdict)) return verdict.then((outcome) => outcome ?? this.#before(request, i + 1));
      if (verdict) return verdict;
    }
    return undefined;
  }

  /** What the policies make of an attempt's outcome. It frees the host's slot. */
  #after(request: Request, outcome: Outcome, wasHeldBack: boolean): Outcome {
    const { scheduler, policies, tally } = this.parts;
    const { host } = request.address.origin;
    const { answer } = outcome;
    const sentAt = wasHeldBack ? -Infinity : answer?.sentAt;
    if (answer) {
      tally.countAnswer(host, answer);
      if (outcome.kind === 'page' || outcome.kind === 'redirect') request.data.startedPrivate ??= answer.privateAddress;
    }
    for (const policy of policies) if (policy.after) outcome = policy.after(request, outcome);
    scheduler.release(request, sentAt === undefined ? undefined : now() - sentAt);
    return outcome;
  }

  async #deliver(request: Request, { items, links, error, answer }: Processed): Promise<Ending | undefined> {
    const { scheduler, outputs, followLinks, lendThread } = this.parts;
    const url = request.address.href;
    const followed = followLinks ? links : [];
    const linkDepth = followed.reduce((deepest, link) => Math.max(deepest, link.getDepth() ?? 0), 0);
    const { linksOnly } = request.data;
    let key: string | undefined;
    try {
      // Started together, so that a remote scheduler can send both in one round trip.
      const asked = error || linksOnly ? undefined : scheduler.claim(request);
      const claim = isPromise(asked) ? lendThread(asked) : asked;
      const pushes = this.#follow(request, followed);
      key = pushes || isPromise(claim) ? (await Promise.all([claim, pushes]))[0] : claim;
    } catch (thrown) {
      if (thrown instanceof StateError) throw thrown;
      return failedEnding(request, failureIn('scheduler', url, thrown));
    }
    if (error) return failedEnding(request, error, linkDepth);
    if (linksOnly) return { ack: { request, result: 'skipped', reason: linksOnly, linkDepth } };
    if (key === undefined) return { ack: { request, result: 'followed', linkDepth } };
    try {
      const page = { key, url };
      const passed = await outputs.process(page, items);
      const bytes = items.length > 0 ? (answer?.bytes ?? 0) : 0;
      return { ack: { request, result: 'delivered', linkDepth }, delivery: { page, items: passed, bytes } };
    } catch (thrown) {
      if (thrown instanceof OutageError) throw thrown;
      if (thrown instanceof NotTakenError) return undefined;
      return { ...failedEnding(request, failureIn('pipeline', url, thrown), linkDepth), inPipeline: true };
    }
  }

  /** Pushes every link in scope. One that is refused costs no other its place. */
  #follow(parent: Request, links: readonly Request[]): Promise<unknown> | undefined {
    const { scheduler, scope, tally, task } = this.parts;
    const { href } = parent.address;
    const { origin } = (parent.data.listsFor && parseAddress(parent.data.listsFor)) || parent.address;
    const pushes: MaybePromise<unknown>[] = [];
    for (const link of links) {
      const refusal = scope.refusal(origin, link.address, link.data);
      if (refusal) {
        tally.count(`skipped:${refusal}`);
        continue;
      }
      link.data.referrer = href;
      link.data.startedPrivate = parent.data.startedPrivate;
      try {
        const push = scheduler.push(link, task);
        if (push !== undefined) pushes.push(push);
      } catch (error) {
        pushes.push(Promise.reject(error));
      }
    }
    return pushes.length === 0 ? undefined : Promise.allSettled(pushes).then(() => Promise.all(pushes));
  }
}
