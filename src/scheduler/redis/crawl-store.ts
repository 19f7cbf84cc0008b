import type { Checkpoint } from '../../core/contracts.js';
import { StateError } from '../../core/errors.js';
import type { RequestData } from '../../core/request-data.js';
import type { Failure } from '../../core/scheduling.js';
import { checkRedisName, type RedisTarget } from '../../storage/redis-url.js';
import { RedisConnection, type RedisScript } from '../../storage/redis.js';
import type { StoredOptions } from '../options.js';
import type { StoredCrawl } from '../stored-crawl.js';
import { FORMAT, keysOf } from './keys.js';
import { INSPECT } from './lua/membership.js';

/** A crawl as it stood at one moment. */
export interface Snapshot extends Omit<StoredCrawl, 'checkpoints'> {
  /** Changes whenever the crawl is started afresh, deepened or upgraded. */
  stamp: string;
  format: number;
  /** Requests that are leased. */
  out: number;
  /** When each live worker's lease ends. */
  leases: Map<string, string>;
}

type FailureRow = [json: string, code: string, depth: number, request: string];

type Inspection = [string[], string[], string[], FailureRow[], [request: string, target: string][]];

/** One crawl's keys in one Redis. */
export class CrawlStore {
  readonly keys: string[];
  /** For messages. */
  readonly where: string;
  readonly #connection: RedisConnection;

  constructor(
    readonly target: RedisTarget,
    readonly name: string,
  ) {
    this.keys = keysOf(checkRedisName(name));
    this.where = `${target.shown} named "${name}"`;
    this.#connection = new RedisConnection(target);
  }

  run<Result>(script: RedisScript, args: readonly (string | number)[]): Promise<Result> {
    return this.#connection.run(script, this.keys, args);
  }

  /** Undefined if there is no such crawl. */
  async snapshot(maxFailures: number): Promise<Snapshot | undefined> {
    const most = Math.min(maxFailures, 2 ** 31);
    const [fields, counters, live, failures, redirected] = await this.run<Inspection>(INSPECT, [most]);
    if (fields.length === 0) return undefined;
    const { format, stamp, run, startedAt, options, out } = Object.fromEntries(pairsOf(fields));
    if (!(Number(format) <= FORMAT)) {
      const problem = `the crawl in ${this.where} has format ${format}, and this Silkline reads ${FORMAT}`;
      throw new StateError('NEWER_FORMAT', `${problem}; upgrade Silkline, or use another name`);
    }
    return {
      name: this.name,
      stamp,
      format: Number(format),
      run: { id: run, startedAt: Number(startedAt), state: 'shared', resumed: true, startsOver: false },
      options: JSON.parse(options) as StoredOptions,
      counters: new Map(pairsOf(counters).map(([name, n]) => [name, Number(n)])),
      failures: failures.map(failureOf),
      redirected: redirected.map(([json, target]) => ({ url: (JSON.parse(json) as RequestData).url, target })),
      out: Number(out),
      workers: live.length / 2,
      leases: new Map(pairsOf(live)),
    };
  }

  /** The error for keys that were deleted under a worker. */
  vanished(): StateError {
    return new StateError(
      'STATE_LOST',
      `the crawl in ${this.where} has lost its state, as when Redis is flushed, evicts keys or restarts with nothing ` +
        "on disk; see to that, and start afresh (--fresh, or start: 'fresh')",
    );
  }

  close(): void {
    this.#connection.close();
  }
}

/** Opens a crawl's keys for one job. */
export async function withStore<T>(
  target: RedisTarget,
  name: string,
  job: (store: CrawlStore) => Promise<T>,
): Promise<T> {
  const store = new CrawlStore(target, name);
  try {
    return await job(store);
  } finally {
    store.close();
  }
}

/** Redis lists a hash as name, value, name, value. */
function pairsOf(flat: readonly string[]): [string, string][] {
  return Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1]]);
}

export function checkpointsIn(hash: readonly string[]): [string, Checkpoint][] {
  return pairsOf(hash).map(([name, json]) => [name, JSON.parse(json)]);
}

function failureOf([json, code, depth, request]: FailureRow): Failure {
  if (json) return JSON.parse(json) as Failure;
  const { url, referrer } = JSON.parse(request) as RequestData;
  const problem = 'workers kept dying or hanging while they held it, also with no other request';
  return { url, code, problem, depth, referrer };
}
