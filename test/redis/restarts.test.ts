import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { JsonLinesPipeline, Request } from 'silkline';
import { describe, expect, it } from 'vitest';
import { inspectRedisCrawl, retryFailedInRedis } from '../../src/scheduler/redis/admin.js';
import { hasRedis } from '../support/redis.js';
import { serve } from '../support/server.js';
import { treePage } from '../support/sites.js';
import { cyclicDepths, serveCyclicSite } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { keyOf, openOn, redisForTest, serveTree, SHORT_LEASE, spiderOn, startWorker } from './support.js';

describe.runIf(hasRedis())('a stored Redis crawl', () => {
  it('resumes where it was stopped', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(63)]);
    const first = spiderOn(url, {}, { threads: 4 });
    first.spider.addPipeline({ process: () => first.paths().length === 20 && first.spider.stop() });
    expect(await first.spider.addUrl(site.start).run()).toMatchObject({ closeReason: 'stopped' });
    expect(await spiderOn(url).spider.addUrl(site.start).run()).toMatchObject({ pages: 63, closeReason: 'finished' });
    expect(site.paths().sort()).toEqual(site.all);
  });

  it('delivers just the new levels under a higher limit, having kept its cut pages packed', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(2047)]);
    await spiderOn(url, { levelLimit: 10 }, { threads: 8 }).spider.addUrl(site.start).run();
    expect(await client.llen(keyOf('cut'))).toBeGreaterThan(0);

    const deeper = spiderOn(url, { levelLimit: 11 }, { threads: 8 });
    expect(await deeper.spider.run()).toMatchObject({ pages: 2047, revisits: 512, skipped: {}, depthMax: 11 });
    expect(deeper.paths().sort()).toEqual(site.all.filter((path) => Number(path.slice(2)) >= 1023));
    for (const options of [{ levelLimit: 10 }, { levelLimit: 11, order: 'lifo' as const }]) {
      await expect(spiderOn(url, options).spider.run()).rejects.toMatchObject({ code: 'OPTIONS_CHANGED' });
    }
  });

  it('gives the new levels their least depths', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveCyclicSite(200)]);
    await spiderOn(url, { startDepth: 0, levelLimit: 1 }).spider.addUrl(`${site.url}/0`).run();
    const workers = [0, 1].map(() => spiderOn(url, { startDepth: 0, levelLimit: 5 }, { threads: 8 }));
    await Promise.all(workers.map(({ spider }) => spider.run()));
    const deeper = [...cyclicDepths(5)].filter(([, depth]) => depth > 1).map(([n, depth]) => `/${n}:${depth}`);
    expect(workers.flatMap(({ depths }) => depths().split(' ')).sort()).toEqual(deeper.sort());
  });

  it('refuses other depth options and a fresh start while a worker is alive', async () => {
    const { url } = await redisForTest();
    const live = await openOn(url, { levelLimit: 2, leaseTime: SHORT_LEASE });
    await live.scheduler.push(new Request('https://shop.test/'), live.task);
    await expect(openOn(url, { levelLimit: 2, startDepth: 0 })).rejects.toMatchObject({ code: 'OPTIONS_CHANGED' });
    await expect(openOn(url, { levelLimit: 3 })).rejects.toThrow('has 1 live worker with levelLimit 2');
    await expect(openOn(url, { levelLimit: 2, start: 'fresh' })).rejects.toMatchObject({ code: 'STATE_IN_USE' });
    expect(await live.scheduler.getLeftRequestsCount()).toBe(1);
  });

  it('starts afresh once the lease of a stopped worker has run out, and shuts that worker out', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(15, { holdAfter: 5 })]);
    const frozen = startWorker({ url, start: site.start, scheduler: { leaseTime: 1500 } });
    await site.holding(4);
    frozen.child.kill('SIGSTOP');
    site.release();
    const fresh = spiderOn(url, { start: 'fresh' });
    expect(await fresh.spider.addUrl(site.start).run()).toMatchObject({ pages: 15, duplicates: 0 });
    expect(fresh.paths()).toHaveLength(15);

    frozen.child.kill('SIGCONT');
    expect(await frozen.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('STATE_REPLACED') });
  });

  it("runs once a night under several machines' crons, and replaces each machine's file", async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(63, { delay: 30 })]);
    const files = ['a', 'b', 'c'].map((name) => join(tempDir(), `${name}.jsonl`));
    for (const night of [1, 2]) {
      const crons = files.map((file) =>
        spiderOn(url, { start: 'recrawl' }).spider.addPipeline(new JsonLinesPipeline(file)),
      );
      await Promise.all(crons.map((spider) => spider.addUrl(site.start).run()));
      expect(site.paths()).toHaveLength(63 * night);
      expect(files.flatMap((file) => readFileSync(file, 'utf8').match(/\/t\d+/g) ?? []).sort()).toEqual(site.all);
    }
  });

  it.each(['the option', 'the command'])('lists its failures, and queues them again by %s', async (means) => {
    const { url } = await redisForTest();
    let isBroken = true;
    const site = await serve(({ path }) => (isBroken && path === '/t1' ? 403 : treePage(path, 7)));
    await spiderOn(url).spider.addUrl(`${site.url}/t0`).run();
    const crawl = await inspectRedisCrawl(url, 'crawl', 10);
    expect(crawl).toMatchObject({ workers: 0, failures: [{ url: `${site.url}/t1`, code: 'HTTP_403', depth: 2 }] });
    expect(crawl.counters.get('pages')).toBe(4);

    isBroken = false;
    if (means === 'the command') expect(await retryFailedInRedis(url, 'crawl')).toBe(1);
    const again = spiderOn(url, { retryFailed: means === 'the option' });
    expect(await again.spider.run()).toMatchObject({ pages: 7, failed: 0, failures: [] });
    expect(again.depths()).toBe('/t1:2 /t3:3 /t4:3');
  });

  it('is not made by asking after it', async () => {
    const { url, client } = await redisForTest();
    await expect(inspectRedisCrawl(url, 'crawl', 0)).rejects.toMatchObject({ code: 'NO_STATE' });
    await expect(retryFailedInRedis(url, 'crawl')).rejects.toMatchObject({ code: 'NO_STATE' });
    expect(await client.dbsize()).toBe(0);
  });
});
