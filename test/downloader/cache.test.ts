import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  BlockedError,
  CachingDownloader,
  type CachingDownloaderOptions,
  HttpRequestBody,
  Page,
  Request,
  RetryLaterError,
  StateError,
  Task,
} from 'silkline';
import { expect, test } from 'vitest';
import { pageOf, redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { crawl, PUBLIC, quickSite, stubNetwork } from './support.js';

function newCache() {
  const dir = join(tempDir(), 'cache');
  const using = (mode?: CachingDownloaderOptions['mode']) => ({ downloader: new CachingDownloader(dir, { mode }) });
  const all = () => readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((name) => join(dir, name));
  return { dir, using, all, entries: () => all().filter((path) => statSync(path).isFile()) };
}

test('a crawl is replayed with no network: redirects, cookies, charsets, errors and all', async () => {
  const { url, hits } = await serve(({ path, headers }) => {
    if (!headers.cookie) return redirectTo('/', 302, { 'set-cookie': 'k=1' });
    if (path === '/latin')
      return { headers: { 'content-type': 'text/html; charset=latin1' }, body: Buffer.from([0xe9]) };
    return path === '/' ? pageOf('home', ['/latin', '/gone']) : 404;
  });
  const { using } = newCache();
  await crawl(url, using());
  hits.length = 0;
  const { pages, paths, codes } = await crawl([url, `${url}/new`], using('offline'));
  expect([paths, pages[1].getRawText(), codes, hits]).toEqual([['/', '/latin'], 'é', ['NOT_CACHED', 'HTTP_404'], []]);
});

test('a replayed or disallowed page costs no sleep time', async () => {
  const { url } = await serve(
    ({ path }) => (path === '/robots.txt' ? 'User-agent: *\nDisallow: /no' : pageOf('', ['/a', '/b', '/no1', '/no2'])),
    { robots: true },
  );
  const { using } = newCache();
  await crawl(url, using());
  const { stats } = await crawl(url, { ...using('replay'), site: quickSite().setSleepTime(20_000) });
  expect([stats.pages, stats.skipped]).toEqual([3, { robots: 2 }]);
  expect(stats.elapsed).toBeLessThan(15_000);
});

test('replay fetches only what is missing, and passing errors are not kept', async () => {
  let isDown = true;
  const server = await serve(({ path }) => (path === '/b' && isDown ? 503 : 'page'));
  const { using } = newCache();
  const starts = [`${server.url}/a`, `${server.url}/b`];
  await crawl(starts, using('replay'));
  [isDown, server.hits.length] = [false, 0];
  expect((await crawl(starts, using('replay'))).stats.pages).toBe(2);
  expect(server.hits.map(({ path }) => path)).toEqual(['/b']);
});

test.each([
  ['etag', 'if-none-match', '"1"', '"2"'],
  ['last-modified', 'if-modified-since', 'Mon, 01 Jan 2024 00:00:00 GMT', 'Tue, 02 Jan 2024 00:00:00 GMT'],
])('a recrawl revalidates with %s', async (validator, condition, first, second) => {
  let version = first;
  const statuses: number[] = [];
  const { url } = await serve(({ headers }) => {
    statuses.push(headers[condition] === version ? 304 : 200);
    return statuses.at(-1) === 304 ? 304 : { headers: { [validator]: version }, body: version };
  });
  const { using } = newCache();
  const texts = [];
  for (version of [first, first, second, second]) texts.push((await crawl(url, using())).text);
  expect([texts, statuses]).toEqual([
    [first, first, second, second],
    [200, 304, 200, 304],
  ]);
});

test('requests that differ in body or in their own headers are kept apart', async () => {
  const { url } = await serve(({ body, headers }) => body || String(headers['accept-language']));
  const { using } = newCache();
  const requests = [
    ...['1', '2'].map((n) => new Request(url).setRequestBody(HttpRequestBody.json(n))),
    ...['fr', 'de'].map((language) => new Request(url).addHeader('Accept-Language', language)),
  ];
  for (const mode of ['replay', 'offline'] as const) {
    const texts = [];
    for (const request of requests) texts.push((await crawl(request, using(mode))).text);
    expect(texts).toEqual(['1', '2', 'fr', 'de']);
  }
});

test("entries are the owner's alone; a damaged one is fetched again, and a newer format is refused", async () => {
  const { url, hits } = await serve(() => 'a page');
  const { dir, using, all, entries } = newCache();
  const again = () => crawl(url, { ...using('replay'), site: quickSite().setObeyRobots(false) });
  await again();
  expect([dir, ...all()].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
  const [entry] = entries();
  truncateSync(entry, statSync(entry).size - 2);
  expect([(await again()).text, hits.length]).toEqual(['a page', 2]);
  writeFileSync(entry, readFileSync(entry, 'utf8').replace('"format":2', '"format":3'));
  expect((await again()).errors[0].message).toContain('newer Silkline');
});

test('a saved file is replayed for as long as it is there', async () => {
  const server = await serve(() => 'file');
  const { using } = newCache();
  const request = new Request(server.url).saveTo(tempDir());
  const file = (await crawl(request, using('replay'))).pages[0].getFile()!;
  expect((await crawl(request, using('offline'))).pages[0].getFile()).toEqual(file);
  rmSync(file.path);
  await crawl(request, using('replay'));
  expect([readFileSync(file.path, 'utf8'), server.paths().length]).toEqual(['file', 2]);
});

test('the cache remembers which addresses were private', async () => {
  const { port } = await serve(() => pageOf('', ['http://inside.test/', 'http://inside.test/b']));
  const network = stubNetwork((name) => (name === 'site.test' ? PUBLIC : '10.0.0.5'), { 80: port });
  const downloader = new CachingDownloader(newCache().dir, { mode: 'replay', downloader: network.downloader });
  for (const _ of ['fetched', 'replayed']) {
    expect((await crawl('http://inside.test/', { downloader })).stats.pages).toBe(2);
    expect((await crawl('http://site.test/', { downloader })).stats.skipped).toEqual({ 'private-address': 2 });
  }
});

test('entries are compressed', async () => {
  const { url } = await serve(() => '<p>tea</p>'.repeat(10_000));
  const { using, entries } = newCache();
  await crawl(url, using());
  expect(Math.max(...entries().map((path) => statSync(path).size))).toBeLessThan(2000);
});

test.each(['offline', 'replay', 'revalidate'] as const)('entries of format 1 open in %s mode', async (mode) => {
  const server = await serve(({ path, headers }) =>
    path === '/' ? redirectTo('/home', 301) : headers['if-none-match'] ? 304 : 404,
  );
  const { dir } = newCache();
  cpSync(new URL('../fixtures/http-cache-v1', import.meta.url), dir, { recursive: true });
  const { downloader } = stubNetwork(() => PUBLIC, { 80: server.port });
  const { pages, codes } = await crawl('http://shop.test/', {
    downloader: new CachingDownloader(dir, { mode, downloader }),
  });
  expect(pages.map((page) => [page.getRawText().slice(0, 11), page.isFromCache()])).toEqual([
    ['<title>Home', true],
    ['<title>Café', true],
  ]);
  expect([codes, server.paths().length]).toEqual([['HTTP_404'], mode === 'revalidate' ? 4 : 0]);
});

test("a 304's headers update the entry", async () => {
  const { url, hits } = await serve(({ headers }) => {
    if (headers['if-none-match']) return { status: 304, headers: { etag: '"2"', 'x-stock': 'none' } };
    return { headers: { etag: '"1"', 'x-stock': 'some', 'content-type': 'text/plain' }, body: 'tea' };
  });
  const { using } = newCache();
  await crawl(url, using());
  for (const mode of ['revalidate', 'offline', 'revalidate'] as const) {
    const { pages, text } = await crawl(url, using(mode));
    expect([text, pages[0].getHeaders()]).toMatchObject(['tea', { 'x-stock': 'none', 'content-type': 'text/plain' }]);
  }
  expect(hits.at(-1)?.headers['if-none-match']).toBe('"2"');
});

test('a page that the processor refuses is dropped with its redirects, unless the cache is offline', async () => {
  let isBlocked = true;
  const hops: Record<string, string> = { '/p': '/check', '/check': '/captcha' };
  const server = await serve(({ path }) => (isBlocked && hops[path] ? redirectTo(hops[path]) : path));
  const { using, entries } = newCache();
  await crawl(`${server.url}/p`, using('replay'));
  const process = (page: Page) => {
    if (page.getRawText() === '/captcha') throw new RetryLaterError();
  };
  [isBlocked, server.hits.length] = [false, 0];
  expect((await crawl(`${server.url}/p`, { ...using('offline'), process })).codes).toEqual(['RETRY_LATER']);
  expect(entries()).toHaveLength(4);
  const { pages, codes } = await crawl(`${server.url}/p`, { ...using('replay'), process });
  expect([pages.at(-1)?.getRawText(), codes, server.paths(), entries().length]).toEqual(['/p', [], ['/p'], 2]);
});

test('the downloader inside hears of a refusal with its own page, and its reply is passed back', async () => {
  const [returned, discarded]: Page[][] = [[], []];
  const downloader = {
    download(request: Request) {
      const status = request.getOutgoingHeaders()['if-none-match'] ? 304 : 200;
      return returned[returned.push(new Page(request, { status, headers: { etag: '"1"' } })) - 1];
    },
    discard: (page: Page) => discarded.push(page) > 0,
  };
  const cache = new CachingDownloader(newCache().dir, { downloader });
  const download = () => cache.download(new Request('http://shop.test/'), new Task());
  await download();
  expect(await cache.discard(await download(), new BlockedError())).toBe(true);
  expect([discarded[0] === returned[1], discarded[0].getStatusCode()]).toEqual([true, 304]);
});

test('a cache that cannot be written stops the crawl', async () => {
  const { url } = await serve(() => 'a page');
  const { dir, using } = newCache();
  writeFileSync(dir, '');
  await expect(crawl(url, using())).rejects.toThrow(StateError);
});

test('what a killed process was writing is removed', async () => {
  const { url } = await serve(() => 'a page');
  const { using, entries } = newCache();
  await crawl(url, using());
  const whole = entries();
  writeFileSync(`${whole[0]}.1234.part`, 'half');
  await crawl(url, using());
  expect(entries()).toEqual(whole);
});

test('a mode that does not exist is refused', () => {
  expect(() => new CachingDownloader('cache', { mode: 'online' as 'offline' })).toThrow(
    'revalidate, replay or offline',
  );
});
