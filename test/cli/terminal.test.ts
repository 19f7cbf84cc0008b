import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveMetrics, Spider } from 'silkline';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { CLI, cli, expectRefusal, jsonLines, startCli, startProgram } from '../support/cli.js';
import { needs } from '../support/needs.js';
import { pageOf, serve } from '../support/server.js';
import { treePage } from '../support/sites.js';

const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 20 });
const serveEndless = () => serve(({ path }) => treePage(path, Infinity) + `<p>${'x'.repeat(5000)}</p>`);

describe('stdout', () => {
  it('ends the crawl quietly when its reader leaves', async () => {
    const { child, output, ended } = startCli(['crawl', `${(await serveEndless()).url}/t0`]);
    await until(() => expect(output.stdout).not.toBe(''));
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });

  it('holds the crawl back while its reader is slow', async () => {
    const site = await serveEndless();
    const { child } = startCli(['crawl', `${site.url}/t0`, '--css', 'text=p']);
    child.stdout.pause();
    await until(async () => {
      const before = site.hits.length;
      await sleep(700);
      expect(before > 50 && site.hits.length).toBe(before);
    });
    const stalledAt = site.hits.length;
    expect(stalledAt).toBeLessThan(2000);
    child.stdout.resume();
    await until(() => expect(site.hits.length).toBeGreaterThan(stalledAt));
  });
});

describe('stderr', () => {
  const serveBrokenLink = () => serve(({ path }) => (path === '/' ? pageOf('Home', ['/gone']) : 404));

  it('is all JSON with --log-format json', async () => {
    const { stderr } = await cli(['crawl', (await serveBrokenLink()).url, '--log-format', 'json']);
    expect(jsonLines(stderr)).toMatchObject([
      { level: 'warn', message: expect.stringContaining('404'), timestamp: expect.any(String) },
      { level: 'info', message: 'summary', pages: 1, failed: 1, exitCode: 0, timestamp: expect.any(String) },
    ]);
  });

  it('has a plain line of progress now and then when it is no terminal', async () => {
    const site = await serve(({ path }) => (path === '/' ? pageOf('Home', ['/hang']) : new Promise(() => {})));
    const { output } = startCli(['crawl', site.url]);
    await until(() => expect(output.stderr).toMatch(/^1 page \| [\d.]+\/s \| 1 queued \| depth 1 \| 0 failed \| .*\n/));
  });

  it('is empty with --log-level error when all is well', async () => {
    expect(await cli(['crawl', (await serveBrokenLink()).url, '--log-level', 'error'])).toMatchObject({
      code: 0,
      stderr: '',
    });
  });

  it("never shows a start URL's password", async () => {
    const url = (await serveBrokenLink()).url.replace('//', '//user:hunter2@');
    const { stdout, stderr } = await cli(['crawl', url, '--log-level', 'debug']);
    expect(stderr).toContain('/gone');
    expect(stdout + stderr).not.toContain('hunter2');
  });
});

describe.runIf(needs(process.platform === 'linux' && existsSync('/usr/bin/script'), "util-linux's script"))(
  'on a terminal',
  () => {
    async function screenOf(env: Record<string, string>): Promise<string> {
      const site = await serve(async ({ path }) => {
        await sleep(path === '/' ? 0 : 600);
        return path === '/'
          ? pageOf('\x1b]0;owned\x07\u202e', ['/gone', '/slow'])
          : path === '/gone'
            ? 404
            : pageOf('Slow');
      });
      const command = `'${process.execPath}' '${CLI}' crawl ${site.url} --threads 1`;
      return (await startProgram('script', ['-qec', command, '/dev/null'], { env: { TERM: 'xterm', ...env } }).ended)
        .stdout;
    }

    it('keeps one live line, which gives way to rows and logs', async () => {
      const screen = await screenOf({ NO_COLOR: '' });
      expect(screen).toMatch(/1 page \| [\d.]+\/s \| \d queued \| depth 1 \| \d failed/);
      const lines = screen.split('\r\n').map((line) => line.split('\r\x1b[K').at(-1)!);
      expect(lines.filter((line) => line.includes('queued |'))).toEqual([]);
      expect(lines.filter((line) => /^(?:\{"url"|warn: )/.test(line))).toHaveLength(3);
      expect(screen).toContain('\x1b[32mFinished');
      for (const obeyed of ['\x1b]', '\x07', '\u202e']) expect(screen).not.toContain(obeyed);
    });

    it('uses no colour under NO_COLOR', async () => {
      const screen = await screenOf({ NO_COLOR: '1' });
      expect(screen).toContain('Finished: 2 pages');
      expect(screen.replaceAll('\x1b[K', '')).not.toContain('\x1b');
    });
  },
);

describe('metrics', () => {
  it('are served on loopback while the command runs', async () => {
    const site = await serve(({ path }) => (path === '/' ? pageOf('Home', ['/hang']) : new Promise(() => {})));
    const { output } = startCli(['crawl', site.url, '--metrics-port', '0']);
    const url = await until(() => /http:\/\/127\.0\.0\.1:\d+\/metrics/.exec(output.stderr)![0]);
    await until(async () =>
      expect(await (await fetch(url)).text()).toMatch(/^silkline_pages_total 1$.*^silkline_queued_requests 1$/ms),
    );
    await expect(fetch(url.replace('127.0.0.1', '127.0.0.2'))).rejects.toThrow();
  });

  it('keep a field name within its label', async () => {
    const spider = Spider.create({ process: (page) => page.putField('a"}\\\nb', 1) }).addPipeline({ process() {} });
    const metrics = await serveMetrics(spider, 0);
    onTestFinished(() => metrics.close());
    await spider.addUrl((await serve(() => '')).url).run();
    const text = await (await fetch(metrics.url)).text();
    expect(text).toContain('silkline_field_fill_ratio{field="a\\"}\\\\\\nb"} 1\n');
    expect(text).toContain('# TYPE silkline_responses_total counter\nsilkline_responses_total{status="200"} 1\n');
  });

  it('on a port that is taken stop the command before any fetch', async () => {
    const site = await serve(() => '');
    expectRefusal(await cli(['crawl', site.url, '--metrics-port', String(site.port)]), 1, /choose another port/);
    expect(site.hits).toEqual([]);
  });
});
