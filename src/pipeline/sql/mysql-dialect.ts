import { RetryLaterError } from '../../core/errors.js';
import { codeOf } from '../../storage/driver.js';
import type { Transaction } from '../../storage/session.js';
import {
  type Column,
  columnOf,
  type Dialect,
  inList,
  type Kind,
  kindOfType,
  markOf,
  type OwnKind,
  questionMarks,
  uniquesOf,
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
  let type = TYPES[kind as OwnKind];
  if (type === 'longtext' && keyParts) {
    type = `varchar(${Math.floor(KEY_CHARACTERS / keyParts)}) COLLATE ${isMaria ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin'}`;
  } else if (type === 'longtext') type += ' CHARACTER SET utf8mb4';
  return `${quote(name)} ${type} COMMENT ${markOf(column)}`;
}

export const mysql: Dialect = {
  hasNaN: false,
  hasSchemas: true,
  keepsStatements: true,
  quote,
  takesName: (name) =>
    name.length <= MAX_NAME_LENGTH && !/\s$|[\u{10000}-\u{10ffff}]/u.test(name) && !SYSTEM_COLUMNS.test(name),
  markers: questionMarks,
  isOneOf: inList,
  text: (text) => text,
  json: (json) => json,

  async exclusively(transaction, table, work) {
    const lock = 'SHA2(CONCAT_WS(?, DATABASE(), ?), 224)';
    const [{ taken }] = await transaction.run(`SELECT GET_LOCK(${lock}, ${LOCK_SECONDS}) AS taken`, [
      'silkline',
      table,
    ]);
    if (!taken) throw new RetryLaterError(`another process is changing table ${table}`);
    await work().finally(() => transaction.run(`DO RELEASE_LOCK(${lock})`, ['silkline', table]));
  },

  async describe(transaction, table) {
    const columns = await transaction
      .run<{ Field: string; Type: string; Comment: string }>(`SHOW FULL COLUMNS FROM ${table}`)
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
      columns: columns.map(({ Field, Type, Comment }) => columnOf(Field, kindOfType(Type, KINDS), Comment, kindOfOwn)),
      uniques: uniquesOf(
        indexed.map((part) => ({ index: part.Key_name, name: part.Sub_part ? null : part.Column_name })),
      ),
    };
  },

  async create(transaction, table, key) {
    const isMaria = await isMariaDb(transaction);
    const definitions = key.map((column) => definitionOf(column, isMaria));
    const primary = `PRIMARY KEY (${key.map(({ name }) => quote(name)).join()})`;
    return [`CREATE TABLE ${table} (${definitions.join()}, ${primary}) ENGINE = InnoDB CHARACTER SET utf8mb4`];
  },

  async alter(transaction, table, changes) {
    const isMaria = await isMariaDb(transaction);
    const actions = changes.map(
      ({ column, from }) => `${from ? 'MODIFY' : 'ADD'} COLUMN ${definitionOf(column, isMaria)}`,
    );
    return [`ALTER TABLE ${table} ${actions.join()}`];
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
