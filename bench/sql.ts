// Rows a second through SqlPipeline, beside each driver's own multi-row INSERT of the same rows in the same batches.
import { hash } from 'node:crypto';
import Libsql from 'libsql';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { Request, ResultItems, SqlPipeline, Task } from 'silkline';
import { onEachDatabase } from './harness/databases.js';

const ROWS = Number(process.env.ROWS ?? 50_000);
const BATCH = 500;
const ROUNDS = 3;

type Value = string | number;

interface Client {
  run(sql: string): unknown;
  insert(head: string, rows: Value[][]): unknown;
  end(): unknown;
}

const CLIENTS: Record<string, (url: string) => Promise<Client>> = {
  async sqlite(url) {
    const database = new Libsql(url.slice('sqlite:'.length));
    database.exec(
      'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 16384',
    );
    const statements: Record<string, Libsql.Statement> = {};
    const prepare = (head: string, rows: Value[][]): Libsql.Statement =>
      database.prepare(`${head} ${rows.map((row) => `(${row.map(() => '?').join()})`).join()}`);
    return {
      run: (sql) => database.exec(sql),
      insert: (head, rows) => (statements[head] ??= prepare(head, rows)).run(rows.flat()),
      end: () => database.close(),
    };
  },
  async postgres(url) {
    const client = new pg.Client(url);
    await client.connect();
    const insert: Client['insert'] = (head, rows) => {
      let nth = 0;
      return client.query(`${head} ${rows.map((row) => `(${row.map(() => `$${++nth}`).join()})`).join()}`, rows.flat());
    };
    return { run: (sql) => client.query(sql), insert, end: () => client.end() };
  },
  async mysql(url) {
    const connection = await mysql.createConnection(url);
    return {
      run: (sql) => connection.query(sql),
      insert: (head, rows) => connection.query(`${head} ?`, [rows]),
      end: () => connection.end(),
    };
  },
};

const items = Array.from({ length: ROWS }, (_, n) => {
  const url = `https://shop.example/products/${n}`;
  const item = new ResultItems(new Request(url), { url, title: `Product number ${n} in silk`, price: n / 4 });
  item.page = { url, key: hash('sha256', url).slice(0, 24) };
  return item;
});

async function rateOf(writeBatch: (batch: ResultItems[]) => unknown): Promise<number> {
  const start = performance.now();
  for (let from = 0; from < ROWS; from += BATCH) await writeBatch(items.slice(from, from + BATCH));
  return (ROWS / (performance.now() - start)) * 1000;
}

async function pipelineRate(url: string, table: string, key: string[]): Promise<number> {
  const pipeline = new SqlPipeline({ url, table, key });
  await pipeline.open(new Task());
  const rate = await rateOf(async (batch) => {
    for (const item of batch) pipeline.process(item);
    const { rejected } = await pipeline.flush(batch.map(({ page }) => page));
    if (rejected?.size) throw [...rejected.values()][0];
  });
  await pipeline.close();
  return rate;
}

/** `index` is the primary key that the pipeline's table has too, if any. */
async function driverRate(client: Client, table: string, index?: 'url' | 'page'): Promise<number> {
  const keys = { url: ', PRIMARY KEY (url)', page: ', page varchar(24), item bigint, PRIMARY KEY (page, item)' };
  await client.run(`CREATE TABLE ${table} (url varchar(700), title text, price float8${index ? keys[index] : ''})`);
  const rowOf = (item: ResultItems): Value[] => {
    const row = Object.values(item.getAll()) as Value[];
    return index === 'page' ? [...row, item.page.key, 0] : row;
  };
  return rateOf((batch) => client.insert(`INSERT INTO ${table} VALUES`, batch.map(rowOf)));
}

async function compare(kind: string, url: string): Promise<void> {
  const client = await CLIENTS[kind](url);
  const contestants: Record<string, (table: string) => Promise<number>> = {
    'driver, no index': (table) => driverRate(client, table),
    'driver, index on url': (table) => driverRate(client, table, 'url'),
    "SqlPipeline, key ['url']": (table) => pipelineRate(url, table, ['url']),
    'driver, index on page': (table) => driverRate(client, table, 'page'),
    'SqlPipeline, no key': (table) => pipelineRate(url, table, []),
  };
  let tables = 0;
  for (const [name, contestant] of Object.entries(contestants)) {
    const rates: number[] = [];
    while (rates.length < ROUNDS) rates.push(await contestant(`t${tables++}`));
    const median = rates.toSorted((a, b) => a - b)[ROUNDS >> 1];
    console.log(`| ${kind} | ${name} | ${Math.round(median).toLocaleString('en')} | ${(1e6 / median).toFixed(1)} |`);
  }
  await client.end();
}

console.log(`${ROWS} one-row pages in batches of ${BATCH}; the median of ${ROUNDS} rounds\n`);
console.log('| Database | Writer | Rows a second | Microseconds a row |\n|---|---|--:|--:|');
await onEachDatabase(compare);
