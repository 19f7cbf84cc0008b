import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { Database, SqlPipeline } from 'silkline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freshDatabase, hasDatabase } from '../../support/databases.js';
import { servePaginatedSite } from '../../support/sites.js';
import { tempDir } from '../../support/temp.js';
import { hasOpenssl, identity } from '../../support/tls.js';
import { listSpider, numbersIn, silent, upTo } from '../support.js';
import { openTable } from './support.js';

function databaseAt(url: string) {
  const database = new Database(url);
  onTestFinished(() => database.close());
  return database;
}

/** Stands before PostgreSQL, and lets through only a client that asks for TLS. */
async function tlsRelayTo(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const server = createServer((client) =>
    client.once('data', (request) => {
      if (request.length !== 8) return void client.destroy();
      client.write('S');
      const [secure, upstream] = [new TLSSocket(client, { isServer: true, ...identity() }), connect(target)];
      secure.on('error', () => upstream.destroy()).pipe(upstream.on('error', () => secure.destroy()));
      upstream.pipe(secure);
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return url.href;
}

describe('parameters of a database URL', () => {
  test.each([
    ['mysql://u:hunter2@h/shop?useSSL=true', 'parameter "useSSL"'],
    ['mysql://h/shop?password=hunter2', 'parameter "password"'],
    ['mysql://h/shop?charset=latin1', 'parameter "charset"'],
    ['mysql://h/shop?ssl-mode=hunter2', 'TLS mode'],
    ['mysql://h/shop?ssl-mode=REQUIRED&sslmode=disable', 'contradicts'],
    ['postgres://h/shop?ssl=true&sslmode=disable', 'contradicts'],
    ['postgres://h/shop?sslmod=require', 'parameter "sslmod"'],
    ['postgres://h/shop?channel_binding=require', 'parameter "channel_binding"'],
    ['postgres://h/shop?password=a&hunter2', 'a parameter'],
    ['sqlite:items.db?mode=ro', 'no parameters'],
  ])('%s is refused, with no secret shown', (url, problem) => {
    expect(() => new Database(url)).toThrow(problem);
    expect(() => new Database(url)).not.toThrow('hunter2');
  });

  test.runIf(hasDatabase('mysql')).each(['ssl-mode=REQUIRED', 'sslmode=require', 'sslMode=PREFERRED'])(
    '%s never reaches MySQL in plain text',
    async (parameter) => {
      const database = databaseAt(`${(await freshDatabase('mysql')).url}?${parameter}`);
      const result = await database.sql<{ Value: string }>`SHOW STATUS LIKE 'Ssl_version'`.then(
        ([{ Value }]) => Value,
        (error) => error.cause.code,
      );
      expect(result).toMatch(/^(?:TLS|HANDSHAKE_NO_SSL_SUPPORT)/);
    },
  );

  test.runIf(hasDatabase('postgres') && hasOpenssl)('PostgreSQL gets TLS in either spelling', async () => {
    const [url, ca] = [await tlsRelayTo((await freshDatabase('postgres')).url), join(tempDir(), 'ca.pem')];
    writeFileSync(ca, identity().cert);
    const ask = (query: string) => databaseAt(`${url}?${query}`).sql`SELECT 1 AS n`;
    const trusted = [`ssl-mode=VERIFY_IDENTITY&ssl-ca=${ca}`, `sslmode=require&sslrootcert=${ca}`, 'sslmode=no-verify'];
    for (const query of trusted) expect(await ask(query)).toEqual([{ n: 1 }]);
    await expect(ask('sslmode=require')).rejects.toThrow('self-signed');
    await expect(ask('sslmode=disable')).rejects.toMatchObject({ code: 'RETRY_LATER' });
    await expect(ask(`sslrootcert=${ca}.lost`)).rejects.toThrow('ca file cannot be read');
  });
});

test.runIf(hasDatabase('postgres'))('a server with synchronous_commit off is asked for durable commits', async () => {
  const db = await freshDatabase('postgres');
  await db.query(`ALTER DATABASE ${new URL(db.url).pathname.slice(1)} SET synchronous_commit = off`);
  await db.query("CREATE TABLE items (mode text DEFAULT current_setting('synchronous_commit'))");
  await (await openTable({ url: db.url })).write({ 1: [{ n: 1 }] });
  await databaseAt(db.url).sql`INSERT INTO items DEFAULT VALUES`;
  expect(await db.query('SELECT mode FROM items')).toEqual([{ mode: 'on' }, { mode: 'on' }]);
});

test('SQLite syncs as far as the drive', async () => {
  expect(await databaseAt((await freshDatabase('sqlite')).url).sql`PRAGMA fullfsync`).toEqual([{ fullfsync: 1 }]);
});

for (const kind of ['postgres', 'mysql'] as const) {
  test.runIf(hasDatabase(kind))(`a read-only answer from ${kind} is waited out`, async () => {
    const [db, site] = await Promise.all([freshDatabase(kind), servePaginatedSite(4)]);
    await db.query('CREATE TABLE items (n integer)');
    await db.query(
      kind === 'mysql'
        ? "CREATE TRIGGER standby BEFORE INSERT ON items FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1290"
        : `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE read_only_sql_transaction; END';
           CREATE TRIGGER standby BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION refuse()`,
    );
    let promoted: Promise<unknown> | undefined;
    const warn = () => void (promoted ??= db.query(`DROP TRIGGER standby ${kind === 'mysql' ? '' : 'ON items'}`));
    const spider = listSpider(site.url, new SqlPipeline({ url: db.url }));
    const stats = await spider.setLogger({ ...(silent as Console), warn }).run();
    expect([await promoted, stats.failed, numbersIn(await db.rows('items'))]).toEqual([expect.anything(), 0, upTo(36)]);
  });
}
