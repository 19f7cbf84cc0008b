import {
  type Change,
  type Column,
  columnOf,
  type Dialect,
  doubleQuoted,
  type Kind,
  kindOfType,
  markOf,
  onConflictUpdate,
  type OwnKind,
  uniquesOf,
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
  const asText =
    from === 'time' ? `to_char(${name} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')` : `${name}::text`;
  return `ALTER COLUMN ${name} TYPE ${typeOf(column)} USING ${asText}::${typeOf(column)}`;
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
  // Shown a long list, the planner reads the whole of a table that it has not analysed yet. The subquery hides the length.
  isOneOf: (texts) => ['= ANY ((SELECT $1::text[])::text[])', [texts]],
  text: (text) => text.replaceAll('\0', NUL_SYMBOL),
  json: (json) => json.replace(/\\(?:\\|u0000)/g, (escape) => (escape === '\\\\' ? escape : NUL_SYMBOL)),

  async exclusively(transaction, table, work) {
    await transaction.sql`SELECT pg_advisory_xact_lock(hashtext(${`silkline ${table}`}))`;
    await work();
  },

  async describe(transaction, table) {
    const columns = await transaction.sql<{ name: string; type: string; comment: string | null }>`
      SELECT attname AS name, format_type(atttypid, NULL) AS type, col_description(attrelid, attnum) AS comment
      FROM pg_attribute WHERE attrelid = to_regclass(${table}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;
    const indexed = await transaction.sql<{ index: string; name: string | null }>`
      SELECT indexrelid::text AS index, attname AS name
      FROM pg_index CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS part (number, place)
      LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
      WHERE indrelid = to_regclass(${table}) AND place <= indnkeyatts
        AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL`;
    const kindOfOwn = (kind: OwnKind): Kind => kindOfType(TYPES[kind], KINDS);
    return {
      columns: columns.map(({ name, type, comment }) => columnOf(name, kindOfType(type, KINDS), comment, kindOfOwn)),
      uniques: uniquesOf(indexed),
    };
  },

  async create(_, table, key) {
    const definitions = key.map((column) => `${doubleQuoted(column.name)} ${typeOf(column)}`);
    const primary = `PRIMARY KEY (${key.map(({ name }) => doubleQuoted(name)).join()})`;
    return [
      `CREATE TABLE ${table} (${definitions.join()}, ${primary})`,
      ...key.map((column) => commentOn(table, column)),
    ];
  },
  alter: async (_, table, changes) => [
    `ALTER TABLE ${table} ${changes.map(actionOf).join()}`,
    changes.map(({ column }) => commentOn(table, column)).join(';'),
  ],
  onConflict: onConflictUpdate,
};
