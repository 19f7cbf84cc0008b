import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  createLogger,
  type Page,
  type PageError,
  type Pipeline,
  QueueScheduler,
  Request,
  type ResultItems,
  RetryLaterError,
  Site,
  Spider,
} from 'silkline';
import { describe, expect, it, vi } from 'vitest';
import { followAll, recordingSpider } from '../support/crawl.js';
import { pageOf, serve } from '../support/server.js';
import { treePage } from '../support/sites.js';

const serveTree = (size: number) => serve(({ path }) => treePage(path, size));
const pathOf = (item: ResultItems) => item.get<string>('path');

function listen(spider: Spider) {
  const heard = { successes: [] as string[], errors: [] as PageError[] };
  spider.setSpiderListeners([
    {
      onSuccess: (request) => heard.successes.push(new URL(request.getUrl()).pathname),
      onError: (_, error) => heard.errors.push(error),
    },
  ]);
  return heard;
}

describe('failures', () => {
  it('fails only the page whose processor throws, naming its URL and the cause', async () => {
    const site = await serveTree(7);
    const cause = new Error('no price');
    const { spider, paths } = recordingSpider({
      follow(page) {
        followAll(page);
        if (page.getUrl().get()!.endsWith('/t1')) throw cause;
      },
    });
    const heard = listen(spider);
    expect(await spider.addUrl(`${site.url}/t0`).run()).toMatchObject({ pages: 4, failed: 1 });
    expect(paths()).toEqual(['/t0', '/t2', '/t5', '/t6']);
    expect(heard.successes).toEqual(paths());
    expect(heard.errors).toMatchObject([
      { code: 'PROCESSOR_FAILED', message: `${site.url}/t1: the processor failed: no price`, cause },
    ]);
  });

  it('still follows the links of a page that fails in a pipeline', async () => {
    const site = await serveTree(7);
    const { spider, collector, paths } = recordingSpider();
    const picky = {
      process: async (item: ResultItems) => pathOf(item) === '/t1' && Promise.reject(new Error('bad row')),
    };
    const stats = await spider.setPipelines([picky, collector]).addUrl(`${site.url}/t0`).run();
    expect(paths()).toEqual(['/t0', '/t2', '/t3', '/t4', '/t5', '/t6']);
    expect(stats).toMatchObject({ pages: 6, items: 6, failedByCode: { PIPELINE_FAILED: 1 } });
  });

  it('stops after ten pages in a row fail in a pipeline, and leaves them queued', async () => {
    const site = await serveTree(63);
    const scheduler = new QueueScheduler();
    const { spider, collector, paths } = recordingSpider({ scheduler });
    const heard = listen(spider);
    const broken = { process: () => Promise.reject(new Error('no such table')) };
    const run = spider.setPipelines([broken]).addUrl(`${site.url}/t0`).run();
    await expect(run).rejects.toMatchObject({
      code: 'PIPELINE_BROKEN',
      message: expect.stringContaining('no such table'),
    });
    expect(site.paths().length).toBeLessThan(13);
    expect(heard.errors).toEqual([]);
    await spider.setPipelines([collector]).run();
    expect(new Set(paths()).size).toBe(63);
  });

  it('keeps a page that one pipeline rejects in its flush from the others', async () => {
    const site = await serveTree(3);
    const written: string[] = [];
    const file: Pipeline = { process() {}, flush: (pages) => void written.push(...pages.map(({ url }) => url)) };
    const database: Pipeline = {
      mayReject: true,
      process() {},
      flush: (pages) => ({
        rejected: new Map(pages.filter(({ url }) => url.endsWith('t1')).map((page) => [page, new Error('too long')])),
      }),
    };
    const stats = await recordingSpider().spider.setPipelines([file, database]).addUrl(`${site.url}/t0`).run();
    expect(written).toEqual([`${site.url}/t0`, `${site.url}/t2`]);
    expect(stats).toMatchObject({ pages: 2, items: 2, failures: [{ problem: 'the pipeline failed: too long' }] });
  });

  it('waits out an outage without fetching on, and gives each item once to the pipelines before it', async () => {
    const site = await serveTree(15);
    const { spider, paths } = recordingSpider({ threads: 2 });
    const fetchedAtEachTry: number[] = [];
    spider.addPipeline({
      process(item) {
        if (pathOf(item) === '/t0' && fetchedAtEachTry.push(site.paths().length) < 4) throw new RetryLaterError('away');
      },
    });
    expect(await spider.addUrl(`${site.url}/t0`).run()).toMatchObject({ pages: 15, failed: 0 });
    expect(paths()).toHaveLength(15);
    expect(Math.max(...fetchedAtEachTry)).toBeLessThanOrEqual(2);
  });

  it('stops when an outage outlasts the wait', async () => {
    const site = await serveTree(15);
    const away = { process: () => Promise.reject(new RetryLaterError('connection lost')) };
    const run = recordingSpider().spider.addPipeline(away).setOutageWait(200).addUrl(`${site.url}/t0`).run();
    await expect(run).rejects.toMatchObject({ code: 'OUTAGE', message: expect.stringContaining('connection lost') });
  });

  it('fetches nothing if a pipeline cannot open, and closes those that did', async () => {
    const site = await serveTree(1);
    const first = { process() {}, close: vi.fn() };
    const second = { process() {}, open: () => Promise.reject(new Error('read-only')), close: vi.fn() };
    await expect(recordingSpider().spider.setPipelines([first, second]).addUrl(site.url).run()).rejects.toThrow(
      'read-only',
    );
    expect([site.hits.length, first.close.mock.calls.length, second.close.mock.calls.length]).toEqual([0, 1, 0]);
  });

  it('logs the first few failures of a kind, with crawled text made harmless', async () => {
    const site = await serve(() => '\x1b[2Jboom\nerror: forged');
    const stream = new PassThrough();
    const { spider } = recordingSpider({ follow: (page) => Promise.reject(new Error(page.getRawText())) });
    await spider
      .setLogger(createLogger({ stream }))
      .startUrls([1, 2, 3, 4, 5].map((n) => `${site.url}/${n}`))
      .run();
    const lines = String(stream.read()).trimEnd().split('\n');
    expect(lines).toHaveLength(3);
    expect(lines[0]).toBe(`warn: ${site.url}/1: the processor failed: \\u001b[2Jboom\\nerror: forged`);
  });
});

describe('the run loop', () => {
  it('fetches no further ahead of a slow pipeline than it has threads', async () => {
    const site = await serveTree(31);
    let [done, ahead] = [0, 0];
    const slow = {
      async process() {
        await sleep(10);
        ahead = Math.max(ahead, site.paths().length - done++);
      },
    };
    await recordingSpider({ threads: 3 }).spider.addPipeline(slow).addUrl(`${site.url}/t0`).run();
    expect(ahead).toBeLessThanOrEqual(3);
  });

  it.each(['processor', 'pipeline'])('drains, flushes and then closes when a %s stops it', async (caller) => {
    const site = await serve(async ({ path }) => (await sleep(5), treePage(path, 1023)));
    const events: string[] = [];
    const stopAt = (who: string, url: string) => who === caller && url.endsWith('/t9') && spider.stop();
    const { spider, paths } = recordingSpider({
      threads: 4,
      follow: (page) => (stopAt('processor', page.getUrl().get()!), followAll(page)),
    });
    spider.addPipeline({
      process: (item) => stopAt('pipeline', pathOf(item)),
      flush: (pages, isLast) => void events.push(...pages.map(() => 'page'), ...(isLast ? ['last'] : [])),
      close: () => events.push('close'),
    });
    const stats = await spider
      .onClose(() => events.push('end'))
      .addUrl(`${site.url}/t0`)
      .run();
    expect(stats).toMatchObject({ closeReason: 'stopped', pages: site.paths().length });
    expect(stats.left).toBeGreaterThan(0);
    expect(events).toEqual([...paths().map(() => 'page'), 'last', 'close', 'end']);
  });

  it('stops when its signal is aborted', async () => {
    const site = await serveTree(1023);
    const controller = new AbortController();
    const { spider } = recordingSpider({ follow: (page) => (followAll(page), controller.abort()) });
    expect(await spider.addUrl(`${site.url}/t0`).run({ signal: controller.signal })).toMatchObject({
      pages: 1,
      closeReason: 'stopped',
    });
  });

  it('waits for URLs that are added while it runs, until told to end', async () => {
    const site = await serve(() => 'page');
    const { spider, paths } = recordingSpider();
    expect(spider.getStatus()).toBe('Init');
    const running = spider.setExitWhenComplete(false).addUrl(`${site.url}/a`).start();
    await vi.waitUntil(() => spider.getPageCount() === 1, { timeout: 20_000 });
    expect(spider.getStatus()).toBe('Running');
    expect(() => spider.thread(2)).toThrow('the spider is running');
    spider.addUrl(`${site.url}/b`).stopWhenComplete();
    expect(await running).toMatchObject({ closeReason: 'finished' });
    expect([paths(), spider.getStatus()]).toEqual([['/a', '/b'], 'Stopped']);
  });

  it('crawls a URL that a listener adds after the last page', async () => {
    const site = await serve(() => 'page');
    const { spider, paths } = recordingSpider();
    spider.setSpiderListeners([{ onSuccess: async () => (await sleep(20), spider.addUrl(`${site.url}/late`)) }]);
    await spider.addUrl(site.url).run();
    expect(paths()).toEqual(['/', '/late']);
  });

  it('follows links only within the allowed domains, and counts the rest', async () => {
    const other = await serve(() => 'other', { host: '127.0.0.2' });
    const site = await serve(({ path }) =>
      pageOf(path, ['/in', other.url, `/${'x'.repeat(20_000)}`, 'mailto:a@localhost']),
    );
    const stats = await recordingSpider({ site: Site.me().setAllowedDomains(['127.0.0.1']) })
      .spider.addUrl(site.url)
      .run();
    expect(stats).toMatchObject({ pages: 2, skipped: { offsite: 2, 'url-too-long': 2 } });
    expect(other.hits).toEqual([]);
  });

  it('follows no link without spawnUrl', async () => {
    const site = await serveTree(7);
    expect(await recordingSpider().spider.setSpawnUrl(false).addUrl(`${site.url}/t0`).run()).toMatchObject({
      pages: 1,
    });
  });
});

describe('a spider that is run again', () => {
  it("goes on with the server's cookies and the Site's headers", async () => {
    const site = await serve(({ path }) => ({
      body: treePage(path, 3),
      headers: { 'set-cookie': `${path.slice(1)}=1` },
    }));
    const follow = (page: Page) => (followAll(page), spider.stop());
    const { spider } = recordingSpider({ site: Site.me().addHeader('X-Key', 'k'), follow });
    spider.addUrl(`${site.url}/t0`);
    for (let run = 0; run < 3; run++) await spider.run();
    expect(site.hits.at(-1)).toMatchObject({ path: '/t2', headers: { cookie: 't0=1; t1=1', 'x-key': 'k' } });
  });

  it('goes on with the requests that a two-method scheduler had handed out', async () => {
    const site = await serveTree(15);
    const queue: Request[] = [];
    const scheduler = { push: (request: Request) => queue.push(request), poll: () => queue.shift() };
    const { spider, paths } = recordingSpider({ scheduler, threads: 4 });
    await spider.setMaxPages(5).addUrl(`${site.url}/t0`).run();
    await spider.setMaxPages(99).run();
    expect([paths().length, spider.getScheduler()]).toEqual([15, scheduler]);
  });

  it('still has its start URLs if it could not start', async () => {
    const site = await serveTree(3);
    const open = vi.fn<() => Promise<void>>().mockRejectedValueOnce(new Error('not yet'));
    const spider = recordingSpider()
      .spider.addPipeline({ open, process() {} })
      .addUrl(`${site.url}/t0`);
    await expect(spider.run()).rejects.toThrow('not yet');
    expect(await spider.run()).toMatchObject({ pages: 3 });
  });
});

describe('for await over items', () => {
  it('yields every item, and fetches no faster than they are taken', async () => {
    const site = await serveTree(15);
    const ahead: number[] = [];
    for await (const _ of recordingSpider({ threads: 2 }).spider.addUrl(`${site.url}/t0`).items()) {
      await sleep(5);
      ahead.push(site.paths().length - ahead.length - 1);
    }
    expect(ahead).toHaveLength(15);
    expect(Math.max(...ahead)).toBeLessThanOrEqual(2);
  });

  it.each(['break', 'throw'])('stops at a %s, and offers that item and the rest again', async (exit) => {
    const site = await serveTree(15);
    const { spider } = recordingSpider({ threads: 4 });
    const taken: string[] = [];
    try {
      for await (const item of spider.addUrl(`${site.url}/t0`).items()) {
        if (taken.length === 3 && exit === 'throw') throw new Error('no room');
        if (taken.length === 3) break;
        taken.push(pathOf(item));
      }
    } catch (error) {
      expect(error).toMatchObject({ message: 'no room' });
    }
    expect(spider.getStatus()).toBe('Stopped');
    for await (const item of spider.items()) taken.push(pathOf(item));
    expect([taken.length, new Set(taken).size]).toEqual([15, 15]);
  });
});

describe('expectations', () => {
  const crawl = async (pages: number, hasPrice: (n: number) => boolean, expectations: object) => {
    const site = await serveTree(pages);
    const flushed: string[] = [];
    const { spider } = recordingSpider({
      follow(page) {
        page.putField('price', hasPrice(Number(page.getHtml().css('title', 'text').get())) ? '5' : ' ');
        followAll(page);
      },
    });
    spider.addPipeline({ process() {}, flush: (group) => void flushed.push(...group.map(({ url }) => url)) });
    return { stats: await spider.setExpectations(expectations).addUrl(`${site.url}/t0`).run(), flushed, site };
  };

  it('lists what a finished run has missed', async () => {
    const { stats } = await crawl(20, (n) => n % 2 === 0, { minItems: 21, minFillRate: { price: 0.9, path: 1 } });
    expect(stats).toMatchObject({ closeReason: 'finished', pages: 20, fillRates: { price: 0.5, path: 1 } });
    expect(stats.missed).toEqual([
      'expected at least 21 items, and got 20',
      'expected field "price" in 90% of items, and it is in 50%',
    ]);
  });

  it('lets a sparse field be', async () => {
    const { stats } = await crawl(300, (n) => n % 10 === 0, { minFillRate: { price: 0.05 } });
    expect(stats).toMatchObject({ pages: 300, missed: [] });
  });

  it.each([
    [5, 0],
    [1000, 0],
    [1000, 100],
  ])('writes no blank of %i pages once the field stops matching at page %i', async (pages, from) => {
    const { stats, flushed, site } = await crawl(pages, (n) => n < from, { minFillRate: { price: 0.9 } });
    expect(stats).toMatchObject({
      closeReason: 'expectation-missed',
      missed: [expect.stringContaining('"price" was blank')],
    });
    expect(flushed.filter((url) => Number(url.split('/t')[1]) >= from)).toEqual([]);
    expect(site.paths().length).toBeLessThan(from + 40);
  });
});

describe('mistakes', () => {
  const spider = () => Spider.create({ process() {} });

  it.each([
    [() => spider().addUrl('example.com'), '"example.com" is not a URL to crawl'],
    [() => spider().addUrl('ftp://me:secret@example.com/'), '"ftp://me:***@example.com/" is not a URL'],
    [() => spider().thread(0), 'thread must be a whole number of at least 1, not 0'],
    [() => spider().addPipeline(class {} as never), 'a pipeline must be an object with a process method'],
    [() => spider().setExpectations({ minFillRate: { a: 90 } }), 'the fill rate of a must be from 0 to 1, not 90'],
    [
      () => Site.me().setCharset('klingon'),
      "a charset must be a name such as utf-8, gbk or windows-1252, not 'klingon'",
    ],
    [() => Site.me().setAllowedDomains(['https://example.com/']), 'a domain must be a host name'],
    [() => new Request('/').addHeader('X-Note', 'a\r\nHost: b'), 'the value of header X-Note must be one line'],
    [() => new Request('/').addCookie('a', 'b; admin=1'), 'the value of cookie a must be text without ";"'],
  ])('are named at once: %#', (mistake, message) => {
    expect(mistake).toThrow(message);
  });

  it('says so when a scheduler drops a request that it has polled, instead of waiting for ever', async () => {
    class Dropping extends QueueScheduler {
      override poll() {
        super.poll();
        return null;
      }
    }
    const site = await serveTree(1);
    const run = spider()
      .setScheduler(new Dropping())
      .addUrl(site.url)
      .run({ signal: AbortSignal.timeout(3000) });
    await expect(run).rejects.toThrow('filter in pushWhenNoDuplicate');
  });

  it('asks for a domain when headers would have several sites to go to', async () => {
    const run = recordingSpider({ site: Site.me().addHeader('Authorization', 'x') })
      .spider.addUrl('http://127.0.0.1:1/', 'http://localhost:1/')
      .run();
    await expect(run).rejects.toThrow('name its domain with site.setDomain');
  });
});
