import fc from 'fast-check';
import { ChangeLog, type Run, type SqlPipelineOptions, type Stats } from 'silkline';
import { describe, expect, test } from 'vitest';
import { DATABASE_KINDS, type DatabaseKind, freshDatabase, hasDatabase } from '../../support/databases.js';
import { SEED } from '../../support/seed.js';
import { upTo } from '../support.js';
import { changesIn, openTable } from './support.js';

type Pages = Record<number, object[]>;

async function setUp(kind: DatabaseKind, options: SqlPipelineOptions = {}) {
  const db = await freshDatabase(kind);
  let nights = 0;
  const open = (more: SqlPipelineOptions, run: Partial<Run>) =>
    openTable({ url: db.url, trackChanges: true, maxGone: 1, ...options, ...more }, run);
  /** One run, with a flush for each set of pages. */
  const nightWith = async (more: SqlPipelineOptions, ...flushes: Pages[]) => {
    const { pipeline, write } = await open(more, { startedAt: ++nights * 1000 });
    for (const pages of flushes) expect(await write(pages)).toEqual({});
    const stats = { closeReason: 'finished', missed: [] } as unknown as Stats;
    const { missed } = await pipeline.finish(stats);
    await pipeline.close();
    return { counts: stats.changes, missed, changes: await changesIn(db.url, more.table) };
  };
  return { db, open, nightWith, night: (...flushes: Pages[]) => nightWith({}, ...flushes) };
}

for (const kind of DATABASE_KINDS) {
  describe.runIf(hasDatabase(kind))(`changes on ${kind}`, () => {
    test('a keyed row is new, changed, gone and back, with its times', async () => {
      const { db, night } = await setUp(kind, { key: ['sku'] });
      const [tea, cup] = [
        { sku: 'tea', price: '$19', tags: ['a'] },
        { sku: 'cup', price: '$5', tags: [] },
      ];
      expect(await night({ 1: [tea, cup] })).toEqual({
        counts: { new: 2, changed: 0, same: 0, gone: 0 },
        changes: [tea, cup].map((after) => ({ change: 'new', key: { sku: after.sku }, before: null, after })),
      });
      const dearer = { ...tea, price: '$91' };
      expect(await night({ 1: [dearer] })).toEqual({
        counts: { new: 0, changed: 1, same: 0, gone: 1 },
        changes: [
          { change: 'changed', key: { sku: 'tea' }, before: { price: '$19' }, after: { price: '$91' } },
          { change: 'gone', key: { sku: 'cup' }, before: cup, after: null },
        ],
      });
      const times = async () =>
        (await db.query('SELECT * FROM items ORDER BY sku')).map((row) =>
          [row.first_seen, row.last_seen, row.last_changed, row.gone_at].map((time) => time && +new Date(time)),
        );
      expect(await night({ 1: [dearer] })).toEqual({ counts: { new: 0, changed: 0, same: 1, gone: 0 }, changes: [] });
      expect(await times()).toEqual([
        [1000, 1000, 1000, 2000],
        [1000, 3000, 2000, null],
      ]);
      expect(await night({ 2: [cup, dearer] })).toEqual({
        counts: { new: 1, changed: 0, same: 1, gone: 0 },
        changes: [{ change: 'back', key: { sku: 'cup' }, before: cup, after: cup }],
      });
      expect(await times()).toEqual([
        [1000, 4000, 4000, null],
        [1000, 4000, 2000, null],
      ]);
      const log = new ChangeLog({ url: db.url });
      const since = [];
      for await (const { change, at, url } of log.read({ since: new Date(2000) })) since.push([change, +at, url]);
      await log.close();
      expect(since).toEqual([
        ['changed', 2000, 'http://localhost/1'],
        ['gone', 2000, 'http://localhost/1'],
        ['back', 4000, 'http://localhost/2'],
      ]);
    });

    test.each([[['id']], [[]]])('values are compared as values, with key %j', async (key) => {
      const { night } = await setUp(kind, { key });
      // MySQL's JSON holds no more than 64 bits.
      const huge = kind === 'mysql' ? 2n ** 63n : 2n ** 70n;
      const item = {
        id: 'k\0',
        real: 0.1 + 0.2,
        yes: true,
        when: new Date(5),
        big: 2n ** 62n,
        bytes: Buffer.from([0, 255]),
        data: { a: 1, b: { c: [huge], d: 'x\0\ud83d' } },
        text: 'a\0b\ud83d ',
        none: null,
        nan: NaN,
        depth: 2,
      };
      await night({ 1: [item] });
      const reordered = { ...item, data: { b: { d: item.data.b.d, c: item.data.b.c }, a: 1 }, depth: 5 };
      expect((await night({ 1: [reordered] })).counts).toEqual({ new: 0, changed: 0, same: 1, gone: 0 });
      const other = { real: 0.3, yes: false, when: new Date(6), big: 2n ** 62n + 1n, text: 'a\0c', none: 'now' };
      const data = { a: 1, b: { ...item.data.b, c: [huge + 1n] } };
      const { changes } = await night({ 1: [{ ...item, ...other, data, bytes: Buffer.from([1]) }] });
      expect(changes).toHaveLength(1);
      expect(Object.keys(changes[0].after!).sort()).toEqual([...Object.keys(other), 'data', 'bytes'].sort());
      expect(changes[0]).toMatchObject({
        before: { yes: true, real: 0.1 + 0.2, none: null, bytes: 'AP8=', data: { b: { c: [huge] } } },
        after: { yes: false, when: '1970-01-01T00:00:00.006Z' },
      });
    });

    test('a column that widens changes no value', async () => {
      const { night } = await setUp(kind, { key: ['id'] });
      const first = { id: 1234567890123456, price: 1e-7, yes: true };
      await night({ 1: [first] });
      const { counts } = await night({ 2: [{ id: 'abc', price: 'ask', yes: 'maybe' }] }, { 1: [first] });
      expect(counts).toEqual({ new: 1, changed: 0, same: 1, gone: 0 });
    });

    test("a user's columns that round, convert or fill themselves show no change", async () => {
      const { db, night } = await setUp(kind, { key: ['id'] });
      await db.query(
        `CREATE TABLE items (id integer PRIMARY KEY, price numeric(10, 2), day date, note varchar(9) DEFAULT 'n')`,
      );
      const items = [{ id: '007', price: 1.999, day: '2024-02-03' }];
      await night({ 1: items });
      expect((await night({ 1: items })).counts).toEqual({ new: 0, changed: 0, same: 1, gone: 0 });
      expect((await night({ 1: [{ ...items[0], price: 3.25 }] })).changes).toMatchObject([{ change: 'changed' }]);
    });

    test('a row that a run writes several times has one change, or none', async () => {
      const { db, night } = await setUp(kind, { key: ['id'] });
      const [list, detail] = [{ 1: [{ id: 1, name: 'short' }] }, { 2: [{ id: 1, name: 'long', body: 'b' }] }];
      expect((await night(list, detail)).changes).toEqual([
        { change: 'new', key: { id: 1 }, before: null, after: detail[2][0] },
      ]);
      expect(await night(list, detail)).toEqual({ counts: { new: 0, changed: 0, same: 1, gone: 0 }, changes: [] });
      expect(+new Date((await db.rows('items'))[0].last_changed)).toBe(1000);
      const edited = { 2: [{ id: 1, name: 'long', body: 'c' }] };
      expect((await night(list, edited, edited)).changes).toEqual([
        { change: 'changed', key: { id: 1 }, before: { body: 'b' }, after: { body: 'c' } },
      ]);
    });

    test('with no key, an item that moves is the same, and one that keeps its name has changed', async () => {
      const { db, night } = await setUp(kind);
      const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name, price) => ({ shop: 's', name, price }));
      await night({ 1: [a, b, c, a], 2: [{ name: 'alone', price: 9 }] });
      const url = 'http://localhost/1';
      expect(await night({ 1: [d, { ...c, price: 20 }, a, a], 2: [{ name: 'other' }] })).toEqual({
        counts: { new: 1, changed: 2, same: 2, gone: 1 },
        changes: [
          { change: 'new', key: { url }, before: null, after: d },
          { change: 'changed', key: { url, name: 'c' }, before: { price: 2 }, after: { price: 20 } },
          {
            change: 'changed',
            key: { url: 'http://localhost/2' },
            before: { name: 'alone', price: 9 },
            after: { name: 'other', price: null },
          },
          { change: 'gone', key: { url }, before: b, after: null },
        ],
      });
      const rows = await db.query('SELECT name, first_seen FROM items WHERE gone_at IS NULL ORDER BY _page, _item');
      expect(rows.map((row) => `${row.name} ${+new Date(row.first_seen)}`)).toEqual([
        'd 2000',
        'c 1000',
        'a 1000',
        'a 1000',
        'other 1000',
      ]);
      expect((await night({ 1: [b] })).counts).toEqual({ new: 1, changed: 0, same: 0, gone: 4 });
    });

    test('over half of the rows going marks none, and nor does a page that was not reached', async () => {
      const { db, nightWith } = await setUp(kind, { key: ['id'], maxGone: undefined });
      const pages = (from: number, to: number, filled = true) =>
        Object.fromEntries(upTo(to - from).map((n) => [from + n, filled ? [{ id: from + n }] : []]));
      await nightWith({}, pages(0, 1300));
      const guarded = await nightWith({}, pages(0, 651, false), pages(2000, 2100));
      expect([guarded.missed, guarded.counts?.gone]).toEqual([expect.stringMatching(/^651 of the 1300 rows/), 0]);
      const allowed = await nightWith({}, pages(0, 700, false));
      expect([allowed.missed, allowed.counts?.gone, allowed.changes.length]).toEqual([undefined, 700, 700]);
      expect(await db.rows('items')).toHaveLength(1400);
    });

    test('a page that is refused leaves no change', async () => {
      const { db, open } = await setUp(kind, { key: ['id'] });
      await db.query('CREATE TABLE items (id integer PRIMARY KEY, n integer CHECK (n > 0))');
      const { write } = await open({}, {});
      expect(
        Object.keys(
          await write({
            1: [{ id: 1, n: 1 }],
            2: [
              { id: 2, n: 1 },
              { id: 3, n: 0 },
            ],
          }),
        ),
      ).toEqual(['2']);
      expect(await changesIn(db.url)).toMatchObject([{ key: { id: 1 } }]);
    });

    test.each([[['id']], [[]]])(
      'workers that write the same pages at once record each change once, with key %j',
      async (key) => {
        const { db, open } = await setUp(kind, { key });
        for (const [startedAt, change] of [
          [1000, 'new'],
          [2000, 'changed'],
        ] as const) {
          const workers = await Promise.all(upTo(3).map(() => open({}, { id: change, startedAt, state: 'shared' })));
          const pages = Object.fromEntries(upTo(20).map((id) => [id, [{ id, startedAt }]]));
          await Promise.all(workers.map(({ write }) => write(pages)));
          expect((await changesIn(db.url)).map((each) => each.change)).toEqual(Array(20).fill(change));
        }
      },
    );

    test.each([[['shop', 'id']], [[]]])(
      'random nights, with pages written twice, match a model, with key %j',
      async (key) => {
        const { nightWith } = await setUp(kind, { key });
        const items = fc.uniqueArray(fc.tuple(fc.nat(7), fc.nat(1)), {
          selector: ([id]) => id,
          minLength: 2,
          maxLength: 8,
        });
        // Two items that never change keep the page a list, and share both prices so that neither names an item.
        const pageOf = (list: [number, number][]) => ({
          1: [...list, [8, 0], [9, 1]].map(([id, price]) => ({ shop: 's', id, price })),
        });
        const present = new Map<number, number>();
        for (const [early, late] of fc.sample(fc.tuple(items, items), { seed: SEED, numRuns: 12 })) {
          // What a page gave before a kill may differ in its values from what it gives after.
          const killed = late.map(([id, price], nth): [number, number] => [id, early[nth]?.[1] ?? price]).reverse();
          const { counts, changes } = await nightWith({}, pageOf(killed), pageOf(late));
          const fresh = late.filter(([id]) => !present.has(id)).length + (present.size === 0 ? 2 : 0);
          const changed = late.filter(([id, price]) => present.has(id) && present.get(id) !== price).length;
          const gone = [...present.keys()].filter((id) => !late.some(([other]) => other === id)).length;
          expect(counts).toEqual({ new: fresh, changed, same: late.length + 2 - fresh - changed, gone });
          expect(changes).toHaveLength(fresh + changed + gone);
          present.clear();
          for (const [id, price] of late) present.set(id, price);
        }
      },
    );
  });
}

test.each([
  ['CREATE TABLE items_changes (note text)', 'items_changes'],
  ['CREATE TABLE items (last_changed text)', 'column last_changed'],
])('tracking leaves alone what is in its way: %s', async (statement, name) => {
  const { db, open } = await setUp('sqlite');
  await db.query(statement);
  await expect(open({}, {})).rejects.toMatchObject({ code: 'OUTPUT_EXISTS', message: expect.stringContaining(name) });
});
