import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { cli, expectRefusal, jsonLines, rowsOf, startCli } from '../support/cli.js';
import { hasRedis, startRedis } from '../support/redis.js';
import { pageOf, serve } from '../support/server.js';
import { treePage } from '../support/sites.js';
import { tempDir } from '../support/temp.js';

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

const STORES = {
  folder: async () => ({ flags: ['--state', 'state'], place: ['state'] }),
  Redis: async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const place = [redis.url, '--name', 'shop'];
    return { flags: ['--redis', ...place], place };
  },
};

describe.each(['folder', 'Redis'] as const)('a crawl that is kept in a %s', (kind) => {
  const runs = it.runIf(kind === 'folder' || hasRedis());

  runs('is complete when run again, and can be deepened or started over', async () => {
    const [site, cwd, { flags }] = [await serve(({ path }) => treePage(path, 15)), tempDir(), await STORES[kind]()];
    const crawl = (...more: string[]) => ['crawl', `${site.url}/t0`, ...flags, '--level-limit', ...more];
    expect(await rowsOf(crawl('2'), { cwd })).toHaveLength(3);
    const again = await cli(crawl('2'), { cwd });
    expect(again).toMatchObject({ code: 0, stdout: '', stderr: expect.stringMatching(/Complete already.*--fresh/s) });
    expect(await rowsOf(crawl('3'), { cwd })).toHaveLength(4);
    expectRefusal(await cli(crawl('1'), { cwd }), 1, /--fresh/);
    expect(await rowsOf(crawl('1', '--fresh'), { cwd })).toHaveLength(1);
    expect(await rowsOf(crawl('1', '--recrawl'), { cwd })).toHaveLength(1);
  });

  runs.each(['crawl', 'status'])('lists its failures, and %s --retry-failed queues them again', async (command) => {
    let isBroken = true;
    const site = await serve(({ path }) =>
      path === '/' ? pageOf('Home', ['/flaky']) : isBroken ? 403 : pageOf('Mended'),
    );
    const [cwd, { flags, place }] = [tempDir(), await STORES[kind]()];
    const crawl = ['crawl', site.url, ...flags];
    expect((await cli(crawl, { cwd })).code).toBe(3);
    const { stdout } = await cli(['status', ...place], { cwd });
    expect(stdout).toContain('is finished: 1 page, 1 item, 1 failed');
    expect(stdout).toContain(
      `${site.url}/flaky\n    HTTP_403 the server answered 403 Forbidden (depth 2, linked from ${site.url}/)`,
    );
    isBroken = false;
    if (command === 'crawl') crawl.push('--retry-failed');
    else
      expect((await cli(['status', ...flags, '--retry-failed'], { cwd })).stdout).toContain(
        'Queued 1 failed page again',
      );
    expect(await rowsOf(crawl, { cwd })).toMatchObject([{ title: 'Mended' }]);
  });

  runs.each(['SIGINT', 'SIGTERM'] as const)(
    'shows as running, drains on %s, exits 130 and resumes whole',
    async (signal) => {
      let release!: () => void;
      const held = new Promise<void>((resolve) => (release = resolve));
      const site = await serve(async ({ path }) => {
        if (Number(path.slice(2)) > 2) await held;
        return treePage(path, 63);
      });
      const [cwd, { flags, place }] = [tempDir(), await STORES[kind]()];
      const crawl = ['crawl', `${site.url}/t0`, ...flags, '-o', 'out.jsonl'];
      const titles = () => jsonLines(readFileSync(join(cwd, 'out.jsonl'), 'utf8')).map(({ title }) => Number(title));
      const { child, output, ended } = startCli(crawl, { cwd });
      await until(async () =>
        expect((await cli(['status', ...place], { cwd })).stdout).toMatch(/is running.*: 3 pages/),
      );
      child.kill(signal);
      await until(() => expect(output.stderr).toContain('Stopping'));
      release();
      expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining('run the same command again') });
      expect(titles()).toHaveLength(7);
      await rowsOf(crawl, { cwd });
      expect(titles().sort((a, b) => a - b)).toEqual([...Array(63).keys()]);
    },
  );
});

it.runIf(hasRedis())('a worker with --wait stays for URLs that come later', async () => {
  const [site, { flags }] = [await serve(({ path }) => pageOf(path)), await STORES.Redis()];
  const { child, output, ended } = startCli(['crawl', `${site.url}/first`, ...flags, '--wait']);
  await until(() => expect(output.stdout).toContain('/first'));
  await sleep(500);
  expect(child.exitCode).toBeNull();
  child.kill('SIGTERM');
  expect((await ended).code).toBe(130);
});

it('a second Ctrl-C does not wait for a page that hangs', async () => {
  const site = await serve(() => new Promise(() => {}));
  const { child, output, ended } = startCli(['crawl', site.url, '--timeout', '600000']);
  await until(() => expect(site.paths()).toEqual(['/']));
  child.kill('SIGINT');
  await until(() => expect(output.stderr).toContain('Stopping'));
  await sleep(200);
  child.kill('SIGINT');
  expect((await ended).code).toBe(130);
});

it('status says so when a folder holds no crawl', async () => {
  expectRefusal(await cli(['status', 'nowhere']), 1, /nowhere/);
});
