import { existsSync, readdirSync, readlinkSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { FileCacheQueueScheduler, SqlPipeline, type SqlPipelineOptions } from 'silkline';
import { describe, expect, test } from 'vitest';
import { DATABASE_KINDS, type DatabaseKind, freshDatabase, hasDatabase } from '../../support/databases.js';
import { servePaginatedSite } from '../../support/sites.js';
import { tempDir } from '../../support/temp.js';
import { listSpider, numbersIn, upTo } from '../support.js';
import { openTable } from './support.js';

async function setUp(kind: DatabaseKind, key: string[] = []) {
  const [db, site, state] = [await freshDatabase(kind), await servePaginatedSite(6), tempDir()];
  const spider = (options: SqlPipelineOptions = {}, scheduler?: FileCacheQueueScheduler) =>
    listSpider(site.url, new SqlPipeline({ url: db.url, key, ...options }), scheduler);
  const crawl = (maxPages: number, options?: SqlPipelineOptions) =>
    spider(options, new FileCacheQueueScheduler(state)).setMaxPages(maxPages).run();
  const expectRefusal = async (problem: string) => {
    const hits = site.hits.length;
    await expect(crawl(99)).rejects.toMatchObject({
      code: 'OUTPUT_CHANGED',
      message: expect.stringContaining(problem),
    });
    expect(site.hits).toHaveLength(hits);
  };
  return { db, spider, crawl, expectRefusal, path: db.url.slice('sqlite:'.length) };
}

for (const kind of DATABASE_KINDS) {
  describe.runIf(hasDatabase(kind)).each([[['n']], [[]]])(`resuming into ${kind} with key %j`, (key) => {
    test('is refused while a row is missing, even among those of an earlier night', async () => {
      const { db, spider, crawl, expectRefusal } = await setUp(kind, key);
      await spider().run();
      await crawl(3);
      await db.query('CREATE TABLE kept AS SELECT * FROM items WHERE n = 1');
      await db.query('DELETE FROM items WHERE n = 1');
      await expectRefusal('has 53 rows and should have 54');
      await db.query('INSERT INTO items SELECT * FROM kept');
      await crawl(99);
      expect(numbersIn(await db.rows('items'))).toEqual(upTo(54));
    });

    test('is refused if the table was dropped, or is that of another run', async () => {
      const { db, spider, crawl, expectRefusal } = await setUp(kind, key);
      await crawl(3);
      await db.query('DROP TABLE items');
      await expectRefusal('is missing');
      await db.query('DROP TABLE silkline_runs');
      await spider().run();
      await expectRefusal('has no mark of this crawl');
    });

    test('goes on when the table is ahead of the state, and others have added and removed rows', async () => {
      const db = await freshDatabase(kind);
      const [options, run] = [{ url: db.url, key }, { id: 'ours', state: 'file' } as const];
      const [ours, theirs] = [await openTable(options, run), await openTable(options, { state: 'file' })];
      await theirs.write({ 1: [{ n: 1 }, { n: 2 }], 2: [{ n: 3 }, { n: 4 }] });
      await ours.write({ 3: [{ n: 5 }, { n: 1 }] });
      const { checkpoint } = await ours.pipeline.flush([]);
      await ours.write({ 1: [] });
      await theirs.write({ 2: [{ n: 5 }] });
      await expect(openTable(options, run, checkpoint)).resolves.toBeDefined();
    });
  });

  test.runIf(hasDatabase(kind))(`${kind} loses the first rows of a page that the state never committed`, async () => {
    const db = await freshDatabase(kind);
    const run = { id: 'ours', state: 'file' } as const;
    await (await openTable({ url: db.url })).write({ 1: [{ n: 1 }] });
    const { pipeline, write } = await openTable({ url: db.url }, run);
    await write({ 2: [{ n: 2 }] });
    const { checkpoint } = await pipeline.flush([]);
    await write({ 1: [{ n: 10 }], 3: [{ n: 3 }, { n: 4 }] });
    for (const _ of upTo(2)) await openTable({ url: db.url }, run, checkpoint);
    expect(numbersIn(await db.rows('items'))).toEqual([2, 10]);
  });

  test.runIf(hasDatabase(kind))(`${kind} that has lost a commit stops the crawl, and its resume`, async () => {
    const db = await freshDatabase(kind);
    const run = { id: 'ours', state: 'file' } as const;
    const { pipeline, write } = await openTable({ url: db.url }, run);
    await write({ 1: [{ n: 1 }] });
    await write({ 1: [{ n: 2 }] });
    const { checkpoint } = await pipeline.flush([]);
    await db.query('UPDATE silkline_runs SET commits = 1');
    await expect(write({ 2: [{ n: 3 }] })).rejects.toThrow('has lost commits');
    await expect(openTable({ url: db.url }, run, checkpoint)).rejects.toThrow('is an older copy');
  });
}

test('a deleted SQLite file is refused and not made again; a moved one is found', async () => {
  const { crawl, expectRefusal, path } = await setUp('sqlite');
  await crawl(3);
  renameSync(path, `${path}.moved`);
  await expectRefusal('is missing');
  expect(existsSync(path)).toBe(false);
  expect((await crawl(99, { url: `sqlite:${path}.moved` })).items).toBe(54);
  rmSync(`${path}.moved`);
  await expect(crawl(99, { url: `sqlite:${path}.moved` })).rejects.toMatchObject({ code: 'OUTPUT_CHANGED' });
});

test('a table of a later format is refused', async () => {
  const { db, spider, crawl } = await setUp('sqlite');
  await crawl(1);
  await db.query('UPDATE silkline_runs SET format = 3');
  await expect(spider().run()).rejects.toMatchObject({ code: 'OUTPUT_TOO_NEW' });
});

test.runIf(process.platform === 'linux')('no SQLite file is open after run()', async () => {
  const { crawl, path } = await setUp('sqlite');
  await crawl(3);
  const open = readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  const paths = open.filter((link) => existsSync(link)).map((link) => readlinkSync(link));
  expect(paths.filter((each) => each.startsWith(dirname(path)))).toEqual([]);
});
