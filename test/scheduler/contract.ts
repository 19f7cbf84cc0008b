import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import {
  type Ack,
  type AcknowledgingScheduler,
  type DuplicateRemovedScheduler,
  HttpRequestBody,
  type Page,
  Request,
  type SchedulerOptions,
  Site,
  Task,
} from 'silkline';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { SEED } from '../support/seed.js';
import { type CrawlSetup, followAll, recordingSpider } from '../support/crawl.js';
import { pageOf, redirectTo, type Reply, serve } from '../support/server.js';
import { cyclicDepths, serveCyclicSite, treePage } from '../support/sites.js';

type SchedulerClass = new (...args: any[]) => DuplicateRemovedScheduler & { poll(task: Task): any };

export interface SchedulerUnderTest {
  Class: SchedulerClass;
  /** The constructor's arguments for a new, empty crawl. */
  args: (options: SchedulerOptions) => unknown[];
}

/** What every built-in scheduler must do, seen through a Spider and a real server. */
export function schedulerContract(name: string, { Class, args }: SchedulerUnderTest): void {
  const crawler = (options: SchedulerOptions, setup: CrawlSetup = {}) =>
    recordingSpider({ scheduler: new Class(...args(options)), ...setup });
  const serveTree = (size: number) => serve(({ path }) => treePage(path, size));
  const serveLinks = (links: Record<string, string[] | ReturnType<typeof redirectTo>>) =>
    serve(({ path }) => {
      const reply = links[path] ?? [];
      return Array.isArray(reply) ? pageOf(path, reply) : reply;
    });
  const linksOf = (page: Page) =>
    page
      .getHtml()
      .links()
      .all()
      .map((url) => new Request(url));
  const levelOf = (path: string) => Math.floor(Math.log2(Number(path.slice(2)) + 1));

  describe(`${name}: level limits`, () => {
    it.each([
      [{ startDepth: 0 }, [1, 2, 4, 8, 16, 32], 5],
      [{ startDepth: 0, levelLimit: 0 }, [1], 0],
      [{ startDepth: 0, levelLimit: 1 }, [1, 2], 1],
      [{ startDepth: 0, levelLimit: 2 }, [1, 2, 4], 2],
      [{ startDepth: 0, levelLimit: 3 }, [1, 2, 4, 8], 3],
      [{ startDepth: 0, levelLimit: 4 }, [1, 2, 4, 8, 16], 4],
      [{ levelLimit: 3 }, [1, 2, 4], 3],
    ])('%j fetches %j pages by level', async (options, byDepth, depthMax) => {
      const site = await serveTree(63);
      const stats = await crawler(options).spider.addUrl(`${site.url}/t0`).run();
      expect(Object.values(stats.pagesByDepth)).toEqual(byDepth);
      expect(stats).toMatchObject({ depthMax, pages: site.paths().length, left: 0, closeReason: 'finished' });
    });

    it('refuses a limit below the start depth', () => {
      expect(() => new Class(...args({ levelLimit: 0 }))).toThrow(/levelLimit 0 is below startDepth 1/);
    });
  });

  describe(`${name}: order`, () => {
    it.each([
      [8, 'fifo', 'a0 a1 b0 c0 b1 a2'],
      [8, 'lifo', 'a1 a0 c0 b1 b0 a2'],
      [Infinity, 'fifo', 'a0 a1 a2 b0 b1 c0'],
    ] as const)('with %d threads and %s, hands out %s', async (threads, order, expected) => {
      const [scheduler, task] = [new Class(...args({ order })) as unknown as AcknowledgingScheduler, new Task()];
      onTestFinished(async () => {
        await scheduler.close?.();
      });
      await scheduler.open(task, {
        threads,
        sleepTime: 0,
        hostConcurrency: Infinity,
        maxPages: Infinity,
        outageWait: 0,
      });
      for (const [host, page] of ['a0', 'a1', 'a2', 'b0', 'b1', 'c0']) {
        const priority = host === 'a' && page !== '2' ? 1 : 0;
        await scheduler.push(new Request(`http://${host}.test/${page}`).setPriority(priority), task);
      }
      const polled = [];
      for (let request; (request = await scheduler.poll(task));)
        polled.push(request.getUrl().replace(/^http:..|\.test./g, ''));
      expect(polled.join(' ')).toBe(expected);
    });

    it.each([
      [{ order: 'fifo' }, '011222233333333'],
      [{ order: 'lifo' }, '012332331233233'],
      [{ order: 'lifo', depthPriority: 1 }, '011222233333333'],
      [{ order: 'fifo', depthPriority: 1 }, '011222233333333'],
      [{ order: 'fifo', depthPriority: -1 }, '012332331233233'],
    ] as const)('%j visits the levels %s', async (options, levels) => {
      const site = await serveTree(15);
      await crawler(options).spider.addUrl(`${site.url}/t0`).run();
      expect(site.paths().map(levelOf).join('')).toBe(levels);
    });

    it.each([{ order: 'lifo' }, { order: 'lifo', depthPriority: -1 }] as const)(
      '%j on two threads',
      async (options) => {
        // Answers go one at a time in order of arrival, each once the crawl has refilled its other thread.
        let turn: Promise<unknown> = Promise.resolve();
        const site = await serve(async ({ path }) => {
          const place = site.paths().length;
          const inFlight = place === 1 || place === 15 ? place : place + 1;
          await (turn = turn.then(() =>
            vi.waitUntil(() => site.paths().length >= inFlight, { interval: 2, timeout: 20_000 }),
          ));
          return treePage(path, 15);
        });
        await crawler(options, { threads: 2 }).spider.addUrl(`${site.url}/t0`).run();
        expect(site.paths().map(levelOf).join('')).toBe('011223333223333');
        expect(site.paths().map((path) => Number(path.slice(2)))).toEqual([
          0, 2, 1, 6, 4, 14, 10, 9, 13, 3, 5, 8, 12, 11, 7,
        ]);
      },
    );

    it('honours any priority, and keeps equal ones in order', async () => {
      const site = await serveLinks({});
      const priorities = [0, -1.5, 2 ** 40, 0, 0.25, -1e12, 0, 2 ** 40];
      const requests = priorities.map((priority, i) => new Request(`${site.url}/${i}`).setPriority(priority));
      await crawler({})
        .spider.addRequest(...requests)
        .run();
      expect(site.paths()).toEqual(['/2', '/7', '/4', '/0', '/3', '/6', '/1', '/5']);
    });
  });

  describe(`${name}: how depth is passed on`, () => {
    it('keeps it across a redirect', async () => {
      const site = await serveLinks({ '/t0': ['/red'], '/red': redirectTo('/leaf') });
      const redirects: unknown[] = [];
      const follow = (page: Page) => (redirects.push(page.getRedirects()), followAll(page));
      const { spider, depths } = crawler({ startDepth: 0 }, { follow });
      await spider.addUrl(`${site.url}/t0`).run();
      expect(depths()).toBe('/t0:0 /leaf:1');
      expect(redirects).toEqual([[], [{ url: `${site.url}/red`, status: 302 }]]);
    });

    it.each([
      [1, '/t0:0 /t1:1 /t2:0 /t5:1 /t6:1'],
      [0, '/t0:0 /t2:0'],
    ])('counts a reset link from the start again, under limit %i', async (levelLimit, expected) => {
      const site = await serveLinks({ '/t0': ['/t1', '/t2'], '/t2': ['/t5', '/t6', '/t0'] });
      const follow = (page: Page) =>
        page.addTargetRequests(linksOf(page).map((link) => (/t[02]$/.test(link.getUrl()) ? link.resetDepth() : link)));
      const { spider, depths } = crawler({ startDepth: 0, levelLimit }, { follow });
      await spider.addUrl(`${site.url}/t0`).run();
      expect(depths()).toBe(expected);
    });

    it('overwrites a depth that was set by hand', async () => {
      const site = await serveTree(3);
      const follow = (page: Page) => page.addTargetRequests(linksOf(page).map((link) => link.putExtra('depth', 99)));
      const { spider, depths } = crawler({ startDepth: 0 }, { follow });
      await spider.addUrl(`${site.url}/t0`).run();
      expect(depths()).toBe('/t0:0 /t1:1 /t2:1');
    });

    it.each([
      [{}, '/t0:3 /t1:4'],
      [{ levelLimit: 3 }, '/t0:3'],
    ])("keeps a start request's own depth under %j", async (options, expected) => {
      const site = await serveTree(2);
      const { spider, depths } = crawler(options);
      await spider.addRequest(new Request(`${site.url}/t0`).putExtra('depth', 3)).run();
      expect(depths()).toBe(expected);
    });

    it.each([
      [false, '/t0:0 /t1:1'],
      [true, '/t0:0 /t1:0 /t3:1'],
    ])('ignores hosts (reset: %s)', async (reset, expected) => {
      const site = await serve(({ path }) =>
        pageOf(path, { '/t0': [`http://localhost:${site.port}/t1`], '/t1': ['/t3'] }[path]),
      );
      const follow = (page: Page) =>
        page.addTargetRequests(
          linksOf(page).map((link) => (reset && link.getUrl().endsWith('t1') ? link.resetDepth() : link)),
        );
      const { spider, depths } = crawler({ startDepth: 0, levelLimit: 1 }, { follow });
      await spider.addUrl(`${site.url}/t0`).run();
      expect(depths()).toBe(expected);
    });

    it('keeps it across retries', async () => {
      let tries = 0;
      const site = await serve(({ path }) => (path === '/t1' && ++tries < 3 ? 503 : treePage(path, 2)));
      const { spider, depths } = crawler({}, { site: Site.me().setRetrySleepTime(10) });
      expect(await spider.addUrl(`${site.url}/t0`).run()).toMatchObject({ retries: 2, failed: 0 });
      expect(depths()).toBe('/t0:1 /t1:2');
    });

    it('gives every start URL the start depth', async () => {
      const site = await serveLinks({});
      const { spider, depths } = crawler({ startDepth: 4 });
      await spider.addUrl(`${site.url}/a`, `${site.url}/b`).run();
      expect(depths()).toBe('/a:4 /b:4');
    });

    it('gives links that share an extras object a depth each', async () => {
      const site = await serveTree(11);
      const shared = { tag: 'x' };
      const follow = (page: Page) => page.addTargetRequests(linksOf(page).map((link) => link.setExtras(shared)));
      const { spider, collector } = crawler({ startDepth: 0 }, { follow });
      await spider.addUrl(`${site.url}/t0`).run();
      const links = collector.getCollected().slice(1);
      expect(links.map((item) => item.getRequest().getExtras())).toEqual(
        [1, 1, 2, 2, 2, 2, 3, 3, 3, 3].map((depth) => ({ tag: 'x', depth })),
      );
      expect(shared).toEqual({ tag: 'x' });
    });

    it('crawls a kept chain whole under a limit of 1', async () => {
      const site = await serve(({ path }) => pageOf(path, path === '/49' ? [] : [`/${Number(path.slice(1)) + 1}`]));
      const follow = (page: Page) => page.addTargetRequests(linksOf(page).map((link) => link.keepDepth()));
      const stats = await crawler({ levelLimit: 1 }, { follow }).spider.addUrl(`${site.url}/0`).run();
      expect(stats.pagesByDepth).toEqual({ 1: 50 });
    });
  });

  describe(`${name}: exactness`, () => {
    const expectedPaths = (limit: number) => [...cyclicDepths(limit).keys()].map((n) => `/${n}`).sort();

    it('delivers 885 of 885 pages of the cyclic site, each once', async () => {
      const site = await serveCyclicSite();
      const { spider, paths } = crawler({ startDepth: 0, levelLimit: 5 }, { threads: 16 });
      const stats = await spider.addUrl(`${site.url}/0`).run();
      expect(paths().sort()).toEqual(expectedPaths(5));
      expect(stats).toMatchObject({ pages: 885, items: 885, failed: 0 });
      expect(Object.values(stats.pagesByDepth)).toEqual([1, 3, 12, 47, 181, 641]);
      expect(stats.revisits).toBe(site.paths().length - 885);
    });

    it.each([10, 20, 100])(
      'goes depth first to level %i in under two fetches a page',
      async (levelLimit) => {
        const site = await serveCyclicSite(0);
        const { spider, paths } = crawler({ startDepth: 0, levelLimit, order: 'lifo' });
        const stats = await spider.addUrl(`${site.url}/0`).run();
        expect(paths().sort()).toEqual(expectedPaths(levelLimit));
        expect(site.paths().length).toBeLessThan(2 * stats.pages);
      },
      300_000,
    );

    it('delivers exactly the pages whose least depth is within the limit, on random graphs', async () => {
      const link = fc.record({
        to: fc.nat(15),
        kind: fc.constantFrom('plain', 'plain', 'plain', 'plain', 'keep', 'reset'),
      });
      const node = fc.record({
        links: fc.array(link, { minLength: 1, maxLength: 3 }),
        delay: fc.constantFrom(0, 0, 1, 8),
        moved: fc.nat(3),
      });
      const setups = fc.record({
        graph: fc.array(node, { minLength: 16, maxLength: 16 }),
        levelLimit: fc.integer({ min: 0, max: 5 }),
        order: fc.constantFrom('fifo' as const, 'lifo' as const),
        depthPriority: fc.integer({ min: -1, max: 1 }),
        threads: fc.integer({ min: 1, max: 6 }),
      });
      let graph: (typeof setups extends fc.Arbitrary<infer T> ? T : never)['graph'] = [];
      // Some links go through /r{n}, which redirects to /p{n}.
      const site = await serve(async ({ path }) => {
        await sleep(graph[Number(path.slice(2))].delay);
        return path[1] === 'r' ? redirectTo(`/p${path.slice(2)}`) : path.slice(2);
      });
      const follow = (page: Page) => {
        const { links, moved } = graph[Number(page.getRawText())];
        for (const [i, { to, kind }] of links.entries()) {
          const request = new Request(`/${i === moved ? 'r' : 'p'}${to}`);
          page.addTargetRequest(
            kind === 'keep' ? request.keepDepth() : kind === 'reset' ? request.resetDepth() : request,
          );
        }
      };
      const property = fc.asyncProperty(setups, async ({ graph: pages, threads, ...options }) => {
        graph = pages;
        const least = new Map([[0, 0]]);
        for (const open = [0]; open.length > 0;) {
          const from = open.pop()!;
          for (const { to, kind } of graph[from].links) {
            const depth = kind === 'reset' ? 0 : least.get(from)! + Number(kind === 'plain');
            if (depth > options.levelLimit || depth >= (least.get(to) ?? Infinity)) continue;
            least.set(to, depth);
            open.push(to);
          }
        }
        const byDepth: Record<number, number> = {};
        for (const depth of least.values()) byDepth[depth] = (byDepth[depth] ?? 0) + 1;
        const { spider, paths } = crawler({ startDepth: 0, ...options }, { threads, follow });
        const stats = await spider.addUrl(`${site.url}/p0`).run();
        expect(paths().sort()).toEqual([...least.keys()].map((n) => `/p${n}`).sort());
        expect(stats.pagesByDepth).toEqual(byDepth);
      });
      await fc.assert(property, { seed: SEED, numRuns: 80 });
    });

    it('tells the processor of a revisit, and counts it against neither pages nor maxPages', async () => {
      const site = await serveLinks({
        '/': ['/short', '/long'],
        '/long': ['/longer'],
        '/longer': ['/x'],
        '/short': ['/x'],
        '/x': ['/y'],
      });
      const revisited: unknown[] = [];
      const follow = (page: Page) => (
        page.isRevisit() && revisited.push(page.getRequest().getDepth()),
        followAll(page)
      );
      const { spider, depths } = crawler({ levelLimit: 4, order: 'lifo' }, { follow });
      const stats = await spider.setMaxPages(6).addUrl(site.url).run();
      expect(depths()).toBe('/:1 /long:2 /longer:3 /x:4 /short:2 /y:4');
      expect(revisited).toEqual([3]);
      expect(stats).toMatchObject({ pages: 6, revisits: 1, pagesByDepth: { 1: 1, 2: 2, 3: 2, 4: 1 } });
    });

    it('tries a page that was never delivered as an ordinary one, when a shorter path to it turns up', async () => {
      const site = await serveLinks({
        '/': ['/short', '/long'],
        '/long': ['/longer'],
        '/longer': ['/x'],
        '/short': ['/x'],
      });
      const revisits: boolean[] = [];
      const follow = (page: Page) => {
        if (page.getUrl().get()!.endsWith('/x') && revisits.push(page.isRevisit()) === 1)
          page.fail(new Error('not yet'));
        followAll(page);
      };
      const stats = await crawler({ levelLimit: 4, order: 'lifo' }, { follow }).spider.addUrl(site.url).run();
      expect(revisits).toEqual([false, false]);
      expect(stats).toMatchObject({ pages: 5, revisits: 0, failed: 0 });
    });
  });

  describe(`${name}: least depth`, () => {
    const LINKS: Record<string, string[]> = {
      '/': ['/slow', '/a'],
      '/a': ['/b'],
      '/b': ['/c', '/y'],
      '/c': ['/x'],
      '/slow': ['/x', '/y'],
    };
    const serveShortcut = (slow: () => Reply | Promise<Reply>) =>
      serve(async ({ path }) => (path === '/slow' && (await slow())) || pageOf(path, LINKS[path]));

    it.each([
      ['is slow', undefined],
      ['is slow', 9],
      ['needs a retry', undefined],
    ])('gives each row its least depth when the short way %s, under limit %s', async (trouble, levelLimit) => {
      const site = await serveShortcut(trouble === 'is slow' ? () => sleep(300) : vi.fn().mockReturnValueOnce(500));
      const { spider, depths } = crawler({ levelLimit }, { threads: 4, site: Site.me().setRetrySleepTime(300) });
      const stats = await spider.addUrl(site.url).run();
      expect(depths().split(' ').sort()).toEqual(['/:1', '/a:2', '/b:3', '/c:4', '/slow:2', '/x:3', '/y:3']);
      expect(stats).toMatchObject({ revisits: 0, pagesByDepth: { 1: 1, 2: 2, 3: 3, 4: 1 } });
    });

    it('does not wait for a retry that is far off', async () => {
      const site = await serveShortcut(() => 500);
      const { spider, paths } = crawler({}, { threads: 4, site: Site.me().setRetrySleepTime(60_000) });
      const running = spider.addUrl(site.url).run();
      await vi.waitUntil(() => paths().length === 6, { timeout: 20_000 });
      spider.stop();
      expect(await running).toMatchObject({ pages: 6, left: 1 });
    });

    it('waits neither for a page of another host nor for a pipeline', async () => {
      const fast = await serve(({ path }) => treePage(path, 31), { host: '127.0.0.2' });
      const done = () => vi.waitUntil(() => fast.paths().length === 31, { timeout: 20_000 });
      const slow = await serve(() => done().then(() => 'slow'));
      const { spider } = crawler({}, { threads: 4 });
      spider.addPipeline({ process: (item) => item.get('path') === '/t0' && done() });
      expect(await spider.addUrl(slow.url, `${fast.url}/t0`).run()).toMatchObject({ pages: 32, failed: 0, retries: 0 });
    });

    it('counts a start URL that redirects to a page which links to itself on the first level', async () => {
      const site = await serveLinks({ '/': redirectTo('/home'), '/home': ['/home', '/a'] });
      const { spider, depths } = crawler({}, { threads: 4 });
      expect((await spider.addUrl(site.url).run()).pagesByDepth).toEqual({ 1: 1, 2: 1 });
      expect(depths()).toBe('/home:1 /a:2');
    });
  });

  describe(`${name}: duplicates`, () => {
    it('fetches a page once, however its URL is spelt', async () => {
      const spellings = ['/x?a=%2f&b=1', '/x?b=1&a=%2F#', '/x?a=%2F&b=1##', '/./x?a=%2f&b=1#top'];
      const site = await serve(({ path }) => pageOf(path, spellings));
      const starts = Array.from({ length: 10 }, (_, i) => `${site.url}/${i}`);
      await crawler({}, { threads: 10 }).spider.startUrls(starts).run();
      expect(site.paths().filter((path) => path.startsWith('/x'))).toEqual(['/x?a=%2f&b=1']);
    });

    it('tells POSTs apart by their bodies, and sends each whole', async () => {
      const site = await serveLinks({});
      const post = (body: string) =>
        new Request(`${site.url}/api`)
          .setMethod('POST')
          .setRequestBody(HttpRequestBody.json(body))
          .addHeader('X-Body', body);
      await crawler({}).spider.addRequest(post('[1]'), post('[2]'), post('[3]'), post('[1]')).run();
      const posts = site.hits.filter((hit) => hit.method === 'POST');
      expect(posts.map(({ body, headers }) => [body, headers['x-body']])).toEqual(
        [1, 2, 3].map((n) => [`[${n}]`, `[${n}]`]),
      );
    });

    it('takes a fingerprint of the user', async () => {
      const site = await serveLinks({ '/': ['/a?session=1', '/a?session=2', '/b'] });
      await crawler({ fingerprint: (request) => new URL(request.getUrl()).pathname })
        .spider.addUrl(site.url)
        .run();
      expect(site.paths()).toEqual(['/', '/a?session=1', '/b']);
    });

    it.each([1, 8])('delivers a page that several routes lead to once, on %i threads', async (threads) => {
      const site = await serveLinks({
        '/': ['/a', '/page', '/b'],
        '/a': redirectTo('/page', 301),
        '/b': redirectTo('/page', 308),
        '/page': ['/page'],
      });
      const { spider, paths } = crawler({}, { threads });
      const stats = await spider.addUrl(site.url).run();
      expect(paths()).toEqual(['/', '/page']);
      expect(stats).toMatchObject({ pages: 2, skipped: { duplicate: 2 }, left: 0 });
    });

    it.each(['fails in a pipeline', 'leaves a watched field blank'])(
      'ends when a page that is still queued is reached by a redirect, and %s',
      async (trouble) => {
        const site = await serveLinks({ '/': ['/a', '/page'], '/a': redirectTo('/page') });
        const isHome = (page: Page) => page.getRequest().getDepth() === 1;
        const follow = (page: Page) => (page.putField('price', isHome(page) ? 5 : null), followAll(page));
        const { spider } = crawler({}, { follow });
        if (trouble === 'fails in a pipeline')
          spider.addPipeline({ process: (item) => item.get<number>('price').toFixed() });
        else spider.setExpectations({ minFillRate: { price: 0.5 } });
        const stats = await spider.addUrl(site.url).run({ signal: AbortSignal.timeout(15_000) });
        expect(stats).toMatchObject({ closeReason: 'finished', left: 0 });
        expect(stats.pages + stats.failed).toBe(2);
      },
    );

    it('keeps a failed page queued, although a redirect reached it while it was being delivered', async () => {
      const task = new Task();
      const scheduler = new Class(...args({ levelLimit: 5 })) as unknown as AcknowledgingScheduler;
      onTestFinished(async () => scheduler.close());
      const push = (path: string, depth: number) =>
        scheduler.push(new Request(`https://shop.test${path}`).putExtra('depth', depth), task);
      const poll = async () => {
        const request = (await scheduler.poll(task))!;
        scheduler.release(request, 0);
        return request;
      };
      await push('/page', 3);
      await push('/moved', 2);
      const [page, moved] = [await poll(), await poll()];
      await scheduler.putBack(Object.assign(new Request({ ...page.data, first: moved.data }), { key: moved.key }), 0);
      const hop = await poll();
      expect([await scheduler.claim(page), await scheduler.claim(hop)]).toEqual([page.key, undefined]);
      await push('/page', 2);
      const failure = { url: page.getUrl(), code: 'PIPELINE_FAILED', problem: 'no', depth: 3 };
      await scheduler.ack({
        acks: [
          { request: page, result: 'failed', failure, linkDepth: 0 },
          { request: hop, result: 'followed', linkDepth: 0 },
        ],
        checkpoints: {},
        counters: new Map(),
      });
      expect((await scheduler.poll(task))?.key).toBe(page.key);
    });

    it('lets one page of each identity be delivered, and takes the right back from one that fails', async () => {
      const task = new Task();
      const scheduler = new Class(...args({})) as unknown as AcknowledgingScheduler;
      onTestFinished(async () => scheduler.close());
      const visit = async (path: string, identity: string) => {
        await scheduler.push(new Request(`https://shop.test${path}`), task);
        const request = (await scheduler.poll(task))!;
        scheduler.release(request, 0);
        return { request, wins: (await scheduler.claim(request, identity)) === request.key };
      };
      const ack = (...acks: Ack[]) => scheduler.ack({ acks, checkpoints: {}, counters: new Map() });
      const failure = { url: 'https://shop.test/a', code: 'PIPELINE_FAILED', problem: 'no', depth: 1 };

      const [a, b, other] = [await visit('/a', 'tea'), await visit('/b', 'tea'), await visit('/other', 'coffee')];
      await ack({ request: b.request, result: 'followed' }, { request: a.request, result: 'failed', failure });
      const c = await visit('/c', 'tea');
      await ack({ request: c.request, result: 'delivered' });
      const d = await visit('/d', 'tea');
      await ack({ request: d.request, result: 'followed' });

      expect([a, b, other, c, d].map(({ wins }) => wins)).toEqual([true, false, true, true, false]);
      const { counters } = await scheduler.inspect(0);
      expect(['pages', 'skipped:copy', 'total'].map((name) => counters.get(name))).toEqual([1, 2, 5]);
    });

    it('takes a redirected page for itself, although its processor turns the request into a link', async () => {
      const site = await serveLinks({ '/': redirectTo('/1') });
      const follow = (page: Page) => page.addTargetRequest(page.getRequest().setUrl(`${site.url}/2`));
      const { spider, paths, collector } = crawler({}, { follow });
      await spider.addUrl(site.url).run();
      expect(paths()).toEqual(['/1', '/2']);
      expect(collector.getCollected()[0].page.url).toBe(`${site.url}/1`);
    });

    it("passes each new request through a subclass's pushWhenNoDuplicate", async () => {
      const offered: string[] = [];
      class Shallow extends Class {
        protected override pushWhenNoDuplicate(request: Request, task: Task) {
          offered.push(new URL(request.getUrl()).pathname);
          if (request.getExtra('depth') == null) request.putExtra('depth', 1);
          if (request.getExtra<number>('depth') <= 2) void super.pushWhenNoDuplicate(request, task);
        }
      }
      const site = await serveLinks({ '/': ['/a', '/b'], '/a': ['/deep', '/'], '/b': ['/deep'] });
      const follow = (page: Page) =>
        page.addTargetRequests(
          linksOf(page).map((link) => link.putExtra('depth', page.getRequest().getExtra<number>('depth') + 1)),
        );
      const { spider, depths } = recordingSpider({ scheduler: new Shallow(...args({})), follow });
      expect((await spider.addUrl(site.url).run()).skipped).toEqual({ filtered: 2 });
      expect(depths()).toBe('/:1 /a:2 /b:2');
      expect(offered.filter((path) => path === '/deep')).toHaveLength(2);
    });
  });

  describe(`${name}: limits and politeness`, () => {
    it('fetches exactly maxPages pages', async () => {
      const links = Array.from({ length: 50 }, (_, i) => `/${i}`);
      const site = await serve(async ({ path }) => (path === '/' ? pageOf('home', links) : sleep(50, 'slow')));
      const stats = await crawler({}, { threads: 10 }).spider.setMaxPages(5).addUrl(site.url).run();
      expect(site.paths()).toHaveLength(5);
      expect(stats).toMatchObject({ pages: 5, left: 46, closeReason: 'max-pages' });
    });

    it.each([1, 8])('follows a chain of 500 pages to its end on %i threads', async (threads) => {
      const site = await serve(({ path }) => pageOf(path, path === '/499' ? [] : [`/${Number(path.slice(1)) + 1}`]));
      expect(await crawler({}, { threads }).spider.addUrl(`${site.url}/0`).run()).toMatchObject({ pages: 500 });
    });

    it('keeps sleepTime between requests to a host, however many threads there are', async () => {
      const site = await serveTree(7);
      await crawler({}, { threads: 8, site: Site.me().setSleepTime(150) })
        .spider.addUrl(`${site.url}/t0`)
        .run();
      expect(site.hits).toHaveLength(8);
      // Arrivals are timed on a busy machine, so one gap may look short; their sum cannot.
      expect(site.hits[7].at - site.hits[0].at).toBeGreaterThan(7 * 150 - 100);
    });

    it('spends no sleepTime on requests that robots.txt forbids', async () => {
      const site = await serve(({ path }) => (path === '/robots.txt' ? 'User-agent: *\nDisallow: /private' : 'page'), {
        robots: true,
      });
      const urls = [...Array.from({ length: 300 }, (_, i) => `${site.url}/private/${i}`), site.url];
      const stats = await crawler({}, { site: Site.me().setSleepTime(500) })
        .spider.startUrls(urls)
        .run();
      expect(stats).toMatchObject({ pages: 1, skipped: { robots: 300 } });
      expect(stats.elapsed).toBeLessThan(50_000);
    });

    it('keeps to the host concurrency, and lets other hosts go on', async () => {
      let [inFlight, most] = [0, 0];
      const fast = await serve(({ path }) => treePage(path, 31), { host: '127.0.0.2' });
      const slow = await serve(async () => {
        most = Math.max(most, ++inFlight);
        await vi.waitUntil(() => fast.paths().length === 31 && slow.paths().length >= 2, { timeout: 20_000 });
        inFlight--;
        return 'slow';
      });
      const { spider } = crawler({}, { threads: 6, site: Site.me().setHostConcurrency(2).setObeyRobots(false) });
      spider.startUrls(Array.from({ length: 8 }, (_, i) => `${slow.url}/${i}`)).addUrl(`${fast.url}/t0`);
      expect(await spider.run()).toMatchObject({ pages: 39, failed: 0, retries: 0 });
      expect(most).toBe(2);
    });

    it('goes on with other pages while a retry waits', async () => {
      let tries = 0;
      const site = await serve(({ path }) => (path === '/t1' && ++tries === 1 ? 500 : treePage(path, 3)));
      await crawler({}, { site: Site.me().setRetrySleepTime(1500) })
        .spider.addUrl(`${site.url}/t0`)
        .run();
      expect(site.paths()).toEqual(['/t0', '/t1', '/t2', '/t1']);
    });

    it('carries any text through the queue, the counts and the failures', async () => {
      const odd = '"\\\0\n\u00e9\u{1F600}\ud800';
      const site = await serveLinks({});
      const follow = (page: Page) => {
        page.putField(odd, 1);
        if (page.getRequest().getDepth() > 1) throw new Error(page.getRequest().getExtra<string>('note'));
        page.addTargetRequest(new Request('/next').putExtra('note', odd));
      };
      const { pages, fillRates, failures } = await crawler({}, { follow }).spider.addUrl(site.url).run();
      expect(pages).toBe(1);
      expect(Object.keys(fillRates).filter((name) => name.startsWith(odd.slice(0, -1)))).toHaveLength(1);
      expect(failures.map(({ problem }) => problem)).toEqual([expect.stringContaining(odd)]);
    });

    it('lists a failed page with its cause and the page that linked to it', async () => {
      const site = await serveLinks({ '/': ['/gone'], '/gone': 404 });
      const stats = await crawler({}).spider.addUrl(site.url).run();
      expect(stats).toMatchObject({ pages: 1, failed: 1, failedByCode: { HTTP_404: 1 } });
      const problem = 'the server answered 404 Not Found';
      expect(stats.failures).toEqual([
        { url: `${site.url}/gone`, code: 'HTTP_404', problem, depth: 2, referrer: `${site.url}/` },
      ]);
    });
  });
}
