import type { Request } from '../../core/request.js';
import type { PageRef, ResultItems } from '../../core/result-items.js';
import { badField } from '../json-line.js';
import { type Cell, cellOf, textOf } from './cells.js';
import type { Dialect } from './dialects/dialect.js';

/** An item as it was staged. */
export interface Row {
  fields: string[];
  cells: Cell[];
  page: PageRef;
  request: Request;
  /** Its place among its page's items, from 0. */
  nth: number;
}

/** A page that is being flushed. */
export interface PageRows extends Omit<PageRef, 'url'> {
  rows: readonly Row[];
}

/** The cells of rows that have the same fields, and so fit in one statement. */
export interface Group {
  fields: string[];
  rows: Cell[][];
}

export function rowOf(item: ResultItems, nth: number, key: readonly string[]): Row {
  const values = item.getAll();
  const fields = Object.keys(values);
  const cells = fields.map((field) => cellOf(values[field], field));
  const missing = key.find((field) => cells[fields.indexOf(field)] == null);
  if (missing !== undefined) throw badField(missing, "is part of the table's key, and has no value");
  return { fields, cells, page: item.page, request: item.getRequest(), nth };
}

/** One row for each key, as upserting them in order would leave it. PostgreSQL refuses a key twice in one statement. */
export function mergedByKey(rows: readonly Row[], key: readonly string[], dialect: Dialect): Row[] {
  const byKey = new Map<string, Row>();
  const partOf = (row: Row, field: string): string =>
    dialect.text(textOf(row.cells[row.fields.indexOf(field)])).toWellFormed();
  for (const row of rows) {
    const id = key.length === 1 ? partOf(row, key[0]) : JSON.stringify(key.map((field) => partOf(row, field)));
    const earlier = byKey.get(id);
    byKey.set(id, earlier ? merged(earlier, row) : row);
  }
  return [...byKey.values()];
}

function merged(earlier: Row, later: Row): Row {
  const cells = new Map(
    [earlier, later].flatMap((row) => row.fields.map((field, index) => [field, row.cells[index]] as const)),
  );
  return { ...later, fields: [...cells.keys()], cells: [...cells.values()] };
}

/** Sorts rows into groups by their fields. `groupOf` has the index of each row's group. */
export function groupsOf(rows: readonly Row[]): { groups: Group[]; groupOf: number[] } {
  const groups: Group[] = [];
  const indexes = new Map<string, number>();
  let at = 0;
  const groupOf = rows.map(({ fields, cells }) => {
    const last = groups[at]?.fields as string[] | undefined;
    if (last?.length !== fields.length || last.some((field, index) => field !== fields[index])) {
      const id = JSON.stringify(fields);
      at = indexes.get(id) ?? groups.push({ fields, rows: [] }) - 1;
      indexes.set(id, at);
    }
    groups[at].rows.push(cells);
    return at;
  });
  return { groups, groupOf };
}
