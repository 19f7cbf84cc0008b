import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { until } from '../redis/support.js';
import { jsonLines, startProgram } from '../support/cli.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

const CHILD = fileURLToPath(new URL('crashing-crawl.mjs', import.meta.url));
const PATHS = Array.from({ length: 12 }, (_, n) => `/${n}`);

const start = (cwd: string, options: object) =>
  startProgram(process.execPath, [CHILD, JSON.stringify(options)], { cwd });
const pathsIn = (dir: string) =>
  jsonLines(readFileSync(join(dir, 'items.jsonl'), 'utf8'))
    .map(({ path }) => path as string)
    .sort();

describe('a file cache whose process dies', () => {
  it.each([
    ['processor', 5],
    ['pipeline', 5],
    ['flush', 11],
  ])('finds the page that kills it in the %s, and fails it alone', async (diesIn, expected) => {
    const site = await serve(({ path }) =>
      pageOf(path, path === '/' ? [...PATHS.slice(0, 6), '/poison', ...PATHS] : []),
    );
    const dir = tempDir();
    let result;
    let deaths = 0;
    while ((result = await start(dir, { url: site.url, diesIn }).ended).code === null)
      expect(++deaths).toBeLessThan(12);

    expect(deaths).toBe(expected);
    const failures = [{ url: `${site.url}/poison`, code: 'WORKER_DIED', depth: 2, referrer: `${site.url}/` }];
    expect(JSON.parse(result.stdout)).toMatchObject({ pages: 13, failed: 1, left: 0, failures });
    expect(pathsIn(dir)).toEqual(['/', ...PATHS].sort());
  });

  it('finds a start page that kills it', async () => {
    const [site, dir] = [await serve(() => 'page'), tempDir()];
    const run = () => start(dir, { url: `${site.url}/poison`, diesIn: 'pipeline' }).ended;
    for (let deaths = 0; deaths < 5; deaths++) expect((await run()).code).toBeNull();
    expect(JSON.parse((await run()).stdout)).toMatchObject({ failedByCode: { WORKER_DIED: 1 }, left: 0 });
  });

  it('blames no page for kills from outside, although the same one is in flight each time', async () => {
    let isStuck = true;
    const site = await serve(({ path }) =>
      path === '/5' && isStuck ? new Promise(() => {}) : pageOf(path, path === '/' ? PATHS : []),
    );
    const dir = tempDir();
    for (let kills = 1; kills <= 6; kills++) {
      const { child, ended } = start(dir, { url: site.url });
      await until(() => site.paths().filter((path) => path === '/5').length === kills);
      child.kill('SIGKILL');
      await ended;
    }
    isStuck = false;
    expect(JSON.parse((await start(dir, { url: site.url }).ended).stdout)).toMatchObject({ pages: 13, failed: 0 });
  });

  it('blames no page for eight kills in a row that each come before the first commit', async () => {
    const site = await serve(({ path }) => pageOf(path, path === '/' ? PATHS : []));
    const dir = tempDir();
    for (let kills = 0; kills < 8; kills++)
      expect((await start(dir, { url: site.url, isKilledAtCommit: true }).ended).code).toBeNull();
    expect(JSON.parse((await start(dir, { url: site.url }).ended).stdout)).toMatchObject({ pages: 13, failed: 0 });
  });

  it('keeps an identity for the page that had claimed it', async () => {
    const dir = tempDir();
    const claims = async (order: string[]) => (await start(dir, { claims: order }).ended).stdout;
    expect(await claims(['/b'])).toBe('/b wins\n');
    expect(await claims(['/a', '/b'])).toBe('/a loses\n/b wins\n');
  });
});
