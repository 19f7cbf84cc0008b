import { Socket } from 'node:net';
import pg from 'pg';
import type { DatabaseUrl } from './database-url.js';
import { codeOf, type Connection, type Driver, exactInteger, isNetworkError, type SqlRow } from './driver.js';
import { tlsOptionsOf } from './url-parameters.js';

/** With synchronous_commit off, a crash takes back the last commits. Every other setting is durable, and is kept. */
function askForDurability(isLocal: boolean): string {
  return `SELECT set_config('synchronous_commit', 'on', ${isLocal}) WHERE current_setting('synchronous_commit') = 'off'`;
}

class PostgresConnection implements Connection {
  isLost = false;
  readonly #socket = new Socket();
  readonly #client: pg.Client;

  constructor({ target, tls }: DatabaseUrl) {
    const anyName = tls && tls.verify === 'chain' ? { checkServerIdentity: () => undefined } : {};
    this.#client = new pg.Client({
      connectionString: target,
      stream: () => this.#socket,
      ssl: tls && { ...tlsOptionsOf(tls), ...anyName },
      enableChannelBinding: target.includes('channel_binding=prefer'),
      connectionTimeoutMillis: Number(new URL(target).searchParams.get('connect_timeout')) * 1000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    });
    this.#client.setTypeParser(pg.types.builtins.INT8, exactInteger);
    this.#client.on('error', () => (this.isLost = true));
  }

  async connect(): Promise<void> {
    await this.#client.connect().catch(this.#rethrow);
    await this.query(askForDurability(false), []);
    this.#socket.unref();
  }

  async query(text: string, values: readonly unknown[]): Promise<SqlRow[]> {
    const bound = values.map((value) => (value instanceof Date ? value.toISOString() : value));
    const result = await this.#client.query<SqlRow>(text, bound).catch(this.#rethrow);
    if (text === 'COMMIT' && result.command === 'ROLLBACK') {
      throw new Error('the transaction was rolled back, since one of its statements had failed');
    }
    return result.rows ?? [];
  }

  end(): Promise<void> {
    return this.#client.end();
  }

  destroy(): void {
    this.#socket.destroy();
  }

  /** pg's error for a server that has hung up has no code, so it is given the network's. */
  readonly #rethrow = (error: Error): never => {
    const hasHungUp = !codeOf(error) && (this.isLost || this.#socket.destroyed);
    throw hasHungUp ? Object.assign(error, { code: 'ECONNRESET' }) : error;
  };
}

export const driver: Driver = {
  maxConnections: 8,
  create: (url) => new PostgresConnection(url),
  placeholder: (nth) => `$${nth}`,
  begin: (timeout) => [
    'BEGIN ISOLATION LEVEL READ COMMITTED; ' +
      `SET LOCAL idle_in_transaction_session_timeout = ${timeout}; SET LOCAL lock_timeout = ${timeout}; ` +
      // Again, since a pooler may give each transaction another session.
      askForDurability(true),
  ],
  afterTransaction: [],
  troubleOf(error) {
    if (!(error instanceof pg.DatabaseError)) return isNetworkError(error) ? 'away' : 'fatal';
    const state = codeOf(error);
    // 25006 is a read-only server, as the old primary is during a failover.
    if (/^(?:08|57P0[1235]|53300|25P03|25006|55P03)/.test(state)) return 'away';
    if (state === '40001' || state === '40P01') return 'conflict';
    if (state === '23505') return 'duplicate';
    return /^(?:21|22|23|44|54|P0|42804|428C9)/.test(state) ? 'data' : 'fatal';
  },
};
