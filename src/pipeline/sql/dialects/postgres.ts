import { codeOf } from '../../../storage/driver.js';
import {
  type Bind,
  type Change,
  type Column,
  columnOf,
  type Dialect,
  doubleQuoted,
  listingTest,
  isoLiteral,
  type Kind,
  kindOfType,
  markOf,
  onConflictUpdate,
  type OwnKind,
  uniquesOf,
  wellFormedJson,
} from './dialect.js';

const TYPES: Record<OwnKind, string> = {
  empty: 'text',
  text: 'text',
  number: 'double precision',
  integer: 'bigint',
  boolean: 'boolean',
  time: 'timestamp with time zone',
  json: 'jsonb',
  bytes: 'bytea',
};
const KINDS: [RegExp, Kind][] = [
  [/\[\]$/, 'array'],
  [/^(?:text|character)/, 'text'],
  [/^(?:smallint|integer|bigint)$/, 'integer'],
  [/^(?:real|double precision)$/, 'number'],
  [/^boolean$/, 'boolean'],
  [/^timestamp/, 'time'],
  [/^jsonb?$/, 'json'],
  [/^bytea$/, 'bytes'],
];
const SYSTEM_COLUMNS = /^(?:tableoid|[xc]m(?:in|ax)|ctid)$/;
const MAX_NAME_BYTES = 63;
/** PostgreSQL cannot store NUL, so it gets Unicode's picture of one. */
const NUL_SYMBOL = '\u2400';

function typeOf({ kind }: Column): string {
  return TYPES[kind as OwnKind];
}

function commentOn(table: string, column: Column): string {
  return `COMMENT ON COLUMN ${table}.${doubleQuoted(column.name)} IS ${markOf(column)}`;
}

function actionOf({ column, from }: Change): string {
  const name = doubleQuoted(column.name);
  if (!from) return `ADD COLUMN ${name} ${typeOf(column)}`;
  return `ALTER COLUMN ${name} TYPE ${typeOf(column)} USING (${asText(name, from)})::${typeOf(column)}`;
}

/** An expression for a column's value as the pipeline would write it to a text column. */
function asText(name: string, kind: Kind): string {
  if (kind === 'time') return `to_char(${name} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
  if (kind !== 'number') return `${name}::text`;
  // Past 2^53 the server's shortest digits can be longer than JavaScript's, as for 1e23.
  const shorter = [14, 15]
    .map((places) => `trim(to_char(${name}, '9.${'9'.repeat(places)}EEEE'))`)
    .map((text) => `WHEN ${text}::float8 = ${name} THEN regexp_replace(${text}, '[.]?0*e', 'e')`);
  const digits = `CASE WHEN abs(${name}) NOT BETWEEN 9e15 AND 1e300 THEN ${name}::text ${shorter.join(' ')} ELSE ${name}::text END`;
  const hasNoExponent = `${name} = 0 OR abs(${name}) >= 1e-6 AND abs(${name}) < 1e21`;
  return `CASE WHEN ${hasNoExponent} THEN (${digits})::numeric::text ELSE replace(${digits}, 'e-0', 'e-') END`;
}

/** The server takes longer to plan a long VALUES than to write it. The empty array gives each list its column's present type. */
function unnested(table: string, names: readonly string[], rows: readonly unknown[][], bind: Bind): string {
  const lists = names.map((name, nth) => {
    const list = bind(rows.map(({ [nth]: value }) => (value instanceof Date ? value.toISOString() : value)));
    return `(SELECT COALESCE(${list}, ARRAY(SELECT ${name} FROM ${table} LIMIT 0)))`;
  });
  return `unnest(${lists.join()})`;
}

export const postgres: Dialect = {
  hasNaN: true,
  hasSchemas: true,
  keepsStatements: false,
  quote: doubleQuoted,
  takesName: (name) => Buffer.byteLength(name) <= MAX_NAME_BYTES && !SYSTEM_COLUMNS.test(name),
  markers(count, before) {
    let markers = `$${before + 1}`;
    for (let nth = 2; nth <= count; nth++) markers += `,$${before + nth}`;
    return markers;
  },
  // Shown a long list, the planner reads the whole of a table that it has not analysed yet. A subquery hides the length.
  isSelected(selection, bind) {
    const { table, columns, tuples } = selection;
    if (columns.some(({ kind }) => kind === 'array')) return listingTest(doubleQuoted)(selection, bind);
    const names = columns.map(({ name }) => doubleQuoted(name));
    if (names.length === 1 && columns[0].kind === 'text')
      return `${names[0]} = ANY ((SELECT ${bind(tuples.map(([value]) => value))}::text[])::text[])`;
    return `(${names.join()}) IN (SELECT * FROM ${unnested(table, names, tuples, bind)})`;
  },
  asArrays: unnested,
  read({ name, kind }) {
    const column = doubleQuoted(name);
    return kind === 'array'
      ? `to_json(${column})::text`
      : kind === 'json' || kind === 'other'
        ? `${column}::text`
        : column;
  },
  time: isoLiteral,
  text: (text) => text.replaceAll('\0', NUL_SYMBOL),
  json: (json) =>
    wellFormedJson(json).replace(/\\(?:\\|u0000)/g, (escape) => (escape === '\\\\' ? escape : NUL_SYMBOL)),

  async exclusively(transaction, table, work) {
    await transaction.sql`SELECT pg_advisory_xact_lock(hashtext(${`silkline ${table}`}))`;
    return work();
  },

  async describe(transaction, table) {
    const columns = await transaction.sql<{ name: string; type: string; comment: string | null; filled: boolean }>`
      SELECT attname AS name, format_type(atttypid, NULL) AS type, col_description(attrelid, attnum) AS comment,
        atthasdef OR attidentity <> '' AS filled
      FROM pg_attribute WHERE attrelid = to_regclass(${table}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;
    const indexed = await transaction.sql<{ index: string; name: string | null }>`
      SELECT indexrelid::text AS index, attname AS name
      FROM pg_index CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS part (number, place)
      LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
      WHERE indrelid = to_regclass(${table}) AND place <= indnkeyatts
        AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL`;
    const kindOfOwn = (kind: OwnKind): Kind => kindOfType(TYPES[kind], KINDS);
    return {
      columns: columns.map(({ name, type, comment, filled }) => ({
        ...columnOf(name, kindOfType(type, KINDS), comment, kindOfOwn),
        hasDefault: filled,
      })),
      uniques: uniquesOf(indexed),
    };
  },

  async create(_, table, key, others) {
    const columns = [...key, ...others];
    const definitions = columns.map((column) => `${doubleQuoted(column.name)} ${typeOf(column)}`);
    const primary = `PRIMARY KEY (${key.map(({ name }) => doubleQuoted(name)).join()})`;
    return [
      `CREATE TABLE ${table} (${definitions.join()}, ${primary})`,
      columns.map((column) => commentOn(table, column)).join(';'),
    ];
  },
  alter: async (_, table, changes) => [
    'SET LOCAL extra_float_digits = 1',
    `ALTER TABLE ${table} ${changes.map(actionOf).join()}`,
    changes.map(({ column }) => commentOn(table, column)).join(';'),
  ],
  blocksWidening: (error) => /^(?:0A|2B|42(?!501|P01))/.test(codeOf(error)),
  isDenied: (error) => codeOf(error) === '42501',
  onConflict: onConflictUpdate,
};
