import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { closedPort } from '../support/proxy.js';
import { type Handler, redirectTo, type Reply, serve } from '../support/server.js';
import { crawl, gapsOf, quickSite, range, stubNetwork } from './support.js';

const withRobots = (robots: Reply | Handler) =>
  serve(
    (...args) => (args[0].path !== '/robots.txt' ? 'page' : typeof robots === 'function' ? robots(...args) : robots),
    { robots: true },
  );
const urlsOf = (url: string, count: number) => range(count).map((n) => `${url}/${n}`);
const everyone = (rules: string) => `User-agent: *\n${rules}`;

test.each<[string, string | Buffer, string[], string[]]>([
  ['a BOM', `\ufeff${everyone('Disallow: /no')}`, ['/yes'], ['/no', '/nope']],
  ['a Latin-1 comment', Buffer.from(`# caf\xe9\n${everyone('Disallow: /no # \xe9')}`, 'latin1'), ['/yes'], ['/no']],
  [
    '* and $',
    everyone('Disallow: /*.pdf$\nDisallow: /*?*id='),
    ['/a.pdf?x', '/a.pdfs', '/id='],
    ['/a.pdf.pdf', '/b?x&id=1'],
  ],
  [
    'the longest match, then Allow',
    everyone('Disallow: /a\nAllow: /a/b\nDisallow: /a/b\nDisallow: /a/bc'),
    ['/a/b'],
    ['/a', '/a/bc'],
  ],
  [
    'escapes',
    everyone('Disallow: /%62az\nDisallow: /à\nDisallow: /a%2fb\nDisallow: /s%2A'),
    ['/a/b', '/sx', '/é'],
    ['/baz', '/à', '/a%2Fb', '/s*'],
  ],
  [
    'our own groups, merged',
    'User-agent: *\nDisallow: /\nUser-agent: SILKLINE/2\nDisallow: /a\nUser-agent: x\nUser-agent: silkline\nDisallow: /b',
    ['/c'],
    ['/a', '/b'],
  ],
  ['an empty group of our own', 'User-agent: *\nDisallow: /\nUser-agent: Silkline', ['/a'], []],
  ["another crawler's group", 'Disallow: /a\nUser-agent: Silk\nUser-agent: Silkline-News\nDisallow: /', ['/a'], []],
  [
    'a Sitemap line among the agents',
    'User-agent: silkline\nSitemap: /s.xml\nUser-agent: b\nDisallow: /a',
    ['/b'],
    ['/a'],
  ],
  ['CR line ends, odd spacing and case', ' USER-AGENT : *\rdisallow:\t/a \rDisallow:', ['/A'], ['/a']],
  ['many wildcards', everyone(`Disallow: /${'*a'.repeat(500)}b`), [`/${'a'.repeat(5000)}`], [`/${'a'.repeat(500)}b`]],
  ['an HTML page', '<html><body>Not found</body></html>', ['/a'], []],
])('robots.txt with %s', async (_, body, allowed, refused) => {
  const server = await withRobots({ body });
  const { stats } = await crawl(
    [...allowed, ...refused].map((path) => server.url + path),
    { threads: 4 },
  );
  expect(server.paths().map(decodeURI).sort()).toEqual(allowed.toSorted());
  expect(stats.skipped.robots ?? 0).toBe(refused.length);
  expect(server.hits).toHaveLength(allowed.length + 1);
});

test.each([
  'ShopWatch/1.0 (+https://shop.test/bot)',
  'Mozilla/5.0 (compatible; ShopWatch/1.0; +https://shop.test/bot)',
  'Mozilla/5.0 (Linux) AppleWebKit/537.36 (KHTML, like Gecko; compatible; shopwatch) Safari/537.36',
])('the group for ShopWatch binds %s', async (userAgent) => {
  const server = await withRobots('User-agent: *\nDisallow: /0\nUser-agent: ShopWatch\nDisallow: /1');
  await crawl(urlsOf(server.url, 2), { site: quickSite().setUserAgent(userAgent) });
  expect(server.paths()).toEqual(['/0']);
});

test.each([401, 403, 404, 410])('a %i allows everything', async (status) => {
  expect((await crawl((await withRobots(status)).url)).text).toBe('page');
});

test.each([500, 503, 429])('after a %i nothing is fetched, and the failures say why', async (status) => {
  const { url, hits } = await withRobots(status);
  const { stats, errors } = await crawl(urlsOf(url, 20), { threads: 8 });
  expect(hits.map(({ path }) => path)).toEqual(Array(3).fill('/robots.txt'));
  expect(stats.failedByCode).toEqual({ ROBOTS_UNAVAILABLE: 20 });
  expect(errors[19].message).toContain(`robots.txt: it answered ${status}`);
});

test('a passing failure costs the pages nothing, and Retry-After is obeyed', async () => {
  const { url, hits } = await withRobots(() =>
    hits.length === 1 ? { status: 503, headers: { 'retry-after': '1' } } : 404,
  );
  expect((await crawl(urlsOf(url, 5), { threads: 4 })).stats.pages).toBe(5);
  expect(gapsOf(hits)[0]).toBeGreaterThan(950);
});

test("an unreachable host's pages fail with the real cause", async () => {
  const { downloader } = stubNetwork(() => undefined);
  const { codes, errors } = await crawl([`http://127.0.0.1:${await closedPort()}/a`, 'http://nowhere.test/b'], {
    downloader,
  });
  expect(codes.toSorted()).toEqual(['CONNECTION_REFUSED', 'DNS_FAILED']);
  expect(errors.map(({ cause }) => (cause as { code: string }).code).sort()).toEqual(['ECONNREFUSED', 'ENOTFOUND']);
});

test('redirects are followed, to another host too; a loop allows everything', async () => {
  const other = await serve(() => everyone('Disallow: /0'), { host: '127.0.0.2' });
  const moved = await withRobots(redirectTo(`${other.url}/rules.txt`, 301));
  const looping = await withRobots(redirectTo('/robots.txt'));
  await crawl([...urlsOf(moved.url, 2), ...urlsOf(looping.url, 1)], { threads: 4 });
  expect([moved.paths(), looping.paths(), looping.hits.length]).toEqual([['/1'], ['/0'], 7]);
});

test.each(['identity', 'gzip'])(
  'the first 512 KiB of a huge %s file apply, whatever the page limit',
  async (coding) => {
    const text = everyone(`${'# filler\n'.repeat(56_000)}Disallow: /0\n${'# filler\n'.repeat(900_000)}Disallow: /1`);
    const server = await withRobots({
      headers: { 'content-encoding': coding },
      body: coding === 'gzip' ? gzipSync(text) : text,
    });
    await crawl(urlsOf(server.url, 2), { site: quickSite().setMaxPageSize(100) });
    expect(server.paths()).toEqual(['/1']);
  },
);

test('Crawl-delay spaces the requests, from robots.txt on', async () => {
  const { url, hits } = await withRobots(
    'User-agent: other\nCrawl-delay: 60\nDisallow:\nUser-agent: *\nCrawl-delay: 0.2',
  );
  expect((await crawl(urlsOf(url, 4), { threads: 4 })).stats.pages).toBe(4);
  expect(Math.min(...gapsOf(hits))).toBeGreaterThan(150);
});

test('a host whose robots.txt is pending holds one thread, and others go on', async () => {
  const quick = await serve(() => 'page', { host: '127.0.0.2' });
  const slow = await withRobots(async () => {
    while (quick.paths().length < 20) await sleep(5);
    return 404;
  });
  const { stats } = await crawl([...urlsOf(slow.url, 20), ...urlsOf(quick.url, 20)], { threads: 2 });
  expect([stats.pages, stats.retries]).toEqual([40, 0]);
});

test('robots.txt itself may always be fetched, and obeying it can be turned off', async () => {
  const { url, hits } = await withRobots(everyone('Disallow: /'));
  expect((await crawl(`${url}/robots.txt`)).stats.pages).toBe(1);
  expect((await crawl(url, { site: quickSite().setObeyRobots(false) })).text).toBe('page');
  expect(hits).toHaveLength(2);
});
