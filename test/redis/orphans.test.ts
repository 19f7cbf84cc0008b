import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { startProgram } from '../support/cli.js';
import { hasRedis } from '../support/redis.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { redisForTest } from './support.js';

const CHILD = fileURLToPath(new URL('../scheduler/accounted-crawl.mjs', import.meta.url));

/** A crawl of `/`, `/a` and `/b` into a table and a list. */
async function setUp(isShared: boolean, trackChanges = false) {
  const [server, dir, state] = [await redisForTest(), tempDir(), { isDown: false }];
  const site = await serve(({ path }) => (path === '/a' && state.isDown ? 500 : pageOf(path, ['/a', '/b'])));
  const list = { url: server.url, name: 'crawl' };
  const crawl = async (more = {}) => {
    const options = { url: site.url, threads: 1, dir, list, trackChanges, redis: isShared ? list : undefined, ...more };
    const { stdout } = await startProgram(process.execPath, [CHILD, JSON.stringify(options)]).ended;
    return stdout && JSON.parse(stdout);
  };
  const killAndBreak = async (more = {}) => {
    expect(await crawl({ ...more, diesOnceWritten: `${site.url}/a` })).toBe('');
    state.isDown = true;
  };
  const pathsOf = (rows: any[]) => rows.map((row) => row.path as string).sort();
  const inTable = () => pathsOf(new Database(join(dir, 'items.db')).prepare('SELECT path FROM items').all());
  const inList = async () =>
    pathsOf((await server.client.lrange('crawl:items', 0, -1)).map((line) => JSON.parse(line)));
  return { server, state, crawl, killAndBreak, inTable, inList };
}

describe.runIf(hasRedis()).each([
  ['Redis', true],
  ['a file cache', false],
])('with %s, rows that were written just before a kill, of a page that then fails', (_, isShared) => {
  it.each([false, true])('are taken back until it is retried (trackChanges: %s)', async (trackChanges) => {
    const { state, crawl, killAndBreak, inTable, inList } = await setUp(isShared, trackChanges);
    await killAndBreak();
    expect(inTable()).toContain('/a');
    expect(await inList()).toContain('/a');

    const stats = await crawl();
    expect(stats).toMatchObject({ items: 2, failed: 1 });
    expect(stats.changes?.new).toBe(trackChanges ? 2 : undefined);
    for (const paths of [inTable(), await inList()]) expect(paths).toEqual(['/', '/b']);

    state.isDown = false;
    expect(await crawl({ scheduler: { retryFailed: true } })).toMatchObject({ items: 3, failed: 0 });
    for (const paths of [inTable(), await inList()]) expect(paths).toEqual(['/', '/a', '/b']);
  });

  it('do not go into the list again once a reader has taken them', async () => {
    const { server, state, crawl, killAndBreak, inList } = await setUp(isShared);
    await killAndBreak();
    const taken = await inList();
    await server.client.lpop('crawl:items', taken.length);
    await crawl();
    state.isDown = false;
    await crawl({ scheduler: { retryFailed: true } });
    expect([...taken, ...(await inList())].sort()).toEqual(['/', '/a', '/b']);
  });

  it("stay in a table where they have replaced an earlier run's", async () => {
    const { crawl, killAndBreak, inTable } = await setUp(isShared);
    await crawl();
    await killAndBreak({ scheduler: { start: 'recrawl' } });
    expect(await crawl()).toMatchObject({ items: 2, failed: 1 });
    expect(inTable()).toEqual(['/', '/a', '/b']);
  });
});
