import { createServer } from 'node:net';
import { inspect } from 'node:util';
import {
  AxiosDownloader,
  BlockedError,
  createLogger,
  HttpRequestBody,
  Proxy,
  Request,
  SimpleProxyProvider,
  Task,
} from 'silkline';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { closedPort, httpProxy, listen, socksProxy } from '../support/proxy.js';
import { serve } from '../support/server.js';
import { hasOpenssl, serveTls } from '../support/tls.js';
import { crawl, PUBLIC, quickSite, range, stubNetwork } from './support.js';

const LOGIN = 'ada:p@ss:é';
const withLogin = (url: string) => url.replace('//', `//ada:${encodeURIComponent('p@ss:é')}@`);
const through = (proxies: string[], ca?: string) =>
  new AxiosDownloader({ ca }).setProxyProvider(SimpleProxyProvider.from(...proxies));
const bareSite = () => quickSite().setObeyRobots(false);
const quietTask = () => new Task({ logger: createLogger({ level: 'silent' }) });

afterEach(() => void vi.unstubAllEnvs());

test('plain HTTP is forwarded, with the login, robots.txt and bodies', async () => {
  const [{ url, hits }, proxy] = await Promise.all([serve(({ body }) => body), httpProxy({ login: LOGIN })]);
  const start = new Request(`${url}/a?b`).setRequestBody(HttpRequestBody.json({ n: 1 }));
  expect((await crawl(start, { downloader: through([withLogin(proxy.url)]) })).text).toBe('{"n":1}');
  expect(proxy.asked).toEqual([`GET ${url}/robots.txt`, `POST ${url}/a?b`]);
  expect(hits[1].headers.host).toBe(new URL(url).host);
});

describe.runIf(hasOpenssl).each([
  ['an HTTP proxy', httpProxy],
  ['an HTTPS proxy', (options: object) => httpProxy({ ...options, tls: true })],
  ['a SOCKS5 proxy', socksProxy],
])('https through %s', (_, start) => {
  const serveHeaders = () => serveTls(({ headers }, response) => response.end(Object.keys(headers).join()));

  test('uses one tunnel, and keeps the login from the site', async () => {
    const [{ url, port, ca }, proxy] = await Promise.all([serveHeaders(), start({ login: LOGIN })]);
    const { text } = await crawl(url, { downloader: through([withLogin(proxy.url)], ca) });
    expect(text).toBe('host,connection,user-agent,accept,accept-encoding');
    expect(proxy.asked).toEqual([`CONNECT 127.0.0.1:${port}`]);
  });

  test('says when the login is wrong, without showing it', async () => {
    const [{ url, ca }, proxy] = await Promise.all([serveHeaders(), start({ login: 'other:login' })]);
    const [error] = (await crawl(url, { downloader: through([withLogin(proxy.url)], ca) })).errors;
    expect(error).toMatchObject({ code: 'PROXY_FAILED', message: expect.stringContaining('user name and password') });
    expect(inspect(error, { depth: 5 })).not.toMatch(/p@ss|p%40ss/);
  });

  test('says when the site is down', async () => {
    const [{ ca }, proxy] = await Promise.all([serveHeaders(), start({})]);
    const { codes } = await crawl(`https://127.0.0.1:${await closedPort()}/`, { downloader: through([proxy.url], ca) });
    expect(codes).toEqual(['TUNNEL_FAILED']);
  });
});

test.each([
  ['socks5', PUBLIC, PUBLIC, ['site.test']],
  ['socks5', '2001:db8::7', '20010db8000000000000000000000007', ['site.test']],
  ['socks5h', PUBLIC, 'site.test', []],
])('%s, for a host at %s, asks for %s', async (scheme, address, target, names) => {
  const [{ port }, proxy] = await Promise.all([serve(() => 'page'), socksProxy()]);
  const { downloader, looked } = stubNetwork(() => address);
  downloader.setProxyProvider(SimpleProxyProvider.from(proxy.url.replace('socks5', scheme)));
  expect((await crawl(`http://site.test:${port}/`, { downloader })).text).toBe('page');
  expect([proxy.asked, looked]).toEqual([[`CONNECT ${target}:${port}`], names]);
});

test.each<[string, (count: () => void) => Promise<number>]>([
  ['refuses connections', closedPort],
  ['hangs up', (count) => listen(createServer((socket) => (count(), socket.destroy())))],
  ['hangs', (count) => listen(createServer(count))],
  ['wants another login', async () => (await httpProxy({ login: LOGIN })).port],
])('a proxy that %s is rested, and no page is lost even with no retries', async (_, dead) => {
  let contacts = 0;
  const [{ url }, first, second, port] = await Promise.all([
    serve(() => 'page'),
    httpProxy(),
    httpProxy(),
    dead(() => contacts++),
  ]);
  const downloader = through([`127.0.0.1:${port}`, first.url, second.url]);
  const { stats } = await crawl(
    range(20).map((n) => `${url}/${n}`),
    { downloader, site: bareSite().setRetryTimes(0).setTimeOut(1000) },
  );
  expect([stats.pages, first.asked.length, second.asked.length]).toEqual([20, 10, 10]);
  expect(contacts).toBeLessThan(2);
});

test('with every proxy dead, pages fail and nothing goes direct', async () => {
  const { url, hits } = await serve(() => 'page');
  const downloader = through([`127.0.0.1:${await closedPort()}`, `socks5://127.0.0.1:${await closedPort()}`]);
  expect([(await crawl(url, { downloader })).codes, hits]).toEqual([['PROXY_FAILED'], []]);
});

test('a POST moves on to the next proxy only if the first cannot have passed it on', async () => {
  const [{ url, hits }, live] = await Promise.all([serve(() => 'page'), httpProxy()]);
  const hangsUp = await listen(createServer((socket) => socket.once('data', () => socket.destroy())));
  const send = (port: number, isIdempotent: boolean) =>
    through([`127.0.0.1:${port}`, live.url]).download(
      new Request(url).setRequestBody(HttpRequestBody.json({})).setIdempotent(isIdempotent),
      quietTask(),
    );
  await expect(send(hangsUp, false)).rejects.toMatchObject({ code: 'CONNECTION_RESET', unsent: false });
  expect(hits).toEqual([]);
  await send(await closedPort(), false);
  await send(hangsUp, true);
  expect(hits.length).toBe(2);
});

test('a blocked proxy rests for that host alone, and `discard` says whether another is ready', async () => {
  const [site, other, ...proxies] = await Promise.all([serve(() => ''), serve(() => ''), httpProxy(), httpProxy()]);
  const downloader = through(proxies.map(({ url }) => withLogin(url)));
  const fetch = (url: string) => downloader.download(new Request(url), quietTask());
  const proxiesFor = async (url: string) => new Set([(await fetch(url)).init.proxy, (await fetch(url)).init.proxy]);
  const both = new Set(proxies.map(({ url }) => url));
  const page = await fetch(site.url);
  expect(await downloader.discard(page, new Error('no block'))).toBe(false);
  expect(await proxiesFor(site.url)).toEqual(both);
  expect(await downloader.discard(page, new BlockedError())).toBe(true);
  expect([await proxiesFor(site.url), await proxiesFor(other.url)]).toEqual([new Set([proxies[1].url]), both]);
  expect(await downloader.discard(await fetch(site.url), new BlockedError())).toBe(false);
  expect(await proxiesFor(site.url)).toEqual(both);
});

test('one proxy of three that gets a challenge page costs no page, and is soon left alone', async () => {
  const { url } = await serve(() => 'page');
  const challenge = await serve(() => ({ headers: { 'set-cookie': 'flagged=1' }, body: 'unusual traffic' }));
  const others = await Promise.all([httpProxy(), httpProxy()]);
  const { stats } = await crawl(
    range(60).map((n) => `${url}/${n}`),
    {
      downloader: through([challenge.url, ...others.map((proxy) => proxy.url)]),
      site: bareSite(),
      threads: 4,
      process(page) {
        if (page.getRawText() === 'unusual traffic') throw new BlockedError();
      },
    },
  );
  expect([stats.pages, stats.blocksByProxy]).toEqual([60, { [challenge.url]: challenge.hits.length }]);
  expect(challenge.hits.length).toBeLessThan(8);
});

test("a user's provider chooses for each request, and gets each proxy back", async () => {
  const [{ url }, { port, asked }] = await Promise.all([serve(() => 'page'), httpProxy()]);
  const returned: unknown[] = [];
  const downloader = new AxiosDownloader().setProxyProvider({
    getProxy: async (request) => (request.getUrl().endsWith('/far') ? new Proxy('127.0.0.1', port) : null),
    returnProxy: (proxy, page) => returned.push([proxy.getPort(), page?.getStatusCode()]),
  });
  expect((await crawl([`${url}/near`, `${url}/far`], { downloader })).stats.pages).toBe(2);
  expect([asked, returned]).toEqual([[`GET ${url}/far`], [[port, 200]]]);
});

test.each<[string, string, string, boolean]>([
  ['http_proxy', '', 'www.site.test', true],
  ['HTTP_PROXY', 'other.test, te.test, site.test:1', 'www.site.test', true],
  ['ALL_PROXY', '10.0.0.0/8', '127.0.0.1', true],
  ['https_proxy', '', 'site.test', false],
  ['http_proxy', 'a.test,.SITE.test', 'www.site.test', false],
  ['http_proxy', 'site.test', 'site.test', false],
  ['http_proxy', '::1 127.0.0.0/8', '127.0.0.1', false],
  ['http_proxy', '*', 'site.test', false],
])('with %s and NO_PROXY=%j, %s is proxied: %s', async (name, exempt, host, isProxied) => {
  const [{ port }, proxy] = await Promise.all([serve(() => 'page'), httpProxy()]);
  vi.stubEnv(name, proxy.url).stubEnv('NO_PROXY', exempt);
  const { downloader } = stubNetwork(() => PUBLIC);
  expect((await crawl(`http://${host}:${port}/`, { downloader })).text).toBe('page');
  expect(proxy.asked.length > 0).toBe(isProxied);
});

test('a variable that is no proxy is named, and nothing goes direct', async () => {
  const { url, hits } = await serve(() => 'page');
  vi.stubEnv('http_proxy', 'socks4://127.0.0.1:1');
  expect((await crawl(url)).errors[0].message).toMatch(/http_proxy.*socks4/);
  expect(hits).toEqual([]);
});

test('a proxy is checked when it is made, and never prints its password', () => {
  expect(() => Proxy.from('http://ada:se/cret@host:8080')).toThrow('"http://***@host:8080" is not a proxy');
  expect(() => new Proxy('http://host', 80)).toThrow('Proxy.from');
  expect(() => SimpleProxyProvider.from()).toThrow('at least one');
  const proxy = Proxy.from('socks5://ada:secret@[::1]');
  expect([String(proxy), proxy.getPassword()]).toEqual(['socks5://[::1]:1080', 'secret']);
  expect(inspect(proxy) + JSON.stringify(proxy)).not.toContain('secret');
});
