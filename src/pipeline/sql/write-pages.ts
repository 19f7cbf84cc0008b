import { valueFor } from './cells.js';
import type { Column, Selection } from './dialects/dialect.js';
import { groupsOf, mergedByKey, type PageRows, type Row } from './rows.js';
import type { Statements } from './statements.js';
import { FIRST_SEEN, ITEM, LAST_SEEN, PAGE, type Table } from './table.js';

/** A row that is ready to send. */
export interface Bound {
  row: Row;
  /** The column of each of its fields. Rows with the same fields share one list. */
  columns: Column[];
  values: unknown[];
}

/** Some pages' rows, for which the table has the columns. */
export interface Batch {
  pages: readonly PageRows[];
  /** In the order of their pages. */
  rows: Bound[];
}

/** The values of the pipeline's own columns. */
export interface Extras<Write> {
  /** Columns that differ from row to row, and a row's values for them. */
  names: readonly string[];
  valuesOf(write: Write): unknown[];
  literals: Readonly<Record<string, string>>;
  /** Whether a row may be there already. It then keeps its `first_seen`. */
  isUpsert: boolean;
}

/** Makes the table fit the pages' rows. Throws for a value that its column would not keep. */
export async function batchOf(table: Table, pages: readonly PageRows[]): Promise<Batch> {
  const { key } = table.options;
  const staged: Row[] = [];
  for (const page of pages) for (const row of page.rows) staged.push(row);
  const merged = key.length > 0 ? mergedByKey(staged, key, table.dialect) : staged;
  const { groups, groupOf } = groupsOf(merged);
  const fitted = await table.fit(groups);
  const rows = merged.map((row, nth) => bind(table, row, fitted[groupOf[nth]]));
  return { pages, rows };
}

/** The rows of the table that a batch replaces. */
export function replacedBy(table: Table, { pages, rows }: Batch): Selection {
  return table.key.length > 0 ? byKey(table, rows) : byPage(table, pages);
}

/** Rows that are only to be compared with the table's. Undefined if their keys are of another type. */
export function boundRows(table: Table, rows: readonly Row[]): Bound[] | undefined {
  const { groups, groupOf } = groupsOf(rows);
  const matched = table.match(groups);
  return matched && rows.map((row, nth) => bind(table, row, matched[groupOf[nth]]));
}

function bind({ dialect }: Table, row: Row, columns: Column[]): Bound {
  return { row, columns, values: row.cells.map((cell, index) => valueFor(cell, columns[index], dialect)) };
}

export function byKey(table: Table, rows: readonly Bound[]): Selection {
  const { key } = table.options;
  return {
    table: table.name,
    columns: table.identity,
    tuples: rows.map(({ row, values }) => key.map((field) => values[row.fields.indexOf(field)])),
  };
}

export function byPage(table: Table, pages: readonly { key: string }[]): Selection {
  return { table: table.name, columns: [table.column(PAGE)], tuples: pages.map(({ key }) => [key]) };
}

/** Writes a batch such that writing it again changes nothing. `seenAt` is for `seenTimes`. */
export async function writeBatch(statements: Statements, table: Table, batch: Batch, seenAt?: Date): Promise<void> {
  const time = seenAt && table.dialect.time(seenAt);
  const writes = batch.rows.map((bound) => ({ bound }));
  if (table.key.length > 0) {
    const literals: Record<string, string> = time ? { [FIRST_SEEN]: time, [LAST_SEEN]: time } : {};
    return insertRows(statements, table, writes, { names: [], valuesOf: () => [], literals, isUpsert: true });
  }
  // With no key, nothing says which old row a new one succeeds, so all get the time that their page was first seen.
  const replaced = replacedBy(table, batch);
  const list = `${PAGE} AS page, MIN(${FIRST_SEEN}) AS seen`;
  const earlier = time ? await statements.select(list, replaced, `GROUP BY ${PAGE}`) : [];
  const firstSeen = new Map(earlier.map(({ page, seen }) => [page, seen]));
  await statements.delete(replaced);
  await insertRows(statements, table, writes, {
    names: time ? [PAGE, ITEM, FIRST_SEEN] : [PAGE, ITEM],
    valuesOf({ bound }) {
      const { page, nth } = bound.row;
      return time ? [page.key, nth, firstSeen.get(page.key) ?? seenAt] : [page.key, nth];
    },
    literals: time ? { [LAST_SEEN]: time } : {},
    isUpsert: false,
  });
}

export async function insertRows<Write extends { bound: Bound }>(
  statements: Statements,
  table: Table,
  writes: readonly Write[],
  extras: Extras<Write>,
): Promise<void> {
  const groups = new Map<Column[], unknown[][]>();
  for (const write of writes) {
    const { columns, values } = write.bound;
    const row = extras.names.length > 0 ? [...values, ...extras.valuesOf(write)] : values;
    if (!groups.get(columns)?.push(row)) groups.set(columns, [row]);
  }
  for (const [columns, rows] of groups) {
    const names = [...columns.map(({ name }) => name), ...extras.names];
    const tail = extras.isUpsert ? upsertOf(table, [...names, ...Object.keys(extras.literals)]) : '';
    const areScalars = columns.every(({ kind }) => kind !== 'array' && kind !== 'other');
    await statements.insert(table.name, names, rows, extras.literals, tail, areScalars);
  }
}

function upsertOf({ name, identity, dialect, options }: Table, columns: string[]): string {
  const quoted = (names: string[]): string[] => names.map((column) => dialect.quote(column));
  const key = identity.map((column) => column.name);
  const fill = columns.filter((column) => options.seenTimes && column === FIRST_SEEN);
  const overwrite = columns.filter((column) => !key.includes(column) && !fill.includes(column));
  return dialect.onConflict({ table: name, key: quoted(key), overwrite: quoted(overwrite), fill: quoted(fill) });
}
