import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { freshDatabase, hasDatabase } from '../support/databases.js';
import { hasRedis } from '../support/redis.js';
import { pageOf, serve } from '../support/server.js';
import { cyclicDepths, serveCyclicSite } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { itemPaths, keyOf, redisForTest, serveTree, SHORT_LEASE, startWorker, until } from './support.js';

describe.runIf(hasRedis())('worker processes', () => {
  it('deliver 885 of 885 pages of the cyclic site, each once', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveCyclicSite()]);
    const setup = { url, scheduler: { startDepth: 0, levelLimit: 5 } };
    const waiting = [startWorker(setup), startWorker(setup)];
    await until(async () => (await client.zcard(keyOf('workers'))) === 2);
    const workers = [...waiting, startWorker({ ...setup, start: `${site.url}/0` })];

    for (const { code, stats } of await Promise.all(workers.map((worker) => worker.ended))) {
      expect(code).toBe(0);
      expect(stats).toMatchObject({ pages: 885, items: 885, failed: 0, left: 0, revisits: site.paths().length - 885 });
      expect(Object.values(stats.pagesByDepth)).toEqual([1, 3, 12, 47, 181, 641]);
    }
    expect(await itemPaths(client)).toEqual([...cyclicDepths(5).keys()].map((n) => `/${n}`).sort());
    const pids = (await client.lrange('crawl:items', 0, -1)).map((json) => JSON.parse(json).pid);
    expect(new Set(pids).size).toBe(3);
  });

  it("get a dead worker's pages back within about 15 s by default", async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(63, { holdAfter: 20 })]);
    const doomed = startWorker({ url, start: site.start });
    await site.holding(4);
    doomed.child.kill('SIGKILL');
    const killedAt = performance.now();
    site.release();

    expect(await startWorker({ url }).ended).toMatchObject({ code: 0, stats: { pages: 63, items: 63, failed: 0 } });
    expect(site.hits.at(-1)!.at - killedAt).toBeGreaterThan(5000);
    expect(site.hits.at(-1)!.at - killedAt).toBeLessThan(20_000);
    expect(await itemPaths(client)).toEqual(site.all);
  });

  it.runIf(hasDatabase('postgres'))(
    'write each item once to PostgreSQL, though some are killed and one is frozen',
    async () => {
      const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(1023, { delay: 20 })]);
      const database = await freshDatabase('postgres');
      const pipeline: [string, unknown] = ['SqlPipeline', { url: database.url, table: 'items' }];
      const start = () => startWorker({ url, start: site.start, scheduler: { leaseTime: SHORT_LEASE }, pipeline });
      const fetches = (count: number) => {
        const target = site.hits.length + count;
        return until(() => site.hits.length >= target);
      };

      const frozen = start();
      await fetches(100);
      frozen.child.kill('SIGSTOP');
      const [frozenId] = await client.zrangebyscore(keyOf('workers'), 0, '+inf');
      for (const count of [90, 130, 60]) {
        const doomed = start();
        await fetches(count);
        doomed.child.kill('SIGKILL');
      }
      const survivor = start();
      await until(async () => (await client.zscore(keyOf('workers'), frozenId)) === null);
      await fetches(20);
      frozen.child.kill('SIGCONT');

      const [woken, other] = await Promise.all([frozen.ended, survivor.ended]);
      expect(woken.stderr).toContain('lease ran out');
      for (const result of [woken, other]) {
        expect(result).toMatchObject({ code: 0, stats: { pages: 1023, items: 1023, failed: 0, left: 0 } });
      }
      expect(site.paths().length).toBeGreaterThan(1023);
      expect((await database.rows('items')).map((row) => String(row.path)).sort()).toEqual(site.all);
    },
  );

  it('fail a request that keeps killing them, and none of its neighbours', async () => {
    const { url, client } = await redisForTest();
    const paths = Array.from({ length: 12 }, (_, n) => `/${n}`);
    // The quick pages are done but not committed when the worker dies, and the slow ones are in flight.
    const site = await serve(({ path }) =>
      path === '/'
        ? pageOf('home', ['/poison', ...paths])
        : sleep(path === '/poison' ? 30 : /[01]$/.test(path) ? 100 : 0, 'page'),
    );
    const setup = { url, start: site.url, threads: 8, diesOn: '/poison', scheduler: { leaseTime: 1500 } };
    let result;
    let deaths = 0;
    while ((result = await startWorker(setup).ended).code === null) expect(++deaths).toBeLessThan(10);

    expect(deaths).toBe(4);
    expect(result.stats).toMatchObject({ pages: 13, failedByCode: { WORKER_DIED: 1 }, left: 0 });
    expect(result.stats.failures).toMatchObject([{ url: `${site.url}/poison`, depth: 2, referrer: `${site.url}/` }]);
    expect(await itemPaths(client)).toEqual(['/', ...paths].sort());
  });

  it('blame no page for kills from outside, although the same one is in flight each time', async () => {
    let isStuck = true;
    const [{ url }, site] = await Promise.all([
      redisForTest(),
      serve(() => (isStuck ? new Promise(() => {}) : 'page')),
    ]);
    const setup = { url, start: site.url, scheduler: { leaseTime: 1000 } };
    for (let kills = 1; kills <= 5; kills++) {
      const { child, ended } = startWorker(setup);
      await until(() => site.paths().length >= kills);
      child.kill('SIGKILL');
      await ended;
    }
    isStuck = false;
    expect((await startWorker(setup).ended).stats).toMatchObject({ pages: 1, failed: 0 });
  });

  it('keep their leases while a processor blocks for longer than one', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(7)]);
    const blocks = { path: '/t0', time: 2 * SHORT_LEASE };
    const setup = { url, start: site.start, scheduler: { leaseTime: SHORT_LEASE }, blocks };
    const results = await Promise.all([startWorker(setup).ended, startWorker(setup).ended]);
    expect(results).toMatchObject([0, 1].map(() => ({ code: 0, stats: { pages: 7 } })));
    expect(site.paths().sort()).toEqual(site.all);
  });

  it.each([
    ['JsonLinesPipeline', 'items.jsonl'],
    ['CsvPipeline', 'items.csv'],
  ])('may not share the file of a %s', async (kind, name) => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(31, { holdAfter: 10 })]);
    const file = join(tempDir(), name);
    const first = startWorker({ url, start: site.start, pipeline: [kind, file] });
    await site.holding();
    const second = await startWorker({ url, pipeline: [kind, file] }).ended;
    site.release();

    expect(second.code).toBe(1);
    expect(second.stderr).toMatch(/^OUTPUT_IN_USE: /);
    expect(second.stderr).toContain(file);
    expect((await first.ended).code).toBe(0);
    expect(
      readFileSync(file, 'utf8')
        .match(/\/t\d+/g)!
        .sort(),
    ).toEqual(site.all);
  });

  it('share a SQLite output', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(511, { holdAfter: 0, delay: 5 })]);
    const database = await freshDatabase('sqlite');
    const pipeline: [string, unknown] = ['SqlPipeline', { url: database.url, table: 'items' }];
    const workers = [0, 1, 2].map(() => startWorker({ url, start: site.start, pipeline }));
    await until(async () => Number(await client.hget(keyOf('counters'), 'duplicates')) === 2);
    site.release();

    for (const { ended } of workers) expect(await ended).toMatchObject({ code: 0, stats: { pages: 511 } });
    const rows = await database.rows('items');
    expect(rows.map((row) => String(row.path)).sort()).toEqual(site.all);
    expect(new Set(rows.map((row) => row.pid)).size).toBe(3);
  });
});
