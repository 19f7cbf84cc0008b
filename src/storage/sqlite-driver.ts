import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, type Connection, type Driver, exactInteger, type SqlRow } from './driver.js';
import { isBusy, releaseClosedFiles, Sqlite, type SqliteValue } from './sqlite.js';

const CACHE_KIB = 65_536;
/** Each batch touches pages all over an index. The longer the log, the fewer times each is copied to the file. */
const LOG_PAGES = 16_384;
const LONGEST_PAUSE = 20;

class SqliteConnection implements Connection {
  isLost = false;
  #sqlite: Sqlite | undefined;

  constructor(private readonly path: string) {}

  async connect(): Promise<void> {
    mkdirSync(dirname(this.path), { recursive: true });
    try {
      this.#sqlite = new Sqlite(this.path);
    } catch (cause) {
      // An error with a code, such as a failure to load libsql, explains itself.
      if (codeOf(cause)) throw cause;
      throw new Error('the file cannot be opened; check that it is not a folder, and that you may write there', {
        cause,
      });
    }
    await this.query('PRAGMA journal_mode = WAL', []);
    // FULL, since a crawl's state must never acknowledge rows that a power cut could still take.
    this.#sqlite?.exec(
      `PRAGMA synchronous = FULL; PRAGMA cache_size = -${CACHE_KIB}; PRAGMA wal_autocheckpoint = ${LOG_PAGES}`,
    );
  }

  /** Waits for another process's lock with timers: SQLite's own wait would stall every download. */
  async query(text: string, values: readonly unknown[]): Promise<SqlRow[]> {
    for (;;) {
      try {
        return this.#queryNow(text, values);
      } catch (error) {
        if (!isBusy(error)) throw error;
        await sleep(Math.random() * LONGEST_PAUSE);
      }
    }
  }

  async end(): Promise<void> {
    // The file alone then holds every row, unless another process is still using it.
    this.#sqlite?.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  destroy(): void {
    this.#sqlite?.close();
    this.#sqlite = undefined;
  }

  #queryNow(text: string, values: readonly unknown[]): SqlRow[] {
    if (!this.#sqlite) throw new Error('the connection is closed');
    if (isSeveralStatements(text)) throw new Error('give one statement at a time');
    const rows = this.#sqlite.query(text, values.map(bindable));
    for (const row of rows)
      for (const name in row) if (typeof row[name] === 'bigint') row[name] = exactInteger(row[name]);
    return rows;
  }
}

/** SQLite would run the first and pass over the rest in silence. A trigger's body has semicolons of its own. */
function isSeveralStatements(text: string): boolean {
  if (!text.includes(';')) return false;
  const bare = text.replace(/'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*]|--.*|\/\*[^]*?\*\//g, ' ');
  return /;\s*[^\s;]/.test(bare) && !/^\s*CREATE\s+(?:TEMP\w*\s+)?TRIGGER\b/i.test(bare);
}

/** libsql binds every number as a REAL, so whole ones go as bigints. */
function bindable(value: unknown): SqliteValue {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? value : String(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return Buffer.from(value);
  return value == null ? null : JSON.stringify(value);
}

export const driver: Driver = {
  maxConnections: 1,
  create: ({ target }) => new SqliteConnection(target),
  placeholder: () => '?',
  begin: () => ['BEGIN IMMEDIATE'],
  afterTransaction: [],
  afterClose: releaseClosedFiles,
  troubleOf(error) {
    const code = codeOf(error);
    if (/^SQLITE_CONSTRAINT_(?:UNIQUE|PRIMARYKEY)/.test(code)) return 'duplicate';
    return /^SQLITE_(?:CONSTRAINT|TOOBIG|MISMATCH)/.test(code) ? 'data' : 'fatal';
  },
};
