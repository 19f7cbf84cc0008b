import type { Column } from '../dialects/dialect.js';
import type { Bound } from '../write-pages.js';
import { comparable, GONE, type RowReader, type Stored } from './stored-rows.js';

/** One of tonight's rows, and the stored row that it succeeds. */
export interface Pair {
  bound: Bound;
  old?: Stored;
  /** With no key: a column whose value tells the item from the others on its page. */
  knownBy?: Column;
}

type Values = (string | null)[];

/** Whether a field only says how deep the crawl found the page, which is no part of its content. */
export function isCrawlDepth({ row }: Bound, index: number): boolean {
  if (row.fields[index] !== 'depth') return false;
  const depth = row.request.getDepth() as number | undefined;
  return depth === undefined || row.cells[index] === depth;
}

/**
 * Pairs a page's rows with those that it had, for a table with no key. Rows with the same content pair first, wherever
 * they stand. Of the rest, two pair if they share a value that no other row of the page has, the most such values first.
 * A row that is gone comes back only with the content that it had, unless the page has no other.
 */
export function pairWithin(reader: RowReader, olds: readonly Stored[], rows: readonly Bound[]): Pair[] {
  const pairs = rows.map((bound): Pair => ({ bound }));
  if (olds.length === 0 || rows.length === 0) return pairs;
  if (olds.length === 1 && rows.length === 1) return [{ bound: rows[0], old: olds[0] }];

  const present = olds.filter(({ state }) => state !== GONE);
  const depth = rows[0].columns.find((_, index) => isCrawlDepth(rows[0], index));
  const columns = reader.columns.filter(({ name }) => name !== depth?.name);
  const before = new Map(olds.map((old) => [old, columns.map(({ name }) => comparable(reader.valueOf(old, name)))]));
  const after = new Map(pairs.map((pair) => [pair, valuesOf(pair.bound, columns)]));

  const pairEqual = (candidates: Stored[]): void => {
    const byContent = new Map<string, Stored[]>();
    // Each list is used from its end, and so in the page's order.
    for (const old of candidates.toSorted((a, b) => b.item - a.item)) {
      const content = JSON.stringify(before.get(old));
      if (!byContent.get(content)?.push(old)) byContent.set(content, [old]);
    }
    for (const pair of pairs) pair.old ??= byContent.get(JSON.stringify(after.get(pair)))?.pop();
  };
  pairEqual(present);
  if (pairs.every(({ old }) => old)) return pairs;
  if (present.length === 1 && rows.length === 1) pairs[0].old = present[0];

  const taken = new Set(pairs.map(({ old }) => old));
  const likenesses = new Map<Pair, Map<Stored, Column[]>>();
  for (const [nth, column] of columns.entries()) {
    const oldWith = soleHolders(present, before, nth);
    for (const [value, pair] of soleHolders(pairs, after, nth)) {
      const old = oldWith.get(value);
      if (!pair || !old || pair.old || taken.has(old)) continue;
      const shared = likenesses.get(pair) ?? new Map<Stored, Column[]>();
      likenesses.set(pair, shared.set(old, [...(shared.get(old) ?? []), column]));
    }
  }
  const candidates = [...likenesses].flatMap(([pair, shared]) =>
    Array.from(shared, ([old, by]) => ({ pair, old, by })),
  );
  for (const { pair, old, by } of candidates.sort((a, b) => b.by.length - a.by.length)) {
    if (pair.old || taken.has(old)) continue;
    Object.assign(pair, { old, knownBy: by[0] });
    taken.add(old);
  }
  pairEqual(olds.filter(({ state }) => state === GONE));
  return pairs;
}

function valuesOf({ columns: own, values }: Bound, columns: readonly Column[]): Values {
  const byName = new Map(own.map(({ name }, index) => [name, values[index]]));
  return columns.map(({ name }) => comparable(byName.get(name)));
}

/** For each value of the nth column, the row that holds it; undefined if several do. */
function soleHolders<Row>(rows: readonly Row[], values: Map<Row, Values>, nth: number): Map<string, Row | undefined> {
  const holders = new Map<string, Row | undefined>();
  for (const row of rows) {
    const value = values.get(row)![nth];
    if (value) holders.set(value, holders.has(value) ? undefined : row);
  }
  return holders;
}
