import { setTimeout as sleep } from 'node:timers/promises';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import { StateError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import type { CrawlLimits } from '../../core/scheduling.js';
import { addCount } from '../../core/stats.js';
import { RedisAwayError } from '../../storage/redis.js';
import type { CrawlStore } from './crawl-store.js';
import { WORK } from './lua/work.js';

/** A script blocks Redis, so a long list of pushes is cut into calls of about this size. */
const MAX_ARGUMENTS = 6000;
const FIRST_PAUSE = 20;
const LONGEST_PAUSE = 500;

/** The name of an operation in lua/work.ts and its arguments, or several of those in a row. */
export type Operation = readonly (string | number)[];

type Result = [
  status: 'ok' | 'lost' | 'gone' | 'replaced',
  answers: unknown[],
  ahead: string[],
  resets: number,
  cookieVersion: number,
  cookies: [identity: string, json: string][],
];

/** The worker at this end of a channel. */
export interface ChannelOwner {
  readonly id: string;
  readonly leaseTime: number;
  readonly limits: CrawlLimits;
  readonly cookies: CookieJar;
  readonly logger: Logger;
  /** How many requests it would take before it has asked for them. */
  readonly roomAhead: number;
  /** Takes requests that Redis has leased to it. `isAlone` says that it must take no other until they have ended. */
  hold(requests: readonly string[], isAlone: boolean): void;
  /** Redis has taken back every request that the worker held, and may have forgotten its latest writes. */
  onLost(): void;
  /** Some worker has called `resetDuplicateCheck`. */
  onReset(): void;
}

/** Redis's JSON reader refuses half of a surrogate pair, and JSON has no Infinity. */
function textOf(value: string | number): string {
  return String(value).toWellFormed();
}

/** The operations of one call. */
class Batch {
  readonly args: (string | number)[] = [];
  readonly answers: unknown[] = [];
  readonly done: Promise<void>;
  questions = 0;
  /** False if the lease has ended since the batch was begun: see `LeasedRequests.lapse`. */
  mayPoll = true;
  resolve!: () => void;
  reject!: (error: unknown) => void;

  constructor() {
    this.done = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));
    // Nobody need wait for a write: if it fails, so does everything after it.
    this.done.catch(() => {});
  }
}

/**
 * Sends a worker's operations to Redis in order, and has each run once. Those of one tick, and those that gather while
 * a call is under way, go in one call. The first error that is no passing outage breaks the channel for good.
 */
export class Channel {
  /** The call that Redis has not answered yet, if there is one. */
  underWay: Promise<void> | undefined;
  readonly #batches: Batch[] = [];
  readonly #counts = new Map<string, number>();
  readonly #deferred: (string | number)[] = [];
  #isSending = false;
  #failure: { error: unknown } | undefined;
  #serial = 0;
  #resets: number | undefined;
  /** How much of the crawl's cookie log each jar has had. */
  readonly #cookieVersions = new WeakMap<CookieJar, number>();

  /** Operations wait until `stamp`, the result of joining the crawl, is known. */
  constructor(
    private readonly store: CrawlStore,
    private readonly owner: ChannelOwner,
    private readonly stamp: Promise<string>,
  ) {}

  get isBroken(): boolean {
    return this.#failure !== undefined;
  }

  /** Resolves once the operation has run. With none, it waits for everything so far, and renews the lease. */
  write(operation: Operation = []): Promise<void> {
    return this.#add(operation).done;
  }

  /** For an operation that answers. */
  ask<Answer>(operation: Operation): Promise<Answer> {
    const batch = this.#add(operation);
    const index = batch.questions++;
    return batch.done.then(() => batch.answers[index] as Answer);
  }

  /** Runs an operation with whatever is sent next, and makes no call for it alone. */
  defer(operation: Operation): void {
    (this.#batches.at(-1)?.args ?? this.#deferred).push(...operation);
  }

  /** Adds one to a counter with the next call. */
  count(name: string): void {
    addCount(this.#counts, name);
  }

  /** Repeats an action for as long as Redis is away, up to the outage wait. */
  async retryUntilBack<T>(action: () => Promise<T>): Promise<T> {
    let deadline: number | undefined;
    for (let pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      try {
        return await action();
      } catch (cause) {
        if (!(cause instanceof RedisAwayError)) throw cause;
        const { outageWait } = this.owner.limits;
        if (deadline === undefined) {
          deadline = performance.now() + outageWait;
          this.owner.logger.warn(`${cause.message}; waiting up to ${outageWait / 1000} s`);
        } else if (performance.now() >= deadline) {
          throw new StateError('OUTAGE', `gave up after waiting ${outageWait / 1000} s: ${cause.message}`, { cause });
        }
        await sleep(pause);
      }
    }
  }

  #add(operation: Operation): Batch {
    let batch = this.#batches.at(-1);
    if (!batch || batch.args.length >= MAX_ARGUMENTS) this.#batches.push((batch = new Batch()));
    batch.args.push(...this.#deferred.splice(0));
    for (const value of operation) batch.args.push(value);
    if (!this.#isSending) void this.#sendAll();
    return batch;
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    while (this.#batches.length > 0) {
      // Whatever the last answers set off joins this call.
      await new Promise(setImmediate);
      const batch = this.#batches.shift() as Batch;
      this.underWay = batch.done;
      try {
        if (this.#failure) throw this.#failure.error;
        await this.#send(batch);
        batch.resolve();
      } catch (error) {
        this.#failure = { error };
        batch.reject(error);
      }
      this.underWay = undefined;
    }
    this.#isSending = false;
  }

  async #send(batch: Batch): Promise<void> {
    const { owner, store } = this;
    const stamp = await this.stamp;
    const jar = owner.cookies;
    const { threads, sleepTime, hostConcurrency, maxPages } = owner.limits;
    const header = [stamp, owner.id, ++this.#serial, owner.leaseTime, threads, sleepTime, hostConcurrency, maxPages];
    header.push(
      this.#cookieVersions.get(jar) ?? 0,
      Number(batch.mayPoll),
      owner.roomAhead,
      Number(owner.limits.reportsLinks ?? 0),
    );
    const { args } = batch;
    // Cookies leave no later than the links of the page that set them.
    for (const [identity, json] of jar.takeChanges()) args.push('cookie', identity, json ?? '');
    for (const [name, amount] of this.#counts) args.push('count', name, amount);
    this.#counts.clear();
    // One argument costs both ends far less than thousands.
    const operations = JSON.stringify(args.map(textOf));

    const [status, answers, ahead, resets, cookieVersion, cookies] = await this.retryUntilBack(() =>
      store.run<Result>(WORK, [...header, operations]),
    );
    if (status === 'gone') throw store.vanished();
    if (status === 'replaced') {
      const problem = `the crawl in ${store.where} was started afresh or deepened while this worker was out of touch`;
      throw new StateError('STATE_REPLACED', `${problem}; start the worker again`);
    }
    batch.answers.push(...answers);
    jar.apply(cookies.map(([identity, json]) => [identity, json || null]));
    this.#cookieVersions.set(jar, cookieVersion);
    if (resets !== (this.#resets ?? resets)) owner.onReset();
    this.#resets = resets;
    if (status !== 'lost') return owner.hold(ahead, false);
    for (const waiting of this.#batches) waiting.mayPoll = false;
    owner.onLost();
  }
}
