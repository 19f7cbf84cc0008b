import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CachingDownloader, createLogger, FileCacheQueueScheduler, Site, SitemapProcessor, Spider } from 'silkline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cli } from '../support/cli.js';
import { serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

/** A site whose sitemap lists `pages`, each with its lastmod. */
async function setUp(pages: Record<string, string>) {
  const site = { pages, isDown: false, clockLag: 0 };
  const server = await serve(({ path, headers }) => {
    const listed = Object.entries(site.pages).map(
      ([loc, at]) => `<url><loc>${loc}</loc><lastmod>${at}</lastmod></url>`,
    );
    if (site.isDown && path !== '/a') return path === '/sitemap.xml' ? `<urlset>${listed[0]}` : 503;
    if (path === '/sitemap.xml') return `<urlset>${listed.join('')}</urlset>`;
    const date = new Date(Date.now() - site.clockLag).toUTCString();
    return { status: headers['if-none-match'] ? 304 : 200, headers: { etag: '"1"', date }, body: path };
  });
  const dir = tempDir();
  async function night(prepare: (spider: Spider) => unknown = () => {}) {
    server.hits.length = 0;
    const cache = new CachingDownloader(dir);
    const texts: string[] = [];
    const inner = {
      getSite: () => Site.me().setRetrySleepTime(1),
      process: (page: { getRawText(): string }) => texts.push(page.getRawText()),
    };
    const spider = Spider.create(new SitemapProcessor(inner))
      .addRequest(...SitemapProcessor.requestsFor([`${server.url}/sitemap.xml`]))
      .setLogger(createLogger({ level: 'silent' }))
      .setDownloader(cache);
    prepare(spider);
    const stats = await spider.run();
    return {
      stats,
      texts,
      asked: server.paths().filter((path) => path !== '/sitemap.xml'),
      prune: () => cache.prune(stats),
    };
  }
  return { site, night, dir, url: server.url };
}

function setClock(time: string) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

describe('lastmod', () => {
  test.each([
    ['2024-05-10T11:58Z', false],
    ['2024-05-10T13:58:00.5+02:00', false],
    ['2024-05-08', false],
    ['2024-05-09 23:00:00', false],
    ['2024-05-10T12:00:30Z', true],
    ['2024-05-10T08:00:00-05:00', true],
    ['2024-05-10', true],
    ['2024-05-10T00:00:00+00:00', true],
    ['2024-05-10T09:00:00', true],
    ['2031-01-01', true],
    ['1970-01-01T00:00:00Z', true],
    ['05/06/2024', true],
    ['', true],
  ])('of %j, on a copy from noon UTC on 10 May 2024, costs a request: %s', async (lastmod, isAsked) => {
    const { night } = await setUp({ '/a': lastmod });
    setClock('2024-05-10T12:00:10Z');
    await night();
    setClock('2024-05-12T12:00Z');
    const { asked, texts, stats } = await night();
    expect([asked, texts, stats.fromCache]).toEqual([isAsked ? ['/a'] : [], ['/a'], 1]);
    expect(stats.statuses).toEqual(isAsked ? { 200: 1, 304: 1 } : { 200: 1 });
  });

  test("is compared with the server's clock, if that is behind", async () => {
    const { night, site } = await setUp({ '/a': '2024-05-10T11:30:00Z' });
    site.clockLag = 3_600_000;
    setClock('2024-05-10T12:00Z');
    await night();
    expect((await night()).asked).toEqual(['/a']);
  });

  test('is trusted for a week after the copy was last confirmed', async () => {
    const { night } = await setUp({ '/a': '2020-01-01' });
    const asked = [];
    for (const day of ['01', '07', '09', '15', '17']) {
      setClock(`2024-05-${day}T12:00Z`);
      asked.push((await night()).asked.length);
    }
    expect(asked).toEqual([1, 0, 1, 0, 1]);
  });
});

describe('pruning', () => {
  const old = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '2020-01-01']));

  test('removes what a finished run did not use, before or after its resume, and nothing else', async () => {
    const { night, site, dir } = await setUp(old('/a', '/b', '/c'));
    await night();
    writeFileSync(join(dir, readdirSync(dir)[0], 'notes.txt'), 'mine');
    site.pages = old('/a', '/b');
    const state = tempDir();
    const begun = await night((spider) => spider.setScheduler(new FileCacheQueueScheduler(state)).setMaxPages(1));
    expect(await begun.prune()).toBe(0);
    const resumed = await night((spider) => spider.setScheduler(new FileCacheQueueScheduler(state)));
    expect([resumed.texts, await resumed.prune()]).toEqual([['/b'], 1]);
    site.pages = old('/a', '/b', '/c');
    expect((await night()).asked).toEqual(['/c']);
  });

  test('removes nothing after a night on which most of the site was out of reach', async () => {
    const { night, site } = await setUp(old('/a', '/b', '/c', '/d', '/e', '/f'));
    await night();
    site.isDown = true;
    const { stats, prune } = await night();
    expect([stats.pages, stats.failed, await prune()]).toEqual([1, 1, 0]);
  });

  test('is asked for with --prune-cache', async () => {
    const { site, dir, url } = await setUp(old('/a', '/b'));
    const command = ['crawl', `${url}/sitemap.xml`, '--sitemap', '--cache', dir, '--prune-cache'];
    await cli(command);
    site.pages = old('/a');
    expect(await cli(command)).toMatchObject({ code: 0, stderr: expect.stringContaining('1 unused entry') });
  });
});
