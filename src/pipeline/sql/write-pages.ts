import { type Cell, valueFor } from './cells.js';
import type { Column } from './dialects/dialect.js';
import { type Group, groupsOf, mergedByKey, type PageRows, type Row } from './rows.js';
import type { Selection, Statements } from './statements.js';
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
  /** The rows of the table that these replace. */
  replaces: Selection;
}

/** The values of the pipeline's own columns. */
export interface Extras {
  /** Columns that differ from row to row, and a row's values for them. */
  names: readonly string[];
  valuesOf(bound: Bound): unknown[];
  literals: Readonly<Record<string, string>>;
  /** Columns that an upsert sets only where they are null, and ones that it leaves alone. */
  fill?: readonly string[];
  keep?: readonly string[];
}

/** Makes the table fit the pages' rows. Throws for a value that its column would not keep. */
export async function batchOf(table: Table, pages: readonly PageRows[]): Promise<Batch> {
  const { dialect, options } = table;
  const staged = pages.flatMap((page) => page.rows);
  const merged = options.key.length > 0 ? mergedByKey(staged, options.key, dialect) : staged;
  const { groups, groupOf } = groupsOf(merged);
  const fitted = await table.fit(groups);
  const columnsOf = new Map<Group, Column[]>(groups.map((group, nth) => [group, fitted[nth]]));
  const rows = merged.map((row, nth): Bound => {
    const columns = columnsOf.get(groupOf[nth])!;
    return { row, columns, values: row.cells.map((cell, index) => valueFor(cell, columns[index], dialect)) };
  });
  return { pages, rows, replaces: options.key.length > 0 ? byKey(table, rows) : byPage(table, pages) };
}

export function byKey(table: Table, rows: readonly Bound[]): Selection {
  const { key } = table.options;
  return {
    columns: table.identity,
    tuples: rows.map(({ row, values }) => key.map((field) => values[row.fields.indexOf(field)])),
  };
}

export function byPage(table: Table, pages: readonly PageRows[]): Selection {
  return { columns: [table.column(PAGE)], tuples: pages.map(({ key }) => [key]) };
}

/** Writes a batch such that writing it again changes nothing. `seenAt` is for `seenTimes`. */
export async function writeBatch(statements: Statements, table: Table, batch: Batch, seenAt?: Date): Promise<void> {
  const time = seenAt && table.dialect.time(seenAt);
  const times: Extras['literals'] = time ? { [FIRST_SEEN]: time, [LAST_SEEN]: time } : {};
  if (table.key.length > 0) {
    const extras = { names: [], valuesOf: (): Cell[] => [], literals: times, fill: [FIRST_SEEN] };
    return insertRows(statements, table, batch.rows, extras);
  }
  // With no key, nothing says which old row a new one succeeds, so all get the time that their page was first seen.
  const select = `SELECT ${PAGE} AS page, MIN(${FIRST_SEEN}) AS seen FROM ${table.name}`;
  const earlier = time ? await statements.where(select, batch.replaces, `GROUP BY ${PAGE}`) : [];
  const firstSeen = new Map(earlier.map(({ page, seen }) => [page, seen]));
  await statements.where(`DELETE FROM ${table.name}`, batch.replaces);
  await insertRows(statements, table, batch.rows, {
    names: time ? [PAGE, ITEM, FIRST_SEEN] : [PAGE, ITEM],
    valuesOf: ({ row: { page, nth } }) => (time ? [page.key, nth, firstSeen.get(page.key) ?? seenAt] : [page.key, nth]),
    literals: time ? { [LAST_SEEN]: time } : {},
  });
}

/** Inserts the rows or, if the table has a key, upserts them. */
export async function insertRows(
  statements: Statements,
  table: Table,
  rows: readonly Bound[],
  extras: Extras,
): Promise<void> {
  const groups = new Map<Column[], unknown[][]>();
  for (const bound of rows) {
    const values = [...bound.values, ...extras.valuesOf(bound)];
    if (!groups.get(bound.columns)?.push(values)) groups.set(bound.columns, [values]);
  }
  for (const [columns, values] of groups) {
    const names = [...columns.map(({ name }) => name), ...extras.names];
    const tail = table.key.length > 0 ? upsertOf(table, columns, extras) : '';
    await statements.insert(table.name, names, values, extras.literals, tail);
  }
}

function upsertOf({ name, key, dialect }: Table, columns: Column[], extras: Extras): string {
  const { fill = [], keep = [] } = extras;
  const quoted = (names: string[]): string[] => names.map((column) => dialect.quote(column));
  const fields = columns.map((column) => column.name).filter((column) => !key.includes(column));
  const own = [...extras.names, ...Object.keys(extras.literals)].filter((column) => !keep.includes(column));
  return dialect.onConflict({
    table: name,
    key: quoted(key),
    overwrite: quoted([...fields, ...own.filter((column) => !fill.includes(column))]),
    fill: quoted(own.filter((column) => fill.includes(column))),
  });
}
