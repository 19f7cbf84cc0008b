import { appendFileSync, cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import * as silkline from 'silkline';
import { describe, expect, test } from 'vitest';
import { tempDir } from '../support/temp.js';
import { ledgerSpider, outputsIn } from './ledger-crawl.mjs';
import { jsonLines, numbersIn, read, upTo } from './support.js';

// The first release stopped in order after page 2, which made the CSV file. Resumed, it committed up to page 5, and was
// killed between writing the rest and committing it.
function copyOf() {
  const dir = tempDir();
  cpSync(new URL('../fixtures/killed-outputs', import.meta.url), dir, { recursive: true });
  return dir;
}

describe('a crawl that was killed in format 1', () => {
  test.each(['as it was', 'in another order', 'without its CSV file'])('resumes whole %s', async (how) => {
    const dir = copyOf();
    if (how === 'without its CSV file') rmSync(join(dir, 'o.csv'));
    const outputs = outputsIn(silkline, dir);
    const added = new silkline.JsonLinesPipeline(join(tempDir(), 'new.jsonl'));
    const fetched: number[] = [];
    const pipelines = how === 'in another order' ? [added, ...outputs.toReversed()] : outputs;
    await ledgerSpider(silkline, dir, pipelines, { onPage: (n: number) => fetched.push(n) }).run();

    expect(fetched).toEqual([6, 7, 8, 9]);
    expect(numbersIn(jsonLines(join(dir, 'o.jsonl')))).toEqual(upTo(10));
    expect(numbersIn(jsonLines(join(dir, 'odd.jsonl')))).toEqual([1, 3, 5, 7, 9]);
    expect(parse(read(join(dir, 'o.csv')), { bom: true, columns: true })).toEqual(
      upTo(10).map((n) => ({ n: String(n), late: n < 4 ? '' : `a,"${n}"` })),
    );
    expect(outputs[3]).toMatchObject({ sum: 45 });
    expect(readdirSync(dir)).toEqual(['.gitattributes', 'o.csv', 'o.jsonl', 'odd.jsonl', 'state']);
  });

  test('resumes after an upgrade that was cut short', async () => {
    const dir = copyOf();
    const broken = { process() {}, open: () => Promise.reject(new Error('no')) };
    await expect(ledgerSpider(silkline, dir, [...outputsIn(silkline, dir), broken]).run()).rejects.toThrow('no');
    await ledgerSpider(silkline, dir, outputsIn(silkline, dir)).run();
    expect(numbersIn(parse(read(join(dir, 'o.csv')), { bom: true, columns: true }))).toEqual(upTo(10));
  });

  test.each(upTo(4))('is refused without its output %i', async (index) => {
    const dir = copyOf();
    const spider = ledgerSpider(silkline, dir, outputsIn(silkline, dir).toSpliced(index, 1));
    await expect(spider.run()).rejects.toMatchObject({ code: 'OUTPUT_MISSING' });
  });

  test('keeps a CSV file that a person has edited', async () => {
    const dir = copyOf();
    appendFileSync(join(dir, 'o.csv'), 'my note');
    const spider = ledgerSpider(silkline, dir, outputsIn(silkline, dir));
    await expect(spider.run()).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    expect(read(join(dir, 'o.csv'))).toMatch(/my note$/);
  });
});
