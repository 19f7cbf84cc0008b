import { setTimeout as sleep } from 'node:timers/promises';
import { Database, SqlPipeline, type SqlPipelineOptions } from 'silkline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DATABASE_KINDS, freshDatabase, hasDatabase } from '../support/databases.js';
import { servePaginatedSite } from '../support/sites.js';
import { listSpider, numbersIn, stage, taskOf, upTo } from './support.js';

for (const kind of DATABASE_KINDS) {
  async function setUp() {
    const db = await freshDatabase(kind);
    const open = async (options: SqlPipelineOptions = {}, startedAt = Date.now()) => {
      const pipeline = new SqlPipeline({ url: db.url, ...options });
      onTestFinished(() => pipeline.close());
      await pipeline.open(taskOf({ startedAt }));
      /** Flushes pages, given by number, and returns the message for each that was rejected. */
      return async (pages: Record<number, object[]>) => {
        const staged = Object.entries(pages).map(([n, items]) => stage(pipeline, Number(n), ...items));
        const { rejected } = await pipeline.flush(staged);
        return Object.fromEntries([...rejected!].map(([page, error]) => [Number(page.key), (error as Error).message]));
      };
    };
    const select = (columns: string, order = '_page, _item') =>
      db.query(`SELECT ${columns} FROM items ORDER BY ${order}`);
    return { db, open, select };
  }
  const json = (value: unknown) => (typeof value === 'string' ? JSON.parse(value) : value);

  describe.runIf(hasDatabase(kind))(`SqlPipeline on ${kind}`, () => {
    test('a crawl that is run twice leaves each item once', async () => {
      const [{ db }, site] = await Promise.all([setUp(), servePaginatedSite(80)]);
      const pipeline = new SqlPipeline({ url: db.url, table: 'numbers' });
      await listSpider(site.url, pipeline).run();
      await listSpider(site.url, pipeline).run();
      expect(numbersIn(await db.rows('numbers'))).toEqual(upTo(720));
    });

    test('with no key, a page replaces all of its rows, even with none', async () => {
      const { open, select } = await setUp();
      const write = await open();
      await write({ 1: [{ a: 'x', b: 'old' }, { a: 'y' }], 2: [{ a: 'gone' }], 3: [{ a: 'same' }, { a: 'same' }] });
      await write({ 1: [{ a: 'z' }], 2: [] });
      expect(await select('a, b')).toEqual(['z', 'same', 'same'].map((a) => ({ a, b: null })));
    });

    test('with a key, a row takes the fields that an item has and keeps the others', async () => {
      const { open, select } = await setUp();
      const write = await open({ key: ['shop', 'id'] });
      await write({
        1: [
          { shop: 's', id: 1, name: 'a', note: 'n' },
          { shop: 's', id: 1, name: 'b' },
        ],
        2: [{ shop: 's', id: 2 }],
      });
      await write({
        3: [
          { id: 1, shop: 's', price: 2.5, note: null },
          { shop: 's', id: 2 },
        ],
      });
      expect(await select('*', 'id')).toEqual([
        { shop: 's', id: 1, name: 'b', note: null, price: 2.5 },
        { shop: 's', id: 2, name: null, note: null, price: null },
      ]);
      await expect(write({ 4: [{ shop: 's' }] })).rejects.toThrow(/field "id" is part of the table's key/);
    });

    test('keys that differ in case, accent or a trailing space stay apart', async () => {
      const { db, open } = await setUp();
      const ids = ['a', 'A', 'á', 'a ', '😀', '😁'];
      await (
        await open({ key: ['id'] })
      )({ 1: ids.map((id) => ({ id })) });
      expect((await db.rows('items')).map(({ id }) => String(id)).sort()).toEqual(ids.toSorted());
    });

    test('values of every type arrive as they were when staged', async () => {
      const { open, select, db } = await setUp();
      const pipeline = new SqlPipeline({ url: db.url });
      await open();
      await pipeline.open(taskOf());
      const nested = { list: [1, 'two', null], 'a"b': { c: '\\u0000' } };
      const when = new Date('2024-02-29T23:59:58.123Z');
      const page = stage(pipeline, 1, {
        text: '😀 體 \'"\\ ? $1',
        zip: '007',
        whole: 2 ** 53 - 1,
        real: 0.1 + 0.2,
        yes: true,
        no: false,
        when,
        big: 2n ** 63n - 1n,
        huge: 10n ** 30n,
        nested,
        list: ['a'],
        bytes: Buffer.from([0, 255]),
        nan: NaN,
        nothing: undefined,
      });
      nested.list.push('late');
      when.setTime(0);
      expect((await pipeline.flush([page])).rejected?.size).toBe(0);
      await pipeline.close();
      const [row] = await select(`*, CAST(big AS ${kind === 'mysql' ? 'CHAR' : 'TEXT'}) AS digits`);
      expect(row).toMatchObject({
        text: '😀 體 \'"\\ ? $1',
        zip: '007',
        whole: 2 ** 53 - 1,
        real: 0.1 + 0.2,
        nothing: null,
      });
      expect([row.digits, row.huge, String(row.nan)]).toEqual(['9223372036854775807', String(10n ** 30n), 'NaN']);
      expect([Number(row.yes), Number(row.no), [...Buffer.from(row.bytes)]]).toEqual([1, 0, [0, 255]]);
      expect(new Date(row.when).toISOString()).toBe('2024-02-29T23:59:58.123Z');
      expect([json(row.nested), json(row.list)]).toEqual([{ ...nested, list: [1, 'two', null] }, ['a']]);
    });

    test('NUL arrives, in PostgreSQL as its symbol', async () => {
      const { open, select } = await setUp();
      expect(await (await open())({ 1: [{ a: 'x\0y', b: ['x\0y'] }] })).toEqual({});
      const [{ a, b }] = await select(kind === 'sqlite' ? 'CAST(a AS BLOB) AS a, b' : 'a, b');
      const expected = kind === 'postgres' ? 'x␀y' : 'x\0y';
      expect([Buffer.from(a).toString(), json(b)]).toEqual([expected, [expected]]);
    });

    test('every odd field name gets a column of its own, and the same one next time', async () => {
      const { db, open } = await setUp();
      const names = [
        '',
        ' ',
        'a ',
        'a.b',
        'a?',
        '$1',
        'a"b',
        'a`b',
        "x'); DROP TABLE items; --",
        'select',
        '价格',
        '😀',
        'a\0b',
        'Price',
        'price',
        'xmin',
        'DB_ROW_ID',
        '_page',
        '_ITEM',
        'constructor',
        `${'long'.repeat(30)}1`,
        `${'long'.repeat(30)}2`,
        '體'.repeat(30),
        '\\',
        '5',
      ];
      const item = Object.fromEntries(names.map((name, index) => [name, `v${index}`]));
      expect(await (await open())({ 1: [item] })).toEqual({});
      expect(await (await open())({ 2: [item] })).toEqual({});
      const rows = (await db.rows('items')).map(({ _page, _item, ...row }) => row);
      expect(rows[1]).toEqual(rows[0]);
      expect(Object.values<string>(rows[0]).toSorted()).toEqual(Object.values(item).toSorted());
      expect(rows[0]).toMatchObject({ 'a.b': 'v3', 'a?': 'v4', 'a"b': 'v6', 价格: 'v10', Price: 'v13' });
    });

    test('a field whose type changes loses no value, for a worker that has not seen the change either', async () => {
      const { open, select } = await setUp();
      const [first, second] = [await open(), await open()];
      await first({ 1: [{ price: 5, late: null, data: { a: 1 }, label: 'x', when: new Date(0) }] });
      await second({ 2: [{ price: 0.1 + 0.2, late: 7 }] });
      await first({ 3: [{ price: '007', data: 'plain', label: 1.5, when: 'never' }] });
      await second({ 4: [{ price: 8, label: true }] });
      const rows = await select('*');
      expect(rows.map(({ price }) => String(price))).toEqual(['5', '0.30000000000000004', '007', '8']);
      expect(rows.map(({ late }) => late)).toEqual([null, 7, null, null]);
      expect(rows.map(({ label }) => label)).toEqual(['x', null, '1.5', 'true']);
      expect([json(rows[0].data), rows[2].data.replaceAll('"', '')]).toEqual([{ a: 1 }, 'plain']);
      expect([rows[0].when, rows[2].when]).toEqual([expect.stringMatching(/^1970-01-01.00:00:00.000/), 'never']);
    });

    test("a user's table keeps its types, and one bad row fails only its page", async () => {
      const { db, open, select } = await setUp();
      await db.query(`CREATE TABLE items (sku varchar(20) PRIMARY KEY, Stock integer CHECK (Stock >= 0),
        ean varchar(20) UNIQUE, note varchar(20) DEFAULT 'mine')`);
      const write = await open({ key: ['sku'] });
      const rejected = await write({
        1: [{ sku: 'a', stock: 1, ean: 'e' }],
        2: [
          { sku: 'b', stock: 2 },
          { sku: 'c', stock: -1 },
        ],
        3: [{ sku: 'd', stock: 1.5 }],
        4: [{ sku: 'e', stock: 9, ean: 'e' }],
        5: [{ sku: 'f', stock: '6', colour: 'red' }],
      });
      expect(Object.keys(rejected)).toEqual(['2', '3', '4']);
      expect(rejected[3]).toMatch(/holds 1.5, which its column would round/);
      expect(await select('sku, stock AS n, note, colour', 'sku')).toEqual([
        { sku: 'a', n: 1, note: 'mine', colour: null },
        { sku: 'f', n: 6, note: 'mine', colour: 'red' },
      ]);
    });

    test("with no key, the rows that a user's table had are left alone", async () => {
      const { db, open, select } = await setUp();
      await db.query('CREATE TABLE items (name text)');
      await db.query("INSERT INTO items VALUES ('a'), ('a')");
      await (
        await open()
      )({ 1: [{ name: 'b' }] });
      await (
        await open()
      )({ 1: [{ name: 'c' }] });
      expect((await select('name', 'name')).map(({ name }) => name)).toEqual(['a', 'a', 'c']);
    });

    test('a table with no unique index on the key is refused before any fetch, and left as it was', async () => {
      const [{ db }, site] = await Promise.all([setUp(), servePaginatedSite(1)]);
      await db.query('CREATE TABLE items (n integer, m integer, UNIQUE (n, m))');
      await db.query('INSERT INTO items VALUES (1, 1)');
      const run = () => listSpider(site.url, new SqlPipeline({ url: db.url, key: ['n'], seenTimes: true })).run();
      const error = await run().catch((thrown) => thrown);
      expect([error.code, site.hits, await db.rows('items')]).toEqual(['NO_UNIQUE_KEY', [], [{ n: 1, m: 1 }]]);
      await db.query(error.message.split('run: ')[1]);
      expect((await run()).items).toBe(9);
    });

    test.each([[['id']], [[]]])('seen times tell what is new and what has gone, with key %j', async (key) => {
      const { open, select } = await setUp();
      await (
        await open({ key, seenTimes: true }, 1000)
      )({ 1: [{ id: 'gone' }], 2: [{ id: 'kept' }] });
      await (
        await open({ key, seenTimes: true }, 2000)
      )({ 2: [{ id: 'kept' }], 3: [{ id: 'new' }] });
      const times = (await select('*', 'id')).map((row) => [
        row.id,
        +new Date(row.first_seen),
        +new Date(row.last_seen),
      ]);
      expect(times).toEqual([
        ['gone', 1000, 1000],
        ['kept', 1000, 2000],
        ['new', 2000, 2000],
      ]);
    });

    test.each([[['id']], [[]]])(
      'workers that create, widen and write the same pages at once leave one copy, with key %j',
      async (key) => {
        const { db, open } = await setUp();
        const workers = await Promise.all(upTo(4).map(() => open({ key })));
        for (const round of upTo(5)) {
          const pagesOf = (worker: number) =>
            Object.fromEntries(
              upTo(20).map((n) => [
                n,
                upTo(3).map((i) => ({ id: `${n}/${i}`, worker, [`f${round}`]: worker || 'text' })),
              ]),
            );
          expect(await Promise.all(workers.map((write, worker) => write(pagesOf(worker))))).toEqual([{}, {}, {}, {}]);
          const rows = await db.rows('items');
          expect([rows.length, new Set(rows.map(({ id }) => id)).size]).toEqual([60, 60]);
        }
      },
    );

    test("a page that another worker has written but not yet committed ends as one worker's rows", async () => {
      const { db, open, select } = await setUp();
      const write = await open();
      await write({ 9: [{ a: 'other' }] });
      const frozen = new Database(db.url);
      let writing!: Promise<object>;
      await frozen.transaction(async (transaction) => {
        const page = '1'.padStart(24, '0');
        for (const item of upTo(3))
          await transaction.sql`INSERT INTO items (_page, _item, a) VALUES (${page}, ${item}, 'frozen')`;
        writing = write({ 1: [{ a: 'live' }] });
        await sleep(200);
      });
      await frozen.close();
      expect(await writing).toEqual({});
      expect(await select('a')).toEqual([{ a: 'live' }, { a: 'other' }]);
    });

    test('large batches and wide rows are split, and an item with too many fields fails its page', async () => {
      const { db, open } = await setUp();
      const wide = (count: number) => Object.fromEntries(upTo(count).map((n) => [`f${n}`, n]));
      const rejected = await (
        await open()
      )({
        1: upTo(700).map(() => wide(100)),
        2: [wide(1500)],
        3: upTo(20).map(() => ({ body: 'x'.repeat(2 ** 20) })),
      });
      expect(rejected).toEqual({ 2: expect.stringContaining('past 1000 columns') });
      expect(Number((await db.query('SELECT COUNT(*) AS n FROM items'))[0].n)).toBe(720);
    });

    test('a table that is dropped mid-crawl stops the crawl and fails no page', async () => {
      const { db, open } = await setUp();
      const write = await open();
      await write({ 1: [{ a: 1 }] });
      await db.query('DROP TABLE items');
      await expect(write({ 2: [{ a: 1 }] })).rejects.toMatchObject({ code: 'DATABASE_FAILED' });
    });

    test('Database sends values apart from the SQL, and rolls back a transaction that throws', async () => {
      const database = new Database((await freshDatabase(kind)).url);
      onTestFinished(() => database.close());
      await database.sql`CREATE TABLE notes (n bigint, note text)`;
      const note = "'); DROP TABLE notes; -- ? $1 \\";
      await Promise.all(upTo(30).map((n) => database.sql`INSERT INTO notes VALUES (${n}, ${note})`));
      const failing = database.transaction(async (transaction) => {
        await transaction.sql`DELETE FROM notes`;
        throw new Error('changed my mind');
      });
      await expect(failing).rejects.toThrow('changed my mind');
      await database.close();
      expect(await database.sql`SELECT COUNT(*) AS count FROM notes WHERE note = ${note}`).toEqual([{ count: 30 }]);
      await database.sql`UPDATE notes SET n = ${2n ** 60n + 1n} WHERE n = ${29}`;
      expect(await database.sql`SELECT MAX(n) AS n FROM notes`).toEqual([{ n: '1152921504606846977' }]);
    });
  });
}

test.runIf(hasDatabase('mysql'))("a row over MySQL's packet limit fails its page, and is no outage", async () => {
  const db = await freshDatabase('mysql');
  const [{ size }] = await db.query('SELECT @@max_allowed_packet AS size');
  const pipeline = new SqlPipeline({ url: db.url });
  onTestFinished(() => pipeline.close());
  await pipeline.open(taskOf());
  const pages = [stage(pipeline, 1, { a: 'x'.repeat(size) }), stage(pipeline, 2, { a: 'x' })];
  expect([...(await pipeline.flush(pages)).rejected!.keys()]).toEqual([pages[0]]);
  expect(await db.rows('items')).toHaveLength(1);
});

test.runIf(hasDatabase('postgres'))("a list reaches an array column of a user's table in another schema", async () => {
  const db = await freshDatabase('postgres');
  await db.query('CREATE SCHEMA shop; CREATE TABLE shop.items (id serial PRIMARY KEY, url text UNIQUE, tags text[])');
  const pipeline = new SqlPipeline({ url: db.url, table: 'shop.items', key: ['url'] });
  onTestFinished(() => pipeline.close());
  await pipeline.open(taskOf());
  await pipeline.flush([stage(pipeline, 1, { url: 'u', tags: ['a,b', '"c"'] })]);
  expect(await db.query('SELECT * FROM shop.items')).toEqual([{ id: 1, url: 'u', tags: ['a,b', '"c"'] }]);
});

test('SQLite refuses several statements at once rather than run only the first', async () => {
  const database = new Database((await freshDatabase('sqlite')).url);
  onTestFinished(() => database.close());
  await expect(database.sql`CREATE TABLE a (n); CREATE TABLE b (n)`).rejects.toThrow('one statement at a time');
  await database.sql`CREATE TABLE a ("n;" UNIQUE); -- done`;
  expect(await database.sql`INSERT INTO a VALUES ('; x') RETURNING *`).toEqual([{ 'n;': '; x' }]);
  await expect(database.sql`INSERT INTO a VALUES ('; x') RETURNING *`).rejects.toMatchObject({
    code: 'DATABASE_REFUSED',
  });
});
