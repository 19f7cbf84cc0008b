import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import { expect, test, vi } from 'vitest';
import { cli, startCli, startProgram } from '../support/cli.js';
import { SEED } from '../support/seed.js';
import { serve } from '../support/server.js';
import { servePaginatedSite, treePage } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { numbersIn, read, upTo } from './support.js';

const SCRIPT = fileURLToPath(new URL('varied-crawl.mjs', import.meta.url));
const csvIn = (path: string) => parse<Record<string, string>>(read(path), { bom: true, columns: true });
const until = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

test("a user's XML, a JSON array, a widening CSV and a folder have each row once after kills", async () => {
  const [site, dir] = [await servePaginatedSite(100, 15), tempDir()];
  let seed = 7 + SEED;
  const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  let kills = 0;
  for (; ; kills++) {
    const env: Record<string, string> = kills % 2 === 0 ? { DIE: '1' } : {};
    const { child, ended } = startProgram(process.execPath, [SCRIPT, site.url, dir], { env });
    const killAt = site.hits.length + 25 + kills * 3 + random(20);
    while (site.hits.length < killAt && child.exitCode === null && child.signalCode === null) await sleep(1);
    await sleep(random(20));
    child.kill('SIGKILL');
    const { code, stderr } = await ended;
    expect(stderr).toBe('');
    if (code === 0) break;
  }
  expect(kills).toBeGreaterThanOrEqual(3);
  const xml = upTo(900).map((n) => `<n>${n}</n>\n`);
  expect(read(join(dir, 'o.xml'))).toBe(`<?xml version="1.0"?>\n<rows>\n${xml.join('')}</rows>\n`);
  expect(numbersIn(JSON.parse(read(join(dir, 'o.json'))))).toEqual(upTo(900));
  const filled = csvIn(join(dir, 'o.csv')).map((row) => [row.n, Object.keys(row).filter((name) => row[name] === 'x')]);
  expect(filled).toEqual(upTo(900).map((n) => [String(n), [`f${Math.floor(n / 90)}`]]));
  const folder = join(dir, `rows/127.0.0.1+${site.port}/list`);
  expect(numbersIn(readdirSync(folder).map((name) => JSON.parse(read(join(folder, name)))))).toEqual(upTo(900));
  expect(readdirSync(dir)).toEqual(['o.csv', 'o.json', 'o.xml', 'rows', 'state']);
}, 180_000);

test.each([
  ['SIGKILL', null, 3],
  ['SIGHUP', 130, 7],
] as const)('after %s, the CSV and the JSON array hold every committed row', async (signal, code, rows) => {
  let release!: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  const site = await serve(async ({ path }) => {
    if (Number(path.slice(2)) > 2) await held;
    return treePage(path, 15);
  });
  const cwd = tempDir();
  const crawl = ['crawl', `${site.url}/t0`, '--state', 'state', '-o', 'o.csv', '-o', 'o.json'];
  const counts = () => [csvIn(join(cwd, 'o.csv')).length, JSON.parse(read(join(cwd, 'o.json'))).length];
  const { child, ended } = startCli(crawl, { cwd });
  await until(async () => expect((await cli(['status', 'state'], { cwd })).stdout).toContain('3 pages'));
  // As when the terminal has closed, nothing can be written to it any more.
  child.stderr.destroy();
  child.kill(signal);
  await sleep(300);
  child.kill(signal);
  release();
  expect([(await ended).code, counts()]).toEqual([code, [rows, rows]]);
  expect([(await cli(crawl, { cwd })).code, counts()]).toEqual([0, [15, 15]]);
});
