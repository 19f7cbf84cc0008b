import { execFileSync } from 'node:child_process';
import { constants, cpSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import {
  ConsolePipeline,
  CsvPipeline,
  FilePipeline,
  Html,
  JsonFilePipeline,
  JsonLinesPipeline,
  Request,
  ResultItems,
} from 'silkline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tempDir } from '../support/temp.js';
import { csvRows, numbersIn, read, stage, taskOf, upTo } from './support.js';

async function written(Output: typeof CsvPipeline | typeof JsonLinesPipeline, ...items: object[]) {
  const path = join(tempDir(), 'out');
  const output = new Output(path);
  await output.open(taskOf());
  await output.flush([stage(output, 1, ...items)]);
  await output.close();
  return read(path);
}

describe('JSON Lines', () => {
  test.each([
    [2n ** 64n, '18446744073709551616'],
    [[NaN, -Infinity, undefined], '["NaN","-Infinity",null]'],
    [undefined, 'null'],
    [new Date(0), '"1970-01-01T00:00:00.000Z"'],
    [new Date(NaN), '"Invalid Date"'],
    [new Map([['a', new Set([1])]]), '{"a":[1]}'],
    [new Map([[1, 'a']]), '[[1,"a"]]'],
    [Buffer.from('hi'), '"aGk="'],
    [new URL('http://localhost/'), '"http://localhost/"'],
    [{ title: new Html('<b>x</b>').css('b', 'text') }, '{"title":"x"}'],
    ['a\nb\0\ud800', '"a\\nb\\u0000\\ud800"'],
  ])('keeps value %#', async (value, json) => {
    expect(await written(JsonLinesPipeline, { value })).toBe(`{"value":${json}}\n`);
  });

  const cycle: unknown[] = [];
  cycle.push(cycle, cycle);
  test.each([
    [cycle, 'a cycle'],
    [Promise.resolve(), 'await it'],
    [() => {}, 'Function'],
    [{ deep: /x/ }, 'RegExp'],
  ])('refuses value %#, naming its field', (value, problem) => {
    expect(() => stage(new JsonLinesPipeline('unused'), 1, { value })).toThrow(
      new RegExp(`^field "value" .*${problem}`),
    );
  });
});

describe('CSV', () => {
  test('has a BOM, one header with late columns, and quotes where they are needed', async () => {
    expect(
      await written(
        CsvPipeline,
        { a: '體' },
        { a: 'x\ny', b: 'say "hi", twice' },
        { constructor: [1], b: true, a: null },
      ),
    ).toBe('\ufeffa,b,constructor\r\n體,,\r\n"x\ny","say ""hi"", twice",\r\n,true,[1]\r\n');
  });

  test('keeps formulas as text, in the header too, and negative numbers as numbers', async () => {
    const cells = ['=1+1', '+1+1', '-1+1', '@SUM(A1)', ' =1', '\t1', -5, '-1.5', -1e-7, 'a;=1', ''];
    const lines = (await written(CsvPipeline, ...cells.map((cell) => ({ '=h': cell })))).slice(1).split('\r\n');
    expect(lines).toEqual([
      "'=h",
      "'=1+1",
      "'+1+1",
      "'-1+1",
      "'@SUM(A1)",
      "' =1",
      `"'\t1"`,
      '-5',
      '-1.5',
      '-1e-7',
      '"a;=1"',
      '""',
      '',
    ]);
  });

  test('renders rows that span the pieces in which the spool is read', async () => {
    const long = '體'.repeat(100_000);
    expect((await written(CsvPipeline, { a: long }, { a: long })).split('\r\n')).toEqual(['\ufeffa', long, long, '']);
  });

  test('gains a column on resume, also after a kill between the steps of a rendering', async () => {
    const dir = tempDir();
    const path = join(dir, 'out.csv');
    const task = taskOf({ state: 'file' });
    const run = async (checkpoint: unknown, ...items: object[]) => {
      const output = new CsvPipeline(path);
      await output.open(task, checkpoint);
      const flushed = await output.flush([stage(output, 1, ...items)], true);
      await output.close();
      return flushed.checkpoint;
    };
    const first = await run(undefined, { a: 1 });
    cpSync(path, join(dir, 'before'));
    const second = await run(first, { a: 2, b: 3 });
    cpSync(join(dir, 'before'), path);
    writeFileSync(join(`${path}.silkline`, 'draft.csv'), 'a,b\r\n1');
    await run(second);
    expect(read(path)).toBe('\ufeffa,b\r\n1,\r\n2,3\r\n');
    expect(readdirSync(`${path}.silkline`)).toEqual(['rendered.json', 'rows.jsonl']);
  });

  test('does not overwrite a file that was saved while the crawl ran, and keeps its own rows', async () => {
    const path = join(tempDir(), 'out.csv');
    const task = taskOf({ state: 'file' });
    const output = new CsvPipeline(path);
    await output.open(task);
    const { checkpoint } = await output.flush([stage(output, 1, { n: 0 })], true);
    writeFileSync(path, 'mine');
    await expect(output.close()).rejects.toMatchObject({ code: 'OUTPUT_CHANGED' });
    expect(read(path)).toBe('mine');
    writeFileSync(path, '');
    await output.open(task, checkpoint);
    await output.flush([], true);
    await output.close();
    expect(numbersIn(csvRows(path))).toEqual(upTo(1));
  });
});

describe.skipIf(process.platform === 'win32')('a named pipe', () => {
  test.each([
    [JsonLinesPipeline, '{"n":1}\n'],
    [CsvPipeline, 'n\r\n1\r\n'],
  ])('gets the rows of output %#, and is refused while nothing reads it', async (Output, expected) => {
    const dir = tempDir();
    const path = join(dir, 'pipe');
    execFileSync('mkfifo', [path]);
    const output = new Output(path);
    await expect(output.open(taskOf())).rejects.toThrow('nothing is reading');
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    await output.open(taskOf({ state: 'file' }));
    const received = text(new Socket({ fd, writable: false }));
    expect(await output.flush([stage(output, 1, { n: 1 })])).toEqual({ checkpoint: undefined });
    await output.close();
    expect([await received, readdirSync(dir)]).toEqual([expected, ['pipe']]);
  });
});

test('the console shows control characters instead of obeying them', () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  stage(new ConsolePipeline(), 1, { '\x1b[2J': 'a\nb\u202e', list: ['\x9b'] });
  expect(log.mock.calls).toEqual([['get page: http://localhost/1\n\\u001b[2J:\ta\\nb\\u202e\nlist:\t["\\u009b"]']]);
});

describe('a file for each item', () => {
  test('is named after its page, and a replay doubles nothing', async () => {
    const dir = tempDir();
    const output = new FilePipeline(dir);
    await output.open(taskOf({ state: 'file' }));
    await output.flush([stage(output, 1, { a: 'old' }, { b: 2 }, { c: 3 })]);
    await output.flush([stage(output, 1, { a: 'new' }, { b: 2 })]);
    const name = '1'.padStart(24, '0');
    expect(readdirSync(join(dir, 'shop'))).toEqual([`${name}-2.txt`, `${name}.txt`]);
    expect(read(join(dir, 'shop', `${name}.txt`))).toBe('url:\thttp://localhost/1\na:\tnew\n');
  });

  test('is named after its key, which can neither leave the folder nor meet another', async () => {
    const dir = tempDir();
    const output = new JsonFilePipeline(join(dir, 'out'));
    await output.open(taskOf());
    const keys = [
      'sku-1',
      'SKU-1',
      '../../up',
      '..',
      'a/b',
      'a\\b',
      'con',
      '-rf',
      'x'.repeat(999),
      '體'.repeat(200),
      'a\0',
    ];
    const items = keys.map((key) => new ResultItems(new Request('http://localhost/'), { key }, { key }));
    for (const item of items) output.process(item);
    await output.flush(items.map(({ page }) => page));
    const folder = join(dir, 'out/shop');
    const names = readdirSync(folder);
    expect(names).toContain('sku-1.json');
    expect(new Set(names.map((name) => name.toLowerCase())).size).toBe(keys.length);
    expect(names.filter((name) => !/^\w[\w~-]*\.json$/.test(name))).toEqual([]);
    expect(names.map((name) => String(JSON.parse(read(join(folder, name))).key)).sort()).toEqual(keys.toSorted());
  });
});
