import { Redis } from 'ioredis';
import { type CheckedRun, checkedRun, type Crawler, library, plainLoop } from '../harness/contestants.js';
import { printTable, race, withTree } from '../harness/measure.js';
import type { Bench } from '../main.js';
import { libraryRun, withRedis } from './features.js';

const SLOW_SITE_PAGES = 8191;
const THREADS_A_WORKER = 8;

/** One Redis worker beside the peers, which find an empty server in `REDIS_URL`; then four workers beside one. */
export async function redis({ sites, rounds, extraPeers }: Bench): Promise<void> {
  await withRedis(async (url) => {
    const client = new Redis(url);
    const usedMemory = async (): Promise<number> => Number(/used_memory:(\d+)/.exec(await client.info('memory'))?.[1]);
    const shared = { redis: { url, name: 'bench' } };
    const run = (crawler: Crawler) => async (): Promise<CheckedRun> => {
      await client.flushall();
      return checkedRun(crawler, sites.urls.tree, { REDIS_URL: url });
    };
    await run(plainLoop)();
    const results = await race(rounds, {
      'Silkline in memory': run(library()),
      'Silkline on Redis': run(library(shared)),
    });
    const filled = await usedMemory();
    await client.flushall();
    const bytes = (filled - (await usedMemory())) / results['Silkline on Redis'].pages;
    for (const [name, crawler] of Object.entries(extraPeers)) results[name] = await run(crawler)();
    const rates = Object.entries(results).map(([name, { pages, seconds }]) => [name, pages / seconds]);
    printTable(`one worker on tree; ${bytes.toFixed(1)} bytes of Redis a finished URL`, ['crawler', 'pages/s'], rates);

    const rows: number[][] = [];
    await withTree(SLOW_SITE_PAGES, 50, async (start) => {
      for (const workers of [1, 4]) {
        await client.flushall();
        const options = { ...shared, threads: THREADS_A_WORKER, hostConcurrency: workers * THREADS_A_WORKER };
        const runs = await Promise.all(Array.from({ length: workers }, () => libraryRun(start, options)));
        const rate = runs[0].stats.pages / Math.max(...runs.map(({ seconds }) => seconds));
        rows.push([workers, runs[0].stats.pages, rate, rate / (rows[0]?.[2] ?? rate)]);
      }
    });
    printTable(`50 ms latency, ${THREADS_A_WORKER} threads a worker`, ['workers', 'pages', 'pages/s', 'x one'], rows);
    client.disconnect();
  });
}
