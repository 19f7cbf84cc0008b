import type { Transaction } from '../../storage/session.js';
import { type Cell, valueFor } from './cells.js';
import type { Column, Dialect } from './dialect.js';
import { type Group, Groups, mergedByKey, type Row } from './rows.js';
import { FIRST_SEEN, LAST_SEEN, PAGE, type Table } from './table.js';

const MAX_ROWS = 512;
/** SQLite's limit is the lowest. */
const MAX_VALUES = 32_766;
const MAX_CHARACTERS = 2 ** 20;

export interface PageRows {
  key: string;
  rows: readonly Row[];
}

/** Writes all of the pages or none, such that writing them again changes nothing. `seenAt` is for `seenTimes`. */
export async function writePages(table: Table, pages: readonly PageRows[], seenAt: Date | undefined): Promise<void> {
  const hasKey = table.key.length > 0;
  const groups = groupsOf(table, pages, seenAt ? [seenAt, seenAt] : []);
  if (hasKey && groups.length === 0) return;
  const columns = await table.fit(groups);
  await table.database.transaction(async (transaction) => {
    if (!hasKey) {
      if (seenAt) await carryFirstSeen(transaction, table, pages, groups);
      for (const [rows, values] of ofPages(table, pages)) await transaction.run(`DELETE ${rows}`, values);
    }
    for (const [index, group] of groups.entries()) await insert(transaction, table, group, columns[index]);
  });
}

function groupsOf({ options: { key } }: Table, pages: readonly PageRows[], times: Cell[]): Group[] {
  const groups = new Groups();
  if (key.length > 0)
    for (const row of mergedByKey(
      pages.flatMap(({ rows }) => rows),
      key,
    ))
      groups.add(row, times);
  else for (const page of pages) page.rows.forEach((row, index) => groups.add(row, [page.key, index, ...times]));
  return groups.all();
}

/** The end of a statement about these pages' rows, and its values, for as many statements as it takes. */
function* ofPages({ name, dialect }: Table, pages: readonly PageRows[]): Generator<[string, unknown[]]> {
  for (let from = 0; from < pages.length; from += MAX_ROWS) {
    const keys = pages.slice(from, from + MAX_ROWS).map(({ key }) => key);
    // A key that is repeated changes nothing, and brings the statement to a size that is prepared already.
    while (dialect.keepsStatements && !Number.isInteger(Math.log2(keys.length))) keys.push(keys[0]);
    const [test, values] = dialect.isOneOf(keys);
    yield [`FROM ${name} WHERE ${PAGE} ${test}`, values];
  }
}

/** With no key, nothing says which old row a new one succeeds, so all of them get the time that their page was first seen. */
async function carryFirstSeen(
  transaction: Transaction,
  table: Table,
  pages: readonly PageRows[],
  groups: Group[],
): Promise<void> {
  const firstSeen = new Map<Cell, Cell>();
  for (const [rows, values] of ofPages(table, pages)) {
    const select = `SELECT ${PAGE} AS page, MIN(${FIRST_SEEN}) AS seen ${rows} GROUP BY ${PAGE}`;
    for (const { page, seen } of await transaction.run<Record<string, Cell>>(select, values)) firstSeen.set(page, seen);
  }
  const place = table.extras.findIndex(({ name }) => name === FIRST_SEEN);
  for (const extras of groups.flatMap((group) => group.extras))
    extras[place] = firstSeen.get(extras[0]) ?? extras[place];
}

async function insert(transaction: Transaction, table: Table, group: Group, columns: Column[]): Promise<void> {
  const { dialect } = table;
  const names = [...columns, ...table.extras].map(({ name }) => dialect.quote(name));
  const rows = group.rows.map((cells, row) => {
    const values = cells.map((cell, index) => valueFor(cell, columns[index], dialect));
    for (const extra of group.extras[row]) values.push(extra);
    return values;
  });
  const tail = table.key.length > 0 ? upsertOf(table, columns) : '';
  for (const chunk of chunksOf(rows, dialect)) {
    const tuples = chunk.map((_, row) => `(${dialect.markers(names.length, row * names.length)})`);
    const values = ([] as unknown[]).concat(...chunk);
    await transaction.run(`INSERT INTO ${table.name} (${names.join()}) VALUES ${tuples.join()} ${tail}`, values);
  }
}

function upsertOf({ name, key, dialect, options }: Table, columns: Column[]): string {
  const quoted = (names: string[]): string[] => names.map((column) => dialect.quote(column));
  const fields = columns.map((column) => column.name).filter((column) => !key.includes(column));
  const [first, last] = options.seenTimes ? [[FIRST_SEEN], [LAST_SEEN]] : [[], []];
  return dialect.onConflict({
    table: name,
    key: quoted(key),
    overwrite: quoted([...fields, ...last]),
    fill: quoted(first),
  });
}

/** Splits rows into statements. Where those are kept prepared, each has a power of two, so that a few serve every batch. */
function* chunksOf<Values extends unknown[]>(rows: readonly Values[], dialect: Dialect): Generator<Values[]> {
  for (let from = 0; from < rows.length;) {
    const most = Math.min(rows.length - from, MAX_ROWS, Math.floor(MAX_VALUES / rows[from].length));
    let count = 1;
    for (let size = sizeOf(rows[from]); count < most; count++) {
      size += sizeOf(rows[from + count]);
      if (size > MAX_CHARACTERS) break;
    }
    if (dialect.keepsStatements) count = 2 ** Math.floor(Math.log2(count));
    yield rows.slice(from, (from += count));
  }
}

function sizeOf(values: readonly unknown[]): number {
  let size = 0;
  for (const value of values) size += typeof value === 'string' || Buffer.isBuffer(value) ? value.length : 0;
  return size;
}
