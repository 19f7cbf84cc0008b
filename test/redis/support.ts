import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Cluster, Redis } from 'ioredis';
import { createLogger, RedisScheduler, type RedisSchedulerOptions, type Stats, Task } from 'silkline';
import { onTestFinished, vi } from 'vitest';
import { type CrawlSetup, recordingSpider } from '../support/crawl.js';
import { type RedisSetup, startRedis } from '../support/redis.js';
import { serve } from '../support/server.js';
import { treePage } from '../support/sites.js';

/** Short enough for a quick test, and long enough that a busy machine does not let it lapse. */
export const SHORT_LEASE = 2500;
export const LIMITS = { threads: 1, sleepTime: 0, hostConcurrency: Infinity, maxPages: Infinity, outageWait: 30_000 };

export const keyOf = (part: string) => `silkline:{crawl:start_urls}:${part}`;
export const until = <T>(condition: () => T | Promise<T>) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });
export const quietTask = () => new Task({ logger: createLogger({ level: 'silent' }) });

/** A server that stops when the test ends. */
export async function redisForTest(setup?: RedisSetup) {
  const redis = await startRedis(setup);
  onTestFinished(() => redis.stop());
  return redis;
}

/** A worker in this process, whose warnings are kept. */
export function spiderOn(url: string, options: RedisSchedulerOptions = {}, setup: CrawlSetup = {}) {
  const scheduler = new RedisScheduler(url, { name: 'crawl', ...options });
  const recording = recordingSpider({ scheduler, ...setup });
  const warnings: string[] = [];
  recording.spider.setLogger({ warn: (line) => warnings.push(line), error() {}, info() {}, debug() {} });
  onTestFinished(() => recording.spider.close());
  return { ...recording, scheduler, warnings };
}

/** A scheduler that the test drives by hand. */
export async function openOn(url: string, options: RedisSchedulerOptions = {}, limits = LIMITS) {
  const scheduler = new RedisScheduler(url, { name: 'crawl', ...options });
  const task = quietTask();
  onTestFinished(() => scheduler.close().catch(() => {}));
  return { scheduler, task, ...(await scheduler.open(task, limits)) };
}

export interface WorkerSetup {
  url: string;
  start?: string;
  scheduler?: RedisSchedulerOptions;
  threads?: number;
  outageWait?: number;
  /** A class and its argument. Default: a RedisPipeline. */
  pipeline?: [string, unknown];
  diesOn?: string;
  blocks?: { path: string; time: number };
}

/** A worker process. `ended` has its exit code, which is null if it was killed. */
export function startWorker(setup: WorkerSetup) {
  const child = spawn(process.execPath, [fileURLToPath(new URL('worker.mjs', import.meta.url)), JSON.stringify(setup)]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({
      code: code as number | null,
      stderr,
      stats: JSON.parse(stdout || 'null') as Stats,
    }),
  );
  return { child, ended };
}

/** A binary tree of pages. From the request at which `holdAfter` is reached, none is answered until `release`. */
export async function serveTree(size: number, { holdAfter = Infinity, delay = 0 } = {}) {
  let served = 0;
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const site = await serve(async ({ path }) => {
    if (++served > holdAfter) await released;
    if (delay > 0) await sleep(delay);
    return treePage(path, size);
  });
  const all = Array.from({ length: size }, (_, n) => `/t${n}`).sort();
  /** Waits until this many requests are being held. */
  const holding = (count = 1) => until(() => served >= holdAfter + count);
  return { ...site, start: `${site.url}/t0`, all, holding, release };
}

/** The `path` of each item in `crawl:items`, sorted. */
export async function itemPaths(client: Redis | Cluster) {
  return (await client.lrange('crawl:items', 0, -1)).map((json) => JSON.parse(json).path as string).sort();
}

/** A TCP relay to a port. It hangs up instead of passing on a reply for which `drops` is true. */
export async function relayTo(port: number, drops: () => boolean) {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    const hangUp = () => [near, far].forEach((socket) => socket.destroy());
    for (const socket of [near, far]) sockets.add(socket.on('error', hangUp).on('close', hangUp));
    near.pipe(far).on('data', (reply) => (drops() ? hangUp() : near.write(reply)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `redis://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
