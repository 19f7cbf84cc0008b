import { Worker } from 'node:worker_threads';
import { IS_BUNDLED, requireAtRunTime } from '../../base/own-package.js';
import type { ChannelOwner } from './channel.js';
import type { CrawlStore } from './crawl-store.js';
import { RENEW } from './lua/membership.js';

/** A worker that is stuck for longer is taken for dead, so that an endless loop cannot keep its requests. */
const LONGEST_BLOCK = 600_000;

// Source text, so that it runs the same from a bundle, a build or a TypeScript loader.
const THREAD = /* js */ `
const { workerData } = require('node:worker_threads');
const { pulse, interval, ioredis, target: { nodes, options }, command } = workerData;
let client;
let seen;
let blockedFor = 0;
setInterval(() => {
  const beats = Atomics.load(pulse, 0);
  blockedFor = beats === seen ? blockedFor + interval : 0;
  seen = beats;
  if (blockedFor === 0 || blockedFor > ${LONGEST_BLOCK}) {
    client?.disconnect();
    client = undefined;
    return;
  }
  const { Redis, Cluster } = require(ioredis);
  const dnsLookup = (host, done) => done(null, host);
  client ??= (nodes ? new Cluster(nodes, { redisOptions: options, dnsLookup }) : new Redis(options)).on('error', () => {});
  client.call('eval', command).catch(() => {});
}, interval);
`;

/** A thread that renews a worker's lease while synchronous code blocks the worker's own. Until then it only watches. */
export class LeaseRenewer {
  readonly #pulse = new Int32Array(new SharedArrayBuffer(4));
  readonly #thread: Worker | undefined;

  /** `beat` must be called at least twice in each `interval`. */
  constructor({ target, keys }: CrawlStore, { id, leaseTime, logger }: ChannelOwner, interval: number) {
    const warn = (problem: string): unknown => logger.warn(`leases will lapse if a processor blocks: ${problem}`);
    if (IS_BUNDLED) {
      warn('the thread that renews them cannot load ioredis; mark silkline as external in the bundler');
      return;
    }
    const ioredis = requireAtRunTime.resolve('ioredis');
    const command = [RENEW, keys.length, ...keys, id, leaseTime];
    const workerData = { pulse: this.#pulse, interval, ioredis, target, command };
    this.#thread = new Worker(THREAD, { eval: true, execArgv: [], workerData });
    this.#thread.on('error', (error) => warn(error.message));
    this.#thread.unref();
  }

  beat(): void {
    Atomics.add(this.#pulse, 0, 1);
  }

  async stop(): Promise<void> {
    await this.#thread?.terminate();
  }
}
