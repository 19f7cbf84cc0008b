import { parseJson } from '../../../selector/json/exact-json.js';
import type { SqlRow } from '../../../storage/driver.js';
import { toJson } from '../../json-line.js';
import { type Cell, Nested } from '../cells.js';
import type { Column, Selection } from '../dialects/dialect.js';
import type { Statements } from '../statements.js';
import { CHANGE, FIRST_SEEN, GONE_AT, ITEM, LAST_CHANGED, LAST_SEEN, PAGE, REQUEST, type Table } from '../table.js';
import { type Bound, byKey } from '../write-pages.js';

/** How a stored row stands in this run. */
export const [UNSEEN, SEEN, GONE] = [0, 1, 2];

/** A row as the table has it. Its content is under `c0`, `c1` and so on, in the order of the reader's columns. */
export interface Stored extends SqlRow {
  state: number;
  page: string | null;
  request: string | null;
  /** The id of the change that this run has recorded for it already. */
  pending: number | null;
  last_changed: unknown;
  /** These two only in a table with no key. */
  item: number;
  first_seen: unknown;
}

/** Reads some columns of a table's rows, for comparison with tonight's. */
export class RowReader {
  readonly #aliases = new Map<string, string>();
  /** The list of a SELECT that gives `Stored` rows. */
  readonly list: string;

  /** `now` is the literal for the run's time. */
  constructor(
    private readonly table: Table,
    readonly columns: readonly Column[],
    now: string,
  ) {
    for (const [nth, { name }] of columns.entries()) this.#aliases.set(name, `c${nth}`);
    this.list = [
      ...columns.map((column, nth) => `${table.dialect.read(column)} AS c${nth}`),
      `CASE WHEN ${GONE_AT} IS NOT NULL THEN ${GONE} WHEN ${LAST_SEEN} = ${now} THEN ${SEEN} ELSE ${UNSEEN} END AS state`,
      `CASE WHEN ${now} IN (${LAST_CHANGED}, ${GONE_AT}) THEN ${CHANGE} END AS pending`,
      `${PAGE} AS page, ${REQUEST} AS request, ${LAST_CHANGED} AS last_changed`,
      ...(table.key.length > 0 ? [] : [`${ITEM} AS item, ${FIRST_SEEN} AS first_seen`]),
    ].join();
  }

  valueOf(stored: Stored, column: string): unknown {
    const value = stored[this.#aliases.get(column)!];
    return this.table.dialect.restore?.(value) ?? value;
  }

  /** The values that tell a stored row from the others. */
  identityOf(stored: Stored): unknown[] {
    const { key } = this.table;
    return key.length > 0 ? key.map((name) => this.valueOf(stored, name)) : [stored.page, stored.item];
  }

  selectionOf(rows: readonly Stored[]): Selection {
    return {
      table: this.table.name,
      columns: this.table.identity,
      tuples: rows.map((stored) => this.identityOf(stored)),
    };
  }

  read(statements: Statements, selection: Selection): Promise<Stored[]> {
    return statements.select<Stored>(this.list, selection);
  }

  /** The stored row with each row's key, if there is one. */
  async withKeysOf(statements: Statements, rows: readonly Bound[]): Promise<(Stored | undefined)[]> {
    const selection = byKey(this.table, rows);
    const { tuples } = selection;
    const found = await this.read(statements, selection);
    if (found.length === 0) return [];
    const byId = new Map(found.map((stored) => [idOf(this.identityOf(stored)), stored]));
    const matches = tuples.map((tuple) => byId.get(idOf(tuple)));
    if (matches.filter(Boolean).length === found.length) return matches;
    // A user's column may take "007" for 7, or "a" for "A". Only the database knows, so it is asked about each of the rest.
    for (const [nth, tuple] of tuples.entries())
      matches[nth] ??= (await this.read(statements, { ...selection, tuples: [tuple] }))[0];
    return matches;
  }
}

export function idOf(tuple: readonly unknown[]): string {
  return tuple.length === 1 ? String(comparable(tuple[0])) : JSON.stringify(tuple.map(comparable));
}

/** Whether two values, each either read from a column or bound for it, are one value. */
export function isSame(a: unknown, b: unknown): boolean {
  return a === b || comparable(a) === comparable(b);
}

/** A value as text that is the same whichever driver gave it, and whatever the order of an object's keys. */
export function comparable(value: unknown): string | null {
  if (value == null) return null;
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (typeof value === 'number' || typeof value === 'bigint') return String(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof ArrayBuffer || value instanceof Uint8Array) return bufferOf(value).toString('base64');
  const nested = typeof value === 'string' ? nestedIn(value) : value;
  return nested === undefined ? (value as string).toWellFormed() : toJson(sorted(nested), '');
}

/** A stored value as an item would hold it. `like` is tonight's value, which tells what an untyped column holds. */
export function decoded(value: unknown, { kind, isOwn }: Column, like?: Cell): unknown {
  if (value instanceof ArrayBuffer) return bufferOf(value);
  if (typeof value === 'number' && (kind === 'boolean' || (typeof like === 'boolean' && [0, 1].includes(value))))
    return value === 1;
  if (typeof value !== 'string') return value;
  if (kind === 'json' || kind === 'array') return parseJson(value);
  return (like instanceof Nested || (like == null && !isOwn) ? nestedIn(value) : undefined) ?? value;
}

function bufferOf(bytes: ArrayBuffer | Uint8Array): Buffer {
  return Buffer.from(bytes as Uint8Array);
}

/** The array or object that a text is the JSON of, if it is. */
function nestedIn(text: string): unknown {
  if (!/^(?:\[.*]|\{.*})$/s.test(text)) return undefined;
  try {
    const value = parseJson(text);
    // Crawled text may nest deeper than any item can, and is then only text.
    toJson(value, '');
    return value;
  } catch {
    return undefined;
  }
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(entries.map(([name, child]) => [name, sorted(child)]));
}
