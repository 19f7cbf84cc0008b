import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  CompositePipeline,
  CsvPipeline,
  FileCacheQueueScheduler,
  FolderPipeline,
  JsonArrayPipeline,
  JsonFilePipeline,
  JsonLinesPipeline,
  MatchOther,
  type PageRef,
  type Pipeline,
  RedisPipeline,
  RedisScheduler,
  type ResultItems,
  RetryLaterError,
  type Scheduler,
  SilklineError,
  SqlPipeline,
  ValidatingPipeline,
} from 'silkline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { redisForTest } from '../redis/support.js';
import { hasRedis } from '../support/redis.js';
import { servePaginatedSite } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { csvRows, jsonLines, listSpider, numbersIn, silent, upTo } from './support.js';

/** Counts its pages in its checkpoint. */
class Counter implements Pipeline {
  pages = 0;
  constructor(readonly outputId?: string) {}
  open = (_: unknown, checkpoint: any) => void (this.pages = checkpoint?.pages ?? this.pages);
  process() {}
  flush = (pages: readonly PageRef[]) => ({ checkpoint: { pages: (this.pages += pages.length) } });
}
class Renamed extends Counter {}

async function setUp(schedulerFor = (dir: string): Scheduler => new FileCacheQueueScheduler(join(dir, 'state'))) {
  const [site, dir] = [await servePaginatedSite(10), tempDir()];
  const warnings: string[] = [];
  const logger = { ...(silent as Console), warn: (message: string) => void warnings.push(message), error() {} };
  const crawl = (pipelines: Pipeline[], stopAt = -1) =>
    listSpider(site.url, { process() {} }, schedulerFor(dir), (n, spider) => n === stopAt && spider.stop())
      .setPipelines(pipelines.length > 0 ? pipelines : [{ process() {} }])
      .setLogger(logger)
      .run();
  const expectRefusal = async (pipelines: Pipeline[], code: string, words: string) => {
    const hits = site.hits.length;
    await expect(crawl(pipelines)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
    expect(site.hits).toHaveLength(hits);
  };
  return { site, at: (name: string) => join(dir, name), crawl, expectRefusal, warnings };
}

describe('a resume', () => {
  test.each([
    ['o.jsonl', JsonLinesPipeline],
    ['o.json', JsonArrayPipeline],
    ['o.csv', CsvPipeline],
    ['rows', FolderPipeline],
    ['items', JsonFilePipeline],
  ])('is refused without %s, or with it deleted, and finds it after a move', async (name, Output) => {
    const { at, crawl, expectRefusal } = await setUp();
    await crawl([new Output(at(name))], 5);
    await expectRefusal([], 'OUTPUT_MISSING', at(name));
    await expectRefusal([new Output(at('other'))], 'OUTPUT_MISSING', at(name));
    renameSync(at(name), at('moved'));
    await expectRefusal([new Output(at(name))], 'OUTPUT_CHANGED', at(name));
    expect([existsSync(at(name)), existsSync(at('other'))]).toEqual([false, false]);
    class Mine extends (Output as typeof JsonLinesPipeline) {}
    expect(await crawl([new Mine(at('moved'))])).toMatchObject({ items: 90 });
  });

  test('is refused if a folder has lost one file', async () => {
    const { site, at, crawl, expectRefusal } = await setUp();
    await crawl([new FolderPipeline(at('rows'))], 5);
    rmSync(at(`rows/127.0.0.1+${site.port}/list/2+3.json`));
    await expectRefusal([new FolderPipeline(at('rows'))], 'OUTPUT_CHANGED', '53 of the 54 files');
  });

  test("is refused if a folder has lost one of a recrawl's files, whatever is left of the last run's", async () => {
    const { site, at, crawl, expectRefusal } = await setUp(
      (dir) => new FileCacheQueueScheduler(join(dir, 'state'), { start: 'recrawl' }),
    );
    for (const stopAt of [-1, 2, 5]) await crawl([new FolderPipeline(at('rows'))], stopAt);
    rmSync(at(`rows/127.0.0.1+${site.port}/list/2+3.json`));
    await expectRefusal([new FolderPipeline(at('rows'))], 'OUTPUT_CHANGED', '53 of the 54 files');
  });

  test('tells two pipelines of a class apart by their fields, in any order', async () => {
    const { crawl } = await setUp();
    const counter = (pages: number) => Object.assign(new Counter(), { pages });
    await crawl([counter(100), counter(200)], 2);
    const swapped = [counter(200), counter(100)];
    await crawl(swapped);
    expect(swapped.map(({ pages }) => pages)).toEqual([210, 110]);
  });

  test('asks for the ids of two pipelines that look alike, but only if they keep checkpoints', async () => {
    const { crawl, expectRefusal } = await setUp();
    const plain = () => [1, 2].map(() => ({ process() {}, flush() {} }));
    await crawl([...plain(), new Counter(), new Counter()], 2);
    await expectRefusal([...plain(), new Counter(), new Counter()], 'OUTPUT_MISSING', 'give each an outputId');
    const named = [new Counter('a'), new Counter('b')];
    await crawl([...plain(), ...named]);
    expect(named.map(({ pages }) => pages)).toEqual([10, 10]);
  });

  test('does not go on in another format with a file that was renamed', async () => {
    const { at, crawl, expectRefusal } = await setUp();
    await crawl([new JsonLinesPipeline(at('o.jsonl'))], 5);
    renameSync(at('o.jsonl'), at('o'));
    for (const Output of [JsonArrayPipeline, CsvPipeline])
      await expectRefusal([new Output(at('o'))], 'OUTPUT_CHANGED', 'another format');
  });

  test('takes a new output before the old ones, and says what that lacks', async () => {
    const { at, crawl, warnings } = await setUp();
    await crawl([new JsonLinesPipeline(at('a')), new CsvPipeline(at('b'))], 5);
    await crawl([new JsonLinesPipeline(at('new')), new CsvPipeline(at('b')), new JsonLinesPipeline(at('a'))]);
    expect([jsonLines(at('a')), csvRows(at('b')), jsonLines(at('new'))].map(numbersIn)).toEqual([
      upTo(90),
      upTo(90),
      upTo(90).slice(54),
    ]);
    expect(warnings).toEqual([expect.stringContaining(`${at('new')} is new to this crawl`)]);
  });

  test("knows a user's pipeline by its outputId, or else by its class", async () => {
    const { crawl, expectRefusal } = await setUp();
    const starting = (pages: number, counter: Counter) => Object.assign(counter, { pages });
    await crawl([starting(100, new Counter('a')), starting(200, new Counter('b')), new Counter()], 2);
    await expectRefusal([new Counter('a'), new Counter('b'), new Renamed()], 'OUTPUT_MISSING', "outputId 'Counter'");
    await crawl([new Counter(), new Counter('b'), new Counter('c'), new Counter('a')], 5);
    const last = [new Renamed('Counter'), new Renamed('b'), new Renamed('a'), new Renamed('c')];
    await crawl(last);
    expect(last.map(({ pages }) => pages)).toEqual([10, 210, 110, 7]);
  });

  test('does not guess which of two pipelines of a class is the new one', async () => {
    const { crawl, expectRefusal } = await setUp();
    await crawl([new Counter()], 2);
    await expectRefusal([new Counter(), new Counter()], 'OUTPUT_MISSING', 'Counter');
  });

  test('accounts for the parts of a composite, in any order', async () => {
    const { at, crawl, expectRefusal } = await setUp();
    class Part extends JsonLinesPipeline {
      match = () => true;
      processResult = (item: ResultItems) => (this.process(item), MatchOther.YES);
    }
    const composite = (...names: string[]) =>
      new CompositePipeline().setSubPipeline(...names.map((name) => new Part(at(name))));
    await crawl([composite('a', 'b')], 5);
    await expectRefusal([composite('b')], 'OUTPUT_MISSING', at('a'));
    await crawl([composite('c', 'b', 'a')]);
    expect(['a', 'b', 'c'].map((name) => jsonLines(at(name)).length)).toEqual([90, 90, 36]);
  });

  test('hands back the entries that a pipeline stored piece by piece', async () => {
    const { crawl } = await setUp();
    const opened: unknown[] = [];
    const pipeline: Pipeline = {
      open: (_task, _checkpoint, entries) => opened.push(entries),
      process() {},
      flush: (pages) => ({
        checkpoint: {},
        entries: Object.fromEntries(pages.map(({ url }) => (url.endsWith('2') ? ['0', null] : [url.at(-1), 'x']))),
      }),
    };
    for (const stopAt of [1, 3, -1]) await crawl([pipeline], stopAt);
    expect(opened).toEqual([{}, { 0: 'x', 1: 'x' }, { 1: 'x', 3: 'x' }]);
  });

  test.runIf(hasRedis())('with Redis, is refused with no output, though each worker may have its own', async () => {
    const { url } = await redisForTest();
    const { at, crawl, expectRefusal } = await setUp(() => new RedisScheduler(url, { name: 'shop' }));
    await crawl([new JsonLinesPipeline(at('a'))], 2);
    await expectRefusal([], 'OUTPUT_MISSING', at('a'));
    await expectRefusal([new Counter()], 'OUTPUT_MISSING', at('a'));
    await crawl([new JsonLinesPipeline(at('b'))], 5);
    renameSync(at('a'), at('moved'));
    await crawl([new JsonLinesPipeline(at('moved'))]);
    expect(numbersIn([...jsonLines(at('moved')), ...jsonLines(at('b'))])).toEqual(upTo(90));
    expect(readdirSync(at(''))).toEqual(['b', 'moved']);
  });

  test.runIf(hasRedis())(
    'into a Redis list goes on after its items were taken, but not after Redis lost them',
    async () => {
      const { url, client } = await redisForTest();
      const { crawl, expectRefusal } = await setUp();
      await crawl([new RedisPipeline({ url, name: 'shop' })], 2);
      await client.del('shop:items');
      await crawl([new RedisPipeline({ url, name: 'shop' })], 5);
      await client.del(await client.keys('*shop:items*'));
      await expectRefusal([new RedisPipeline({ url, name: 'shop' })], 'OUTPUT_CHANGED', 'has lost items');
    },
  );
});

describe('items that are refused', () => {
  const isBad = (n: number) => n >= 9 && n < 9 * 31;
  const REFUSERS: Record<string, (path: string) => Pipeline[]> = {
    'for lack of a key': (path) => [
      { process: (item) => isBad(item.get('n')) || item.put('sku', item.get('n')) },
      new SqlPipeline({ url: `sqlite:${path}`, key: ['sku'] }),
    ],
    'by a schema': () => [new ValidatingPipeline(z.object({ n: z.number().refine((n) => !isBad(n)) }))],
    "by a user's pipeline": () => [
      { process: (item) => isBad(item.get('n')) && Promise.reject(new SilklineError('INVALID_ITEM', 'no price')) },
    ],
    'by any throw': () => [{ process: (item) => isBad(item.get('n')) && Promise.reject(new Error('no price')) }],
    'in a flush': () => [
      {
        mayReject: true,
        process() {},
        flush: (pages) => ({
          rejected: new Map(
            pages.filter(({ url }) => isBad(9 * Number(url.split('/').at(-1)))).map((page) => [page, 'no']),
          ),
        }),
      },
    ],
  };

  test.each(Object.keys(REFUSERS))('%s fail their pages, however many are adjacent', async (how) => {
    const site = await servePaginatedSite(35);
    const spider = listSpider(site.url, { process() {} }).setPipelines(REFUSERS[how](join(tempDir(), 'o.db')));
    expect(await spider.run()).toMatchObject({ closeReason: 'finished', pages: 5, failed: 30 });
  });
});

test.each([
  ['first', (page: number) => page < 20],
  ['last', (page: number) => page >= 10],
])('a pipeline that throws at each of the %s pages stops the crawl only once', async (_, isBad) => {
  const [site, dir] = [await servePaginatedSite(30), tempDir()];
  const picky: Pipeline = { process: (item) => isBad(item.get<number>('n') / 9) && Promise.reject(new Error('no')) };
  const crawl = () => listSpider(site.url, picky, new FileCacheQueueScheduler(dir)).run();
  await expect(crawl()).rejects.toMatchObject({ code: 'PIPELINE_BROKEN' });
  expect(await crawl()).toMatchObject({ closeReason: 'finished', pages: 10, failed: 20 });
});

test('a slow loop over the items is no stalled pipeline, even after a stop', async () => {
  const site = await servePaginatedSite(1);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const warn = vi.fn();
  const spider = listSpider(site.url, { process() {} }).setLogger({ ...(silent as Console), warn });
  const numbers = [];
  for await (const item of spider.items()) {
    if (numbers.push(item.get('n')) === 3) spider.stop();
    await vi.advanceTimersByTimeAsync(60_000);
  }
  expect([numbers, warn.mock.calls, (await spider.getCounts()).pages]).toEqual([upTo(9), [], 1]);
});

test('the body of a loop over the items can close the spider', async () => {
  const spider = listSpider((await servePaginatedSite(3)).url, { process() {} });
  for await (const _ of spider.items()) await spider.close();
  expect(spider.getStatus()).toBe('Stopped');
});

test('an outage in one part of a composite repeats no flush of another', async () => {
  const { crawl } = await setUp();
  const part = { match: () => true, processResult: () => MatchOther.YES };
  const counter = Object.assign(new Counter(), part);
  let outages = 1;
  const flaky = {
    ...part,
    flush(pages: readonly PageRef[]) {
      if (pages.length > 0 && outages-- > 0) throw new RetryLaterError();
    },
  };
  await crawl([new CompositePipeline().setSubPipeline(counter, flaky)]);
  expect([counter.pages, outages < 1]).toEqual([10, true]);
});

test('a pipeline hears how the run ended before it closes, and can add to what was missed', async () => {
  const { crawl } = await setUp();
  const calls: string[] = [];
  const pipeline: Pipeline = {
    process() {},
    finish: ({ closeReason, items }) => (calls.push(`${closeReason} ${items}`), { missed: 'too few' }),
    close: () => calls.push('close'),
  };
  await crawl([pipeline], 1);
  expect((await crawl([pipeline])).missed).toEqual(['too few']);
  expect(calls).toEqual(['stopped 18', 'close', 'finished 90', 'close']);
});

test.each(['open', 'flush', 'finish', 'close'])(
  'a %s that never returns is named, and a stop ends the crawl',
  async (method) => {
    const site = await servePaginatedSite(1);
    vi.useFakeTimers({
      toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'],
      shouldAdvanceTime: true,
    });
    onTestFinished(() => void vi.useRealTimers());
    let reached!: () => void;
    const hanging = new Promise<void>((resolve) => (reached = resolve));
    const hang = (pages: unknown[]) => (method === 'flush' && pages.length === 0 ? undefined : new Promise(reached));
    const warnings: string[] = [];
    const spider = listSpider(site.url, { outputId: 'stuck', process() {}, [method]: hang });
    const warn = (message: string) => void warnings.push(message);
    const ended = spider
      .setLogger({ ...(silent as Console), warn })
      .run()
      .catch((error) => error);
    await hanging;
    await vi.advanceTimersByTimeAsync(25_000);
    const page = method === 'flush' ? `${site.url}/list/0: ` : '';
    expect(warnings).toEqual([expect.stringContaining(`${page}the ${method} of pipeline stuck has not returned`)]);
    spider.stop();
    await vi.advanceTimersByTimeAsync(15_000);
    expect(await ended).toMatchObject(method === 'flush' ? { closeReason: 'stopped', left: 1 } : { code: 'STALLED' });
  },
);
