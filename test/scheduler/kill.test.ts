import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { DATABASE_KINDS, freshDatabase, hasDatabase } from '../support/databases.js';
import type { TestServer } from '../support/server.js';
import { cyclicDepths, serveCyclicSite, servePaginatedSite } from '../support/sites.js';
import { SEED } from '../support/seed.js';
import { tempDir } from '../support/temp.js';

/** Each test repeats its crawl until it has killed at least this many processes. Raise it for a long run. */
const LEAST_KILLS = Number(process.env.SILKLINE_TEST_KILLS ?? 3);
const CHILD = fileURLToPath(new URL('../support/child-crawl.mjs', import.meta.url));

const SITES = {
  paginated: {
    serve: () => servePaginatedSite(200, 5),
    start: '/list/0',
    scheduler: {},
    numbers: Array.from({ length: 1800 }, (_, n) => n),
    pagesByDepth: Array<number>(200).fill(1),
  },
  cyclic: {
    serve: () => serveCyclicSite(150),
    start: '/0',
    scheduler: { startDepth: 0, levelLimit: 5 },
    numbers: [...cyclicDepths(5).keys()].sort((a, b) => a - b),
    pagesByDepth: [1, 3, 12, 47, 181, 641],
  },
};

async function outputOf(kind: string, dir: string) {
  if (kind !== 'jsonl' && kind !== 'csv') {
    const database = await freshDatabase(kind as (typeof DATABASE_KINDS)[number]);
    return { output: database.url, read: async () => (await database.rows('items')).map((row) => Number(row.n)) };
  }
  const output = join(dir, `items.${kind}`);
  const lines = () => readFileSync(output, 'utf8').trimEnd().split(/\r?\n/);
  return {
    output,
    read: async () => (kind === 'csv' ? lines().slice(1).map(Number) : lines().map((line) => JSON.parse(line).n)),
  };
}

/** Runs the crawl again and again, killing it a random time after a random number of requests, until a run ends. */
async function crawlWithKills(site: TestServer, pages: number, options: object, random: (below: number) => number) {
  for (let kills = 0; ; kills++) {
    const child = spawn(process.execPath, [CHILD, JSON.stringify(options)]);
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    // A quarter of the kills come around start-up. The span grows, so that a slow machine still gets to a commit.
    const killAt = site.hits.length + (random(4) === 0 ? 0 : 1 + random(Math.ceil(pages * (0.4 + kills / 20))));
    const delay = killAt === site.hits.length ? random(500) : random(40);
    while (site.hits.length < killAt && child.exitCode === null) await sleep(1);
    await sleep(delay);
    child.kill('SIGKILL');
    const [stdout, stderr, [code]] = await ended;
    if (code === null) continue;
    expect(code, stderr).toBe(0);
    return { kills, stats: JSON.parse(stdout) };
  }
}

async function expectEachItemOnce(name: keyof typeof SITES, kind: string, workers = 0) {
  const { serve, start, scheduler, numbers, pagesByDepth } = SITES[name];
  const pages = pagesByDepth.reduce((sum, n) => sum + n);
  const site = await serve();
  let seed = [...Buffer.from(name + kind)].reduce((sum, byte) => sum * 31 + byte, workers + SEED) % 2_147_483_647;
  const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  for (let killed = 0; killed < LEAST_KILLS;) {
    const dir = tempDir();
    const { output, read } = await outputOf(kind, dir);
    const options = { url: site.url + start, state: join(dir, 'state'), scheduler, output, workers };
    const { kills, stats } = await crawlWithKills(site, pages, options, random);
    expect(stats.failures).toEqual([]);
    expect((await read()).sort((a, b) => a - b)).toEqual(numbers);
    expect(stats).toMatchObject({ pages, items: numbers.length, failed: 0, left: 0 });
    expect(Object.values(stats.pagesByDepth)).toEqual(pagesByDepth);
    killed += kills;
  }
}

describe.each(['paginated', 'cyclic'] as const)('a crawl of the %s site that is killed again and again', (name) => {
  const timeout = 120_000 + LEAST_KILLS * 10_000;

  it.each(['jsonl', 'csv'])('writes each item once to %s', (kind) => expectEachItemOnce(name, kind), timeout);

  it('writes each item once with worker threads', () => expectEachItemOnce(name, 'jsonl', 2), timeout);

  for (const kind of DATABASE_KINDS) {
    it.runIf(hasDatabase(kind))(`writes each item once to ${kind}`, () => expectEachItemOnce(name, kind), timeout);
  }
});
