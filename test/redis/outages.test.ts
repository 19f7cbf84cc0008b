import { setTimeout as sleep } from 'node:timers/promises';
import { RedisPipeline, Request, StateError } from 'silkline';
import { describe, expect, it } from 'vitest';
import { hasRedis } from '../support/redis.js';
import {
  itemPaths,
  keyOf,
  openOn,
  redisForTest,
  relayTo,
  serveTree,
  SHORT_LEASE,
  spiderOn,
  startWorker,
  until,
} from './support.js';

describe.runIf(hasRedis())('when Redis fails', () => {
  it('workers finish whole after it is killed, and restarts from its append-only file', async () => {
    const redis = await redisForTest({ config: () => ['appendonly yes'] });
    const site = await serveTree(511, { delay: 20 });
    const setup = { url: redis.url, start: site.start, scheduler: { leaseTime: SHORT_LEASE } };
    const workers = [startWorker(setup), startWorker(setup)];
    await until(async () => site.hits.length > 100 && (await redis.client.zcard(keyOf('workers'))) === 2);
    await redis.kill();
    await sleep(SHORT_LEASE + 500);
    await redis.restart();

    for (const { ended } of workers) expect(await ended).toMatchObject({ code: 0, stats: { pages: 511, items: 511 } });
    expect(await itemPaths(redis.client)).toEqual(site.all);
    // The outage counted against no lease, so nothing was fetched twice.
    expect(site.paths().sort()).toEqual(site.all);
  });

  it('a call whose reply is lost counts once', async () => {
    const [redis, site] = await Promise.all([redisForTest(), serveTree(255)]);
    let replies = 0;
    const url = await relayTo(
      redis.port,
      () => site.hits.length > 0 && site.paths().length < 255 && ++replies % 7 === 0,
    );
    const { spider, paths, warnings } = spiderOn(url, {}, { threads: 4 });
    const stats = await spider
      .addPipeline(new RedisPipeline({ url, name: 'crawl' }))
      .addUrl(site.start)
      .run();

    expect(warnings.length).toBeGreaterThan(5);
    expect(stats).toMatchObject({ pages: 255, items: 255, duplicates: 0, left: 0 });
    for (const list of [paths(), site.paths(), await itemPaths(redis.client)]) expect(list.sort()).toEqual(site.all);
  });

  it('no page, item or start URL is lost with its latest writes', async () => {
    const [redis, site, late] = await Promise.all([
      redisForTest(),
      serveTree(255, { holdAfter: 150, delay: 10 }),
      serveTree(1),
    ]);
    const { spider, scheduler, warnings } = spiderOn(redis.url, {}, { threads: 8 });
    const running = spider
      .addPipeline(new RedisPipeline({ url: redis.url, name: 'crawl' }))
      .addUrl(site.start)
      .run();
    await until(() => site.hits.length > 20);
    await redis.client.save();
    await site.holding(8);
    await until(async () => (await redis.client.llen('crawl:items')) === 150);
    const total = await scheduler.getTotalRequestsCount();
    await scheduler.push(new Request(late.start).setPriority(-1), undefined as never);
    await redis.kill();
    await redis.restart();
    expect(Number(await redis.client.hget(keyOf('counters'), 'total'))).toBeLessThan(total);
    site.release();

    expect(await running).toMatchObject({ pages: 256, items: 256, left: 0 });
    expect(warnings.join()).toContain('lost its latest writes');
    expect(await itemPaths(redis.client)).toEqual(['/t0', ...site.all]);
  });

  it('a worker gives up once the outage wait is over', async () => {
    const [redis, site] = await Promise.all([redisForTest(), serveTree(31, { holdAfter: 5 })]);
    const running = spiderOn(redis.url).spider.setOutageWait(300).addUrl(site.start).run();
    await site.holding();
    await redis.kill();
    site.release();
    await expect(running).rejects.toThrow(StateError);
    await expect(running).rejects.toMatchObject({ code: 'OUTAGE', message: expect.stringContaining(redis.url) });
  });

  it('a worker waits while it is full, and then finishes whole', async () => {
    const [redis, site] = await Promise.all([redisForTest(), serveTree(31, { holdAfter: 5 })]);
    const { spider, warnings, paths } = spiderOn(redis.url);
    const running = spider.addUrl(site.start).run();
    await site.holding();
    await redis.client.config('SET', 'maxmemory', '1');
    site.release();
    await until(() => warnings.join().includes('OOM'));
    await redis.client.config('SET', 'maxmemory', '0');
    expect(await running).toMatchObject({ pages: 31 });
    expect(paths().sort()).toEqual(site.all);
  });

  it('a worker that cannot reach it at the start says so at once', async () => {
    const { port, kill } = await redisForTest();
    await kill();
    const startedAt = performance.now();
    for (const url of [
      `redis://:hunter2@127.0.0.1:${port}`,
      `redis+cluster://127.0.0.1:${port}`,
      `redis+sentinel://127.0.0.1:${port}/main`,
    ]) {
      const { code, stderr } = await startWorker({ url }).ended;
      expect(code).toBe(1);
      expect(stderr).toMatch(
        new RegExp(`^REDIS_AWAY: cannot use Redis at \\S+://127.0.0.1:${port}.*ECONNREFUSED.*\\n$`),
      );
      expect(stderr).not.toContain('hunter2');
    }
    expect(performance.now() - startedAt).toBeLessThan(30_000);
  });

  it.each(['*', 'requests', 'queue', 'ready', 'counters', 'leases'])(
    'losing the key %s is an error, not an end',
    async (part) => {
      const [redis, site] = await Promise.all([redisForTest(), serveTree(15, { holdAfter: 9 })]);
      const running = spiderOn(redis.url).spider.addUrl(site.start).run();
      await site.holding();
      await redis.client.del(await redis.client.keys(keyOf(part)));
      site.release();
      await expect(running).rejects.toMatchObject({ code: 'STATE_LOST' });
    },
  );

  it('a server that would evict keys is refused', async () => {
    const redis = await redisForTest({ config: () => ['maxmemory 100mb', 'maxmemory-policy allkeys-lru'] });
    await expect(openOn(redis.url)).rejects.toMatchObject({ code: 'REDIS_EVICTS' });
    expect(await redis.client.dbsize()).toBe(0);
  });

  it('a server that denies INFO gets a warning', async () => {
    const [redis, site] = await Promise.all([redisForTest(), serveTree(1)]);
    await redis.client.call('acl', 'setuser', 'default', '-info');
    const { spider, warnings } = spiderOn(redis.url);
    expect(await spider.addUrl(site.start).run()).toMatchObject({ pages: 1 });
    expect(warnings).toEqual([expect.stringContaining('denies INFO')]);
  });

  it('a crawl in a newer format is refused, even to start afresh', async () => {
    const redis = await redisForTest();
    await redis.client.hset(keyOf('crawl'), 'format', 3);
    await expect(openOn(redis.url, { start: 'fresh' })).rejects.toMatchObject({ code: 'NEWER_FORMAT' });
    expect(await redis.client.dbsize()).toBe(1);
  });
});
