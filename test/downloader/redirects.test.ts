import { HttpRequestBody, Request } from 'silkline';
import { describe, expect, test } from 'vitest';
import { pageOf, redirectTo, serve } from '../support/server.js';
import { hasOpenssl, serveTls } from '../support/tls.js';
import { crawl, gapsOf, PUBLIC, quickSite, stubNetwork } from './support.js';

const post = (url: string) => new Request(url).setRequestBody(HttpRequestBody.form({ user: 'ada' }));

test('a page that sets a cookie and redirects to itself is processed once', async () => {
  const { url } = await serve(({ headers }) =>
    headers.cookie ? 'in' : redirectTo('/a', 302, { 'set-cookie': 'k=1' }),
  );
  const { paths, pages } = await crawl(`${url}/a`);
  expect(paths).toEqual(['/a']);
  expect(pages[0].getRedirects()).toEqual([{ url: `${url}/a`, status: 302 }]);
});

test('a loop fails at the hop limit, and is not retried', async () => {
  const server = await serve(({ path }) => redirectTo(path === '/a' ? '/b' : '/a'));
  expect((await crawl(`${server.url}/a`)).codes).toEqual(['TOO_MANY_REDIRECTS']);
  expect(server.paths()).toHaveLength(11);
});

test('the hop after a login is followed with its cookie, to a page that was seen already', async () => {
  const { url } = await serve(({ path, headers }) =>
    path === '/login' ? redirectTo('/home', 302, { 'set-cookie': 'session=1' }) : (headers.cookie ?? 'guest'),
  );
  const { pages } = await crawl(`${url}/home`, {
    process: (page) => page.getRawText() === 'guest' && page.addTargetRequest(post(`${url}/login`)),
  });
  expect(pages.map((page) => page.getRawText())).toEqual(['guest', 'session=1']);
});

test.each([
  [301, 'POST', 'GET'],
  [302, 'POST', 'GET'],
  [302, 'PUT', 'PUT'],
  [303, 'PUT', 'GET'],
  [307, 'POST', 'POST'],
  [308, 'POST', 'POST'],
])('a %i turns %s into %s', async (status, method, expected) => {
  const { url, hits } = await serve(({ path }) => (path === '/a' ? redirectTo('/b', status) : 'done'));
  await crawl(post(`${url}/a`).setMethod(method).addHeader('Content-Language', 'en'));
  const last = hits.at(-1)!;
  expect([last.path, last.method, last.body]).toEqual(['/b', expected, expected === 'GET' ? '' : 'user=ada']);
  expect('content-type' in last.headers || 'content-language' in last.headers).toBe(expected !== 'GET');
});

test.each([
  [Buffer.from('/café/體?q=é').toString('latin1'), '/caf%C3%A9/%E9%AB%94?q=%C3%A9'],
  ['/caf\xe9', '/caf%E9'],
  ['/a b', '/a%20b'],
  ['../up#part', '/up'],
  ['?page=2', '/dir/start?page=2'],
])('Location %j leads to %s', async (location, path) => {
  const server = await serve((hit) => (hit.path === '/dir/start' ? redirectTo(location) : 'there'));
  await crawl(`${server.url}/dir/start`);
  expect(server.paths()).toEqual(['/dir/start', path]);
});

test.each(['http://[bad', 'file:///notes.txt', 'javascript:void(0)'])(
  'Location %s fails its page alone',
  async (location) => {
    const { url } = await serve(({ path }) => (path === '/bad' ? redirectTo(location) : 'fine'));
    const { codes, paths } = await crawl([`${url}/bad`, `${url}/good`]);
    expect([codes, paths]).toEqual([['BAD_REDIRECT'], ['/good']]);
  },
);

test('a redirect is followed even if its own body is broken', async () => {
  const { url } = await serve(({ path }) =>
    path === '/' ? { status: 302, headers: { location: '/b', 'content-encoding': 'gzip' }, body: 'not gzip' } : 'b',
  );
  expect((await crawl(url)).paths).toEqual(['/b']);
});

test('a meta refresh is followed with a GET', async () => {
  const { url, hits } = await serve(({ path }) =>
    path === '/' ? '<meta http-equiv=refresh content="0; url=/b">' : 'b',
  );
  expect((await crawl(post(url))).paths).toEqual(['/b']);
  expect(hits.at(-1)!.method).toBe('GET');
});

test('a Refresh header is followed, unless the page is meant to be read first', async () => {
  const refreshes: Record<string, string> = { '/': '0; url=/b', '/b': '600; url=/c' };
  const { url } = await serve(({ path }) => ({ headers: { refresh: refreshes[path] }, body: 'page' }));
  expect((await crawl(url)).paths).toEqual(['/b']);
});

test('each hop passes scope, robots.txt and the sleep time', async () => {
  const other = await serve(() => 'other', { host: '127.0.0.2' });
  const targets: Record<string, string> = { '/off': other.url, '/shut': '/secret', '/on': '/end' };
  const server = await serve(
    ({ path }) =>
      path === '/robots.txt' ? 'User-agent: *\nDisallow: /secret' : targets[path] ? redirectTo(targets[path]) : 'end',
    { robots: true },
  );
  const site = quickSite().setStayOnSite(true).setSleepTime(100);
  const { stats, paths } = await crawl(
    Object.keys(targets).map((path) => server.url + path),
    { site, threads: 4 },
  );
  expect([paths, stats.skipped, other.hits]).toEqual([['/end'], { offsite: 1, robots: 1 }, []]);
  expect(Math.min(...gapsOf(server.hits))).toBeGreaterThan(60);
});

test("a request's own headers and cookies stay behind when the host changes, and do not come back", async () => {
  const home = await serve(({ path }) =>
    path === '/' ? redirectTo('/same') : path === '/same' ? redirectTo(other.url) : 'back',
  );
  const other = await serve(() => redirectTo(`${home.url}/back`));
  await crawl(new Request(home.url).addHeader('X-Token', 't').addHeader('Accept-Language', 'fr').addCookie('c', '1'));
  const sent = [home.hits[2], other.hits[1], home.hits[3]].map(({ headers }) => [
    headers['x-token'],
    headers.cookie,
    headers['accept-language'],
  ]);
  expect(sent).toEqual([
    ['t', 'c=1', 'fr'],
    [undefined, undefined, 'fr'],
    [undefined, undefined, 'fr'],
  ]);
});

describe.runIf(hasOpenssl)('between schemes', () => {
  test('a start URL that moves to www and to https is crawled, with its headers', async () => {
    const plain = await serve(({ headers }) =>
      redirectTo(headers.host === 'site.test' ? 'http://www.site.test/' : 'https://www.site.test/'),
    );
    const secure = await serveTls(({ headers }, response) => response.end(pageOf(String(headers['x-key']), ['/next'])));
    const { downloader } = stubNetwork(() => PUBLIC, { 80: plain.port, 443: secure.port }, secure.ca);
    const site = quickSite().setStayOnSite(true).addHeader('X-Key', 'sesame');
    const { paths, text } = await crawl('http://site.test/', { site, downloader });
    expect(paths).toEqual(['/', '/next']);
    expect(text).toContain('sesame');
  });

  test('no secret goes from https to http', async () => {
    const plain = await serve(() => 'plain');
    const secure = await serveTls((_, response) =>
      response.writeHead(307, { location: 'http://site.test/', 'set-cookie': 's=1; Secure' }).end(),
    );
    const { downloader } = stubNetwork(() => PUBLIC, { 80: plain.port, 443: secure.port }, secure.ca);
    const site = quickSite()
      .addHeader('X-Key', 'secret')
      .addCookie('a', 'secret')
      .addCookie('site.test', 'b', 'secret');
    const start = new Request('https://user:secret@site.test/').addHeader('X-Own', 'secret').addCookie('c', 'secret');
    const { codes } = await crawl([start, post('https://site.test/login')], { site, downloader });
    expect(plain.hits.map(({ path }) => path)).toEqual(['/robots.txt', '/']);
    expect(JSON.stringify(plain.hits)).not.toMatch(/secret|cookie|authorization/);
    expect(codes).toEqual(['BAD_REDIRECT']);
  });
});
