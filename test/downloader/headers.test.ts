import { Request } from 'silkline';
import { expect, test } from 'vitest';
import { pageOf, serve } from '../support/server.js';
import { crawl, PUBLIC, quickSite, stubNetwork } from './support.js';

const setting = (...cookies: string[]) => ({ headers: { 'set-cookie': cookies }, body: pageOf('', ['/next']) });

test("a user's Cookie header and the jar are both sent", async () => {
  const { url, hits } = await serve(() => setting('jar=1'));
  await crawl(url, {
    site: quickSite().addHeader('Cookie', 'site=2'),
    process: (page) => page.addTargetRequest(new Request('/next').addHeader('Cookie', 'own=3')),
  });
  expect(hits.at(-1)!.headers.cookie!.split('; ').sort()).toEqual(['jar=1', 'own=3', 'site=2']);
});

test('a cookie that the server renews replaces the one given to the Site', async () => {
  const { url, hits } = await serve(() => setting('session=new'));
  await crawl(url, { site: quickSite().addCookie('session', 'old').addCookie('lang', 'fr') });
  expect(hits.slice(1).map(({ headers }) => headers.cookie)).toEqual(['session=old; lang=fr', 'session=new; lang=fr']);
});

test('paths, expiry and foreign domains of cookies are respected, and an error page may set one', async () => {
  const { url, hits } = await serve(({ headers }) => ({
    ...setting('a=1', 'b=2; Path=/other', 'c=3; Max-Age=0', 'd=4; Domain=co.uk', 'e=caf\xe9'),
    status: headers.cookie ? 200 : 500,
  }));
  await crawl(url);
  expect(hits.at(-1)!.headers.cookie).toBe('a=1; e=caf\xe9');
});

test('with cookie management off, only the given cookies are sent', async () => {
  const { url, hits } = await serve(() => setting('jar=1'));
  await crawl(url, { site: quickSite().setDisableCookieManagement(true).addCookie('given', '1') });
  expect(hits.at(-1)!.headers.cookie).toBe('given=1');
});

test('secrets go only to the hosts that they are meant for, robots.txt included', async () => {
  const server = await serve(() => ({
    ...setting('jar=1'),
    body: pageOf('', ['http://other.test/', 'http://cdn.test/']),
  }));
  const { downloader } = stubNetwork(() => PUBLIC, { 80: server.port });
  const site = quickSite().setUserAgent('Bot/1').addHeader('X-Key', 'k').addHeader('Accept-Language', 'fr');
  await crawl('http://ada:pw@site.test/', {
    site: site.addCookie('home', '1').addCookie('cdn.test', 'cdn', '1'),
    downloader,
  });
  const sent = server.hits.map(({ headers: h }) =>
    [h.host, h['user-agent'], h['accept-language'], h['x-key'], h.cookie, h.authorization].join(),
  );
  expect(sent).toHaveLength(6);
  expect([...new Set(sent)]).toEqual([
    `site.test,Bot/1,fr,k,home=1,Basic ${btoa('ada:pw')}`,
    'other.test,Bot/1,fr,,,',
    'cdn.test,Bot/1,fr,,cdn=1,',
  ]);
});

test('only codings that can be read are asked for', async () => {
  const { url, hits } = await serve(() => '');
  for (const site of [
    quickSite(),
    quickSite().setUseGzip(false),
    quickSite().addHeader('Accept-Encoding', 'gzip, br, zstd'),
  ]) {
    await crawl(url, { site: site.setObeyRobots(false) });
  }
  expect(hits.map(({ headers }) => headers['accept-encoding'])).toEqual(['gzip, deflate, br', 'identity', 'gzip, br']);
  expect(hits[0].headers['user-agent']).toMatch(/^Silkline\//);
});

test('a header that cannot be sent fails at once, with its name', async () => {
  const { url } = await serve(() => '');
  const { errors, stats } = await crawl(new Request(url).addHeader('Upgrade', 'h2c'));
  expect([errors[0].code, stats.retries]).toEqual(['BAD_REQUEST', 0]);
  expect(errors[0].message).toContain('upgrade');
});

test('odd response headers are plain data', async () => {
  const { url } = await serve(() => ({ headers: { constructor: 'x', 'X-Twice': ['1', '2'], 'x-empty': '' } }));
  const [page] = (await crawl(url)).pages;
  expect(page.getHeaders()).toMatchObject({ constructor: 'x', 'x-twice': ['1', '2'], 'x-empty': '' });
});
