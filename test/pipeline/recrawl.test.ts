import { cpSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  CsvPipeline,
  type DurableSchedulerOptions,
  FileCacheQueueScheduler,
  JsonArrayPipeline,
  JsonLinesPipeline,
  type Pipeline,
  RedisScheduler,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { redisForTest } from '../redis/support.js';
import { cli } from '../support/cli.js';
import { hasRedis } from '../support/redis.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { csvRows, jsonLines, listSpider, read } from './support.js';

/** A chain of `pages` pages with an item each, whose numbers tell the night. With none, it answers 503. */
async function serveNights() {
  const tonight = { night: 0, pages: 0 };
  const site = await serve(({ path }) => {
    const n = Number(path.split('/')[2]);
    if (tonight.pages === 0) return 503;
    return `${pageOf(n, n + 1 < tonight.pages ? [`/list/${n + 1}`] : [])}<li>${tonight.night}</li>`;
  });
  return { site, nextNight: (pages: number) => Object.assign(tonight, { night: tonight.night + 1, pages }) };
}

interface Night extends DurableSchedulerOptions {
  replace?: boolean;
  stopAt?: number;
  minItems?: number;
  also?: Pipeline;
}

describe.each([
  { Output: JsonLinesPipeline, extension: 'jsonl', rowsIn: jsonLines },
  { Output: JsonArrayPipeline, extension: 'json', rowsIn: (path: string) => JSON.parse(read(path)) },
  { Output: CsvPipeline, extension: 'csv', rowsIn: csvRows },
])('a recrawl into $extension', ({ Output, extension, rowsIn }) => {
  async function setUp() {
    const [{ site, nextNight }, dir, state] = [await serveNights(), tempDir(), tempDir()];
    const [main, partial] = [`o.${extension}`, `o.partial.${extension}`].map((name) => join(dir, name));
    const crawl = ({ replace, stopAt, minItems, also = { process() {} }, ...options }: Night = {}) => {
      const scheduler = new FileCacheQueueScheduler(state, { start: 'recrawl', ...options });
      const spider = listSpider(site.url, also, scheduler, (n) => n === stopAt && spider.stop());
      spider.getSite().setRetryTimes(0);
      return spider.addPipeline(new Output(main, { replace })).setExpectations({ minItems }).run();
    };
    /** The night of each row of each file, such as ['1111', '2']. */
    const files = () =>
      readdirSync(dir).map((name) =>
        rowsIn(join(dir, name))
          .map(({ n }: any) => n)
          .join(''),
      );
    nextNight(4);
    await crawl();
    return { nextNight, crawl, files, main, partial, state };
  }

  test('keeps the file through bad nights, and replaces it on one with half as many rows', async () => {
    const { nextNight, crawl, files, partial } = await setUp();
    nextNight(0);
    expect((await crawl()).missed).toEqual([expect.stringMatching(/has 0 rows and the last had 4/)]);
    expect(files()).toEqual(['1111', '']);
    nextNight(1);
    expect((await crawl()).missed).toEqual([expect.stringContaining(partial)]);
    expect(files()).toEqual(['1111', '3']);
    nextNight(2);
    expect([(await crawl()).missed, files()]).toEqual([[], ['44']]);
  });

  test('keeps it after a missed expectation, until replace accepts the rows', async () => {
    const { nextNight, crawl, files } = await setUp();
    nextNight(3);
    expect([(await crawl({ minItems: 4 })).missed.length, files()]).toEqual([2, ['1111', '222']]);
    expect([(await crawl({ start: 'resume' })).missed, files()]).toEqual([[], ['222']]);
    nextNight(1);
    await crawl();
    expect([(await crawl({ start: 'resume' })).missed.length, files()]).toEqual([1, ['222', '3']]);
    expect([(await crawl({ start: 'resume', replace: true })).missed, files()]).toEqual([[], ['3']]);
    nextNight(0);
    expect([(await crawl({ replace: true })).missed, files()]).toEqual([[], ['']]);
  });

  test('that is stopped goes on in the partial file, and is refused without it', async () => {
    const { nextNight, crawl, files, partial } = await setUp();
    nextNight(5);
    expect([(await crawl({ stopAt: 2 })).missed, files()]).toEqual([[], ['1111', '222']]);
    renameSync(partial, `${partial}.away`);
    await expect(crawl()).rejects.toMatchObject({ code: 'OUTPUT_CHANGED' });
    renameSync(`${partial}.away`, partial);
    await crawl();
    expect(files()).toEqual(['22222']);
  });

  test.each(['resume', 'recrawl'] as const)(
    'allows a %s after a kill just after the file was replaced',
    async (start) => {
      const { nextNight, crawl, files, state } = await setUp();
      const before = tempDir();
      nextNight(3);
      await crawl({ also: { process() {}, finish: () => cpSync(state, before, { recursive: true }) } });
      rmSync(state, { recursive: true });
      cpSync(before, state, { recursive: true });
      nextNight(2);
      expect([(await crawl({ start })).missed, files()]).toEqual([[], [start === 'resume' ? '222' : '33']]);
    },
  );

  test("overwrites nobody else's data, and a fresh start takes the partial file away", async () => {
    const { nextNight, crawl, files, main, partial } = await setUp();
    nextNight(4);
    writeFileSync(partial, 'mine');
    await expect(crawl()).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    rmSync(partial);
    await crawl({ stopAt: 1 });
    const whole = read(main);
    writeFileSync(main, 'mine');
    expect([(await crawl()).missed, read(main)]).toEqual([[expect.stringContaining('has changed')], 'mine']);
    writeFileSync(main, whole);
    nextNight(1);
    await crawl({ start: 'fresh' });
    expect(files()).toEqual(['3']);
  });
});

test.runIf(hasRedis())("a worker's file is judged by the whole run's items, not by its own share", async () => {
  const [{ site, nextNight }, dir, { url }] = [await serveNights(), tempDir(), await redisForTest()];
  const work = (name: string, stopAt = -1) => {
    const scheduler = new RedisScheduler(url, { name: 'shop', start: 'recrawl' });
    return listSpider(
      site.url,
      new JsonLinesPipeline(join(dir, name)),
      scheduler,
      (n, spider) => n === stopAt && spider.stop(),
    ).run();
  };
  nextNight(6);
  await work('a');
  nextNight(6);
  await work('b', 4);
  expect([(await work('a')).missed, jsonLines(join(dir, 'a'))]).toEqual([[], [{ n: 2 }]]);
  nextNight(2);
  expect([(await work('a')).missed.length, jsonLines(join(dir, 'a'))]).toEqual([1, [{ n: 2 }]]);
});

test('the command exits 3 on a night of 503, and keeps both files', async () => {
  const [{ site, nextNight }, cwd] = [await serveNights(), tempDir()];
  const crawl = [
    'crawl',
    `${site.url}/list/0`,
    '--state',
    'state',
    '--recrawl',
    '--retries',
    '0',
    '-o',
    'o.jsonl',
    '-o',
    'o.csv',
  ];
  const texts = () => ['o.jsonl', 'o.csv'].map((name) => read(join(cwd, name)));
  nextNight(3);
  expect((await cli(crawl, { cwd })).code).toBe(0);
  const good = texts();
  nextNight(0);
  expect(await cli(crawl, { cwd })).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/o\.partial\.csv.*--replace/),
  });
  expect([texts(), jsonLines(join(cwd, 'o.jsonl')).length]).toEqual([good, 3]);
});
