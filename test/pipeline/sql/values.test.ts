import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DATABASE_KINDS, freshDatabase, hasDatabase } from '../../support/databases.js';
import { SEED } from '../../support/seed.js';
import { upTo } from '../support.js';
import { openTable } from './support.js';

const json = (value: unknown) => (typeof value === 'string' ? JSON.parse(value) : value);

for (const kind of DATABASE_KINDS) {
  describe.runIf(hasDatabase(kind))(`values on ${kind}`, () => {
    test('a long numeric key names the same row after its column has become text', async () => {
      const db = await freshDatabase(kind);
      for (const _ of upTo(2)) {
        const { write } = await openTable({ url: db.url, key: ['id'] });
        await write({ 1: [{ id: 1234567890123456 }] });
        await write({ 2: [{ id: 'abc' }] });
      }
      expect((await db.rows('items')).map(({ id }) => String(id)).sort()).toEqual(['1234567890123456', 'abc']);
    });

    test('text that looks like a number stays as it is in a column that held numbers', async () => {
      const db = await freshDatabase(kind);
      const { write } = await openTable({ url: db.url, key: ['id'] });
      for (const [page, id] of [7, '007', '7.0'].entries()) await write({ [page]: [{ id }] });
      expect((await db.rows('items')).map(({ id }) => String(id)).sort()).toEqual(['007', '7', '7.0']);
    });

    test('half of a surrogate pair is stored inside an array, an object and a key', async () => {
      const db = await freshDatabase(kind);
      const { write } = await openTable({ url: db.url, key: ['id'] });
      const data = ['a\ud83d', { '\udc00': '\\ud83d😀' }];
      expect(await write({ 1: [{ id: '\ud83d' }, { id: '\ud83e', data }] })).toEqual({});
      const stored = kind === 'sqlite' ? data : ['a\ufffd', { '\ufffd': '\\ud83d😀' }];
      expect((await db.rows('items')).map((row) => json(row.data))).toEqual([stored]);
    });

    test('an integer past 64 bits in a nested value is kept exactly, or fails its page', async () => {
      const db = await freshDatabase(kind);
      const { write } = await openTable({ url: db.url });
      const huge = 2n ** 70n + 1n;
      const rejected = await write({
        1: [{ n: 1, data: [1e20, `"${huge}`, 2n ** 64n - 1n] }],
        2: [{ n: 2, data: [huge] }],
      });
      const [{ kept }] = await db.query(
        `SELECT COUNT(*) AS kept FROM items WHERE n = 2 AND CAST(data AS CHAR(99)) LIKE '%${huge}%'`,
      );
      expect(rejected).toEqual(Number(kept) === 1 ? {} : { 2: expect.stringContaining('too large') });
    });

    test('an item of 900 short text fields is stored', async () => {
      const db = await freshDatabase(kind);
      const item = Object.fromEntries(upTo(900).map((n) => [`f${n}`, `v${n}`]));
      expect(await (await openTable({ url: db.url })).write({ 1: [item] })).toEqual({});
      expect(await db.rows('items')).toMatchObject([item]);
    });
  });
}

for (const kind of ['postgres', 'mysql'] as const) {
  describe.runIf(hasDatabase(kind))(`widening on ${kind}`, () => {
    test('each value becomes the text that it would have been written as, also for a worker that missed it', async () => {
      const db = await freshDatabase(kind);
      const powers = upTo(60).flatMap((n) => [1, -1.5, 1.2345678901234].map((digits) => Number(`${digits}e${n - 30}`)));
      const scaled = fc.tuple(fc.double({ min: -10, max: 10, noNaN: true }), fc.integer({ min: -20, max: 25 }));
      const numbers = [
        ...powers,
        ...fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), { seed: SEED, numRuns: 500 }),
        ...fc.sample(fc.bigInt(2n ** 53n, 2n ** 70n), { seed: SEED, numRuns: 500 }).map(Number),
        ...fc.sample(scaled, { seed: SEED, numRuns: 500 }).map(([digits, power]) => digits * 10 ** power),
        0,
        Number.MAX_VALUE,
        Number.MIN_VALUE,
      ];
      const items = numbers.map((n, i) => ({ n, yes: i % 2 === 0, when: new Date(i * 1001), big: 2n ** 62n + 1n }));
      const [first, second] = [await openTable({ url: db.url }), await openTable({ url: db.url })];
      await second.write({ 1: items });
      await first.write({ 2: [{ n: 'x', yes: 'x', when: 'x', big: 'x' }] });
      await second.write({ 3: items });
      const texts = items.map(({ n, yes, when, big }) => [String(n), String(yes), when.toISOString(), String(big)]);
      const rows = await db.query('SELECT * FROM items ORDER BY _page, _item');
      expect(rows.map(({ n, yes, when, big }) => [n, yes, when, big])).toEqual([
        ...texts,
        Array(4).fill('x'),
        ...texts,
      ]);
    });

    test('a column that cannot be widened fails the page that needs it, and no other', async () => {
      const db = await freshDatabase(kind);
      const { write } = await openTable({ url: db.url });
      await write({ 1: [{ price: 1 }] });
      await db.query(
        kind === 'postgres'
          ? 'CREATE VIEW prices AS SELECT price FROM items'
          : 'CREATE INDEX prices ON items (price, _item)',
      );
      expect(await write({ 2: [{ price: 'ask' }], 3: [{ price: 3 }] })).toEqual({
        2: expect.stringContaining('field "price" needs its column changed to text'),
      });
      expect(await db.query('SELECT price FROM items ORDER BY _page')).toEqual([{ price: 1 }, { price: 3 }]);
    });
  });
}

test.runIf(hasDatabase('mysql'))('a widening that a kill cut short is finished by the next writer', async () => {
  const db = await freshDatabase('mysql');
  await (await openTable({ url: db.url })).write({ 1: [{ yes: true }] });
  await db.query("ALTER TABLE items MODIFY yes longtext COMMENT 'silkline:boolean to text'");
  await (await openTable({ url: db.url })).write({ 2: [{ yes: '1' }] });
  expect(await db.query('SELECT yes FROM items ORDER BY _page')).toEqual([{ yes: 'true' }, { yes: '1' }]);
});

test.runIf(hasDatabase('postgres'))(
  "postgres takes values for a user's own types, with or without scalars beside them",
  async () => {
    const db = await freshDatabase('postgres');
    await db.query(`CREATE TYPE size AS ENUM ('S', 'M'); CREATE TYPE spot AS (x integer, y integer);
    CREATE TABLE items (n integer, code varchar(4), size size, spot spot, tags text[])`);
    const { write } = await openTable({ url: db.url });
    const rejected = await write({
      1: [
        { n: 1, code: 'NULL' },
        { n: 2, code: '{",\\' },
      ],
      2: [
        { n: 3, size: 'M', spot: '(1,2)' },
        { n: 4, tags: null },
        { n: 5, tags: ['a', 'b'] },
      ],
      3: [{ n: 6, code: 'too long' }],
    });
    expect(rejected).toEqual({ 3: expect.stringContaining('too long') });
    expect((await db.rows('items')).toSorted((a, b) => Number(a.n) - Number(b.n))).toMatchObject([
      { code: 'NULL' },
      { code: '{",\\' },
      { size: 'M', spot: '(1,2)' },
      { tags: null },
      { tags: ['a', 'b'] },
    ]);
  },
);
