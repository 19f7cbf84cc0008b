import { createServer } from 'node:net';
import { Request, Site } from 'silkline';
import { expect, test } from 'vitest';
import { listen } from '../support/proxy.js';
import { serve } from '../support/server.js';
import { crawl, gapsOf, quickSite, range } from './support.js';

test('a page that always resets the connection fails once, with its cause', async () => {
  const server = await serve((_, response) => void response.socket!.resetAndDestroy());
  const { errors, successes, stats } = await crawl(server.url);
  expect(errors).toMatchObject([{ code: 'CONNECTION_RESET', cause: { code: 'ECONNRESET' } }]);
  expect([successes, stats.failures.length, stats.retries, server.paths().length]).toEqual([[], 1, 2, 3]);
});

test('the wait doubles with each retry, and a 404 has none', async () => {
  const { url, hits } = await serve(({ path }) => (path === '/gone' ? 404 : 500));
  await crawl([`${url}/gone`, url], { site: Site.me().setRetryTimes(3).setRetrySleepTime(50) });
  const gaps = gapsOf(hits.slice(2));
  expect(gaps.map((gap, index) => gap > 45 * 2 ** index)).toEqual([true, true, true]);
});

test.each<[string, () => object]>([
  ['seconds', () => ({ 'retry-after': '1' })],
  ['a date', () => ({ 'retry-after': new Date(Date.now() + 2000).toUTCString() })],
  [
    "a date on the server's own clock",
    () => ({ date: 'Sun, 06 Nov 1994 08:49:37 GMT', 'retry-after': 'Sun Nov  6 08:49:38 1994' }),
  ],
])('a 429 with Retry-After in %s leaves that host alone, while others go on', async (_, headers) => {
  const busy = await serve(() => (busy.paths().length === 1 ? { status: 429, headers: headers() } : 'page'));
  const other = await serve(() => 'page', { host: '127.0.0.2' });
  const { stats } = await crawl([busy, other].flatMap(({ url }) => range(3).map((n) => `${url}/${n}`)));
  expect([stats.pages, stats.retries]).toEqual([6, 1]);
  expect(gapsOf(busy.hits)[1]).toBeGreaterThan(950);
  expect(other.hits.at(-1)!.at).toBeLessThan(busy.hits[2].at);
});

test.each(['soon', '-5', '0', 'Sun, 06 Nov 1994 08:49:37 GMT'])(
  'Retry-After: %s falls back on the backoff',
  async (value) => {
    const { url, hits } = await serve(() =>
      hits.length === 2 ? { status: 503, headers: { 'retry-after': value } } : 'page',
    );
    expect((await crawl(url)).stats.pages).toBe(1);
    expect(gapsOf(hits)[1]).toBeLessThan(5000);
  },
);

test('a long Retry-After does not hold up a crawl that has nothing left', async () => {
  const { url } = await serve(() => ({ status: 429, headers: { 'retry-after': '86400' } }));
  expect((await crawl(url, { site: quickSite().setRetryTimes(0) })).codes).toEqual(['HTTP_429']);
});

test('a body that drips for ever is cut off at the deadline', async () => {
  let closed!: Promise<unknown>;
  const { url } = await serve((_, response) => {
    const timer = setInterval(() => response.write('drip'), 200);
    closed = new Promise((resolve) => response.writeHead(200).on('close', () => resolve(clearInterval(timer))));
  });
  const { codes, stats } = await crawl(url, { site: quickSite().setTimeOut(1000).setRetryTimes(0) });
  expect(codes).toEqual(['TIMEOUT']);
  expect(stats.elapsed).toBeGreaterThan(950);
  expect(stats.elapsed).toBeLessThan(8000);
  await closed;
});

test.each(['http', 'https'])('the deadline covers an %s server that never says a word', async (scheme) => {
  const port = await listen(createServer());
  const { errors } = await crawl(`${scheme}://127.0.0.1:${port}/`, { site: quickSite().setTimeOut(100) });
  expect(errors).toMatchObject([{ code: 'TIMEOUT', message: expect.stringContaining('site.setTimeOut') }]);
});

test('a request that names an unknown downloader fails at once', async () => {
  const { url, hits } = await serve(() => 'page');
  const { errors, stats, paths } = await crawl([new Request(`${url}/a`).setDownloader('missing'), `${url}/b`]);
  expect(errors).toMatchObject([{ code: 'UNKNOWN_DOWNLOADER', message: expect.stringContaining('"missing"') }]);
  expect([stats.retries, paths, hits.length]).toEqual([0, ['/b'], 2]);
});
