import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import Database from 'libsql';
import { CollectorPipeline, QueueScheduler, type Spider, type Stats } from 'silkline';
import { describe, expect, it } from 'vitest';
import { redisForTest } from '../redis/support.js';
import { jsonLines, startProgram } from '../support/cli.js';
import { hasRedis, type TestRedis } from '../support/redis.js';
import { SEED } from '../support/seed.js';
import { pageOf, redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { accountedSpider } from './accounted-crawl.mjs';

/** Sites for each stored scheduler. Raise it for a long run. */
const RUNS = Number(process.env.SILKLINE_TEST_SITES ?? 3);
const CHILD = fileURLToPath(new URL('accounted-crawl.mjs', import.meta.url));
const SIZE = 24;

/** A link is /<route>/<n>. Every route but `reply` gives /p/<n>: `copy` as a page with its identity, others by redirects. */
const route = fc.constantFrom(
  'p',
  'p',
  'p',
  'p',
  'p',
  '301',
  '302',
  '303',
  '307',
  '308',
  'meta',
  'twice',
  'copy',
  'reply',
);
const page = fc.record({
  links: fc.array(
    fc.tuple(route, fc.nat(SIZE - 1)).map(([via, n]) => `/${via}/${n}`),
    { minLength: 2, maxLength: 4 },
  ),
  delay: fc.constantFrom(0, 0, 5, 40),
  trouble: fc.oneof(
    { weight: 3, arbitrary: fc.constant('none') },
    { weight: 1, arbitrary: fc.constantFrom('flaky', 'down', 'gone', 'reset', 'broken', 'loop') },
  ),
});
const plans = fc.record({
  pages: fc.array(page, { minLength: SIZE, maxLength: SIZE }),
  /** After this many requests, every page redirects to the login. */
  wall: fc.option(fc.record({ after: fc.integer({ min: 8, max: 50 }), hasQuery: fc.boolean() }), { freq: 3 }),
  /** Each process is killed after this many requests of its own. */
  kills: fc.array(fc.integer({ min: 1, max: 70 }), { minLength: 1, maxLength: 3 }),
  threads: fc.constantFrom(1, 4, 8),
  scheduler: fc.record({
    levelLimit: fc.constantFrom(undefined, 4, 6),
    order: fc.constantFrom('fifo' as const, 'lifo' as const),
  }),
});
type Plan = typeof plans extends fc.Arbitrary<infer T> ? T : never;
type Ended = Stats & { code?: string };

interface Crawl {
  /** `interrupt` is called with what kills this run, or in memory stops it. Undefined if it was. */
  run(interrupt: (kill: () => void) => void, retryFailed?: boolean): Promise<Ended | undefined>;
  /** The paths in each exactly-once output. */
  outputs(): Promise<string[][]>;
  canRetry: boolean;
}

const HOME_LINKS = ['/p/0', '/302/1', '/p/2'];
const numberIn = (path: string) => Number(path.split('/')[2]);
const linksOn = (plan: Plan, path: string) =>
  path === '/' ? HOME_LINKS : path.startsWith('/p/') ? plan.pages[numberIn(path)].links : [];
const endOf = (link: string) => (link.startsWith('/reply') ? '/login' : `/p/${numberIn(link)}`);

/** The least depth of each page that can be reached within the limit through pages that `isRead`, and the links met. */
function reachable(plan: Plan, isRead: (path: string) => boolean) {
  const [depths, links] = [new Map([['/', 1]]), new Set<string>()];
  for (const [path, depth] of depths) {
    if (!isRead(path) || depth === plan.scheduler.levelLimit) continue;
    for (const link of linksOn(plan, path)) {
      links.add(link);
      if (!depths.has(endOf(link))) depths.set(endOf(link), depth + 1);
    }
  }
  return { pages: [...depths.keys()], links: [...links] };
}

async function serveSite(plan: Plan) {
  const state = { isHealthy: false, wall: plan.wall, onHit: () => {} };
  const tried = new Set<string>();
  const site = await serve(async ({ path }, response) => {
    state.onHit();
    const [, via] = path.split('/');
    const n = numberIn(path);
    if (path.startsWith('/login')) return 'log in';
    if (via === 'reply') return redirectTo('/login');
    if (path === '/') return pageOf('home', HOME_LINKS);
    if (state.wall && site.hits.length > state.wall.after)
      return redirectTo(state.wall.hasQuery ? `/login?next=${path}` : '/login');
    if (via === 'meta') return `<meta http-equiv="refresh" content="0; url=/p/${n}">`;
    if (via === 'twice') return redirectTo(`/302/${n}`, 301);
    if (via === 'copy' && plan.wall) return redirectTo(`/p/${n}`, 301);
    if (via !== 'p' && via !== 'copy') return redirectTo(`/p/${n}`, Number(via));
    const { links, delay, trouble } = plan.pages[n];
    await sleep(delay);
    if (trouble === 'gone') return 404;
    if (state.isHealthy || trouble === 'none' || (trouble === 'flaky' && tried.has(path))) return pageOf(n, links);
    tried.add(path);
    if (trouble === 'reset') return void response.destroy();
    return trouble === 'broken' ? 'broken' : trouble === 'loop' ? redirectTo(path) : 500;
  });
  return { ...site, state };
}

async function expectAccounted(plan: Plan, crawlOf: (url: string, plan: Plan) => Crawl) {
  const { url, state } = await serveSite(plan);
  const crawl = crawlOf(url, plan);
  const kills = [...plan.kills];
  const finish = async (retryFailed = false): Promise<{ stats: Stats; rows: string[] }> => {
    let left = kills.shift() ?? Infinity;
    const stats = await crawl.run((kill) => (state.onHit = () => --left === 0 && kill()), retryFailed);
    const isWall = stats?.code === 'REDIRECT_WALL' && state.wall;
    if (isWall) state.wall = null;
    if (!stats || isWall) return finish(retryFailed);
    expect(stats).toMatchObject({ closeReason: 'finished', left: 0 });
    const outputs = await crawl.outputs();
    for (const rows of outputs)
      expect([new Set(rows).size, rows.length, stats.pages]).toEqual([stats.items, stats.items, stats.items]);
    return { stats, rows: outputs[0] };
  };

  const { stats, rows } = await finish();
  const listed = new Set([...stats.failures, ...stats.redirectedPages].map((entry) => entry.url.slice(url.length)));
  const hasFailed = (page: string) => stats.failures.some((failure) => endOf(failure.url.slice(url.length)) === page);
  // Under a limit, a page whose short way is listed has had its links cut off at the depth of the long way.
  const isRead = (path: string) =>
    rows.includes(path) && !(plan.scheduler.levelLimit && [...listed].some((link) => endOf(link) === path));
  const lost = reachable(plan, isRead).links.filter(
    (link) => !rows.includes(endOf(link)) && !listed.has(link) && !hasFailed(endOf(link)),
  );
  expect(lost).toEqual([]);
  if (!crawl.canRetry) return;

  Object.assign(state, { isHealthy: true, wall: null });
  kills.push(plan.kills[0]);
  const healed = await finish(true);
  const exists = (path: string) => !path.startsWith('/p/') || plan.pages[numberIn(path)].trouble !== 'gone';
  expect(healed.rows.filter((path) => !path.includes('?')).sort()).toEqual(
    reachable(plan, exists).pages.filter(exists).sort(),
  );
  expect(healed.stats.failures.filter(({ code }) => code !== 'HTTP_404')).toEqual([]);
}

function inMemory(url: string, { threads, scheduler }: Plan): Crawl {
  const collector = new CollectorPipeline();
  const spider: Spider = accountedSpider({ url, threads })
    .setScheduler(new QueueScheduler(scheduler))
    .addPipeline(collector);
  return {
    async run(interrupt) {
      interrupt(() => spider.stop());
      const ended: Ended = await spider.run().catch((error) => error);
      return ended.closeReason === 'stopped' ? undefined : ended;
    },
    outputs: async () => [collector.getCollected().map((item) => item.get<string>('path'))],
    canRetry: false,
  };
}

function stored(url: string, { threads, scheduler }: Plan, server?: TestRedis): Crawl {
  const [dir, name] = [tempDir(), randomUUID()];
  const redis = server && { url: server.url, name };
  return {
    async run(interrupt, retryFailed) {
      const options = { url, threads, dir, redis, scheduler: { ...scheduler, retryFailed } };
      const { child, ended } = startProgram(process.execPath, [CHILD, JSON.stringify(options)]);
      interrupt(() => child.kill('SIGKILL'));
      const { code, stdout, stderr } = await ended;
      expect(code ?? 0, stderr).toBe(0);
      return code === null ? undefined : JSON.parse(stdout);
    },
    async outputs() {
      const lines = server
        ? (await server.client.lrange(`${name}:items`, 0, -1)).join('\n')
        : readFileSync(join(dir, 'items.jsonl'), 'utf8');
      const table = new Database(join(dir, 'items.db')).prepare('SELECT path FROM items').all();
      return [jsonLines(lines), table].map((rows) => rows.map((row) => row.path));
    },
    canRetry: true,
  };
}

describe(
  'on random sites with redirects, walls, failures and kills, every URL is accounted for',
  { timeout: 60_000 + RUNS * 30_000 },
  () => {
    const check = (numRuns: number, crawlOf: (url: string, plan: Plan) => Crawl) =>
      fc.assert(
        fc.asyncProperty(plans, (plan) => expectAccounted(plan, crawlOf)),
        { seed: SEED, numRuns, endOnFailure: true, unbiased: true },
      );

    it('in memory', () => check(3 * RUNS, inMemory));

    it('in a file cache', () => check(RUNS, stored));

    it.runIf(hasRedis())('in Redis', async () => {
      const server = await redisForTest();
      await check(RUNS, (url, plan) => stored(url, plan, server));
    });
  },
);
