import type { Fields } from '../../core/result-items.js';
import { badField } from '../json-line.js';
import { type Cell, cellOf, textOf } from './cells.js';

/** An item as it was staged. */
export interface Row {
  fields: string[];
  cells: Cell[];
}

/** Rows that have the same fields, and so fit in one statement. */
export interface Group {
  fields: string[];
  rows: Cell[][];
  /** Values for the pipeline's own columns, row by row. */
  extras: Cell[][];
}

export function rowOf(item: Fields, key: readonly string[]): Row {
  const fields = Object.keys(item);
  const cells = fields.map((field) => cellOf(item[field], field));
  const missing = key.find((field) => cells[fields.indexOf(field)] == null);
  if (missing !== undefined) throw badField(missing, "is part of the table's key, and has no value");
  return { fields, cells };
}

/** One row for each key, as upserting them in order would leave it. PostgreSQL refuses a key twice in one statement. */
export function mergedByKey(rows: readonly Row[], key: readonly string[]): Row[] {
  const byKey = new Map<string, Row>();
  for (const row of rows) {
    const parts = key.map((field) => textOf(row.cells[row.fields.indexOf(field)]));
    const id = parts.length === 1 ? parts[0] : JSON.stringify(parts);
    const earlier = byKey.get(id);
    byKey.set(id, earlier ? merged(earlier, row) : row);
  }
  return [...byKey.values()];
}

function merged(...rows: Row[]): Row {
  const cells = new Map(rows.flatMap((row) => row.fields.map((field, index) => [field, row.cells[index]] as const)));
  return { fields: [...cells.keys()], cells: [...cells.values()] };
}

/** Sorts rows into groups by their fields. */
export class Groups {
  readonly #groups = new Map<string, Group>();
  #last: Group | undefined;

  add({ fields, cells }: Row, extras: Cell[]): void {
    let group = this.#last;
    if (group?.fields.length !== fields.length || group.fields.some((field, index) => field !== fields[index])) {
      const id = JSON.stringify(fields);
      group = this.#last = this.#groups.get(id) ?? { fields, rows: [], extras: [] };
      this.#groups.set(id, group);
    }
    group.rows.push(cells);
    group.extras.push(extras);
  }

  all(): Group[] {
    return [...this.#groups.values()];
  }
}
