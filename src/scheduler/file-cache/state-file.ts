import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { StateError } from '../../core/errors.js';
import { messageOf } from '../../base/errors.js';
import { FileLock } from '../../storage/file-lock.js';
import { Sqlite, type SqliteValue } from '../../storage/sqlite.js';

/** SQLite's `user_version`. A change to the tables, the fingerprint or the stored JSON needs a new one, and a migration. */
const FORMAT = 2;
/** SQLite's `application_id`: "Silk". */
const APPLICATION = 0x53696c6b;
/** A larger file is not read whole when it opens, so that a restart takes the same time at any size. */
const LARGEST_CHECKED_FILE = 16 * 2 ** 20;
/** Long enough to outlast an onlooker that is trying the lock. */
const LOCK_WAIT = 250;

const SCHEMA = `
  CREATE TABLE crawl (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE checkpoints (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE cookies (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE requests (
    key TEXT NOT NULL UNIQUE, url TEXT NOT NULL, depth INTEGER NOT NULL, flags INTEGER NOT NULL,
    request TEXT, revisit INTEGER, cut INTEGER, failure TEXT,
    host TEXT, tier INTEGER, score REAL, sequence INTEGER, due REAL
  );
  CREATE INDEX queue ON requests (host, tier, score, sequence) WHERE host IS NOT NULL;
  CREATE INDEX failed ON requests (depth) WHERE failure IS NOT NULL;
  PRAGMA application_id = ${APPLICATION};`;

/** Makes format 2 of format 1. A row of `requests` with no URL stands for an identity that has been delivered. */
const TO_FORMAT_2 = `
  CREATE TABLE redirects (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  DROP VIEW IF EXISTS pages;
  CREATE VIEW pages AS SELECT url, depth, failure ->> 'code' AS code, failure ->> 'problem' AS problem,
    CASE WHEN flags & 1 THEN 'queued' WHEN flags & 8 THEN 'failed' WHEN flags & 2 THEN 'delivered' ELSE 'passed' END AS state
    FROM requests WHERE url <> '';
  PRAGMA user_version = 2;`;

/** The tables that map names to values. */
export type NamedTable = 'crawl' | 'counters' | 'checkpoints' | 'cookies' | 'redirects';

/**
 * The SQLite database of a file cache. A transaction is always open, so nothing is stored until `commit`.
 * Every error leaves as a `StateError`, and after one nothing more is written.
 */
export class StateFile {
  readonly path: string;
  #database: Sqlite | undefined;
  #lock: FileLock | undefined;
  #failure: StateError | undefined;

  private constructor(readonly directory: string) {
    this.path = join(directory, 'crawl.db');
  }

  /** Opens the state, or creates it, for this process alone. */
  static own(directory: string): StateFile {
    return new StateFile(directory).#open((file) => {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      file.#lock = FileLock.take(join(directory, 'lock'), LOCK_WAIT);
      if (!file.#lock) throw new StateError('STATE_LOCKED', `the state in ${directory} is in use by another crawl`);
      const database = (file.#database = new Sqlite(file.path, { isPrivate: true, busyTimeout: 5000 }));
      const format = file.#formatOf(database);
      if (format > 0 && statSync(file.path).size <= LARGEST_CHECKED_FILE) {
        const [verdict] = database.all<[string]>('PRAGMA quick_check(1)')[0];
        if (verdict !== 'ok') throw file.#damaged(new Error(verdict.split('\n').at(-1)));
      }
      database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768');
      database.exec('PRAGMA wal_autocheckpoint = 8192; PRAGMA secure_delete = FAST; BEGIN IMMEDIATE');
      if (format === 0) database.exec(`${SCHEMA} ${TO_FORMAT_2} COMMIT; BEGIN IMMEDIATE`);
      if (format === 1) database.exec(TO_FORMAT_2);
    });
  }

  /** Opens a snapshot of the state, which a crawl may be using. */
  static read(directory: string): StateFile {
    return new StateFile(directory).#open((file) => {
      if (!existsSync(file.path)) throw file.missing();
      const database = (file.#database = new Sqlite(file.path, { busyTimeout: 5000 }));
      const format = file.#formatOf(database);
      if (format === 0) throw file.missing();
      if (format === 1) database.exec('CREATE TEMP TABLE redirects (name, value)');
      database.exec('BEGIN');
    });
  }

  /** Whether some crawl holds the lock. */
  isInUse(): boolean {
    const lock = this.use(() => FileLock.take(join(this.directory, 'lock')));
    lock?.release();
    return !lock;
  }

  missing(): StateError {
    return new StateError('STATE_MISSING', `there is no stored crawl in ${this.directory}`);
  }

  use<T>(work: (database: Sqlite) => T): T {
    if (this.#failure) throw this.#failure;
    try {
      return work(this.#database as Sqlite);
    } catch (error) {
      throw (this.#failure = this.#explain(error));
    }
  }

  readTable<Value>(table: NamedTable): Map<string, Value> {
    return new Map(this.use((database) => database.all<[string, Value]>(`SELECT name, value FROM ${table}`)));
  }

  /** A null value deletes its row. */
  writeTable(table: NamedTable, changes: Iterable<readonly [string, SqliteValue]>): void {
    const rows = [...changes];
    this.use((database) => {
      database.insert(
        `REPLACE INTO ${table}`,
        rows.filter(([, value]) => value !== null),
      );
      for (const [name, value] of rows) if (value === null) database.run(`DELETE FROM ${table} WHERE name = ?`, [name]);
    });
  }

  commit(): void {
    this.use((database) => database.exec('COMMIT; BEGIN IMMEDIATE'));
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  /** Drops what was not committed. An owner leaves everything in the one file, if no reader is in the way. */
  close(): void {
    const database = this.#database;
    try {
      if (this.#lock && database && !this.#failure) {
        this.use(() => database.exec('ROLLBACK; PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)'));
      }
    } finally {
      database?.close();
      this.#lock?.release();
      this.#database = this.#lock = undefined;
    }
  }

  #open(prepare: (file: StateFile) => void): this {
    try {
      this.use(() => prepare(this));
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** 0 for an empty database. */
  #formatOf(database: Sqlite): number {
    const number = (sql: string): number => database.all<[number]>(sql)[0][0];
    const format = number('PRAGMA user_version');
    if (format > FORMAT) {
      const message = `${this.path} has format version ${format}, which is newer than this release reads (${FORMAT}); upgrade Silkline`;
      throw new StateError('STATE_TOO_NEW', message);
    }
    if (format === 0 && number('SELECT count(*) FROM sqlite_schema') === 0) return 0;
    if (format > 0 && number('PRAGMA application_id') === APPLICATION) return format;
    throw this.#damaged(new Error('it is some other database'));
  }

  #explain(error: unknown): StateError {
    if (error instanceof StateError) return error;
    const { code } = error as { code?: unknown };
    if (error instanceof SyntaxError || /^SQLITE_(?:CORRUPT|NOTADB)/.test(String(code))) {
      return this.#damaged(error);
    }
    return new StateError('STATE_UNUSABLE', `cannot use the state in ${this.directory}: ${messageOf(error)}`, {
      cause: error,
    });
  }

  #damaged(cause: unknown): StateError {
    const message = `the state in ${this.directory} is damaged (${messageOf(cause)}); restore it, or use another directory`;
    return new StateError('STATE_DAMAGED', message, { cause });
  }
}
