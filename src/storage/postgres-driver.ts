import pg from 'pg';
import { codeOf, type Connection, type Driver, exactInteger, isNetworkError, type SqlRow } from './driver.js';

class PostgresConnection implements Connection {
  isLost = false;
  readonly #client: pg.Client;

  constructor(connectionString: string) {
    this.#client = new pg.Client({ connectionString, keepAlive: true, keepAliveInitialDelayMillis: 10_000 });
    this.#client.setTypeParser(pg.types.builtins.INT8, exactInteger);
    this.#client.on('error', () => (this.isLost = true));
  }

  async connect(): Promise<void> {
    await this.#client.connect();
    (this.#client as pg.Client & { unref(): void }).unref();
  }

  async query(text: string, values: readonly unknown[]): Promise<SqlRow[]> {
    const bound = values.map((value) => (value instanceof Date ? value.toISOString() : value));
    const result = await this.#client.query<SqlRow>(text, bound);
    if (text === 'COMMIT' && result.command === 'ROLLBACK') {
      throw new Error('the transaction was rolled back, since one of its statements had failed');
    }
    return result.rows ?? [];
  }

  end(): Promise<void> {
    return this.#client.end();
  }

  destroy(): void {
    this.#client.connection.stream.destroy();
  }
}

export const driver: Driver = {
  maxConnections: 8,
  create: (target) => new PostgresConnection(target),
  placeholder: (nth) => `$${nth}`,
  begin: (timeout) => [
    'BEGIN ISOLATION LEVEL READ COMMITTED; ' +
      `SET LOCAL idle_in_transaction_session_timeout = ${timeout}; SET LOCAL lock_timeout = ${timeout}`,
  ],
  afterTransaction: [],
  troubleOf(error) {
    if (!(error instanceof pg.DatabaseError)) {
      const isLost = error instanceof Error && /^Connection terminated|is not queryable/.test(error.message);
      return isLost || isNetworkError(error) ? 'away' : 'fatal';
    }
    const state = codeOf(error);
    if (/^(?:08|57P0[1235]|53300|25P03|55P03)/.test(state)) return 'away';
    if (state === '40001' || state === '40P01') return 'conflict';
    if (state === '23505') return 'duplicate';
    return /^(?:21|22|23|44|54|P0|42804|428C9)/.test(state) ? 'data' : 'fatal';
  },
};
