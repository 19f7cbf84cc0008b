import { execFileSync } from 'node:child_process';
import { constants, cpSync, openSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import {
  ConsolePipeline,
  CsvPipeline,
  FilePipeline,
  FormatPipeline,
  Html,
  JsonArrayPipeline,
  JsonFilePipeline,
  JsonLinesPipeline,
  Request,
  ResultItems,
} from 'silkline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tempDir } from '../support/temp.js';
import { numbersIn, read, stage, taskOf, upTo } from './support.js';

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

  test('fills up earlier rows for a late column, whatever they hold', async () => {
    const long = `${'體"'.repeat(50_000)},\r\n`;
    const path = join(tempDir(), 'out.csv');
    const output = new CsvPipeline(path);
    await output.open(taskOf());
    const items = [{ 'a\n,': long }, { 'a\n,': '' }, { b: 1 }, { c: 2 }];
    for (const item of items) await output.flush([stage(output, 1, item)]);
    expect(parse(read(path), { bom: true })).toEqual([
      ['a\n,', 'b', 'c'],
      [long, '', ''],
      ['', '', ''],
      ['', '1', ''],
      ['', '', '2'],
    ]);
    await output.close();
  });

  test('puts off a rewrite once rewrites have cost several times the file, and makes it at the end', async () => {
    const path = join(tempDir(), 'out.csv');
    const output = new CsvPipeline(path);
    await output.open(taskOf());
    await output.flush([stage(output, 1, { long: 'x'.repeat(2 ** 23) })]);
    for (const n of upTo(20)) await output.flush([stage(output, 1, { [`c${n}`]: n })]);
    const widths = () =>
      read(path)
        .trim()
        .split('\r\n')
        .map((line) => line.split(',').length);
    expect(widths()).toHaveLength(22);
    expect(widths()[0]).toBeLessThan(21);
    await output.flush([], true);
    await output.close();
    expect(widths()).toEqual(Array(22).fill(21));
  });

  test.each(['before', 'after'])('resumes from a kill just %s the file gained a column', async (when) => {
    const [dir, copy] = [tempDir(), tempDir()];
    const task = taskOf({ state: 'file' });
    const output = new CsvPipeline(join(dir, 'out.csv'));
    await output.open(task);
    const { checkpoint } = await output.flush([stage(output, 1, { a: 1 })]);
    const before = read(join(dir, 'out.csv'));
    await output.flush([stage(output, 2, { a: 2, b: 3 })]);
    cpSync(dir, copy, { recursive: true });
    await output.close();
    const path = join(copy, 'out.csv');
    if (when === 'before') {
      renameSync(path, `${path}.silkline-draft`);
      writeFileSync(path, before);
    }
    const resumed = new CsvPipeline(path);
    await resumed.open(task, checkpoint);
    await resumed.flush([]);
    await resumed.flush([stage(resumed, 2, { a: 2, b: 3 })]);
    await resumed.flush([], true);
    await resumed.close();
    expect([read(path), readdirSync(copy)]).toEqual(['\ufeffa,b\r\n1,\r\n2,3\r\n', ['out.csv']]);
  });

  test('does not overwrite a file that was saved while the crawl ran', async () => {
    const path = join(tempDir(), 'out.csv');
    const output = new CsvPipeline(path);
    await output.open(taskOf({ state: 'file' }));
    await output.flush([stage(output, 1, { n: 0 })]);
    writeFileSync(path, 'mine');
    await expect(output.flush([stage(output, 2, { late: 0 })])).rejects.toMatchObject({ code: 'OUTPUT_IN_USE' });
    await expect(output.flush([], true)).rejects.toMatchObject({ code: 'OUTPUT_IN_USE' });
    await output.close();
    expect(read(path)).toBe('mine');
  });
});

test('a JSON array is valid after every flush, with no rows too', async () => {
  const path = join(tempDir(), 'out.json');
  const output = new JsonArrayPipeline(path);
  await output.open(taskOf({ state: 'file' }));
  const seen = [];
  for (const items of [[], [{ n: 0 }], [], [{ n: 1 }, { n: 2 }]]) {
    await output.flush([stage(output, 1, ...items)]);
    seen.push(numbersIn(JSON.parse(read(path))));
  }
  await output.close();
  expect(seen).toEqual([[], [0], [0], [0, 1, 2]]);
});

test('a format whose parts are not text is refused', () => {
  expect(() => new FormatPipeline('o', {} as never)).toThrow('the format must be an object with a row method');
  expect(() => new FormatPipeline('o', { row: String, footer: (() => '') as never })).toThrow("format's footer");
  expect(() => stage(new FormatPipeline('o', { row: (() => {}) as never }), 1, {})).toThrow("format's row must be");
});

describe.skipIf(process.platform === 'win32')('a named pipe', () => {
  test.each([
    [JsonLinesPipeline, '{"n":1}\n'],
    [JsonArrayPipeline, '[\n{"n":1}\n]\n'],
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
