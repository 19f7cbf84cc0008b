import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Page } from 'silkline';
import { describe, expect, it } from 'vitest';
import { pageOf, redirectTo, serve } from './support/server.js';
import { cyclicDepths, serveCyclicSite, treePage } from './support/sites.js';
import { tempDir } from './support/temp.js';

// A worker thread runs the built package, so the main thread must use that copy too.
const BUILT = new URL('../dist/index.js', import.meta.url).href;
const { AxiosDownloader, CollectorPipeline, createLogger, QueueScheduler, Site, Spider } = (await import(
  BUILT
)) as typeof import('silkline');

/** A spider whose workers run `body` for each page, after giving it an item and following its links. */
function spiderWith(body = '', { site = Site.me(), source = '' } = {}) {
  const module = join(tempDir(), 'processor.ts');
  writeFileSync(
    module,
    source ||
      `import { threadId } from 'node:worker_threads';
      import { type Page, Request, Spider } from 'silkline';
      const spider: Spider = Spider.create({
        process(page: Page) {
          const path = new URL(page.getUrl().get()).pathname;
          page.putField('path', path);
          page.putField('threadId', threadId);
          page.addTargetRequests(page.getHtml().links().all());
          ${body}
        },
      });
      export default spider;`,
  );
  const collector = new CollectorPipeline();
  const spider = Spider.create({ getSite: () => site, process: () => expect.unreachable() });
  spider
    .setWorkers({ count: 2, module })
    .setLogger(createLogger({ level: 'silent' }))
    .addPipeline(collector)
    .thread(16);
  return { spider, rows: () => collector.getCollected().map((item) => item.getAll()) };
}

describe('worker threads', () => {
  it('keep depth exact on the cyclic site, and all take part', async () => {
    const site = await serveCyclicSite();
    const { spider, rows } = spiderWith();
    const stats = await spider
      .setScheduler(new QueueScheduler({ startDepth: 0, levelLimit: 5 }))
      .addUrl(`${site.url}/0`)
      .run();
    expect(
      rows()
        .map((row) => row.path as string)
        .sort(),
    ).toEqual([...cyclicDepths(5).keys()].map((n) => `/${n}`).sort());
    expect(Object.values(stats.pagesByDepth)).toEqual([1, 3, 12, 47, 181, 641]);
    expect(new Set(rows().map((row) => row.threadId)).size).toBe(2);
  });

  it('with whenBusy, join a busy main thread and leave it a share', async () => {
    const site = await serve(() => 'page');
    const module = join(tempDir(), 'slow.mjs');
    writeFileSync(
      module,
      `import { threadId } from 'node:worker_threads';
      export default {
        isSlow: true,
        process(page) {
          page.addItem({ url: page.getUrl(), threadId });
          for (const end = performance.now() + (this.isSlow ? 4 : 0); performance.now() < end;);
        },
      };`,
    );
    const { default: processor } = await import(module);
    const rows: { url: string; threadId: number }[] = [];
    const urls = Array.from({ length: 2000 }, (_, n) => `${site.url}/${n}`);
    await Spider.create(processor)
      .setWorkers({ count: 1, module, whenBusy: true })
      .addPipeline({
        process(item) {
          rows.push(item.getAll() as never);
          if (item.get('threadId') !== 0) processor.isSlow = false;
        },
      })
      .addUrl(...urls)
      .thread(16)
      .run();
    expect(rows.map(({ url }) => url).sort()).toEqual(urls.sort());
    const joinedAt = rows.findIndex(({ threadId }) => threadId !== 0);
    expect(joinedAt).toBeGreaterThan(16);
    expect(rows.slice(joinedAt + 50).some(({ threadId }) => threadId === 0)).toBe(true);
  });

  it.each([0, 2])(
    'get large bodies whole with %i workers, as does a middleware that keeps the pages',
    async (count) => {
      const bodyOf = (path: string) => `<title>${path}</title>${'é'.repeat(200_000)}`;
      const site = await serve(({ path }) => ({
        headers: { 'content-encoding': 'gzip' },
        body: gzipSync(bodyOf(path)),
      }));
      const module = join(tempDir(), 'text.mjs');
      writeFileSync(module, 'export default { process: (page) => page.putField("text", page.getRawText()) };');
      const { default: processor } = await import(module);
      const paths = Array.from({ length: 12 }, (_, n) => `/${n}`);
      const expected = paths.map(bodyOf).sort();
      for (const keeps of [false, true]) {
        const [texts, kept]: [unknown[], Page[]] = [[], []];
        const spider = Spider.create(processor).setWorkers({ count, module }).thread(12);
        if (keeps) {
          spider.addMiddleware({
            async intercept(request, next) {
              const page = await next(request);
              if (!request.getUrl().endsWith('robots.txt')) kept.push(page);
              return page;
            },
          });
        }
        await spider
          .addPipeline({ process: (item) => void texts.push(item.get('text')) })
          .addUrl(...paths.map((path) => site.url + path))
          .run();
        expect((texts as string[]).sort()).toEqual(expected);
        if (keeps) expect(kept.map((page) => page.getBytes().toString()).sort()).toEqual(expected);
      }
    },
  );

  it("share one cookie jar, and the main thread's Site", async () => {
    const site = await serve(({ path, headers }) => {
      if (path === '/login') return redirectTo('/t0', 302, { 'set-cookie': 'session=1' });
      return headers.cookie === 'session=1' && headers['x-key'] === 'k'
        ? { status: 418, body: treePage(path, 63) }
        : 403;
    });
    const { spider } = spiderWith('', { site: Site.me().addHeader('X-Key', 'k').setAcceptStatCode([418]) });
    expect(await spider.addUrl(`${site.url}/login`).run()).toMatchObject({ pages: 63, failed: 0 });
  });

  it('hand over items and links unchanged', async () => {
    const site = await serve(() => 'page');
    const { spider, rows } = spiderWith(`
      if (path === '/') page.addTargetRequest(new Request('/next').keepDepth().putExtra('from', { list: [1] }));
      else page.addItem({ extras: page.getRequest().getExtras(), big: 2n ** 70n, at: new Date(5), bytes: [Buffer.from('é')], url: new URL('http://localhost') });`);
    await spider.addUrl(site.url).run();
    const extras = { depth: 1, from: { list: [1] } };
    expect(rows().at(-1)).toEqual({
      extras,
      big: 2n ** 70n,
      at: new Date(5),
      bytes: [Buffer.from('é')],
      url: 'http://localhost/',
    });
  });

  it('fail only the page that throws, or whose item cannot cross', async () => {
    const site = await serve(({ path }) => pageOf(path, ['/throws', '/function', '/fine']));
    const { spider } = spiderWith(`
      if (path === '/throws') throw new Error('no price');
      if (path === '/function') page.putField('f', () => {});`);
    const stats = await spider.addUrl(site.url).run();
    expect(stats).toMatchObject({ pages: 2, failedByCode: { PROCESSOR_FAILED: 2 } });
    expect(stats.failures).toContainEqual(expect.objectContaining({ problem: 'the processor failed: no price' }));
  });

  it("leave the user's own downloader in charge", async () => {
    const site = await serve(({ path }) => treePage(path, 15));
    const [inner, urls] = [new AxiosDownloader(), [] as string[]];
    const { spider, rows } = spiderWith();
    spider.setDownloader({ download: (request, task) => (urls.push(request.getUrl()), inner.download(request, task)) });
    await spider.addUrl(`${site.url}/t0`).run();
    expect([urls.length, rows().length]).toEqual([site.hits.length, 15]);
  });

  it('pass on addUrl and stop', async () => {
    const site = await serve(({ path }) => (path === '/' ? 'home' : treePage(path, 100_000)));
    const { spider } = spiderWith(
      `if (path === '/') spider.addUrl('${site.url}/t0'); else if (path === '/t2') spider.stop();`,
    );
    expect(await spider.addUrl(site.url).run()).toMatchObject({ closeReason: 'stopped', failed: 0 });
  });

  it('stop the crawl if one dies', async () => {
    const site = await serve(() => 'page');
    await expect(spiderWith('process.exit(7)').spider.addUrl(site.url).run()).rejects.toThrow('exited with code 7');
  });

  it.each([
    ['export default 5', 'its default export is 5'],
    ["import { Spider } from 'silkline'; await Spider.create({ process() {} }).run()", 'it should only export one'],
  ])('refuse the module %j before any fetch', async (source, message) => {
    const site = await serve(() => 'page');
    await expect(spiderWith('', { source }).spider.addUrl(site.url).run()).rejects.toThrow(message);
    expect(site.hits).toEqual([]);
  });
});
