import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Database } from 'silkline';

const SERVERS = {
  postgres: process.env.SILKLINE_TEST_POSTGRES ?? 'postgres://postgres@127.0.0.1:5432/postgres',
  mysql: process.env.SILKLINE_TEST_MYSQL ?? 'mysql://root@127.0.0.1:3306/',
};

/** Runs `work` on an empty database of each kind, or of those that DATABASES lists. Each is dropped afterwards. */
export async function onEachDatabase(work: (kind: string, url: string) => Promise<void>): Promise<void> {
  const isWanted = (kind: string): boolean => process.env.DATABASES?.includes(kind) ?? true;
  if (isWanted('sqlite')) {
    const dir = mkdtempSync(join(tmpdir(), 'silkline-'));
    await work('sqlite', `sqlite:${join(dir, 'items.db')}`).finally(() => rmSync(dir, { recursive: true }));
  }
  for (const [kind, server] of Object.entries(SERVERS).filter(([kind]) => isWanted(kind))) {
    const admin = new Database(server, { timeout: 60_000 });
    const run = (sql: string): Promise<unknown> => admin.sql(Object.assign([sql], { raw: [sql] }));
    const name = `silkline_${randomUUID().slice(0, 8)}`;
    if (!(await run('SELECT 1').catch(() => false))) {
      console.error(`Skipping ${kind}: start it, or set SILKLINE_TEST_${kind.toUpperCase()}`);
      continue;
    }
    await run(`CREATE DATABASE ${name}`);
    try {
      await work(kind, Object.assign(new URL(server), { pathname: name }).href);
    } finally {
      await run(`DROP DATABASE ${name}${kind === 'postgres' ? ' WITH (FORCE)' : ''}`);
      await admin.close();
    }
  }
}
