import { closeSync, openSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type Libsql from 'libsql';
import { onFirstUse } from '../base/on-first-use.js';

const libsql = onFirstUse<typeof Libsql>('libsql');

/** libsql aborts the process on a boolean and throws on other objects, so nothing else may be bound. */
export type SqliteValue = string | number | bigint | Buffer | null;

/** Rows in one INSERT statement. */
const ROWS_A_STATEMENT = 64;
const KEPT_STATEMENTS = 500;

/** Whether a closed connection may still have its file open. */
let hasUncollected = false;

export interface SqliteOptions {
  /** Creates a missing file so that only its owner can read it. SQLite gives its side files the same mode. */
  isPrivate?: boolean;
  /** How long to wait for another connection's lock, in milliseconds. */
  busyTimeout?: number;
}

/** One connection to a SQLite file. This is the only file that touches libsql, which is loaded on first use. */
export class Sqlite {
  readonly #database: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();

  constructor(path: string, { isPrivate = false, busyTimeout = 0 }: SqliteOptions = {}) {
    if (isPrivate) createPrivately(path);
    const Database = libsql();
    this.#database = new Database(path, { timeout: busyTimeout });
    // On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore these two.
    this.exec('PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON');
  }

  get inTransaction(): boolean {
    return this.#database.inTransaction;
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  run(sql: string, values: readonly SqliteValue[] = []): void {
    this.#prepare(sql).run(values);
  }

  /** The result's rows, each as an array of its columns. */
  all<Row extends unknown[]>(sql: string, values: readonly SqliteValue[] = []): Row[] {
    return this.#prepare(sql, true).all(values) as Row[];
  }

  /** The first row, as an array of its columns. */
  get<Row extends unknown[]>(sql: string, values: readonly SqliteValue[] = []): Row | undefined {
    return this.#prepare(sql, true).get(values) as Row | undefined;
  }

  /** Runs any statement. Its rows, if it has any, are objects whose integers are bigints. */
  query(sql: string, values: readonly SqliteValue[]): Record<string, unknown>[] {
    const statement = this.#prepare(sql);
    if (statement.reader) return statement.safeIntegers(true).all(values) as Record<string, unknown>[];
    statement.run(values);
    return [];
  }

  /** Runs `<head> VALUES (...), (...) <tail>` over the rows, many to a statement. */
  insert(head: string, rows: readonly (readonly SqliteValue[])[], tail = ''): void {
    if (rows.length === 0) return;
    const tuple = `(${rows[0].map(() => '?').join()})`;
    const statement = (count: number): string => `${head} VALUES ${Array<string>(count).fill(tuple).join()} ${tail}`;
    const [many, one] = [statement(ROWS_A_STATEMENT), statement(1)];
    let from = 0;
    for (; from + ROWS_A_STATEMENT <= rows.length; from += ROWS_A_STATEMENT) {
      this.run(many, ([] as SqliteValue[]).concat(...rows.slice(from, from + ROWS_A_STATEMENT)));
    }
    for (; from < rows.length; from++) this.run(one, rows[from]);
  }

  /** Gives up every lock. The file itself stays open until `releaseClosedFiles`. */
  close(): void {
    if (this.inTransaction) this.exec('ROLLBACK');
    hasUncollected ||= this.#statements.size > 0;
    this.#statements.clear();
    this.#database.close();
  }

  #prepare(sql: string, returnsRows = false): Libsql.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      if (this.#statements.size === KEPT_STATEMENTS) this.#statements.clear();
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, returnsRows ? statement.raw(true) : statement);
    }
    return statement;
  }
}

/**
 * Resolves once no closed connection has its file open, so that Windows lets the file be moved or deleted. libsql has
 * no call that finalises a statement, and keeps the file open until the garbage collector has taken every one.
 */
export async function releaseClosedFiles(): Promise<void> {
  if (!hasUncollected) return;
  const [{ setFlagsFromString }, { runInNewContext }] = await Promise.all([import('node:v8'), import('node:vm')]);
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  if (!globalThis.gc) setFlagsFromString('--no-expose-gc');
  hasUncollected = false;
  collect();
  // Node runs native finalisers among the immediates.
  await setImmediate();
}

/** Whether an error says that another connection holds the lock. */
export function isBusy(error: unknown): boolean {
  return error instanceof Error && 'code' in error && String(error.code).startsWith('SQLITE_BUSY');
}

function createPrivately(path: string): void {
  try {
    // Never an existing file: closing any descriptor of one drops every lock that this process has on it.
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}
