import { setTimeout as sleep } from 'node:timers/promises';
import {
  CollectorPipeline,
  createLogger,
  FileCacheQueueScheduler,
  QueueScheduler,
  RedisScheduler,
  type Scheduler,
  SitemapProcessor,
  SiteProcessor,
  type SiteProcessorOptions,
  Spider,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { redisForTest } from '../../redis/support.js';
import { recordingSpider } from '../../support/crawl.js';
import { hasRedis } from '../../support/redis.js';
import { pageOf, redirectTo, type Reply, serve } from '../../support/server.js';
import { tempDir } from '../../support/temp.js';
import { ARTICLES, canonical, NOINDEX, range, wikiPage } from '../../support/wiki.js';

interface Setup extends SiteProcessorOptions {
  threads?: number;
  scheduler?: Scheduler;
  prepare?: (spider: Spider) => unknown;
}

async function crawlAt(url: string, { threads = 4, scheduler, prepare, ...options }: Setup = {}) {
  const collector = new CollectorPipeline();
  const spider = Spider.create(new SiteProcessor(options)).addUrl(url).addPipeline(collector).thread(threads);
  spider.setLogger(createLogger({ level: 'silent' })).setMaxPages(2000);
  if (scheduler) spider.setScheduler(scheduler);
  prepare?.(spider);
  const stats = await spider.run();
  const rows = collector.getCollected().map((item) => item.get<string>('url').replace(/^http:\/\/[^/]+/, ''));
  return { stats, rows: rows.sort() };
}

async function crawl(site: Record<string, Reply> | ((path: string) => Reply | Promise<Reply>), setup?: Setup) {
  const server = await serve(({ path }) => (typeof site === 'function' ? site(path) : site[path]));
  return { ...(await crawlAt(server.url, setup)), fetched: server.paths() };
}

const robots = (content: string) => `<meta name=ROBOTS content="${content}">`;
const numberIn = (path: string) => Number(/\d+/.exec(path)?.[0]);
const products = (numbers: number[]) => numbers.map((n) => `/item/${n}`);
const WIKI_ROWS = ['/', ...ARTICLES].sort();

describe('marks', () => {
  const site = {
    '/': pageOf('Home', ['/hidden', '/closed', '/header', '/other', '/feed']),
    '/hidden': robots('NoIndex') + pageOf('Hidden', ['/behind']),
    '/closed': robots('index, nofollow') + pageOf('Closed', ['/shut']),
    '/header': { headers: { 'x-robots-tag': 'none' }, body: pageOf('Header', ['/shut']) },
    '/other': { headers: { 'x-robots-tag': 'googlebot: noindex, nofollow' }, body: robots('max-image-preview:none') },
    '/feed': { headers: { 'content-type': 'application/rss+xml' }, body: '<rss></rss>' },
    '/behind': pageOf('Behind'),
    '/shut': pageOf('Shut'),
  };

  test('noindex gives no row and nofollow no links, and both are counted', async () => {
    const { rows, stats } = await crawl(site);
    expect(rows).toEqual(['/', '/behind', '/closed', '/other']);
    expect(stats.skipped).toEqual({ noindex: 2, nofollow: 2, feed: 1 });
  });

  test.each([{ allPages: true }, { follow: ['.'] }])('%j takes every page', async (options) => {
    expect((await crawl(site, options)).rows).toEqual(Object.keys(site).sort());
  });

  test('where takes what it matches', async () => {
    expect((await crawl(site, { where: 'title:contains(Hidden)' })).rows).toEqual(['/hidden']);
  });

  test('a mark on the start page is ignored throughout, and the other still counts', async () => {
    const staging = (path: string) =>
      robots(path === '/item/3' ? 'none' : 'noindex') +
      pageOf(path, path === '/' ? products(range(80)) : path === '/item/3' ? ['/shut'] : []);
    expect((await crawl(staging)).rows).toEqual(['/', ...products(range(80))].sort());
  });

  test('so is a mark on a page that a sitemap lists', async () => {
    const server = await serve(({ path }): Reply => {
      if (path === '/sitemap.xml') return `<urlset><url><loc>${server.url}/a</loc></url></urlset>`;
      return NOINDEX + pageOf(path, ['/b']);
    });
    const spider = Spider.create(new SitemapProcessor(new SiteProcessor())).addPipeline(new CollectorPipeline());
    const stats = await spider.addRequest(...SitemapProcessor.requestsFor([`${server.url}/sitemap.xml`])).run();
    expect(stats.items).toBe(2);
  });

  test('a noindex page leads to its canonical URL', async () => {
    const site = { '/': pageOf('', ['/a?red']), '/a?red': NOINDEX + canonical('/a'), '/a': pageOf('A') };
    expect((await crawl(site)).rows).toEqual(['/', '/a']);
  });
});

describe('copies', () => {
  test('one canonical URL and one text give one row', async () => {
    const site = {
      '/': pageOf('Home', ['/a', '/a?ref=1', '/a?v=2', '/twin', '/index.html']),
      '/a': '<p>A</p><script>1</script>',
      '/a?ref=1': `${canonical('/a')}\n<p class=x>A</p><script>2</script>`,
      '/a?v=2': `${canonical('/a')}<p>B</p>`,
      '/twin': '<p>A</p>',
      '/index.html': pageOf('Home', ['/a', '/a?ref=1', '/a?v=2', '/twin', '/']),
    };
    const { rows, stats } = await crawl(site, { threads: 1 });
    expect([rows, stats.skipped]).toEqual([['/', '/a', '/a?v=2', '/twin'], { copy: 2 }]);
  });

  test('the fields that were asked for stand for the text', async () => {
    const post = (path: string) => `${canonical('/post')}<h1>Post</h1><p>Reply to ${path}`;
    const site = (path: string) => (path === '/' ? pageOf('', ['/post', '/post?reply=1']) : post(path));
    expect((await crawl(site, { where: 'h1', css: ['name=h1'], threads: 1 })).rows).toEqual(['/post']);
  });

  test.each([{}, { css: ['none=.missing'] }])(
    'canonical links that are all wrong lose no row (%j)',
    async (options) => {
      const cells = (n: number) => `<td>${String(n).slice(0, 1 + (n % 2))}<td>${String(n).slice(1 + (n % 2))}`;
      const site = (path: string) =>
        canonical('/') + (path === '/' ? pageOf('Shop', products(range(120))) : `<table>${cells(numberIn(path))}`);
      expect((await crawl(site, options)).rows).toHaveLength(121);
    },
  );

  test('a shape is kept though its first pages lost their rows to copies', async () => {
    const links = [...range(60).map((n) => `/sale/${n}`), ...products(range(70))];
    const site = (path: string) =>
      path === '/' ? pageOf('', links) : canonical(`/item/${numberIn(path)}`) + numberIn(path);
    expect((await crawl(site)).rows).toHaveLength(71);
  });
});

describe('shapes', () => {
  test.each([1, 8, 64])('the views of a wiki are soon dropped, on %i threads', async (threads) => {
    const { rows, fetched, stats } = await crawl((path) => sleep(2, wikiPage(path)), { threads });
    expect(rows).toEqual(WIKI_ROWS);
    expect(fetched.length).toBe(41 + 5 * 6);
    expect(stats).toMatchObject({ skipped: { noindex: 30, shape: 170 }, retries: 0, left: 0 });
  });

  test('so are copies of the page that links to them', async () => {
    const post = (n: number) =>
      canonical(`/post-${n}/`) +
      pageOf(
        n,
        [1, 2, 3].map((reply) => `?replyto=${n}${reply}`),
      );
    const site = (path: string) =>
      path === '/'
        ? pageOf(
            '',
            range(30).map((n) => `/post-${n}/`),
          )
        : post(numberIn(path));
    const { rows, fetched } = await crawl(site);
    expect(rows).toHaveLength(31);
    expect(fetched.length).toBeLessThan(31 + 15);
  });

  test.each([
    ['<a rel="ugc nofollow"', 16],
    ['<a', 50],
  ])('of the noindex pages behind %s links, %i are fetched', async (tag, pages) => {
    const clicks = (n: number) => range(7, n * 7).map((i) => `/click/${i}`);
    const list = (n: number) => pageOf(n, n > 8 ? [] : [...clicks(n), `/a${n + 1}`]).replaceAll('<a', tag);
    const site = (path: string) => (path.startsWith('/click') ? NOINDEX : list(numberIn(path) || 0));
    expect((await crawl(site, { threads: 1 })).stats.skipped.noindex).toBe(pages);
  });

  test('a noindex calendar whose months and days lead to each other ends', async () => {
    const calendar = (n: number) => NOINDEX + pageOf(n, ['/', `/cal?month=${n + 1}`, `/day/${n + 1}`]);
    const { rows, stats } = await crawl((path) => (path === '/' ? pageOf('', ['/day/1']) : calendar(numberIn(path))));
    expect([rows, stats.closeReason]).toEqual([['/'], 'finished']);
    expect(stats.pages).toBeLessThan(200);
  });

  test('so does one whose only other links are to what robots.txt disallows', async () => {
    const server = await serve(
      ({ path }) => {
        if (path === '/robots.txt') return 'User-agent: *\nDisallow: /ical';
        const next = (numberIn(path) || 0) + 1;
        return (path === '/' ? '' : NOINDEX) + pageOf('', [`/ical/${next}`, `/cal/${next}`]);
      },
      { robots: true },
    );
    expect((await crawlAt(server.url)).stats.pages).toBeLessThan(100);
  });

  const lists: Record<string, (page: number) => string[]> = {
    'a chain': (page) => [`/list?page=${page + 1}`, `/item/${page}`],
    'a pager with every page': (page) => [...range(80).map((n) => `/list?page=${n}`), `/item/${page}`],
    'two levels of lists': (page) => [`/list?page=${page + 1}`, `/shelf/${page}`],
  };
  describe.each(['fifo', 'lifo'] as const)('in %s order', (order) => {
    test.each(Object.keys(lists))('noindex lists are followed to their end: %s', async (name) => {
      const site = (path: string) => {
        if (path === '/') return pageOf('Home', ['/list?page=1']);
        const n = numberIn(path);
        if (path.startsWith('/item')) return pageOf(path);
        const links = path.startsWith('/shelf') ? [`/item/${n}`] : n > 80 ? [] : lists[name](n);
        return NOINDEX + canonical('/') + pageOf('List', links).replaceAll('<a', '<a rel=nofollow');
      };
      const { rows } = await crawl(site, { scheduler: new QueueScheduler({ order }) });
      expect(rows).toEqual(['/', ...products(range(80))].sort());
    });
  });

  test('so is one whose first seventy pages list only what is known', async () => {
    const site = (path: string) => {
      if (path === '/') return pageOf('Home', [...products(range(70)), '/all/page/1']);
      const n = numberIn(path);
      return path.startsWith('/item') ? pageOf(path) : NOINDEX + pageOf('', n > 80 ? [] : [`/item/${n}`, `${n + 1}`]);
    };
    expect((await crawl(site)).rows).toHaveLength(81);
  });

  test('a list that begins with forty noindex items, and has more later, loses none of the others', async () => {
    const isSold = (n: number) => n <= 40 || (n > 50 && n < 190);
    const site = (path: string) =>
      path === '/' ? pageOf('', products(range(200))) : (isSold(numberIn(path)) ? NOINDEX : '') + pageOf(path);
    expect((await crawl(site)).rows).toHaveLength(1 + range(200).filter((n) => !isSold(n)).length);
  });

  test('pages below each item are kept, though the first ten are noindex', async () => {
    const site = (path: string) => {
      if (path === '/') return pageOf('', products(range(30)));
      return path.endsWith('reviews')
        ? (numberIn(path) <= 10 ? NOINDEX : '') + path
        : pageOf(path, [`${path}/reviews`]);
    };
    expect((await crawl(site)).rows).toHaveLength(1 + 30 + 20);
  });

  test('pages that where does not match are no evidence against their shape', async () => {
    const site = (path: string) => (path === '/' ? pageOf('', products(range(99))) : `<p id=n${numberIn(path)}>`);
    expect((await crawl(site, { where: '#n99' })).rows).toEqual(['/item/99']);
  });

  test('a spot check brings a dropped shape back', async () => {
    const site = (path: string) => (/_[2-4]\d\/print/.test(path) ? pageOf(path) : wikiPage(path));
    const { rows } = await crawl(site, { threads: 1 });
    expect(rows.filter((row) => row.endsWith('/print'))).toHaveLength(4);
  });
});

describe('a stored crawl', () => {
  const stopAt = (pages: number) => (spider: Spider) => spider.setMaxPages(pages);

  test('remembers its shapes', async () => {
    const [server, dir] = [await serve(({ path }) => wikiPage(path)), tempDir()];
    const first = await crawlAt(server.url, { scheduler: new FileCacheQueueScheduler(dir), prepare: stopAt(41 + 22) });
    const second = await crawlAt(server.url, { scheduler: new FileCacheQueueScheduler(dir) });
    expect([...first.rows, ...second.rows]).toEqual(WIKI_ROWS);
    expect(server.paths().length).toBeLessThan(41 + 5 * 7);
  });

  test.each([true, false])('begun with allPages %s keeps to that until it is started afresh', async (allPages) => {
    const dir = tempDir();
    const server = await serve(({ path }) => (path === '/' ? pageOf('', ['/a']) : NOINDEX));
    const itemsOf = async (start: 'resume' | 'recrawl' | 'fresh', setup: Setup) =>
      (await crawlAt(server.url, { scheduler: new FileCacheQueueScheduler(dir, { start }), ...setup })).stats.items;
    await itemsOf('resume', { allPages, prepare: stopAt(1) });
    const later = [];
    for (const start of ['resume', 'recrawl', 'fresh'] as const)
      later.push(await itemsOf(start, { allPages: !allPages }));
    expect(later).toEqual(allPages ? [2, 2, 1] : [1, 1, 2]);
  });

  test('that began with no supervisor, as one in format 1 did, goes on with links as they are written', async () => {
    const [server, dir] = [await serve(({ path }) => pageOf(path, ['/%7Ea', '/b?utm_source=x'])), tempDir()];
    const { spider, paths } = recordingSpider({ scheduler: new FileCacheQueueScheduler(dir) });
    await spider.addUrl(server.url).setMaxPages(2).run();
    const { rows } = await crawlAt(server.url, { scheduler: new FileCacheQueueScheduler(dir) });
    expect([paths(), rows]).toEqual([['/', '/%7Ea'], ['/b?utm_source=x']]);
  });

  test('applies a new deny to its queue', async () => {
    const [server, dir] = [await serve(({ path }) => pageOf(path, ['/a', '/b'])), tempDir()];
    await crawlAt(server.url, { scheduler: new FileCacheQueueScheduler(dir), prepare: stopAt(1) });
    await crawlAt(server.url, { scheduler: new FileCacheQueueScheduler(dir), deny: ['/a$'] });
    expect(server.paths()).toEqual(['/', '/b']);
  });

  test.runIf(hasRedis())('is judged together by its Redis workers', async () => {
    const [server, { url }] = [await serve(({ path }) => sleep(20, wikiPage(path))), await redisForTest()];
    const workers = range(2).map(() => crawlAt(server.url, { scheduler: new RedisScheduler(url, { name: 'wiki' }) }));
    expect((await Promise.all(workers)).flatMap(({ rows }) => rows).sort()).toEqual(WIKI_ROWS);
    expect(server.paths().length).toBeLessThan(41 + 100);
  });
});

test('a new session in every link gives each page once', async () => {
  let session = 0;
  const site = (path: string) =>
    pageOf(
      path,
      ['/', '/a', '/b'].map((link) => `${link};jsessionid=${session++}`),
    );
  expect((await crawl(site)).rows).toEqual(['/', '/a', '/b']);
});

test('a component that logs in keeps the crawl from a logout, and from a redirect to one', async () => {
  const site = { '/': pageOf('', ['/logout', '/bye']), '/bye': redirectTo('/logout?now') };
  const prepare = (spider: Spider) =>
    spider.addMiddleware({ open: (task) => (task.carriesLogin = true), intercept: (request, next) => next(request) });
  const { fetched, stats } = await crawl(site, { prepare });
  expect([fetched, stats.skipped]).toEqual([['/', '/bye'], { logout: 2 }]);
});

test('a start URL that redirects to another host makes that host the site, without the headers', async () => {
  const third = await serve(() => 'third', { host: '127.0.0.3' });
  const old = await serve(({ path }): Reply => redirectTo(moved.url + path, 301));
  const moved = await serve(
    ({ path }) => (path === '/away' ? redirectTo(third.url) : pageOf(path, ['/a', `${old.url}/b`, '/away', third.url])),
    { host: '127.0.0.2' },
  );
  const { rows } = await crawlAt(old.url, { prepare: (spider) => spider.getSite().addHeader('Cookie', 'id=1') });
  expect([rows, third.hits]).toEqual([['/', '/a', '/b'], []]);
  expect(moved.hits.filter(({ headers }) => headers.cookie)).toEqual([]);
});
