import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect, promisify } from 'node:util';
import { Database, FileCacheQueueScheduler, type Pipeline, SqlPipeline } from 'silkline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freshDatabase, hasDatabase } from '../support/databases.js';
import { servePaginatedSite } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { csvRows, jsonLines, listSpider, numbersIn, read, relayTo, silent, stage, taskOf, upTo } from './support.js';

const PIPELINES: Record<string, (database: Database) => Pipeline> = {
  SqlPipeline: (database) => new SqlPipeline({ database }),
  "a user's pipeline": (database) => ({
    open: () => database.sql`CREATE TABLE IF NOT EXISTS items (n integer)`,
    process: (item) =>
      database.transaction(async (transaction) => {
        await transaction.sql`DELETE FROM items WHERE n = ${item.get('n')}`;
        await transaction.sql`INSERT INTO items VALUES (${item.get('n')})`;
      }),
  }),
};

for (const kind of ['postgres', 'mysql'] as const) {
  describe.runIf(hasDatabase(kind))(kind, () => {
    describe.each(Object.entries(PIPELINES))('under %s', (_, pipelineOn) => {
      async function setUp(timeout?: number) {
        const [db, site] = await Promise.all([freshDatabase(kind), servePaginatedSite(8)]);
        const relay = await relayTo(db.url);
        const database = new Database(relay.url, { timeout });
        onTestFinished(() => database.close());
        const state = tempDir();
        const spider = (atPage4?: () => void) =>
          listSpider(site.url, pipelineOn(database), new FileCacheQueueScheduler(state), (n) => n === 4 && atPage4?.());
        return { relay, spider, numbers: async () => numbersIn(await db.rows('items')) };
      }

      test.each(['down', 'hung'] as const)(
        'the crawl waits for a database that is %s, and finishes whole',
        async (mode) => {
          const { relay, spider, numbers } = await setUp(mode === 'hung' ? 2000 : undefined);
          const warnings: string[] = [];
          const warn = (message: string) => {
            warnings.push(message);
            setTimeout(() => relay.set('up'), mode === 'down' ? 250 : 0);
          };
          const stats = await spider(() => relay.set(mode))
            .setLogger({ ...(silent as Console), warn })
            .run();
          expect([stats.failed, await numbers()]).toEqual([0, upTo(72)]);
          expect(warnings[0]).toMatch(/^waiting up to 60 s for a pipeline/);
        },
      );

      test('the crawl stops if the database stays away, and resumes whole', async () => {
        const { relay, spider, numbers } = await setUp();
        await expect(
          spider(() => relay.set('down'))
            .setOutageWait(300)
            .run(),
        ).rejects.toMatchObject({ code: 'OUTAGE' });
        relay.set('up');
        expect([(await spider().run()).failed, await numbers()]).toEqual([0, upTo(72)]);
      });
    });

    test('a database that cannot be reached is an error before any fetch, which shows no password', async () => {
      const [db, site] = await Promise.all([freshDatabase(kind), servePaginatedSite(1)]);
      const relay = await relayTo(db.url);
      relay.set('down');
      const pipeline = new SqlPipeline({ url: `${kind}://shop:hunter2@${new URL(relay.url).host}/shop` });
      const error = await listSpider(site.url, pipeline)
        .run()
        .catch((thrown) => thrown);
      expect([error.code, site.hits]).toEqual(['OUTPUT_FAILED', []]);
      expect(error.message).toContain(`${kind}://shop@127.0.0.1`);
      expect(inspect([error, pipeline], { depth: 20, showHidden: true })).not.toContain('hunter2');
    });

    test('a worker that freezes inside a transaction holds up another only for its timeout', async () => {
      const db = await freshDatabase(kind);
      const [frozen, live] = [new Database(db.url, { timeout: 1000 }), new SqlPipeline({ url: db.url })];
      onTestFinished(() => live.close());
      await live.open(taskOf());
      await live.flush([stage(live, 0, { n: 0 })]);
      const waking = frozen.transaction(async (transaction) => {
        await transaction.sql`UPDATE items SET n = -1`;
        await live.flush([stage(live, 0, { n: 1 })]);
      });
      await expect(waking).rejects.toMatchObject({ code: 'RETRY_LATER' });
      expect(numbersIn(await db.rows('items'))).toEqual([1]);
    });
  });
}

test.runIf(hasDatabase('postgres'))('a missing privilege stops the crawl instead of failing its pages', async () => {
  const [db, site] = await Promise.all([freshDatabase('postgres'), servePaginatedSite(3)]);
  const url = `${db.url}?options=${encodeURIComponent('-c role=pg_read_all_data')}`;
  await db.query('CREATE TABLE items (n integer PRIMARY KEY)');
  const state = tempDir();
  const crawl = (onPage?: () => unknown) =>
    listSpider(site.url, new SqlPipeline({ url, key: ['n'] }), new FileCacheQueueScheduler(state), onPage).run();
  await expect(crawl()).rejects.toThrow('permission denied');
  expect(site.hits).toEqual([]);
  const grant = () => db.query('GRANT ALL ON items TO pg_read_all_data');
  await grant();
  await expect(crawl(() => db.query('REVOKE ALL ON items FROM pg_read_all_data'))).rejects.toMatchObject({
    code: 'DATABASE_FAILED',
  });
  await grant();
  expect([(await crawl()).failed, numbersIn(await db.rows('items'))]).toEqual([0, upTo(27)]);
});

test.each([
  'postgres://user:hunter2/x@host/shop',
  'postgres://user:123/hunter2@host/shop',
  'mysql://user:123#hunter2@host/shop',
  'mysql://user:123?hunter2@host/shop',
  'oracle://user:hunter2@host/shop',
  'user:hunter2@host',
  'sqlite:',
  undefined,
])('the URL %s is refused without being shown', (url) => {
  expect(() => new SqlPipeline({ url })).toThrow(/^(?!.*hunter2).*database URL/);
});

test('a file that is not a SQLite database is refused and left alone', async () => {
  const path = join(tempDir(), 'items.db');
  const text = 'These are notes, and no database.\n'.repeat(40);
  writeFileSync(path, text);
  await expect(new SqlPipeline({ url: `sqlite:${path}` }).open(taskOf())).rejects.toThrow(
    /items.db: file is not a database/,
  );
  expect(read(path)).toBe(text);
});

describe.skipIf(process.platform === 'win32')('in a child process', () => {
  const script = fileURLToPath(new URL('padded-crawl.mjs', import.meta.url));
  /** `blocks` is the greatest size of a file. */
  const crawl = (blocks: string, ...args: string[]) =>
    promisify(execFile)('bash', ['-c', `ulimit -f ${blocks}; exec "$@"`, 'bash', process.execPath, script, ...args], {
      maxBuffer: Infinity,
    });

  test.each(['jsonl', 'csv', 'sqlite'])(
    'a full disk stops a crawl into %s, which then resumes whole',
    async (format) => {
      const [site, db, dir] = [await servePaginatedSite(40, 20), await freshDatabase('sqlite'), tempDir()];
      const target = format === 'sqlite' ? db.url : join(dir, `out.${format}`);
      const stopped = await crawl('2000', site.url, join(dir, 'state'), target).catch((error) => error);
      expect(stopped).toMatchObject({ code: 1, stderr: expect.stringMatching(/^(OUTPUT|DATABASE)_FAILED: .*\n$/) });
      await crawl('unlimited', site.url, join(dir, 'state'), target);
      if (format === 'sqlite') expect(readdirSync(dirname(db.url.slice('sqlite:'.length)))).toEqual(['items.db']);
      const rows =
        format === 'sqlite' ? await db.rows('items') : format === 'csv' ? csvRows(target) : jsonLines(target);
      expect(numbersIn(rows)).toEqual(upTo(360));
    },
  );

  test('several processes create and share one SQLite file', async () => {
    const [site, db] = [await servePaginatedSite(20, 20), await freshDatabase('sqlite')];
    await Promise.all(upTo(3).map(() => crawl('unlimited', site.url, tempDir(), db.url)));
    expect(numbersIn(await db.rows('items'))).toEqual(upTo(180));
  });

  test('/dev/stdout gets every line', async () => {
    const site = await servePaginatedSite(20);
    const { stdout } = await crawl('unlimited', site.url, tempDir(), '/dev/stdout');
    expect(
      numbersIn(
        stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      ),
    ).toEqual(upTo(180));
  });
});
