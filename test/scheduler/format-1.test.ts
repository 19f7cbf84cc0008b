import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import * as silkline from 'silkline';
import { describe, expect, it } from 'vitest';
import { redisForTest } from '../redis/support.js';
import { cli, jsonLines } from '../support/cli.js';
import { hasRedis } from '../support/redis.js';
import { storedSiteSpider } from '../support/stored-site.mjs';
import { tempDir } from '../support/temp.js';

// The fixtures were written by the first release: /, /a and /b are delivered, /gone has failed, /moved waits as its
// redirect's next hop, /flaky as a retry, and /c, /d and /a/1 are queued. The jar has a cookie; the level limit is 3.
const { CsvPipeline, FileCacheQueueScheduler, JsonLinesPipeline, RedisPipeline, RedisScheduler, SqlPipeline } =
  silkline;
const FETCHED = ['/a/1', '/c', '/c/1', '/d', '/flaky', '/gone', '/new'];
const ROWS = ['/,1', '/a,2', '/a/1,3', '/b,2', '/c,2', '/c/1,3', '/d,2', '/flaky,2', '/gone,2', '/new,2'];

const rowsOf = (items: any[]) => items.map(({ path, depth }) => `${path},${depth}`).sort();

function copyOf(fixture: string) {
  const dir = tempDir();
  cpSync(new URL(`../fixtures/format-1/${fixture}`, import.meta.url), dir, { recursive: true });
  return dir;
}

async function expectWholeResume(dir: string, scheduler: silkline.Scheduler, pipelines: silkline.Pipeline[]) {
  const asked: string[] = [];
  const note = (path: string, request: silkline.Request) =>
    void asked.push(`${path} ${request.getOutgoingHeaders().cookie}`);
  const spider: silkline.Spider = storedSiteSpider(silkline, note).setScheduler(scheduler);
  const table = new SqlPipeline({ url: `sqlite:${join(dir, 'items.db')}`, table: 'items' });
  for (const pipeline of [...pipelines, table]) spider.addPipeline(pipeline);

  expect(await spider.run()).toMatchObject({ pages: 10, items: 10, failed: 0, left: 0, retries: 1, redirects: 1 });
  expect(asked.sort()).toEqual(FETCHED.map((path) => `${path} session=abc`));
  expect(rowsOf(new Database(join(dir, 'items.db')).prepare('SELECT path, depth FROM items').all())).toEqual(ROWS);
}

async function expectStatus(...place: string[]) {
  const { code, stdout } = await cli(['status', ...place]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/3 pages, 3 items, 1 failed, 5 queued[^]*shop.test\/gone/)]);
}

describe('a half-finished crawl in format 1', () => {
  it('is read and resumed whole from its file cache', async () => {
    const dir = copyOf('file');
    const [state, jsonl, csv] = ['state', 'items.jsonl', 'items.csv'].map((name) => join(dir, name));
    await expectStatus(state);
    const scheduler = new FileCacheQueueScheduler(state, { levelLimit: 3, retryFailed: true });
    await expectWholeResume(dir, scheduler, [new JsonLinesPipeline(jsonl), new CsvPipeline(csv)]);

    expect(rowsOf(jsonLines(readFileSync(jsonl, 'utf8')))).toEqual(ROWS);
    expect(readFileSync(csv, 'utf8').trim().split(/\r?\n/).slice(1).sort()).toEqual(ROWS);
    expect(new Database(join(state, 'crawl.db')).prepare('PRAGMA user_version').raw().all()).toEqual([[2]]);
  });

  it.runIf(hasRedis())('is read and resumed whole from Redis', async () => {
    const [dir, { url, client }] = [copyOf('redis'), await redisForTest()];
    const dumps: Record<string, string> = JSON.parse(readFileSync(join(dir, 'keys.json'), 'utf8'));
    for (const [key, dump] of Object.entries(dumps)) await client.restore(key, 0, Buffer.from(dump, 'base64'));
    await expectStatus(url, '--name', 'shop');
    const scheduler = new RedisScheduler(url, { name: 'shop', levelLimit: 3, retryFailed: true });
    await expectWholeResume(dir, scheduler, [new RedisPipeline({ url, name: 'shop' })]);

    expect(rowsOf(jsonLines((await client.lrange('shop:items', 0, -1)).join('\n')))).toEqual(ROWS);
    expect(await client.hget('silkline:{shop:start_urls}:crawl', 'format')).toBe('2');
  });
});
