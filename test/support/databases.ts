import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import Libsql from 'libsql';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { needs } from './needs.js';
import { tempDir } from './temp.js';

export const DATABASE_KINDS = ['sqlite', 'postgres', 'mysql'] as const;
export type DatabaseKind = (typeof DATABASE_KINDS)[number];

type Row = Record<string, any>;

export interface TestDatabase {
  /** For `SqlPipeline` and `-o`. */
  url: string;
  /** Runs one statement through the database's own driver. Names are quoted with `"` in all three. */
  query(sql: string): Promise<Row[]>;
  /** Every row of a table, in no order. */
  rows(table: string): Promise<Row[]>;
}

const SERVERS = {
  postgres: {
    url: process.env.SILKLINE_TEST_POSTGRES ?? 'postgres://postgres@127.0.0.1:5432/postgres',
    install: 'PostgreSQL, or set SILKLINE_TEST_POSTGRES to the URL of a user who may create databases',
    port: 5432,
  },
  mysql: {
    url: process.env.SILKLINE_TEST_MYSQL ?? 'mysql://root@127.0.0.1:3306/',
    install: 'MariaDB or MySQL, or set SILKLINE_TEST_MYSQL to the URL of a user who may create databases',
    port: 3306,
  },
};

async function isListening({ url, port }: { url: string; port: number }): Promise<boolean> {
  const address = new URL(url);
  const socket = connect(Number(address.port || port), address.hostname);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

const listening = { postgres: await isListening(SERVERS.postgres), mysql: await isListening(SERVERS.mysql) };

/** For `describe.runIf(hasDatabase(kind))`. */
export function hasDatabase(kind: DatabaseKind): boolean {
  return kind === 'sqlite' || needs(listening[kind], SERVERS[kind].install);
}

const QUERY: Record<DatabaseKind, (url: string, sql: string) => Promise<Row[]>> = {
  async sqlite(url, sql) {
    const database = new Libsql(url.slice('sqlite:'.length), { timeout: 30_000 });
    try {
      if (/^\s*(?:select|pragma)/i.test(sql)) return database.prepare(sql).all() as Row[];
      database.exec(sql);
      return [];
    } finally {
      database.close();
    }
  },
  async postgres(url, sql) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  },
  async mysql(url, sql) {
    const connection = await mysql.createConnection({ uri: url, timezone: 'Z', supportBigNumbers: true });
    await connection.query("SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')");
    return (await connection.query(sql).finally(() => connection.end()))[0] as Row[];
  },
};

/** An empty database of its own, which is dropped when the test ends. */
export async function freshDatabase(kind: DatabaseKind): Promise<TestDatabase> {
  const url = kind === 'sqlite' ? `sqlite:${join(tempDir(), 'items.db')}` : await createOnServer(kind);
  const query = (sql: string) => QUERY[kind](url, sql);
  return { url, query, rows: (table) => query(`SELECT * FROM "${table}"`) };
}

async function createOnServer(kind: keyof typeof SERVERS): Promise<string> {
  const server = SERVERS[kind].url;
  const name = `silkline_${randomUUID().slice(0, 8)}`;
  await QUERY[kind](server, `CREATE DATABASE ${name}`);
  onTestFinished(async () => {
    await QUERY[kind](server, `DROP DATABASE ${name}${kind === 'postgres' ? ' WITH (FORCE)' : ''}`);
  });
  const url = new URL(server);
  url.pathname = name;
  return url.href;
}
