import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import {
  type DurableSchedulerOptions,
  FileCacheQueueScheduler,
  HttpRequestBody,
  JsonLinesPipeline,
  type Page,
  Request,
  Site,
  SitemapProcessor,
  Spider,
  Task,
} from 'silkline';
import { describe, expect, it } from 'vitest';
import { type CrawlSetup, followAll, recordingSpider } from '../support/crawl.js';
import { pageOf, redirectTo, serve } from '../support/server.js';
import { cyclicDepths, serveCyclicSite, treePage } from '../support/sites.js';
import { tempDir } from '../support/temp.js';

const serveTree = (size: number) => serve(({ path }) => treePage(path, size));
const on = (dir: string, options: DurableSchedulerOptions = {}, setup: CrawlSetup = {}) =>
  recordingSpider({ scheduler: new FileCacheQueueScheduler(dir, options), ...setup });
const snapshot = (dir: string) => readFileSync(join(dir, 'crawl.db')).toString('base64');

async function finishedState() {
  const [site, dir] = [await serveTree(7), tempDir()];
  await on(dir, { levelLimit: 2 }).spider.addUrl(`${site.url}/t0`).run();
  return { site, dir, start: `${site.url}/t0` };
}

describe('resuming', () => {
  it('goes on where it stopped, in the same order and with the statistics of the whole run', async () => {
    const [site, dir] = [await serveTree(15), tempDir()];
    await on(dir, { order: 'lifo' }).spider.setMaxPages(6).addUrl(`${site.url}/t0`).run();
    const stats = await on(dir, { order: 'lifo' }).spider.run();
    expect(site.paths().map((path) => Number(path.slice(2)))).toEqual([
      0, 2, 6, 14, 13, 5, 12, 11, 1, 4, 10, 9, 3, 8, 7,
    ]);
    expect(stats).toMatchObject({
      pages: 15,
      items: 15,
      pagesByDepth: { 1: 1, 2: 2, 3: 4, 4: 8 },
      alreadyComplete: false,
    });
  });

  it('judges a fill rate by the whole run, not by the pages that were left', async () => {
    const [site, dir] = [await serveTree(43), tempDir()];
    const follow = (page: Page) => (page.putField('price', site.paths().length <= 40 ? 5 : null), followAll(page));
    const spider = () => on(dir, {}, { follow }).spider.setExpectations({ minFillRate: { price: 0.9 } });
    await spider().setMaxPages(40).addUrl(`${site.url}/t0`).run();
    expect(await spider().run()).toMatchObject({ closeReason: 'finished', pages: 43, missed: [] });
  });

  it('keeps a URL that a listener adds while the crawl stops', async () => {
    const [site, dir] = [await serveTree(1), tempDir()];
    const { spider } = on(dir, {}, { follow: () => spider.stop() });
    spider.setSpiderListeners([{ onSuccess: () => spider.addUrl(`${site.url}/t5`) }]);
    await spider.addUrl(`${site.url}/t0`).run();
    await on(dir).spider.run();
    expect(site.paths()).toEqual(['/t0', '/t5']);
  });

  it('keeps whole requests and cookies', async () => {
    const [site, dir] = [
      await serve(({ path }) => (path === '/' ? { headers: { 'set-cookie': 'session=7' } } : 'ok')),
      tempDir(),
    ];
    const extras = { nested: { list: [1.5, null, '💥\0'] } };
    const request = new Request('/api')
      .setMethod('PUT')
      .setRequestBody(HttpRequestBody.custom(Buffer.from('é'), 'x/y'));
    request.addHeader('X-Token', 't').addCookie('own', '1').setExtras(extras).setPriority(-3);
    await on(dir, {}, { follow: (page) => page.addTargetRequest(request) })
      .spider.setMaxPages(1)
      .addUrl(site.url)
      .run();
    const { spider, collector } = on(dir);
    await spider.run();
    const headers = { 'x-token': 't', 'content-type': 'x/y', cookie: 'own=1; session=7' };
    expect(site.hits.at(-1)).toMatchObject({ method: 'PUT', path: '/api', body: 'é', headers });
    const resumed = collector.getCollected()[0].getRequest();
    expect([resumed.getExtras(), resumed.getPriority()]).toEqual([{ ...extras, depth: 2 }, -3]);
  });

  it('keeps the count of attempts and the hops of a redirect', async () => {
    const dir = tempDir();
    let running: Spider;
    const site = await serve(({ path }) => (running.stop(), path === '/' ? redirectTo('/broken') : 500));
    const stats = [];
    for (let i = 0; i < 6; i++) {
      running = on(dir, {}, { site: Site.me().setRetrySleepTime(1) }).spider;
      stats.push(await running.addUrl(site.url).run());
    }
    expect(site.paths()).toEqual(['/', '/broken', '/', '/broken', '/', '/broken']);
    expect(stats.at(-1)).toMatchObject({ failed: 1, retries: 2, redirects: 3, left: 0 });
  });

  it('reads the other sitemaps after a stop in the first', async () => {
    const dir = tempDir();
    const list = (tag: string, paths: string[]) =>
      paths.map((path) => `<${tag}><loc>${site.url}${path}</loc></${tag}>`).join('');
    const site = await serve(
      ({ path }) => {
        if (path === '/robots.txt')
          return { headers: { 'content-type': 'text/plain' }, body: `Sitemap: ${site.url}/index.xml` };
        if (path === '/index.xml')
          return `<sitemapindex>${list('sitemap', ['/a.xml', '/b.xml', '/c.xml'])}</sitemapindex>`;
        if (path === '/a.xml') first.stop();
        return path.endsWith('.xml') ? `<urlset>${list('url', [`/page${path[1]}`])}</urlset>` : 'page';
      },
      { robots: true },
    );
    const pages: string[] = [];
    const spider = () =>
      Spider.create(new SitemapProcessor({ process: (page) => void pages.push(page.getUrl().get()!.slice(-5)) }))
        .setScheduler(new FileCacheQueueScheduler(dir))
        .addRequest(...SitemapProcessor.requestsFor([site.url]));
    const first = spider();
    expect(await first.run()).toMatchObject({ closeReason: 'stopped' });
    await spider().run();
    expect(pages.sort()).toEqual(['pagea', 'pageb', 'pagec']);
  });

  it('keeps order and depth with more requests than it holds in memory', async () => {
    const [dir, task] = [tempDir(), new Task()];
    const url = (n: number) => `http://127.0.0.${1 + (n % 7)}/${n}`;
    const options = { levelLimit: 9, depthPriority: 1 };
    const writer = new FileCacheQueueScheduler(dir, options);
    for (let n = 0; n < 60_000; n++) await writer.push(new Request(url(n)).putExtra('depth', 5), task);
    await writer.push(new Request(url(123)).putExtra('depth', 3), task);
    await writer.close();
    const reader = new FileCacheQueueScheduler(dir, options);
    await reader.push(new Request(url(45_678)).putExtra('depth', 2), task);
    await reader.push(new Request(url(9)).putExtra('depth', 5), task);
    const polled = [];
    for (let request; (request = reader.poll(task));) polled.push(Number(request.getUrl().split('/')[3]));
    await reader.close();
    const rest = Array.from({ length: 60_000 }, (_, n) => n).filter((n) => n !== 123 && n !== 45_678);
    expect(polled.join()).toBe([45_678, 123, ...rest].join());
  });

  it('says that a finished crawl is complete, and leaves its output alone', async () => {
    const [site, dir] = [await serveTree(7), tempDir()];
    const output = join(dir, 'out.jsonl');
    const run = () =>
      on(join(dir, 'state')).spider.addPipeline(new JsonLinesPipeline(output)).addUrl(`${site.url}/t0`).run();
    await run();
    const before = [statSync(output).mtimeMs, site.hits.length];
    expect(await run()).toMatchObject({ alreadyComplete: true, pages: 7 });
    expect([statSync(output).mtimeMs, site.hits.length]).toEqual(before);
  });

  it('queues failed pages again only when asked to', async () => {
    let isUp = false;
    const [site, dir] = [await serve(({ path }) => (path === '/t1' && !isUp ? 403 : treePage(path, 7))), tempDir()];
    expect(await on(dir).spider.addUrl(`${site.url}/t0`).run()).toMatchObject({ pages: 4, failed: 1 });
    isUp = true;
    expect(await on(dir).spider.run()).toMatchObject({ pages: 4, failures: [{ code: 'HTTP_403' }] });
    const { spider, depths } = on(dir, { retryFailed: true });
    expect(await spider.run()).toMatchObject({ pages: 7, failed: 0, failures: [] });
    expect(depths()).toBe('/t1:2 /t3:3 /t4:3');
  });
});

describe('deepening', () => {
  it('delivers just the new levels', async () => {
    const [site, dir] = [await serveCyclicSite(0), tempDir()];
    await on(dir, { startDepth: 0, levelLimit: 3, order: 'lifo' }, { threads: 4 }).spider.addUrl(`${site.url}/0`).run();
    const { spider, paths } = on(dir, { startDepth: 0, levelLimit: 5, order: 'lifo' }, { threads: 4 });
    const stats = await spider.addUrl(`${site.url}/0`).run();
    const deeper = [...cyclicDepths(5)].filter(([, depth]) => depth > 3).map(([n]) => `/${n}`);
    expect(paths().sort()).toEqual(deeper.sort());
    expect(Object.values(stats.pagesByDepth)).toEqual([1, 3, 12, 47, 181, 641]);
  });

  it('gives the new levels their least depths', async () => {
    const [site, dir] = [await serveCyclicSite(200), tempDir()];
    await on(dir, { startDepth: 0, levelLimit: 1 }, { threads: 4 }).spider.addUrl(`${site.url}/0`).run();
    const { spider, depths } = on(dir, { startDepth: 0, levelLimit: 5 }, { threads: 4 });
    await spider.run();
    const deeper = [...cyclicDepths(5)].filter(([, depth]) => depth > 1).map(([n, depth]) => `/${n}:${depth}`);
    expect(depths().split(' ').sort()).toEqual(deeper.sort());
  });

  it('goes on past a redirect at the old limit, and with no limit at all', async () => {
    const links: Record<string, string[]> = { '/': ['/moved'], '/a': ['/b'], '/b': ['/c'] };
    const [site, dir] = [
      await serve(({ path }) => (path === '/moved' ? redirectTo('/a') : pageOf(path, links[path]))),
      tempDir(),
    ];
    await on(dir, { levelLimit: 2 }).spider.addUrl(site.url).run();
    const { spider, depths } = on(dir);
    await spider.run();
    expect(depths()).toBe('/b:3 /c:4');
  });

  it.each([
    [{ levelLimit: 1 }, 'levelLimit 2, not 1'],
    [{ levelLimit: 2, startDepth: 0 }, 'startDepth 1, not 0'],
    [{ levelLimit: 3, order: 'lifo' }, 'order fifo, not lifo'],
    [{ levelLimit: 2, depthPriority: 1 }, 'depthPriority 0, not 1'],
  ] as const)('refuses %j, and changes nothing', async (options, message) => {
    const { dir, start } = await finishedState();
    const before = snapshot(dir);
    await expect(on(dir, options).spider.addUrl(start).run()).rejects.toThrow(message);
    expect(snapshot(dir)).toBe(before);
  });
});

describe('starting over', () => {
  it('discards a stored crawl when fresh, whatever its options were', async () => {
    const { dir, start } = await finishedState();
    expect(await on(dir, { levelLimit: 1, start: 'fresh' }).spider.addUrl(start).run()).toMatchObject({
      pages: 1,
      items: 1,
    });
  });

  it('keeps the stored crawl if the fresh one cannot start', async () => {
    const { dir, start } = await finishedState();
    const unusable = { process() {}, open: () => Promise.reject(new Error('no database')) };
    await expect(on(dir, { start: 'fresh' }).spider.addPipeline(unusable).addUrl(start).run()).rejects.toThrow(
      'no database',
    );
    expect(await on(dir, { levelLimit: 2 }).spider.run()).toMatchObject({ pages: 3, alreadyComplete: true });
  });

  it('resumes an interrupted recrawl, and begins a new one after it has finished', async () => {
    const [site, dir] = [await serveTree(7), tempDir()];
    const output = join(dir, 'out.jsonl');
    const night = async (stopEarly: boolean) => {
      const { spider, paths } = on(
        join(dir, 'state'),
        { start: 'recrawl' },
        { follow: (page) => (stopEarly && spider.stop(), followAll(page)) },
      );
      await spider.addPipeline(new JsonLinesPipeline(output)).addUrl(`${site.url}/t0`).run();
      return [paths().length, readFileSync(output, 'utf8').split('\n').length - 1];
    };
    expect([await night(true), await night(false), await night(true), await night(false)]).toEqual([
      [1, 1],
      [6, 7],
      // Last night's file stays until the new run has finished.
      [1, 7],
      [6, 7],
    ]);
  });
});

describe('guarding the state', () => {
  it('lets only its owner read it', async () => {
    const [site, dir] = [await serveTree(1), join(tempDir(), 'state')];
    const modes: number[] = [];
    const follow = () =>
      modes.push(...['.', ...readdirSync(dir)].map((name) => statSync(join(dir, name)).mode & 0o077));
    await on(dir, {}, { follow }).spider.addUrl(`${site.url}/t0`).run();
    expect(modes).toEqual([0, 0, 0, 0, 0]);
  });

  it('refuses a second crawl on the same state', async () => {
    const [site, dir] = [await serveTree(1), tempDir()];
    let refusal: unknown;
    const follow = () =>
      on(dir)
        .spider.run()
        .catch((error: unknown) => (refusal = error));
    expect(await on(dir, {}, { follow }).spider.addUrl(`${site.url}/t0`).run()).toMatchObject({ pages: 1 });
    expect(refusal).toMatchObject({ code: 'STATE_LOCKED' });
  });

  it("refuses another site's state", async () => {
    const { dir, site } = await finishedState();
    const run = on(dir, { levelLimit: 2 }).spider.addUrl(`http://localhost:${site.port}/`).run();
    await expect(run).rejects.toThrow('belongs to the crawl "127.0.0.1", not "localhost"');
  });

  it.each([
    ['STATE_TOO_NEW', (bytes: Buffer) => (bytes.writeUInt32BE(3, 60), bytes)],
    ['STATE_DAMAGED', (bytes: Buffer) => Buffer.alloc(bytes.length, 'junk')],
    ['STATE_DAMAGED', (bytes: Buffer) => bytes.subarray(0, bytes.length / 2)],
    ['STATE_DAMAGED', (bytes: Buffer) => bytes.fill(0xff, bytes.length - 4096)],
  ])('answers %s, and changes nothing (%#)', async (code, spoil) => {
    const { dir } = await finishedState();
    const copy = tempDir();
    writeFileSync(join(copy, 'crawl.db'), spoil(readFileSync(join(dir, 'crawl.db'))));
    const before = snapshot(copy);
    await expect(on(copy, { levelLimit: 2 }).spider.run()).rejects.toMatchObject({ code });
    expect(snapshot(copy)).toBe(before);
  });

  it.each([
    [new Date(), 'a Date object'],
    [{ list: [1n] }, 'a bigint'],
    [NaN, 'NaN'],
    [new Map(), 'a Map object'],
  ])('refuses an extra that it could not store: %#', async (value, flaw) => {
    const site = await serveTree(3);
    const follow = (page: Parameters<typeof followAll>[0]) =>
      page.addTargetRequest(new Request('/t1').putExtra('when', value));
    const stats = await on(tempDir(), {}, { follow }).spider.addUrl(`${site.url}/t0`).run();
    expect(stats.failures).toMatchObject([
      { problem: expect.stringContaining(`extra "when" of ${site.url}/t1 holds ${flaw}`) },
    ]);
  });

  it('can be queried, and has a format version', async () => {
    const { dir, site } = await finishedState();
    const database = new Database(join(dir, 'crawl.db'));
    expect(database.prepare('PRAGMA user_version').raw().all()).toEqual([[2]]);
    const rows = database.prepare('SELECT url, depth, state FROM pages ORDER BY url').raw().all();
    expect(rows).toEqual([0, 1, 2].map((n) => [`${site.url}/t${n}`, n === 0 ? 1 : 2, 'delivered']));
  });
});

describe("WebMagic's cache", () => {
  it('is imported once, whatever its cursor says, and left as it was', async () => {
    const [site, dir] = [await serve(() => 'page'), tempDir()];
    const list = `\ufeff${site.url}/a\r\n${site.url}/b\r\n\r\njavascript:void(0)\r\n${site.url}/a\r\n${site.url}/cut-sh`;
    writeFileSync(join(dir, 'shop.urls.txt'), list);
    writeFileSync(join(dir, 'shop.cursor.txt'), '1\n2\n7\n');
    await on(dir).spider.setUUID('shop').run();
    await on(dir).spider.setUUID('shop').run();
    expect(site.paths()).toEqual(['/a', '/b']);
    expect([readFileSync(join(dir, 'shop.urls.txt'), 'utf8'), existsSync(join(dir, 'shop.cursor.txt'))]).toEqual([
      list,
      true,
    ]);
  });

  it('must be named if there are several', async () => {
    const dir = tempDir();
    for (const name of ['a', 'b']) writeFileSync(join(dir, `${name}.urls.txt`), '');
    await expect(on(dir).spider.run()).rejects.toThrow('several WebMagic caches (a, b)');
  });
});
