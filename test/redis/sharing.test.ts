import { setTimeout as sleep } from 'node:timers/promises';
import { type Page, RedisScheduler, Request, Site } from 'silkline';
import { describe, expect, it } from 'vitest';
import { recordingSpider } from '../support/crawl.js';
import { hasRedis } from '../support/redis.js';
import { pageOf, serve } from '../support/server.js';
import { treePage } from '../support/sites.js';
import { keyOf, LIMITS, openOn, quietTask, redisForTest, serveTree, spiderOn, until } from './support.js';

const PAGE = 'https://shop.test/page';
const NOTHING = { acks: [], checkpoints: {}, counters: new Map() };

describe.runIf(hasRedis())('workers of one crawl', () => {
  const runFive = (url: string, start: string, site: Site, maxPages = 1000) =>
    Promise.all(
      Array.from({ length: 5 }, () =>
        spiderOn(url, {}, { threads: 4, site }).spider.setMaxPages(maxPages).addUrl(start).run(),
      ),
    );

  it('keep one sleepTime between them', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(11)]);
    await runFive(url, site.start, Site.me().setSleepTime(100).setObeyRobots(false));
    expect(site.hits).toHaveLength(11);
    expect(site.hits[10].at - site.hits[1].at).toBeGreaterThan(9 * 100 - 100);
  });

  it('keep one host concurrency between them', async () => {
    const { url } = await redisForTest();
    let [inFlight, most] = [0, 0];
    const site = await serve(async ({ path }) => {
      most = Math.max(most, ++inFlight);
      await sleep(30);
      inFlight--;
      return treePage(path, 31);
    });
    await runFive(url, `${site.url}/t0`, Site.me().setHostConcurrency(2));
    expect(site.paths()).toHaveLength(31);
    expect(most).toBe(2);
  });

  it.each([
    [undefined, 8],
    [20, 20],
  ])("have one worker's threads in flight to a host, unless hostConcurrency is %s", async (concurrency, expected) => {
    const { url, client } = await redisForTest();
    let [inFlight, most] = [0, 0];
    const links = Array.from({ length: 150 }, (_, n) => `/${n}`);
    const site = await serve(async ({ path }) => {
      if (path === '/')
        return until(async () => (await client.zcard(keyOf('workers'))) === 3).then(() => pageOf('home', links));
      most = Math.max(most, ++inFlight);
      await until(() => most >= expected);
      await sleep(20);
      inFlight--;
      return 'page';
    });
    const settings = concurrency ? Site.me().setHostConcurrency(concurrency) : Site.me();
    const workers = [0, 1, 2].map(() => spiderOn(url, {}, { threads: 8, site: settings }));
    await Promise.all(workers.map(({ spider }) => spider.addUrl(site.url).run()));
    expect(most).toBe(expected);
    for (const { paths } of workers) expect(paths().length).toBeGreaterThan(10);
  });

  it('lease the next request with a claim, although they share a host', async () => {
    const { url, client } = await redisForTest();
    const limits = { ...LIMITS, threads: 8 };
    const [a] = [await openOn(url, {}, limits), await openOn(url, {}, limits)];
    for (const n of [1, 2]) await a.scheduler.push(new Request(PAGE + n), a.task);
    const request = (await a.scheduler.poll(a.task))!;
    a.scheduler.release(request, 0);
    await a.scheduler.claim(request);
    expect(await client.hlen(keyOf('leases'))).toBe(2);
  });

  it('each have no more pages downloading, or in a pipeline, than threads', async () => {
    const { url } = await redisForTest();
    const gauge = (delay: number, least = 0) => {
      const state = { now: 0, most: 0 };
      const pass = async () => {
        state.most = Math.max(state.most, ++state.now);
        await until(() => state.most >= least);
        await sleep(delay);
        state.now--;
      };
      return { state, pass };
    };
    const [server, pipeline] = [gauge(10, 6), gauge(40)];
    // No page is answered until six are being asked for, so the count does not depend on the machine's speed.
    const links = Array.from({ length: 126 }, (_, n) => `/${n}`);
    const site = await serve(({ path }) => (path === '/t0' ? pageOf('home', links) : server.pass().then(() => 'page')));
    const { spider } = spiderOn(url, {}, { threads: 6 });
    const stats = await spider.addPipeline({ process: pipeline.pass }).addUrl(`${site.url}/t0`).run();
    expect([stats.pages, server.state.most, pipeline.state.most]).toEqual([127, 6, 6]);
  });

  it('fetch maxPages pages between them', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(255, { delay: 10 })]);
    for (const stats of await runFive(url, site.start, Site.me(), 40)) {
      expect(stats).toMatchObject({ pages: 40, closeReason: 'max-pages' });
    }
    expect(site.paths()).toHaveLength(40);
  });

  it('do not judge a fill rate by the few pages that one of them gets', async () => {
    const { url } = await redisForTest();
    const site = await serve(({ path }) => (path === '/list' ? until(() => hasPages).then(() => 'list') : 'blank'));
    const follow = (page: Page) => {
      if (page.getRawText() === 'list') for (let price = 0; price < 100; price++) page.addItem({ price });
    };
    const worker = () =>
      spiderOn(url, {}, { follow, site: Site.me().setHostConcurrency(2) }).spider.setExpectations({
        minFillRate: { price: 0.9 },
      });
    let hasPages = false;
    const busy = worker().addUrl(`${site.url}/list`).run();
    await until(() => site.paths().length === 1);
    const end = () => (hasPages = true);
    const other = worker()
      .setSpiderListeners([{ onSuccess: end }])
      .startUrls([1, 2, 3].map((n) => `${site.url}/${n}`));
    for (const stats of await Promise.all([busy, other.run().finally(end)]))
      expect(stats).toMatchObject({ closeReason: 'finished', pages: 4, missed: [] });
  });

  it("obey each other's paces, which nobody else can lift and which end with their worker", async () => {
    const { url } = await redisForTest();
    const [a, b] = [await openOn(url), await openOn(url)];
    a.scheduler.delayHost('shop.test', { concurrency: 1 });
    for (const n of [1, 2, 3]) await a.scheduler.push(new Request(PAGE + n), a.task);
    b.scheduler.delayHost('shop.test', { gap: 0, concurrency: Infinity });
    const first = (await b.scheduler.poll(b.task))!;
    expect(await b.scheduler.poll(b.task)).toBeNull();

    await a.scheduler.close();
    b.scheduler.release(first, 0);
    expect([await b.scheduler.poll(b.task), await b.scheduler.poll(b.task)]).not.toContain(null);
  });

  it("send the cookies that a page set with that page's links", async () => {
    const { url } = await redisForTest();
    const links = Array.from({ length: 40 }, (_, n) => `/${n}`);
    const site = await serve(async ({ path }) => {
      await sleep(path === '/' ? 200 : 20);
      return path === '/' ? { headers: { 'set-cookie': 'session=abc' }, body: pageOf('home', links) } : 'page';
    });
    const workers = [0, 1, 2].map(() => spiderOn(url, {}, { site: Site.me().setHostConcurrency(3) }));
    await Promise.all(workers.map(({ spider }) => spider.addUrl(site.url).run()));
    await spiderOn(url).spider.addUrl(`${site.url}/99`).run();

    expect(workers.filter(({ paths }) => paths().length > 0)).toHaveLength(3);
    const cookies = site.hits.filter(({ path }) => /\d/.test(path)).map(({ headers }) => headers.cookie);
    expect(cookies).toEqual(Array.from({ length: 41 }, () => 'session=abc'));
  });

  it('do not hand out a slow page twice', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(1, { delay: 3000 })]);
    await Promise.all([0, 1].map(() => spiderOn(url, { leaseTime: 1500 }).spider.addUrl(site.start).run()));
    expect(site.paths()).toEqual(['/t0']);
  });

  it('get the requests of one that closes, at once', async () => {
    const { url } = await redisForTest();
    const limits = { ...LIMITS, hostConcurrency: 1, maxPages: 1 };
    const [a, b] = [await openOn(url, {}, limits), await openOn(url, {}, limits)];
    await a.scheduler.push(new Request(PAGE), a.task);
    await a.scheduler.claim((await a.scheduler.poll(a.task))!);
    expect(await b.scheduler.poll(b.task)).toBeNull();
    expect(b.scheduler.whyEmpty().kind).toBe('drained');

    await a.scheduler.close();
    expect(await b.scheduler.claim((await b.scheduler.poll(b.task))!)).toBeDefined();
  });

  it('acknowledge nothing under a lease that has run out', async () => {
    const { url, client } = await redisForTest();
    const a = await openOn(url, { leaseTime: 600_000 });
    const [id] = await client.zrangebyscore(keyOf('workers'), 0, '+inf');
    const b = await openOn(url);
    await a.scheduler.push(new Request(PAGE), a.task);
    const stale = (await a.scheduler.poll(a.task))!;
    await client.zadd(keyOf('workers'), 0, id);
    expect(await b.scheduler.getLeftRequestsCount()).toBe(1);

    // It must not get the same request again while the old visit goes on.
    for (const _ of [1, 2]) expect(await a.scheduler.poll(a.task)).toBeNull();
    expect(await a.scheduler.claim(stale)).toBeUndefined();
    const acks = [{ request: stale, result: 'delivered' as const }];
    await a.scheduler.ack({ acks, checkpoints: { file: 1 }, counters: new Map([['items', 1]]) });
    const { counters } = await b.scheduler.inspect(0);
    expect(['left', 'pages', 'items'].map((name) => counters.get(name))).toEqual([1, undefined, undefined]);
    expect((await openOn(url)).checkpoints).toEqual({});
    expect((await a.scheduler.poll(a.task))?.getUrl()).toBe(PAGE);
  });

  it('wait for a first start URL, and say so', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(7)]);
    const early = spiderOn(url);
    const running = early.spider.run();
    await until(() => early.warnings.join().includes('has no start URL yet'));
    await spiderOn(url).spider.addUrl(site.start).run();
    expect(await running).toMatchObject({ pages: 7, closeReason: 'finished' });
    expect(await spiderOn(url).spider.run()).toMatchObject({ pages: 7, alreadyComplete: true });
  });

  it('all forget their pages when one resets the duplicate check', async () => {
    const { url } = await redisForTest();
    const [a, b] = [await openOn(url), await openOn(url)];
    for (const path of ['/done', '/queued']) await a.scheduler.push(new Request(PAGE + path), a.task);
    const request = (await a.scheduler.poll(a.task))!;
    await a.scheduler.ack({ ...NOTHING, acks: [{ request, result: 'skipped', reason: 'test' }] });
    await b.scheduler.resetDuplicateCheck();

    for (const path of ['/done', '/queued']) await a.scheduler.push(new Request(PAGE + path), a.task);
    expect([await b.scheduler.getLeftRequestsCount(), await b.scheduler.getTotalRequestsCount()]).toEqual([2, 2]);
  });

  it('get whole requests, and are refused extras that cannot be stored', async () => {
    const { url } = await redisForTest();
    const [a, b] = [await openOn(url), await openOn(url)];
    const extras = { big: 2 ** 53 - 1, small: 0.1 + 0.2, list: [], object: {}, none: null, text: '\0\ud800😀\n' };
    const request = new Request(PAGE).setExtras(extras).addHeader('X-A', 'é').setPriority(-1e300);
    await a.scheduler.push(request, a.task);
    expect((await b.scheduler.poll(b.task))?.data).toEqual(request.data);
    expect(() => a.scheduler.push(new Request(`${PAGE}2`).putExtra('at', new Date()), a.task)).toThrow(
      'cannot be stored',
    );
  });

  it('take requests that were pushed with no Spider', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(3)]);
    const seeder = new RedisScheduler(url, { name: 'crawl' });
    expect(await seeder.getLeftRequestsCount()).toBe(0);
    void seeder.push(new Request(site.start), quietTask());
    await seeder.close();
    expect(await spiderOn(url).spider.run()).toMatchObject({ pages: 3 });
    expect([await seeder.getLeftRequestsCount(), await seeder.getTotalRequestsCount()]).toEqual([0, 3]);
  });

  it('need a name, and are told of one that was guessed', async () => {
    const [{ url }, site] = await Promise.all([redisForTest(), serveTree(1)]);
    await expect(recordingSpider({ scheduler: new RedisScheduler(url) }).spider.run()).rejects.toThrow('needs a name');
    expect(() => new RedisScheduler(url, { name: 'a}b' })).toThrow('without braces');
    const [guessed, named] = [spiderOn(url, { name: undefined }), spiderOn(url, { name: undefined })];
    await guessed.spider.addUrl(site.start).run();
    await named.spider.setUUID('shop').addUrl(site.start).run();
    expect(guessed.warnings).toEqual([expect.stringContaining('named "127.0.0.1"')]);
    expect(named.warnings).toEqual([]);
    expect(site.paths()).toHaveLength(2);
  });
});
