import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import {
  CsvPipeline,
  type DurableSchedulerOptions,
  FileCacheQueueScheduler,
  JsonArrayPipeline,
  JsonLinesPipeline,
  type Pipeline,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { servePaginatedSite } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { csvRows, jsonLines, listSpider, numbersIn, read, stage, taskOf, upTo } from './support.js';

const FORMATS = [
  { Output: JsonLinesPipeline, name: 'out.jsonl', rowsIn: jsonLines },
  { Output: JsonArrayPipeline, name: 'out.json', rowsIn: (path: string) => JSON.parse(read(path)) },
  { Output: CsvPipeline, name: 'out.csv', rowsIn: csvRows },
];

describe.each(FORMATS)('$name', ({ Output, name, rowsIn }) => {
  async function setUp() {
    const site = await servePaginatedSite(10);
    const dir = tempDir();
    const crawl = ({
      folder = dir,
      replace = false,
      stopAt = -1,
      ...options
    }: DurableSchedulerOptions & { folder?: string; replace?: boolean; stopAt?: number } = {}) =>
      listSpider(
        site.url,
        new Output(join(folder, name), { replace }),
        new FileCacheQueueScheduler(join(folder, 'state'), options),
        (n, spider) => n === stopAt && spider.stop(),
      ).run();
    return { site, dir, path: join(dir, name), crawl };
  }

  /** A copy of a folder as a kill would leave it: after a flush whose checkpoint was never stored. */
  async function killedAfter(committedPages: number) {
    const [dir, copy] = [tempDir(), tempDir()];
    const task = taskOf({ state: 'file' });
    const output = new Output(join(dir, name));
    await output.open(task);
    const { checkpoint } = await output.flush(upTo(committedPages).map((n) => stage(output, n, { n })));
    await output.flush([stage(output, 8, { n: 8 }, { n: 9 })]);
    cpSync(dir, copy, { recursive: true });
    await output.close();
    truncateSync(join(copy, name), statSync(join(copy, name)).size - 3);
    const resume = async () => {
      const resumed = new Output(join(copy, name));
      await resumed.open(task, checkpoint);
      await resumed.flush([]);
      await resumed.flush([stage(resumed, 8, { n: 8 }, { n: 9 })], true);
      await resumed.close();
      return numbersIn(rowsIn(join(copy, name)));
    };
    return { copy, resume };
  }

  test('a crawl in memory makes missing folders, and leaves only its output', async () => {
    const { site, dir } = await setUp();
    await listSpider(site.url, new Output(join(dir, 'a/b', name))).run();
    expect(numbersIn(rowsIn(join(dir, 'a/b', name)))).toEqual(upTo(90));
    expect(readdirSync(join(dir, 'a/b'))).toEqual([name]);
  });

  test('a file that holds other data is refused before any fetch, unless it is to be replaced', async () => {
    const { site, path, crawl } = await setUp();
    writeFileSync(path, 'precious\n');
    await expect(crawl()).rejects.toMatchObject({ code: 'OUTPUT_EXISTS', message: expect.stringContaining(path) });
    expect([read(path), site.hits]).toEqual(['precious\n', []]);
    await crawl({ replace: true, stopAt: 3 });
    await crawl({ replace: true });
    expect(numbersIn(rowsIn(path))).toEqual(upTo(90));
  });

  test('a path that cannot be opened is an error before any fetch, and costs an earlier output nothing', async () => {
    const { site, dir, path } = await setUp();
    writeFileSync(path, 'precious\n');
    mkdirSync(join(dir, 'folder'));
    for (const bad of [join(dir, 'folder'), join(path, 'below-a-file')]) {
      const spider = listSpider(site.url, new Output(path, { replace: true })).addPipeline(
        new Output(join(dir, 'new')),
      );
      await expect(spider.addPipeline(new Output(bad)).run()).rejects.toMatchObject({
        code: 'OUTPUT_FAILED',
        message: expect.stringContaining(bad),
      });
    }
    expect([read(path), site.hits, readdirSync(dir)]).toEqual(['precious\n', [], ['folder', name]]);
  });

  test('a stopped crawl resumes in a copy of its folder, and a finished one leaves the output untouched', async () => {
    const { dir, path, crawl } = await setUp();
    await crawl({ stopAt: 3 });
    expect(numbersIn(rowsIn(path))).toEqual(upTo(36));
    const folder = tempDir();
    cpSync(dir, folder, { recursive: true });
    await crawl({ folder });
    expect(numbersIn(rowsIn(join(folder, name)))).toEqual(upTo(90));
    const { mtimeMs, ino } = statSync(join(folder, name));
    expect((await crawl({ folder })).alreadyComplete).toBe(true);
    expect(statSync(join(folder, name))).toMatchObject({ mtimeMs, ino });
    expect(readdirSync(folder)).toEqual([name, 'state']);
  });

  test('a deeper crawl adds to the file, and a fresh one replaces it unasked', async () => {
    const { path, crawl } = await setUp();
    await crawl({ levelLimit: 2 });
    await crawl({ levelLimit: 4 });
    expect(numbersIn(rowsIn(path))).toEqual(upTo(36));
    await crawl({ levelLimit: 1, start: 'fresh' });
    expect(numbersIn(rowsIn(path))).toEqual(upTo(9));
    rmSync(path);
    await crawl({ levelLimit: 1, start: 'recrawl' });
    expect(numbersIn(rowsIn(path))).toEqual(upTo(9));
  });

  test('deleting the state and the output is enough to start again', async () => {
    const { dir, path, crawl } = await setUp();
    await crawl();
    for (const target of [path, join(dir, 'state')]) rmSync(target, { recursive: true });
    await crawl();
    expect(numbersIn(rowsIn(path))).toEqual(upTo(90));
  });

  test.each(['resume', 'fresh'] as const)('what a person has added since survives a %s', async (start) => {
    const { path, crawl } = await setUp();
    await crawl();
    appendFileSync(path, 'my note\n');
    await expect(crawl({ start })).rejects.toMatchObject({ code: expect.stringMatching(/^OUTPUT_(CHANGED|EXISTS)$/) });
    expect(read(path)).toMatch(/my note\n$/);
  });

  test.each([
    ['is missing', (path: string) => rmSync(path)],
    ['bytes that the crawl wrote', (path: string) => truncateSync(path, 5)],
    ['is not the file', (path: string) => writeFileSync(path, 'other\n'.repeat(500))],
  ])('a resume says "%s", and works once the file is back', async (problem, damage) => {
    const { path, crawl } = await setUp();
    await crawl({ stopAt: 3 });
    const whole = read(path);
    damage(path);
    const damaged = existsSync(path) && read(path);
    await expect(crawl({ replace: true })).rejects.toMatchObject({
      code: 'OUTPUT_CHANGED',
      message: expect.stringContaining(problem),
    });
    expect(existsSync(path) && read(path)).toBe(damaged);
    writeFileSync(path, whole);
    await crawl();
    expect(numbersIn(rowsIn(path))).toEqual(upTo(90));
  });

  test.each([0, 2])('rows written after a checkpoint of %i pages are cut off, torn or whole', async (pages) => {
    const { copy, resume } = await killedAfter(pages);
    expect(await resume()).toEqual([...upTo(pages), 8, 9]);
    expect(readdirSync(copy)).toEqual([name]);
  });

  test('with a checkpoint of no rows, a file that was overwritten in place is still told apart', async () => {
    const { copy, resume } = await killedAfter(0);
    writeFileSync(join(copy, name), '{"n":"mine"}\n');
    await expect(resume()).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    expect(read(join(copy, name))).toBe('{"n":"mine"}\n');
  });

  test('two workers cannot share a file, and one that restarts goes on with its own', async () => {
    const path = join(tempDir(), name);
    const task = taskOf({ state: 'shared' });
    const [first, second] = [new Output(path), new Output(path, { replace: true })];
    expect([first.outputId === second.outputId, first.outputId === new Output(`${path}2`).outputId]).toEqual([
      true,
      false,
    ]);
    await first.open(task);
    await expect(second.open(task)).rejects.toMatchObject({ code: 'OUTPUT_IN_USE' });
    await expect(second.open(taskOf())).rejects.toMatchObject({ code: 'OUTPUT_IN_USE' });
    const { checkpoint } = await first.flush([stage(first, 0, { n: 0 })], true);
    await first.close();
    await second.open(task, checkpoint);
    await second.flush([stage(second, 1, { n: 1 })], true);
    await second.close();
    expect(numbersIn(rowsIn(path))).toEqual([0, 1]);
  });

  test('rows are as they were when staged, and a page that fails later leaves none', async () => {
    const { site, path } = await setUp();
    const meddler: Pipeline = {
      process(item) {
        if (item.get('n') === 89) throw new Error('no');
        item.put('n', -1);
      },
    };
    expect((await listSpider(site.url, new Output(path)).addPipeline(meddler).run()).failed).toBe(1);
    expect(numbersIn(rowsIn(path))).toEqual(upTo(81));
  });
});

test('two crawls in memory do not interleave their rows', async () => {
  const path = join(tempDir(), 'out.jsonl');
  const outputs = [new JsonLinesPipeline(path), new JsonLinesPipeline(path)];
  for (const output of outputs) await output.open(taskOf()).then(() => output.flush([]));
  await outputs[0].flush([stage(outputs[0], 0, { n: 0 })]);
  await expect(outputs[1].flush([stage(outputs[1], 1, { n: 1 })])).rejects.toMatchObject({ code: 'OUTPUT_IN_USE' });
  for (const output of outputs) await output.close();
  expect(jsonLines(path)).toEqual([{ n: 0 }]);
});
