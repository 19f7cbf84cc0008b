import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, type Connection, type Driver, exactInteger, type SqlRow } from './driver.js';
import { isBusy, Sqlite, type SqliteValue } from './sqlite.js';

const CACHE_KIB = 65_536;
const LONGEST_PAUSE = 20;

class SqliteConnection implements Connection {
  isLost = false;
  #sqlite: Sqlite | undefined;

  constructor(private readonly path: string) {}

  async connect(): Promise<void> {
    mkdirSync(dirname(this.path), { recursive: true });
    this.#sqlite = new Sqlite(this.path);
    // FULL, since a crawl's state must never acknowledge rows that a power cut could still take.
    await this.query(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -${CACHE_KIB}`, []);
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
    if (/^(?:BEGIN|COMMIT|ROLLBACK|PRAGMA journal_mode =)/.test(text)) {
      this.#sqlite.exec(text);
      return [];
    }
    const rows = this.#sqlite.query(text, values.map(bindable));
    for (const row of rows)
      for (const name in row) if (typeof row[name] === 'bigint') row[name] = exactInteger(row[name]);
    return rows;
  }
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
  create: (target) => new SqliteConnection(target),
  placeholder: () => '?',
  begin: () => ['BEGIN IMMEDIATE'],
  afterTransaction: [],
  troubleOf(error) {
    const code = codeOf(error);
    if (/^SQLITE_CONSTRAINT_(?:UNIQUE|PRIMARYKEY)/.test(code)) return 'duplicate';
    return /^SQLITE_(?:CONSTRAINT|TOOBIG|MISMATCH)/.test(code) ? 'data' : 'fatal';
  },
};
