import { randomUUID } from 'node:crypto';
import {
  type Column,
  type Dialect,
  doubleQuoted,
  listingTest,
  isoLiteral,
  type Kind,
  kindOfType,
  onConflictUpdate,
  questionMarks,
  uniquesOf,
} from './dialect.js';

/** SQLite's rules of affinity, in their order. */
const KINDS: [RegExp, Kind][] = [
  [/INT/i, 'integer'],
  [/CHAR|CLOB|TEXT/i, 'text'],
  [/REAL|FLOA|DOUB/i, 'number'],
];

/** libsql reads a text only up to its first NUL, so one that has any is read in hex, after this mark. No page can guess it. */
const IN_HEX = randomUUID();

/** A numeric type would turn "007" into 7, and no type can be changed later. With none, each value keeps its own. */
function definitionOf({ name, kind }: Column): string {
  return doubleQuoted(name) + (kind === 'text' || kind === 'time' || kind === 'json' ? ' TEXT' : '');
}

export const sqlite: Dialect = {
  hasNaN: false,
  hasSchemas: false,
  keepsStatements: true,
  quote: doubleQuoted,
  takesName: () => true,
  markers: questionMarks,
  isSelected: listingTest(doubleQuoted),
  read({ name }) {
    const column = doubleQuoted(name);
    const isCut = `typeof(${column}) = 'text' AND instr(CAST(${column} AS BLOB), x'00')`;
    return `CASE WHEN ${isCut} THEN '${IN_HEX}' || hex(${column}) ELSE ${column} END`;
  },
  restore: (value) =>
    typeof value === 'string' && value.startsWith(IN_HEX)
      ? Buffer.from(value.slice(IN_HEX.length), 'hex').toString()
      : value,
  time: isoLiteral,
  text: (text) => text,
  json: (json) => json,
  // A transaction has the whole file.
  exclusively: (_transaction, _table, work) => work(),

  async describe(transaction, table) {
    const name = table.slice(1, -1).replaceAll('""', '"');
    const columns = await transaction.sql<{ name: string; type: string; pk: number; filled: number }>`
      SELECT name, type, pk, dflt_value IS NOT NULL OR pk OR hidden AS filled FROM pragma_table_xinfo(${name})`;
    const indexed = await transaction.sql<{ index: string; name: string | null }>`
      SELECT list.name AS "index", info.name FROM pragma_index_list(${name}) list, pragma_index_info(list.name) info
      WHERE list."unique" AND NOT list.partial`;
    const primary = columns.filter(({ pk }) => pk > 0).map((column) => column.name);
    return {
      columns: columns.map(({ name, type, filled }) => ({
        name,
        kind: kindOfType(type, KINDS),
        isOwn: false,
        hasDefault: filled > 0,
      })),
      uniques: [primary, ...uniquesOf(indexed)],
    };
  },

  async create(_, table, key, others) {
    const definitions = [...key, ...others].map(definitionOf);
    // A lone INTEGER key is the row's own number, and needs no index.
    if (key.length === 1 && key[0].kind === 'integer') definitions[0] += ' INTEGER';
    const primary = `PRIMARY KEY (${key.map(({ name }) => doubleQuoted(name)).join()})`;
    return [`CREATE TABLE ${table} (${definitions.join(', ')}, ${primary})`];
  },
  alter: async (_, table, changes) =>
    changes.map(({ column }) => `ALTER TABLE ${table} ADD COLUMN ${definitionOf(column)}`),
  blocksWidening: () => false,
  isDenied: () => false,
  onConflict: onConflictUpdate,
};
