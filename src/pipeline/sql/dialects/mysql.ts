import { setTimeout as sleep } from 'node:timers/promises';
import { RetryLaterError } from '../../../core/errors.js';
import { codeOf, DatabaseError } from '../../../storage/driver.js';
import type { Transaction } from '../../../storage/session.js';
import {
  type Change,
  type Column,
  columnOf,
  type Dialect,
  listingTest,
  type Kind,
  kindOfType,
  markOf,
  type OwnKind,
  questionMarks,
  uniquesOf,
  wellFormedJson,
} from './dialect.js';

const TYPES: Record<OwnKind, string> = {
  empty: 'longtext',
  text: 'longtext',
  number: 'double',
  integer: 'bigint',
  boolean: 'tinyint(1)',
  time: 'datetime(3)',
  json: 'json',
  bytes: 'longblob',
};
const KINDS: [RegExp, Kind][] = [
  [/^(?:\w*text|\w*char)\b/, 'text'],
  [/^(?:tiny|small|medium|big)?int\b/, 'integer'],
  [/^(?:float|double)\b/, 'number'],
  [/^(?:datetime|timestamp)\b/, 'time'],
  [/^json\b/, 'json'],
  [/^(?:\w*blob|\w*binary)\b/, 'bytes'],
];
const SYSTEM_COLUMNS = /^(?:db_(?:row_id|trx_id|roll_ptr)|fts_doc_id)$/i;
const MAX_NAME_LENGTH = 64;
/** The characters that one InnoDB index can hold, less room for the key's numbers. */
const KEY_CHARACTERS = 760;
const LOCK_SECONDS = 10;
/** An index, a foreign key, a default or a generated column that a column of text cannot have. */
const BLOCKS_WIDENING = new Set([1005, 1025, 1071, 1101, 1170, 1832, 1833, 1901, 3106, 3780]);
const LOG_POLL = 20;

function quote(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

async function isMariaDb(transaction: Transaction): Promise<boolean> {
  const [{ version }] = await transaction.sql<{ version: string }>`SELECT VERSION() AS version`;
  return version.includes('MariaDB');
}

/** The usual collations take keys that differ in case, accents or trailing spaces for one key. */
function definitionOf(column: Column, isMaria: boolean): string {
  const { name, kind, keyParts } = column;
  let type = TYPES[column.isWidening ? 'text' : (kind as OwnKind)];
  if (type === 'longtext' && keyParts) {
    type = `varchar(${Math.floor(KEY_CHARACTERS / keyParts)}) COLLATE ${isMaria ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin'}`;
  } else if (type === 'longtext') type += ' CHARACTER SET utf8mb4';
  return `${quote(name)} ${type} COMMENT ${markOf(column)}`;
}

/** Rewrites a column's values from the server's text into the pipeline's. Running it again changes nothing. */
function rewrite(table: string, { column, from }: Change): string {
  const name = quote(column.name);
  const update = (value: string, where: string): string => `UPDATE ${table} SET ${name} = ${value} WHERE ${where}`;
  if (from === 'boolean') return update(`IF(${name} = '0', 'false', 'true')`, `${name} IN ('0', '1')`);
  if (from === 'time') return update(`CONCAT(REPLACE(${name}, ' ', 'T'), 'Z')`, `${name} NOT LIKE '%Z'`);
  // JavaScript writes an exponent outside 1e-6 to 1e21, and the server outside 1e-15 to 1e15.
  const fraction = `SUBSTRING_INDEX(${name}, '.', -1)`;
  const digits = `TRIM(LEADING '0' FROM ${fraction})`;
  const mantissa = `TRIM(TRAILING '.' FROM CONCAT(LEFT(${digits}, 1), '.', SUBSTRING(${digits}, 2)))`;
  const small = `CONCAT(IF(${name} LIKE '-%', '-', ''), ${mantissa}, 'e-', LENGTH(${fraction}) - LENGTH(${digits}) + 1)`;
  const plain = `TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(${name} AS DECIMAL(65, 30))))`;
  return update(
    `CASE WHEN ${name} = '-0' THEN '0' WHEN ${name} NOT LIKE '%e%' THEN ${small} WHEN ${name} REGEXP 'e(1[0-9]|20|-[1-6])$' THEN ${plain}
      WHEN ${name} REGEXP 'e[0-9]' THEN REPLACE(${name}, 'e', 'e+') ELSE ${name} END`,
    `${name} LIKE '%e%' OR ${name} REGEXP '^(-0$|-?0[.]0{6})'`,
  );
}

function isDenied(error: unknown): boolean {
  return /^ER_(?:TABLE|COLUMN|SPECIFIC_)ACCESS_DENIED_ERROR$/.test(codeOf(error));
}

/** For a statement that helps where the user has the privilege for it. */
function unlessDenied(error: unknown): void {
  if (!(error instanceof DatabaseError && isDenied(error.cause))) throw error;
}

/** How far the redo log has been written, and how far it is on disk, by MariaDB's names or MySQL's. */
async function logPositions(transaction: Transaction): Promise<{ written: number; flushed: number }> {
  const rows = await transaction.run<{ Variable_name: string; Value: string }>("SHOW GLOBAL STATUS LIKE 'Innodb%lsn%'");
  const position = (name: RegExp): number => Number(rows.find((row) => name.test(row.Variable_name))?.Value);
  return { written: position(/current/), flushed: position(/flushed/) };
}

export const mysql: Dialect = {
  hasNaN: false,
  hasSchemas: true,
  keepsStatements: true,
  quote,
  takesName: (name) =>
    name.length <= MAX_NAME_LENGTH && !/\s$|[\u{10000}-\u{10ffff}]/u.test(name) && !SYSTEM_COLUMNS.test(name),
  markers: questionMarks,
  isSelected: listingTest(quote),
  read: ({ name, kind }) => (kind === 'json' || kind === 'other' ? `CAST(${quote(name)} AS CHAR)` : quote(name)),
  time: (date) => `'${date.toISOString().replace('T', ' ').slice(0, -1)}'`,
  text: (text) => text,
  json: wellFormedJson,

  async exclusively(transaction, table, work) {
    const lock = 'SHA2(CONCAT_WS(?, DATABASE(), ?), 224)';
    const [{ taken }] = await transaction.run(`SELECT GET_LOCK(${lock}, ${LOCK_SECONDS}) AS taken`, [
      'silkline',
      table,
    ]);
    if (!taken) throw new RetryLaterError(`another process is changing table ${table}`);
    return work().finally(() => transaction.run(`DO RELEASE_LOCK(${lock})`, ['silkline', table]));
  },

  async describe(transaction, table) {
    const columns = await transaction
      .run<{ Field: string; Type: string; Comment: string; Default: unknown; Extra: string }>(
        `SHOW FULL COLUMNS FROM ${table}`,
      )
      .catch((error: Error) => {
        if (codeOf(error.cause) !== 'ER_NO_SUCH_TABLE') throw error;
        return [];
      });
    if (columns.length === 0) return { columns: [], uniques: [] };
    const indexed = await transaction.run<{ Key_name: string; Column_name: string | null; Sub_part: number | null }>(
      `SHOW INDEX FROM ${table} WHERE Non_unique = 0`,
    );
    // MariaDB's json is another name for longtext.
    const jsonKind = (await isMariaDb(transaction)) ? 'text' : 'json';
    const kindOfOwn = (kind: OwnKind): Kind => (kind === 'json' ? jsonKind : kindOfType(TYPES[kind], KINDS));
    return {
      columns: columns.map(({ Field, Type, Comment, Default, Extra }) => ({
        ...columnOf(Field, kindOfType(Type, KINDS), Comment, kindOfOwn),
        hasDefault: Default !== null || Extra !== '',
        roundsIntegers: Type === 'json',
      })),
      uniques: uniquesOf(
        indexed.map((part) => ({ index: part.Key_name, name: part.Sub_part ? null : part.Column_name })),
      ),
    };
  },

  /** FOR UPDATE takes the lock that a write would, which holds the layout still until the transaction ends. */
  async hasWidened(transaction, table, columns) {
    const charsets = columns.map(({ name }) => `CHARSET(MAX(${quote(name)}))`).join();
    const [{ widened }] = await transaction.run(
      `SELECT 'utf8mb4' IN (${charsets}) AS widened FROM ${table} WHERE FALSE FOR UPDATE`,
    );
    return Boolean(widened);
  },

  async create(transaction, table, key, others) {
    const isMaria = await isMariaDb(transaction);
    const definitions = [...key, ...others].map((column) => definitionOf(column, isMaria));
    const primary = `PRIMARY KEY (${key.map(({ name }) => quote(name)).join()})`;
    return [`CREATE TABLE ${table} (${definitions.join()}, ${primary}) ENGINE = InnoDB CHARACTER SET utf8mb4`];
  },

  /** Each statement commits by itself, so a column's comment says that it is widening until its values are rewritten. */
  async alter(transaction, table, changes) {
    const isMaria = await isMariaDb(transaction);
    // Strict InnoDB refuses a table whose widest possible row would not fit a page, and so its 196th column of text.
    await transaction.run('SET innodb_strict_mode = OFF').catch(unlessDenied);
    const alter = (actions: Change[]): string =>
      `ALTER TABLE ${table} ${actions.map(({ column, from }) => `${from ? 'MODIFY' : 'ADD'} COLUMN ${definitionOf(column, isMaria)}`).join()}`;
    const rewritten = changes.filter(({ from }) => from === 'number' || from === 'boolean' || from === 'time');
    if (rewritten.length === 0) return [alter(changes)];
    const begun = rewritten.map(({ column, from }) => ({ column: { ...column, kind: from!, isWidening: true }, from }));
    return [alter(begun), ...rewritten.map((change) => rewrite(table, change)), alter(changes)];
  },

  isDenied,
  blocksWidening: (error) => BLOCKS_WIDENING.has((error as { errno: number } | undefined)?.errno ?? 0),

  /** No session can override innodb_flush_log_at_trx_commit, so this asks for a flush and waits until there was one. */
  async sync(database) {
    const [{ mode, seconds }] = await database.sql<{ mode: number; seconds: number }>`
      SELECT @@innodb_flush_log_at_trx_commit AS mode, @@innodb_flush_log_at_timeout AS seconds`;
    if (mode % 2 === 1) return;
    const { written } = await database.transaction(logPositions);
    await database.sql`FLUSH LOCAL ENGINE LOGS`.catch(unlessDenied);
    // A server that tells no positions has flushed once its own interval is over.
    const deadline = performance.now() + (seconds + 1) * 1000;
    while (!((await database.transaction(logPositions)).flushed >= written) && performance.now() < deadline)
      await sleep(LOG_POLL);
  },

  /** MySQL updates whichever row collides, on any unique index. If its key is another, a cast fails the statement. */
  onConflict({ key, overwrite, fill }) {
    const isSameRow = key.map((name) => `${name} <=> VALUES(${name})`).join(' AND ');
    const settings = [
      `${key[0]} = IF(${isSameRow}, ${key[0]}, CAST(CONCAT('collides with another row on a unique index: ', ${key[0]}) AS SIGNED))`,
      ...overwrite.map((name) => `${name} = VALUES(${name})`),
      ...fill.map((name) => `${name} = COALESCE(${name}, VALUES(${name}))`),
    ];
    return `ON DUPLICATE KEY UPDATE ${settings.join()}`;
  },
};
