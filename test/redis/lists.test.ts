import { FileCacheQueueScheduler, RedisPipeline, RedisScheduler, type Request, type Task } from 'silkline';
import { describe, expect, it } from 'vitest';
import { recordingSpider } from '../support/crawl.js';
import { hasRedis } from '../support/redis.js';
import { serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { itemPaths, redisForTest, relayTo, serveTree, spiderOn, until } from './support.js';

const KEY = 'crawl:start_urls';

describe.runIf(hasRedis())('<name>:start_urls', () => {
  it.each(['list', 'set', 'sorted set'])('may be a %s, which workers empty between them', async (kind) => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serve(() => 'page')]);
    const paths = Array.from({ length: 450 }, (_, n) => `/${n}`);
    const urls = paths.map((path) => site.url + path);
    if (kind === 'list') await client.rpush(KEY, ...urls);
    else if (kind === 'set') await client.sadd(KEY, ...urls);
    else await client.zadd(KEY, ...urls.flatMap((entry, n) => [-n, entry]));

    const [stats] = await Promise.all([0, 1].map(() => spiderOn(url, {}, { threads: 4 }).spider.run()));
    expect(stats).toMatchObject({ pages: 450, duplicates: 0 });
    expect(site.paths().sort()).toEqual(paths.sort());
    expect(await client.exists(KEY)).toBe(0);
  });

  it('is read highest score first, and takes JSON as scrapy-redis does', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serve(() => 'page')]);
    const post = { url: `${site.url}/post`, method: 'post', meta: { depth: 3, job: [1] }, a: 'é', n: [1, 2] };
    const get = { url: `${site.url}/get?x=1`, q: 'a b' };
    await client.zadd(KEY, 1, ` ${site.url}/bare\r\n`, 3, JSON.stringify(post), 2, JSON.stringify(get));
    const { spider, depths, collector } = spiderOn(url);
    await spider.run();
    expect(depths()).toBe('/post:3 /get?x=1&q=a+b:1 /bare:1');
    expect(site.hits.find(({ path }) => path === '/post')).toMatchObject({ method: 'POST', body: 'a=%C3%A9&n=1&n=2' });
    expect(collector.getCollected()[0].getRequest().getExtra('job')).toEqual([1]);
  });

  it('has its malformed entries counted, logged and removed', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(1)]);
    const json = [{}, { meta: { depth: -1 } }, { meta: 1 }, { method: 'a b' }, { form: {} }].map((fields, n) =>
      JSON.stringify({ url: n === 0 ? undefined : `${site.url}/${n}`, ...fields }),
    );
    await client.rpush(
      KEY,
      '',
      'shop.test/page',
      '{"url":',
      Buffer.from(`${site.url}/\xff`, 'latin1'),
      ...json,
      site.start,
    );
    const { spider, warnings } = spiderOn(url);
    expect(await spider.run()).toMatchObject({ pages: 1, skipped: { 'bad-start-url': 9 } });
    expect(warnings.filter((line) => line.startsWith(`refused an entry of ${KEY}`))).toHaveLength(9);
    expect(await client.exists(KEY)).toBe(0);

    await client.set(KEY, site.start);
    await expect(spiderOn(url).spider.run()).rejects.toMatchObject({ code: 'BAD_START_URLS' });
  });

  it('loses none to a worker that is cut off after reading them', async () => {
    const [redis, site] = await Promise.all([redisForTest(), serveTree(3)]);
    await redis.client.rpush(KEY, site.start);
    let isCutOff = false;
    class Doomed extends RedisScheduler {
      protected override pushWhenNoDuplicate(_request: Request, _task: Task) {
        isCutOff = true;
        return this.getLeftRequestsCount().then(() => {});
      }
    }
    const scheduler = new Doomed(await relayTo(redis.port, () => isCutOff), { name: 'crawl', leaseTime: 1000 });
    await expect(recordingSpider({ scheduler }).spider.setOutageWait(0).run()).rejects.toMatchObject({
      code: 'OUTAGE',
    });
    expect(await redis.client.llen(KEY)).toBe(1);
    expect(await spiderOn(redis.url).spider.run()).toMatchObject({ pages: 3 });
  });

  it('feeds a worker that runs as a service', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serve(() => 'page')]);
    const { spider, paths } = spiderOn(url);
    const running = spider.setExitWhenComplete(false).run();
    for (const path of ['/a', '/b']) {
      await client.lpush(KEY, site.url + path);
      await until(() => paths().includes(path));
    }
    spider.stopWhenComplete();
    expect(await running).toMatchObject({ pages: 2, closeReason: 'finished' });
  });
});

describe.runIf(hasRedis())('RedisPipeline', () => {
  it('writes each item once a run with the file cache, though its page is replayed', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(15)]);
    const directory = tempDir();
    const crawler = (start?: 'fresh') =>
      recordingSpider({ scheduler: new FileCacheQueueScheduler(directory, { start }) })
        .spider.setUUID('crawl')
        .addPipeline(new RedisPipeline({ url }))
        .addUrl(site.start);
    const breaks = {
      process() {},
      flush: (pages: readonly unknown[]) => (pages.length > 0 ? Promise.reject(new Error('crash')) : undefined),
    };
    await expect(crawler().addPipeline(breaks).run()).rejects.toThrow('crash');
    expect(await client.llen('crawl:items')).toBeGreaterThan(0);
    await crawler().run();
    expect(site.paths().length).toBeGreaterThan(15);
    expect(await itemPaths(client)).toEqual(site.all);

    await crawler('fresh').run();
    expect(await client.llen('crawl:items')).toBe(30);
    expect(await client.keys('silkline:*')).toHaveLength(1);
  });

  it('keeps the items of a page in order, and leaves nothing else after a crawl in memory', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(1)]);
    const { spider } = recordingSpider({ follow: (page) => [1n, 'a\nb'].map((value) => page.addItem({ value })) });
    await spider
      .addPipeline(new RedisPipeline({ url, name: 'shop' }))
      .addUrl(site.start)
      .run();
    expect(await client.lrange('shop:items', 0, -1)).toEqual([
      '{"path":"/t0","depth":1}',
      '{"value":1}',
      '{"value":"a\\nb"}',
    ]);
    expect(await client.keys('*')).toEqual(['shop:items']);
  });

  it('refuses a key that is no list, before anything is fetched', async () => {
    const [{ url, client }, site] = await Promise.all([redisForTest(), serveTree(1)]);
    await client.set('shop:items', 'text');
    const { spider } = recordingSpider();
    await expect(
      spider
        .addPipeline(new RedisPipeline({ url, name: 'shop' }))
        .addUrl(site.start)
        .run(),
    ).rejects.toThrow('shop:items is not a list');
    expect(site.hits).toEqual([]);
  });
});
