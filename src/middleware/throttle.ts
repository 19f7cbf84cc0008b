import { LRUCache } from 'lru-cache';
import { now } from '../base/clock.js';
import type { Answer, Outcome, Policy, PolicyContext } from '../engine/outcome.js';
import type { Request } from '../core/request.js';
import { HostHealth } from './host-health.js';
import { type HostPaces, MAX_HOSTS } from './host-paces.js';
import { retryAfterOf, retryDelay } from '../engine/retries.js';

/** A longer wait is logged, since the crawl would seem to hang. */
const NOTICEABLE_PAUSE = 10_000;

/** Gives room to a host that refuses, slows down or falls silent, and takes it back as the host recovers. */
export class ThrottlePolicy implements Policy {
  readonly #hosts = new LRUCache<string, HostHealth>({ maxSize: MAX_HOSTS, sizeCalculation: () => 1 });

  constructor(
    private readonly context: PolicyContext,
    private readonly paces: HostPaces,
  ) {}

  before(request: Request): Outcome | undefined {
    const { host } = request.address.origin;
    const health = this.#healthOf(host);
    if (health.ask(now())) return undefined;
    this.paces.limit(host, 'throttle', health.limits);
    return { kind: 'later', request, delay: 0 };
  }

  after(request: Request, outcome: Outcome): Outcome {
    const { answer } = outcome;
    if (!answer && (outcome.kind !== 'failed' || outcome.error.code === 'TIMEOUT')) return outcome;
    const { host } = request.address.origin;
    const health = this.#healthOf(host);
    health.heard();
    if (answer?.status === 429 || answer?.status === 503) this.#refused(request, answer, health);
    else if (answer) health.served(answer.took, now());
    this.paces.limit(host, 'throttle', health.limits);
    return outcome;
  }

  #refused(request: Request, answer: Answer, health: HostHealth): void {
    const { task } = this.context;
    const { host } = request.address.origin;
    const { attempts = 0 } = request.data;
    const asked = retryAfterOf(answer);
    const time = now();
    const needsRest = health.refused(answer.status, asked > 0, attempts > 0, time - answer.took, time);
    // The host rests until the request's own retry is due, so that the retry is first in line.
    const willRetry = attempts < task.getSite().getRetryTimes();
    this.paces.pause(host, needsRest && willRetry ? retryDelay(task.getSite(), attempts, answer) : asked);
    if (needsRest && asked >= NOTICEABLE_PAUSE) {
      task
        .getLogger()
        .warn(`${host} answered ${answer.status}, and is left alone for ${Math.round(asked / 1000)} s as it asks`);
    }
  }

  #healthOf(host: string): HostHealth {
    let health = this.#hosts.get(host);
    if (!health) {
      health = new HostHealth(this.context.hostConcurrency, this.context.task.getSite().settings.retrySleepTime);
      this.#hosts.set(host, health);
    }
    return health;
  }
}
