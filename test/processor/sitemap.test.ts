import { gzipSync } from 'node:zlib';
import {
  createLogger,
  FileCacheQueueScheduler,
  Page,
  QueueScheduler,
  type Scheduler,
  Site,
  SitemapProcessor,
  Spider,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { pageOf, type Reply, redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

const urlset = (...urls: string[]) => `<urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join('')}</urlset>`;
const index = (...urls: string[]) =>
  `<sitemapindex>${urls.map((url) => `<sitemap><loc>${url}</loc></sitemap>`).join('')}</sitemapindex>`;

async function read(body: string | Uint8Array) {
  const [request] = SitemapProcessor.requestsFor(['http://shop.test/maps/sitemap.xml']);
  const page = new Page(request, { body: Buffer.from(body) });
  await new SitemapProcessor({ process() {} }).process(page);
  return { urls: page.getTargetRequests().map((link) => link.getUrl()), failure: page.getFailure() };
}

describe('formats', () => {
  const [a, b] = ['http://shop.test/a?x=1&y=2', 'http://shop.test/b'];
  const escaped = a.replace('&', '&amp;');
  test.each<[string, string | Uint8Array]>([
    ['XML after a BOM and a comment', `\uFEFF\n<?xml version="1.0"?><!-- <html> -->${urlset(escaped, `\n ${b}\n`)}`],
    ['CDATA, and an ampersand left bare', urlset(a, `<![CDATA[${b}]]>`)],
    ['relative and unusable entries', urlset('/a?x=1&amp;y=2', 'mailto:a@shop.test', '', '../b')],
    ['UTF-16', Buffer.from(`\uFEFF${urlset(escaped, b)}`, 'utf16le')],
    [
      'prefixes, with images left out',
      `<s:urlset><s:url><i:image><i:loc>/c.png</i:loc></i:image><s:loc>${escaped}</s:loc></s:url><s:url>${b}</s:url></s:urlset>`,
    ],
    ['text', `\uFEFF# pages\r\n${a}\r\n\r\n  ${b}  \r\n`],
    ['gzipped text', gzipSync(`${a}\n${b}`)],
    [
      'RSS',
      `<rss><channel><link>/home</link><item><guid>/no</guid><link>${escaped}</link></item><item><guid>${b}</guid></item>
       <item><guid isPermaLink="false">http://shop.test/id</guid></item></channel></rss>`,
    ],
    ['RSS 1.0', `<rdf:RDF><item><link>${escaped}</link></item><item><link>${b}</link></item></rdf:RDF>`],
    [
      'Atom',
      `<feed><link href="/home"/><entry><link rel="edit" href="/edit"/><link href="${escaped}"/></entry>
       <entry xml:base="/"><source><link href="/other"/></source><link rel="alternate" href="b"/></entry></feed>`,
    ],
  ])('reads %s', async (_, body) => {
    expect(await read(body)).toEqual({ urls: [a, b], failure: undefined });
  });

  test("HTML's entities are decoded, once, and outside CDATA", async () => {
    const { urls } = await read(urlset('/caf&eacute;', '/?a&amp;eacute;', '<![CDATA[/?b&eacute;]]>', '/?c&copy=1'));
    expect(urls.map((url) => url.slice(16))).toEqual(['/caf%C3%A9', '/?a&eacute;', '/?b&eacute;', '/?c&copy=1']);
  });

  test('a sitemap that is cut short fails, and its whole entries are still followed', async () => {
    const { urls, failure } = await read(urlset(b, a).slice(0, -28));
    expect(urls).toEqual([b]);
    expect(failure).toMatchObject({ code: 'BAD_SITEMAP', message: expect.stringContaining('cut short') });
  });

  test.each<[string, () => string | Uint8Array, string, string]>([
    ['an HTML page', () => '<!doctype html><html><a href="/a">', 'BAD_SITEMAP', 'not a sitemap'],
    ['an empty file', () => '', 'BAD_SITEMAP', 'is empty'],
    ['an empty file, gzipped', () => gzipSync('\n'), 'BAD_SITEMAP', 'not a sitemap'],
    ['other text', () => 'Not found', 'BAD_SITEMAP', 'not a sitemap'],
    ['damaged gzip', () => gzipSync(urlset(a)).subarray(0, 30), 'BAD_SITEMAP', 'damaged'],
    ['gzip that inflates too far', () => gzipSync(Buffer.alloc(65 * 2 ** 20, ' ')), 'SITEMAP_LIMIT', '64 MiB'],
    ['too many URLs', () => `${b}\n`.repeat(250_001), 'SITEMAP_LIMIT', '250000 URLs'],
    ['endless nesting', () => `<urlset>${'<a>'.repeat(100_000)}`, 'SITEMAP_LIMIT', '200 deep'],
  ])('refuses %s', async (_, body, code, reason) => {
    await expect(read(body())).rejects.toMatchObject({ code, message: expect.stringContaining(reason) });
  });
});

test('a page stands for its site, and anything else for a sitemap', () => {
  const paths = ['', '/docs/', '/index.html', '/map.xml.gz', '/feed/', '/?feed=rss2', '/list.php'];
  const requests = SitemapProcessor.requestsFor(paths.map((path) => `http://shop.test${path}`));
  expect(requests.map((request) => request.getUrl().slice(16))).toEqual([
    ...Array(3).fill('/robots.txt'),
    ...paths.slice(3),
  ]);
  expect(() => SitemapProcessor.requestsFor(['shop.test'])).toThrow('"shop.test" is not a URL');
});

describe('crawls', () => {
  const serveFiles = (files: Record<string, Reply>) =>
    serve(({ path }) => files[path] ?? (path.startsWith('/p') ? pageOf(path, [`${path}/deeper`]) : 404), {
      robots: true,
    });

  function spiderFor(url: string, scheduler: Scheduler = new QueueScheduler({ levelLimit: 1 }), site = Site.me()) {
    const titles: string[] = [];
    const processor = new SitemapProcessor({
      getSite: () => site,
      process(page) {
        page.putField('title', page.getHtml().css('title', 'text'));
        page.addTargetRequests(page.getHtml().links().all());
      },
    });
    const spider = Spider.create(processor)
      .addRequest(...SitemapProcessor.requestsFor([url]))
      .setScheduler(scheduler)
      .setLogger(createLogger({ level: 'silent' }))
      .addPipeline({ process: (item) => titles.push(item.get('title')) });
    return { spider, titles };
  }

  const threeSitemaps = {
    '/robots.txt': 'User-agent: *\r\nDisallow: /private\r\nSITEMAP : /index.xml # all\r\n',
    '/index.xml': index('/1.xml.gz', '/2.xml.gz', '/3.xml', '/index.xml'),
    '/1.xml.gz': { headers: { 'content-type': 'application/gzip' }, body: gzipSync(urlset('/p1')) },
    '/2.xml.gz': { headers: { 'content-encoding': 'gzip' }, body: gzipSync(urlset('/p2')) },
    '/3.xml': urlset('/p3', '/p1'),
  };

  test('listed pages are start pages, and the way to them is neither pages nor items', async () => {
    const server = await serveFiles(threeSitemaps);
    const { spider, titles } = spiderFor(server.url);
    const stats = await spider.setMaxPages(3).run();
    expect(titles).toEqual(['/p1', '/p2', '/p3']);
    expect(stats).toMatchObject({ pages: 3, items: 3, failed: 0, skipped: { sitemap: 5 } });
    expect(stats.pagesByDepth).toEqual({ 1: 3 });
  });

  test('a crawl stopped after the first of three sitemaps resumes with the others', async () => {
    const state = tempDir();
    const server = await serve(
      ({ path }) => {
        if (path === '/1.xml.gz') first.spider.stop();
        return threeSitemaps[path as '/3.xml'] ?? pageOf(path);
      },
      { robots: true },
    );
    const first = spiderFor(server.url, new FileCacheQueueScheduler(state, { levelLimit: 1 }));
    await first.spider.run();
    expect(server.paths()).toEqual(['/index.xml', '/1.xml.gz']);
    const second = spiderFor(server.url, new FileCacheQueueScheduler(state, { levelLimit: 1 }));
    await second.spider.run();
    expect(second.titles.sort()).toEqual(['/p1', '/p2', '/p3']);
    expect(server.paths().filter((path) => path.includes('.xml'))).toHaveLength(4);
  });

  test.each<[string, Reply]>([
    ['is missing', 404],
    ['names none', 'User-agent: *\nDisallow:'],
  ])('/sitemap.xml is tried when robots.txt %s', async (_, robots) => {
    const files = { '/robots.txt': robots, '/sitemap.xml': redirectTo('/moved.xml'), '/moved.xml': urlset('/p1') };
    const { spider, titles } = spiderFor((await serveFiles(files)).url);
    expect(await spider.run()).toMatchObject({ failed: 0 });
    expect(titles).toEqual(['/p1']);
  });

  test.each<[string, Reply]>([
    ['is missing', 404],
    ['is a page that says so', pageOf('Not found')],
  ])('other usual names are tried when /sitemap.xml %s', async (_, reply) => {
    const { spider, titles } = spiderFor(
      (await serveFiles({ '/sitemap.xml': reply, '/wp-sitemap.xml': urlset('/p1') })).url,
    );
    expect([(await spider.run()).failed, titles]).toEqual([0, ['/p1']]);
  });

  describe.each([
    ['named in its robots.txt', { '/robots.txt': 'Sitemap: /map.xml', '/map.xml': urlset('/p1', '/') }],
    ['under a usual name', { '/sitemap_index.xml': urlset('/p1', '/') }],
  ])('a site that has moved to another host, with a sitemap %s', (_, files) => {
    test.each<[string, (to: string, path: string) => Reply]>([
      ['each path redirects', (to, path) => redirectTo(to + path, 301)],
      ['every path redirects to the home page', (to) => redirectTo(`${to}/`, 301)],
      ['only the start URL redirects', (to, path) => (path === '/' ? redirectTo(`${to}/`, 301) : 404)],
    ])('is found when %s', async (_, reply) => {
      const moved = await serveFiles({ ...files, '/': pageOf('home') });
      const old = await serve(({ path }) => reply(moved.url, path), { host: '127.0.0.2', robots: true });
      const { spider, titles } = spiderFor(old.url, undefined, Site.me().setStayOnSite(true));
      expect([(await spider.run()).failures, titles]).toEqual([[], ['/p1', 'home']]);
    });
  });

  test('follow and deny choose among the listed pages, which have their lastmod', async () => {
    const listed = urlset('/p1</loc><lastmod> 2024-05-06 </lastmod><loc>', '/p2', '/p3', '/about');
    const { url } = await serveFiles({ '/sitemap.xml': index('/list.xml'), '/list.xml': listed });
    const seen: unknown[] = [];
    const inner = { process: (page: Page) => seen.push(page.getRequest().getExtra('lastmod')) };
    const stats = await Spider.create(new SitemapProcessor(inner, { follow: '/p', deny: [/3$/] }))
      .addRequest(...SitemapProcessor.requestsFor([url]))
      .run();
    expect([seen, stats.skipped]).toEqual([['2024-05-06', undefined], { sitemap: 3, denied: 1, 'not-followed': 1 }]);
  });

  test('a sitemap may have the 50 MiB of the protocol, though a page may not', async () => {
    const large = urlset('/large', '/p1').replace('<url>', `${' '.repeat(50 * 2 ** 20 - 100)}<url>`);
    const { spider, titles } = spiderFor((await serveFiles({ '/sitemap.xml': large, '/large': large })).url);
    expect((await spider.run()).failures).toMatchObject([{ code: 'TOO_LARGE', url: expect.stringMatching(/large$/) }]);
    expect(titles).toEqual(['/p1']);
  });

  describe('a sitemap that robots.txt names on another host', () => {
    async function crawl(site: Site) {
      const other = await serve(() => urlset(`${shop.url}/p3`), { host: '127.0.0.3' });
      const files = () => ({
        '/index.xml': index('/1.xml', `${other.url}/2.xml`),
        '/1.xml': urlset(`${shop.url}/p1`, '/p-of-the-cdn'),
        '/moved.xml': urlset(`${shop.url}/p2`),
      });
      const cdn = await serve(({ path }) => files()[path], { host: '127.0.0.2' });
      const shop = await serveFiles({
        '/robots.txt': `Sitemap: ${cdn.url}/index.xml\nSitemap: /old.xml`,
        '/old.xml': redirectTo(`${cdn.url}/moved.xml`),
      });
      const { spider, titles } = spiderFor(shop.url, undefined, site);
      await spider.run();
      return { titles: titles.sort(), abroad: [...cdn.paths(), ...other.paths()].sort() };
    }

    test('is read under stayOnSite, and does not widen the crawl', async () => {
      expect(await crawl(Site.me().setStayOnSite(true))).toEqual({
        titles: ['/p1', '/p2'],
        abroad: ['/1.xml', '/index.xml', '/moved.xml'],
      });
    });

    test('is not read outside a list of allowed domains', async () => {
      expect(await crawl(Site.me().setAllowedDomains(['127.0.0.1']))).toEqual({ titles: [], abroad: [] });
    });
  });

  test('a site with no sitemap says so', async () => {
    const { spider } = spiderFor((await serveFiles({})).url);
    expect((await spider.run()).failedByCode).toEqual({ NO_SITEMAP: 1 });
  });

  test('a chain of indexes ends at the limit', async () => {
    const server = await serve(({ path }) => index(`/${parseInt(path.slice(1)) + 1}.xml`));
    expect((await spiderFor(`${server.url}/1.xml`).spider.run()).failedByCode).toEqual({ SITEMAP_LIMIT: 1 });
    expect(server.paths()).toHaveLength(6);
  });
});
