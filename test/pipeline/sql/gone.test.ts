import {
  FileCacheQueueScheduler,
  type Page,
  QueueScheduler,
  RedisScheduler,
  Request,
  Site,
  Spider,
  SqlPipeline,
  type SqlPipelineOptions,
} from 'silkline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DATABASE_KINDS, type DatabaseKind, freshDatabase, hasDatabase } from '../../support/databases.js';
import { hasRedis, startRedis } from '../../support/redis.js';
import { pageOf, redirectTo, type Reply, serve } from '../../support/server.js';
import { tempDir } from '../../support/temp.js';
import { silent, upTo } from '../support.js';
import { changesIn } from './support.js';

const itemsPage = (...skus: string[]) => skus.map((sku) => `<li>${sku}</li>`).join('');

/** A shop whose front page links to /p0 to /p19, each with one item. `pages` holds what a later night serves instead. */
async function setUp(kind: DatabaseKind = 'sqlite', options: SqlPipelineOptions = { key: ['sku'] }) {
  const db = await freshDatabase(kind);
  const paths = upTo(20).map((n) => `/p${n}`);
  const pages: Record<string, Reply | (() => Reply)> = { '/robots.txt': 404, '/': pageOf('shop', paths) };
  const site = await serve(
    ({ path }) => {
      const reply = pages[path] ?? itemsPage(path.slice(1));
      return typeof reply === 'function' ? reply() : reply;
    },
    { robots: true },
  );
  const settings = Site.me().setRetryTimes(0).setStayOnSite(true);
  const spider = (follow = (url: string) => new Request(url)) =>
    Spider.create({
      getSite: () => settings,
      process(page: Page) {
        for (const sku of page.getHtml().css('li', 'text').all()) page.addItem({ sku });
        for (const url of page.getHtml().links().all()) page.addTargetRequest(follow(url));
      },
    })
      .addUrl(`${site.url}/`)
      .addPipeline(new SqlPipeline({ url: db.url, trackChanges: true, ...options }))
      .setLogger(silent);
  const unlink = (count: number) => {
    pages['/'] = pageOf('shop', paths.slice(count));
    site.hits.length = 0;
  };
  const gone = async () =>
    (await db.query('SELECT sku FROM items WHERE gone_at IS NOT NULL')).map(({ sku }) => String(sku)).sort();
  return { db, site, pages, settings, spider, unlink, gone };
}

for (const kind of DATABASE_KINDS) {
  describe.runIf(hasDatabase(kind))(`gone rows on ${kind}`, () => {
    test.each([[['sku']], [[]]])('only evidence marks an unreached row, with key %j', async (key) => {
      const { site, pages, spider, unlink, gone } = await setUp(kind, { key });
      await spider().run();
      unlink(11);
      Object.assign(pages, {
        '/p0': 404,
        '/p1': 410,
        '/p2': redirectTo('/other', 301),
        '/p3': pageOf('sold out', ['/unfollowed']),
        '/p4': redirectTo('/p4-again', 301),
        '/p4-again': itemsPage('p4'),
        '/p5': 500,
        '/p6': redirectTo('/login'),
        '/login': 'Log in',
        '/p7': 403,
        '/robots.txt': 'User-agent: *\nDisallow: /p8',
        '/p8': 404,
        '/p9': itemsPage('p9', 'extra'),
      });
      const stats = await spider().run();
      // With no key, a row belongs to its page.
      const expected = ['p0', 'p1', 'p2', 'p3', ...(key.length > 0 ? [] : ['p4'])];
      expect(await gone()).toEqual(expected);
      expect(stats).toMatchObject({ pages: 10, items: 9, failed: 0, missed: [] });
      expect(stats.changes).toEqual({ new: 0, changed: 0, same: 9, gone: expected.length });
      expect(site.paths().filter((path) => /^\/(?:p8|p10|p11|unfollowed)$/.test(path))).toEqual(['/p11', '/p10']);
    });
  });
}

test('a failed list page marks nothing, and a maintenance page trips the guard', async () => {
  const { pages, spider, gone } = await setUp();
  await spider().run();
  pages['/'] = 500;
  expect(await spider().run()).toMatchObject({ missed: [], changes: { same: 0, gone: 0 } });
  for (const path of ['/', ...upTo(20).map((n) => `/p${n}`)]) pages[path] = 'Back soon';
  expect((await spider().run()).missed).toEqual([expect.stringContaining('20 of the 20 rows')]);
  expect(await gone()).toEqual([]);
});

test('an item that has moved to another page is not gone, even if that page is only checked', async () => {
  const { pages, spider, unlink, gone } = await setUp();
  await spider().run();
  unlink(1);
  Object.assign(pages, {
    '/p0': itemsPage('p0', 'p5'),
    '/p5': itemsPage(),
    '/p6': itemsPage(),
    '/p7': itemsPage('p6'),
  });
  await spider().run();
  expect(await gone()).toEqual(['p7']);
});

test('a check takes no absence for evidence if it cannot repeat the request, or the item', async () => {
  const { site, pages, spider, unlink, gone } = await setUp();
  const follow = (url: string) =>
    url.endsWith('/p0')
      ? new Request(url).setMethod('POST')
      : /p[12]$/.test(url)
        ? new Request(url).putExtra('from', 'front')
        : new Request(url);
  await spider(follow).run();
  unlink(4);
  Object.assign(pages, { '/p0': 404, '/p1': itemsPage(), '/p2': 404, '/p3': itemsPage('P3') });
  await spider(follow).run();
  expect([await gone(), site.paths().includes('/p0')]).toEqual([['p2'], false]);
});

test('trying a spider on one page checks no other', async () => {
  const { site, spider, unlink } = await setUp();
  await spider().run();
  unlink(0);
  await spider().test(`${site.url}/p1`);
  expect(site.paths()).toEqual(['/p1']);
});

test("another site's rows are neither fetched nor counted", async () => {
  const ours = await setUp();
  const theirs = await setUp('sqlite', { url: ours.db.url, key: ['sku'] });
  for (const n of upTo(20)) theirs.pages[`/p${n}`] = itemsPage(`their ${n}`);
  await theirs.spider().run();
  await ours.spider().run();
  theirs.site.hits.length = 0;
  for (const n of upTo(11)) ours.pages[`/p${n}`] = 404;
  expect([(await ours.spider().run()).missed, theirs.site.hits]).toEqual([
    [expect.stringContaining('11 of the 20 rows')],
    [],
  ]);
});

test("checks pass the user's middleware, and keep the Crawl-delay", async () => {
  const { site, pages, spider, unlink } = await setUp();
  await spider().run();
  pages['/robots.txt'] = 'User-agent: *\nCrawl-delay: 0.05';
  unlink(20);
  const signing = {
    intercept: (request: Request, next: (request: Request) => Promise<Page>) =>
      next(request.clone().addHeader('x-signed', 'yes')),
  };
  await spider().addMiddleware(signing).thread(8).run();
  const hits = site.hits.filter(({ path }) => path !== '/robots.txt');
  expect(hits.map(({ headers }) => headers['x-signed'])).toEqual(Array(21).fill('yes'));
  expect(hits[20].at - hits[0].at).toBeGreaterThan(20 * 45);
});

test('a crawl that is cut short checks nothing; one stopped in its checks finishes them when resumed, and once', async () => {
  const { site, pages, spider, unlink, gone } = await setUp();
  await spider().run();
  unlink(2);
  const state = tempDir();
  const stored = () => spider().setScheduler(new FileCacheQueueScheduler(state));
  expect((await stored().setMaxPages(5).run()).changes).toEqual({ new: 0, changed: 0, same: 4, gone: 0 });
  expect(site.paths()).toHaveLength(5);
  const stopped = stored();
  pages['/p0'] = () => (stopped.stop(), 404);
  expect([(await stopped.run()).missed, await gone()]).toEqual([
    [expect.stringContaining('stopped while checking')],
    [],
  ]);
  pages['/p0'] = 404;
  const counts = { new: 0, changed: 0, same: 18, gone: 1 };
  expect((await stored().run()).changes).toEqual(counts);
  site.hits.length = 0;
  expect([(await stored().run()).changes, site.hits]).toEqual([counts, []]);
});

test('retrying the failed pages takes back a row that was marked, and finds one that could not be', async () => {
  const { db, pages, spider } = await setUp();
  await spider().run();
  const state = tempDir();
  Object.assign(pages, { '/p0': itemsPage(), '/p1': 500 });
  expect((await spider().setScheduler(new FileCacheQueueScheduler(state)).run()).changes?.gone).toBe(1);
  pages['/p1'] = itemsPage('p0');
  const { changes } = await spider()
    .setScheduler(new FileCacheQueueScheduler(state, { retryFailed: true }))
    .run();
  expect(changes).toEqual({ new: 0, changed: 0, same: 19, gone: 1 });
  expect(await changesIn(db.url)).toMatchObject([{ change: 'gone', key: { sku: 'p1' } }]);
});

test.runIf(hasRedis() && hasDatabase('postgres'))(
  'Redis workers check each page once, and agree on the counts',
  async () => {
    const [{ db, site, pages, spider, unlink }, redis] = await Promise.all([setUp('postgres'), startRedis()]);
    onTestFinished(() => redis.stop());
    await spider().setScheduler(new QueueScheduler()).run();
    unlink(6);
    Object.assign(pages, { '/p0': 404, '/p1': 404, '/p19': itemsPage('p19', 'fresh') });
    const workers = upTo(3).map(() => spider().setUUID('shop').setScheduler(new RedisScheduler(redis.url)).run());
    const counts = { new: 1, changed: 0, same: 14, gone: 2 };
    expect((await Promise.all(workers)).map(({ changes }) => changes)).toEqual([counts, counts, counts]);
    expect([site.paths().length, (await changesIn(db.url)).length]).toEqual([21, 3]);
  },
);
