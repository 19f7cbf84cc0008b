import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { FileCacheQueueScheduler, QueueScheduler, RedisScheduler, type Scheduler, Site } from 'silkline';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { spiderOn } from '../redis/support.js';
import { cli, jsonLines } from '../support/cli.js';
import { recordingSpider } from '../support/crawl.js';
import { hasRedis, startRedis, type TestRedis } from '../support/redis.js';
import { pageOf, redirectTo, type Reply, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

const PAGES = Array.from({ length: 100 }, (_, n) => `/p/${n}`);

/** A home page and a hundred pages. Once `quota` of those have been served, each gets `refuse`'s answer. */
async function serveWalledSite(
  quota: number,
  refuse: (path: string) => Reply = () => redirectTo('/login'),
  wallsHome = false,
) {
  const site = await serve(async ({ path }) => {
    await sleep(1);
    if (path.startsWith('/login')) return 'please log in';
    if (path === '/') return wallsHome && quota <= 0 ? refuse(path) : pageOf('home', PAGES);
    return quota-- > 0 ? pageOf(path) : refuse(path);
  });
  return { ...site, heal: () => void (quota = Infinity) };
}

/** `newCrawl` gives a function that opens one crawl again and again. */
function wallContract(newCrawl: () => (options: { retryFailed?: boolean }) => Scheduler, isStored: boolean) {
  const crawler = (url: string, threads = 4) => {
    const open = newCrawl();
    const rows: string[] = [];
    const run = async (options = {}, maxPages = 1000) => {
      const { spider, paths } = recordingSpider({ scheduler: open(options), threads });
      return spider
        .setMaxPages(maxPages)
        .addUrl(url)
        .run()
        .finally(() => rows.push(...paths()));
    };
    return { run, pages: () => rows.filter((path) => path.startsWith('/p/')).sort() };
  };

  it.each([
    ['302', 1, () => redirectTo('/login')],
    ['303 with a query', 8, (path: string) => redirectTo(`/login?next=${path}`, 303)],
    ['307', 8, () => redirectTo('/login', 307)],
  ])('stops at a wall of %s, and leaves its pages queued', async (_, threads, refuse) => {
    const site = await serveWalledSite(20, refuse);
    const { run, pages } = crawler(site.url, threads);
    const wall = { code: 'REDIRECT_WALL', message: expect.stringContaining(`${site.url}/login,`) };
    await expect(run()).rejects.toMatchObject(wall);
    expect(site.paths().length).toBeLessThan(100);
    await expect(run()).rejects.toMatchObject(wall);

    site.heal();
    const stats = await run();
    expect(stats).toMatchObject({ failed: 0, left: 0, redirected: 0 });
    expect(stats.skipped).toEqual({});
    expect(pages()).toEqual(PAGES.toSorted());
  });

  it('finds a wall that went up between two runs', async () => {
    const site = await serveWalledSite(20);
    const { run } = crawler(site.url);
    await run({}, 21);
    await expect(run()).rejects.toMatchObject({ code: 'REDIRECT_WALL' });
  });

  it('lists the links of a healthy site that lead to its login, and takes a 301 for a duplicate', async () => {
    const site = await serve(({ path }) => {
      if (path.startsWith('/reply')) return redirectTo('/login');
      if (path.startsWith('/old')) return redirectTo('/', 301);
      return pageOf(
        path,
        path === '/' ? PAGES.slice(0, 25) : path === '/login' ? [] : [`/reply${path}`, `/old${path}`],
      );
    });
    const stats = await crawler(site.url, 1).run();
    expect(stats).toMatchObject({ pages: 27, failed: 0, redirected: 25, closeReason: 'finished', missed: [] });
    expect(stats.skipped).toEqual({ redirected: 24, duplicate: 25 });
    expect(stats.redirectedPages).toContainEqual({ url: `${site.url}/reply/p/0`, target: `${site.url}/login` });
  });

  if (!isStored) return;
  it.each(['/login', '/connexion?retour=%2Fp%2F5'])('finds the wall %s that cuts a paged list short', async (wall) => {
    let quota = 5;
    const site = await serve(({ path }) => {
      if (path === wall) return 'please log in';
      const n = Number(path.slice('/p/'.length));
      return quota-- > 0 ? pageOf(n, n < 9 ? [`/p/${n + 1}`] : []) : redirectTo(wall);
    });
    const { run, pages } = crawler(`${site.url}/p/0`);
    expect(await run()).toMatchObject({ redirected: 1, missed: [expect.stringContaining('--retry-failed')] });
    quota = Infinity;
    expect(await run({ retryFailed: true })).toMatchObject({ redirected: 0, missed: [] });
    expect(pages()).toEqual(PAGES.slice(0, 10));
  });

  it('fetches the few pages that met a wall again on retryFailed, the first of them too', async () => {
    const site = await serveWalledSite(95);
    const { run, pages } = crawler(site.url);
    expect(await run()).toMatchObject({ redirected: 5, left: 0 });
    site.heal();
    const stats = await run({ retryFailed: true });
    expect([stats.redirected, stats.skipped]).toEqual([0, {}]);
    expect(pages()).toEqual(PAGES.toSorted());
  });
}

describe('walls, in memory', () => {
  wallContract(() => {
    const scheduler = new QueueScheduler();
    return () => scheduler;
  }, false);

  it('finds one on another site, which it does not ask', async () => {
    const sso = await serve(() => 'log in', { host: '127.0.0.2' });
    const site = await serveWalledSite(20, () => redirectTo(`${sso.url}/sso`));
    const { spider } = recordingSpider({ site: Site.me().setStayOnSite(true) });
    await expect(spider.addUrl(site.url).run()).rejects.toThrow(`${sso.url}/sso`);
    expect(sso.hits).toEqual([]);
  });
});

describe('walls, in a file cache', () => {
  wallContract(() => {
    const dir = tempDir();
    return (options) => new FileCacheQueueScheduler(dir, options);
  }, true);

  it('are reported by the command, whose status lists the pages', async () => {
    const [site, cwd] = [await serveWalledSite(97), tempDir()];
    const crawl = (...flags: string[]) => cli(['crawl', site.url, '--state', 'state', ...flags], { cwd });
    expect(await crawl()).toMatchObject({ code: 3, stderr: expect.stringContaining('3 URLs were temporarily') });
    expect((await cli(['status', 'state'], { cwd })).stdout.match(/\/p\/\d+ -> .*\/login/g)).toHaveLength(3);
    site.heal();
    const retried = await crawl('--retry-failed');
    expect([retried.code, jsonLines(retried.stdout).length]).toEqual([0, 3]);
  });
});

describe.runIf(hasRedis())('walls, in Redis', () => {
  let redis: TestRedis;
  beforeAll(async () => void (redis = await startRedis()));
  afterAll(() => redis.stop());

  wallContract(() => {
    const name = randomUUID();
    return (options) => new RedisScheduler(redis.url, { ...options, name });
  }, true);

  it('stop every worker, and cost no page', async () => {
    // The home page is behind the wall too, since a worker that has delivered nothing else asks for that.
    const site = await serveWalledSite(20, undefined, true);
    const workers = [0, 1, 2, 3].map(() => spiderOn(redis.url, {}, { threads: 6 }));
    const errors = await Promise.all(
      workers.slice(1).map(({ spider }) =>
        spider
          .addUrl(site.url)
          .run()
          .catch((error) => error.code),
      ),
    );
    expect(errors).toEqual(Array(3).fill('REDIRECT_WALL'));
    site.heal();
    expect(await workers[0].spider.addUrl(site.url).run()).toMatchObject({ left: 0, redirected: 0 });
    expect(workers.flatMap(({ paths }) => paths()).sort()).toEqual(['/', '/login', ...PAGES].sort());
  });
});
