import { once } from 'node:events';
import { Socket } from 'node:net';
import mysql from 'mysql2';
import type { DatabaseUrl } from './database-url.js';
import { type Connection, type Driver, isNetworkError, type SqlRow } from './driver.js';
import { tlsOptionsOf } from './url-parameters.js';

/** Too many connections, shutting down, a network fault, a lock wait, killed, and closed as idle. */
const AWAY = new Set([1040, 1053, 1158, 1159, 1160, 1161, 1205, 1927, 4031]);
/** What the old primary, or a node that is out of its cluster, answers during a failover. */
const READ_ONLY = new Set([1047, 1290, 1792, 1836]);
/** Faults of a row or of its field names whose SQLSTATE does not say so. */
const DATA = new Set([1060, 1117, 1118, 1153, 1166, 1265, 1300, 1364, 1366, 1906, 3105, 3157, 3819]);
const DUPLICATE = 1062;
const DEADLOCK = 1213;
const PACKET_TOO_LARGE = 1153;

class MysqlConnection implements Connection {
  isLost = false;
  readonly #socket = new Socket();
  readonly #connection: mysql.Connection;
  #maxPacket = Infinity;

  constructor({ target, tls }: DatabaseUrl) {
    this.#connection = mysql.createConnection({
      uri: target,
      stream: ({ config }: { config: mysql.ConnectionOptions }) => this.#dial(config),
      ssl: tls ? { ...tlsOptionsOf(tls), verifyIdentity: tls.verify === 'identity' } : undefined,
      charset: 'utf8mb4',
      timezone: 'Z',
      supportBigNumbers: true,
      maxPreparedStatements: 100,
      connectTimeout: 0,
      flags: ['-LOCAL_FILES'],
    });
    this.#connection.on('error', () => (this.isLost = true)).on('end', () => (this.isLost = true));
  }

  async connect(): Promise<void> {
    await once(this.#connection, 'connect');
    this.#socket.unref();
    // Strict, so that a value which does not fit is refused rather than cut.
    await this.query("SET time_zone = '+00:00', sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')", []);
    // The default level locks the gaps between rows, on which workers that write different pages would deadlock.
    await this.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED', []);
    this.#maxPacket = Number((await this.query('SELECT @@max_allowed_packet AS size', []))[0].size);
  }

  async query(text: string, values: readonly unknown[]): Promise<SqlRow[]> {
    const bound = values.map(bindable);
    this.#checkSize(bound);
    const promised = this.#connection.promise();
    // Prepared, so that no value is ever part of the SQL text.
    const [rows] = await (bound.length > 0 ? promised.execute(text, bound) : promised.query(text));
    return Array.isArray(rows) ? (rows as SqlRow[]) : [];
  }

  end(): Promise<void> {
    return this.#connection.promise().end();
  }

  destroy(): void {
    this.#socket.destroy();
  }

  #dial({ socketPath, host, port = 3306, enableKeepAlive, keepAliveInitialDelay }: mysql.ConnectionOptions): Socket {
    if (socketPath) return this.#socket.connect(socketPath);
    this.#socket.connect({ host, port }).setNoDelay().setKeepAlive(enableKeepAlive, keepAliveInitialDelay);
    // mysql2 tells TLS no host for an IP address. Node then checks the certificate against `_host`, or "localhost".
    return Object.assign(this.#socket, { _host: host });
  }

  /** The server answers a packet that is too large by hanging up, which would pass for an outage. */
  #checkSize(values: readonly unknown[]): void {
    let size = 0;
    for (const value of values)
      size += 16 + (typeof value === 'string' || Buffer.isBuffer(value) ? Buffer.byteLength(value) : 0);
    if (size < this.#maxPacket) return;
    const message = `${size} bytes are more than the server's max_allowed_packet of ${this.#maxPacket}`;
    throw Object.assign(new Error(message), { errno: PACKET_TOO_LARGE });
  }
}

function bindable(value: unknown): string | number | boolean | Date | Buffer | null {
  if (typeof value === 'string' || typeof value === 'boolean' || value instanceof Date) return value;
  if (typeof value === 'number' || typeof value === 'bigint')
    return Number.isFinite(value) ? Number(value) : String(value);
  if (value instanceof Uint8Array) return Buffer.from(value);
  return value == null ? null : JSON.stringify(value);
}

export const driver: Driver = {
  maxConnections: 8,
  create: (url) => new MysqlConnection(url),
  placeholder: () => '?',
  begin(timeout) {
    const seconds = Math.ceil(timeout / 1000);
    return [`SET wait_timeout = ${seconds}, lock_wait_timeout = ${seconds}`, 'BEGIN'];
  },
  afterTransaction: ['SET wait_timeout = DEFAULT, lock_wait_timeout = DEFAULT'],
  troubleOf(error) {
    const { errno = 0, sqlState = '', fatal, code = '' } = error as Partial<mysql.QueryError>;
    if (
      AWAY.has(errno) ||
      READ_ONLY.has(errno) ||
      isNetworkError(error) ||
      (fatal && /^(?:PROTOCOL_CONNECTION_LOST)?$/.test(code))
    )
      return 'away';
    if (errno === DEADLOCK) return 'conflict';
    if (errno === DUPLICATE) return 'duplicate';
    return DATA.has(errno) || /^(?:21|22|23|45)/.test(sqlState) ? 'data' : 'fatal';
  },
};
