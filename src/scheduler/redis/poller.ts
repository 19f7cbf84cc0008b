import { StateError } from '../../core/errors.js';
import type { Request } from '../../core/request.js';
import type { Idle } from '../../core/scheduling.js';
import { messageOf } from '../../base/errors.js';
import type { Fingerprinter } from '../fingerprint.js';
import { startUrlsKey } from './keys.js';
import type { RedisWorker } from './redis-worker.js';
import { revisitCutPages } from './requeue.js';
import { startRequestOf } from './start-urls.js';

const MAX_AT_ONCE = 500;
/** An idle worker asks again after a tenth of the time that it has been idle, within these bounds. */
const SHORTEST_WAIT = 4;
const LONGEST_WAIT = 250;
const WARNINGS_OF_A_KIND = 10;

type State = Idle['kind'] | 'max-pages' | 'unstarted' | 'alone' | 'deepening' | 'damaged' | 'bad-key';
type Polled = [state: State, wait: number, requests: string[], startUrls: string[]];

/** Leases requests for a worker, feeds it start URLs from Redis, and knows why there are none. */
export class Poller {
  idle: Idle = { kind: 'waiting', wait: 0 };
  /** Whether the worker has brought a request of its own. One that has not waits for the crawl to be started. */
  hasOffered = false;
  #hasSaidWaiting = false;
  #refusals = 0;

  /** `push` takes a start request through the scheduler's own checks and hook. */
  constructor(
    private readonly worker: RedisWorker,
    private readonly fingerprint: Fingerprinter,
    private readonly push: (request: Request) => unknown,
  ) {}

  poll(wanted: number): Request | Promise<Request | null> {
    return this.worker.leased.next() ?? this.#lease(Math.min(wanted, MAX_AT_ONCE), true);
  }

  async #lease(wanted: number, mayAskAgain: boolean): Promise<Request | null> {
    const { leased, channel, store } = this.worker;
    // A poll could leave only after that call, which may bring requests itself.
    await channel.underWay;
    const brought = leased.next();
    if (brought) return brought;
    if (!leased.isOpen) {
      this.idle = { kind: 'drained', wait: LONGEST_WAIT };
      return null;
    }
    const [state, wait, texts, startUrls] = await channel.ask<Polled>(['poll', wanted, Number(leased.isEmpty)]);
    if (state === 'damaged') throw store.vanished();
    if (state === 'bad-key') {
      const problem = `${startUrlsKey(store.name)} in ${store.target.shown} must be a list, a set or a sorted set`;
      throw new StateError('BAD_START_URLS', `${problem}; delete it, and add start URLs with RPUSH`);
    }
    this.worker.hold(texts, state === 'alone');
    // Only after a failover, or if the worker that raised the limit died at once.
    if (state === 'deepening') await revisitCutPages(channel, this.fingerprint);
    if (startUrls.length > 0) {
      await this.#feed(startUrls);
      if (texts.length === 0 && mayAskAgain) return this.#lease(wanted, false);
    }
    this.idle = this.#idleOf(state, startUrls.length > 0 ? 0 : wait);
    return leased.next() ?? null;
  }

  /** Other workers change the answer, so there is always a time to ask again. */
  #idleOf(state: State, readyIn: number): Idle {
    const backOff = Math.min(Math.max((performance.now() - this.worker.busyAt) / 10, SHORTEST_WAIT), LONGEST_WAIT);
    const wait = readyIn < 0 ? backOff : Math.min(readyIn, backOff);
    if (state === 'unstarted' && !this.hasOffered) this.#sayWaiting();
    else if (state === 'max-pages') return { kind: 'finished', reason: state, wait };
    else if (state === 'finished' || state === 'unstarted') return { kind: 'finished', reason: 'finished', wait };
    return { kind: state === 'drained' ? state : 'waiting', wait };
  }

  #sayWaiting(): void {
    if (this.#hasSaidWaiting) return;
    this.#hasSaidWaiting = true;
    const { logger, store } = this.worker;
    logger.warn(
      `the crawl in ${store.where} has no start URL yet; waiting for another worker's, or for ${startUrlsKey(store.name)}`,
    );
  }

  /** The entries are removed from Redis only after their requests are in the queue. */
  async #feed(entries: readonly string[]): Promise<void> {
    const { channel, logger, store } = this.worker;
    const results = await Promise.allSettled(entries.map(async (entry) => this.push(startRequestOf(entry))));
    const refusals = results.flatMap((result): unknown[] => (result.status === 'rejected' ? [result.reason] : []));
    for (const error of refusals) {
      if (error instanceof StateError) throw error;
      const level = ++this.#refusals <= WARNINGS_OF_A_KIND ? 'warn' : 'debug';
      logger[level](`refused an entry of ${startUrlsKey(store.name)}: ${messageOf(error)}`);
    }
    void channel.write(['fed', refusals.length]);
  }
}
