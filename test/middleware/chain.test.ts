import { PassThrough } from 'node:stream';
import {
  AxiosDownloader,
  BlockedError,
  createLogger,
  FatalError,
  HttpRequestBody,
  type Middleware,
  Page,
  Request,
  RetryLaterError,
  Site,
  SkipError,
  Spider,
} from 'silkline';
import { Container, createSpider, Middleware as MiddlewareToken } from 'silkline/di';
import { PageProcessor, Pipeline } from 'silkline';
import { describe, expect, test } from 'vitest';
import { jsonLines } from '../support/cli.js';
import { followAll, recordingSpider } from '../support/crawl.js';
import { pageOf, redirectTo, serve } from '../support/server.js';

const quickSite = () => Site.me().setRetrySleepTime(5);
const pathOf = (request: Request) => new URL(request.getUrl()).pathname;

function spiderWith(intercept: Middleware['intercept'], setup: Parameters<typeof recordingSpider>[0] = {}) {
  const recording = recordingSpider({ site: quickSite().setObeyRobots(false), ...setup });
  recording.spider.addMiddleware({ intercept });
  return recording;
}

describe('a middleware', () => {
  test('sees each attempt and each hop with its answer, the first added outermost', async () => {
    const { url, hits } = await serve(({ path }) => (path === '/' ? redirectTo('/a') : hits.length < 3 ? 500 : 'page'));
    const seen: string[] = [];
    const named =
      (name: string): Middleware['intercept'] =>
      async (request, next) => {
        const page = await next(request);
        seen.push(`${name} ${pathOf(request)} ${page.getStatusCode()}`);
        return page;
      };
    await spiderWith(named('outer'))
      .spider.addMiddleware({ intercept: named('inner') })
      .addUrl(url)
      .run();
    expect(seen).toEqual(['/ 302', '/a 500', '/ 302', '/a 200'].flatMap((hop) => [`inner ${hop}`, `outer ${hop}`]));
  });

  test('changes a clone, which is sent but is neither kept nor another page', async () => {
    const { url, hits } = await serve(({ path }) =>
      hits.length === 1 ? 503 : pageOf(path, path.startsWith('/a') ? ['b'] : []),
    );
    const site = quickSite().setObeyRobots(false).addCookie('c', '1').addHeader('x-key', 'k');
    const before: unknown[] = [];
    const { spider, paths } = spiderWith(
      (request, next) => {
        before.push(request.getHeaders());
        return next(request.clone().setUrl(`${request.getUrl()}?sig=1`).addHeader('x-sig', '1'));
      },
      { site },
    );
    await spider.addUrl(`${url}/a`).run();
    expect([paths(), before]).toEqual([
      ['/a', '/b'],
      [{}, {}, {}],
    ]);
    expect(hits[2]).toMatchObject({ path: '/b?sig=1', headers: { 'x-sig': '1', 'x-key': 'k', cookie: 'c=1' } });
  });

  test("takes neither the Site's headers nor any cookie to another origin", async () => {
    const other = await serve(() => 'other');
    const { url } = await serve(() => ({ headers: { 'set-cookie': 'jar=1' }, body: pageOf('', ['/moved']) }));
    const site = quickSite().setObeyRobots(false).addCookie('c', '1').addHeader('x-key', 'k');
    await spiderWith(
      (request, next) => next(pathOf(request) === '/moved' ? request.clone().setUrl(other.url) : request),
      { site },
    )
      .spider.addUrl(url)
      .run();
    const { cookie, 'x-key': key, 'user-agent': agent } = other.hits[0].headers;
    expect([cookie, key, agent]).toEqual([undefined, undefined, site.getUserAgent()]);
  });

  test('answers without the network, robots.txt included', async () => {
    const pages: Record<string, string> = {
      '/robots.txt': 'User-agent: *\nDisallow: /no',
      '/': pageOf('', ['/a', '/no']),
      '/a': 'a',
    };
    const { spider, paths } = spiderWith((request) => Page.fromHtml(pages[pathOf(request)], request), {
      site: quickSite(),
    });
    const stats = await spider
      .setDownloader({ download: () => expect.unreachable() })
      .addUrl('http://shop.test/')
      .run();
    expect([paths(), stats.skipped]).toEqual([['/', '/a'], { robots: 1 }]);
  });

  test('calls next again after a side request, with the cookies of both', async () => {
    const { url, hits } = await serve(({ path, headers }) => {
      if (path === '/token') return redirectTo('/done', 302, { 'set-cookie': 'b=2' });
      return path === '/done' || headers.cookie === 'a=1; b=2'
        ? 'page'
        : { status: 401, headers: { 'set-cookie': 'a=1' } };
    });
    const { spider } = spiderWith(
      async (request, next, task) => {
        const page = await next(request);
        if (page.getStatusCode() !== 401) return page;
        await task.fetch(new Request(`${url}/token`));
        return next(request);
      },
      { site: quickSite().setObeyRobots(false).setHostConcurrency(1).addHeader('x-key', 'k') },
    );
    const inner: string[] = [];
    spider.addMiddleware({ intercept: (request, next) => (inner.push(pathOf(request)), next(request)) });
    expect(await spider.addUrl(url).run()).toMatchObject({ pages: 1, retries: 0, statuses: { 200: 1, 401: 1 } });
    expect(inner).toEqual(['/', '/token', '/done', '/']);
    expect(hits.map(({ headers }) => headers['x-key'])).toEqual(['k', 'k', 'k', 'k']);
  });

  test.each<[Error, number, object]>([
    [new SkipError('dull', 'too dull'), 1, { skipped: { dull: 1 }, failed: 0 }],
    [new RetryLaterError('busy'), 3, { retries: 2, failedByCode: { RETRY_LATER: 1 } }],
    [new RetryLaterError('busy', { spendsRetry: false, delay: 1 }), 6, { retries: 0, pages: 1 }],
    [new BlockedError('a challenge'), 3, { failedByCode: { BLOCKED: 1 } }],
    [new TypeError('a slip'), 1, { failedByCode: { MIDDLEWARE_FAILED: 1 } }],
  ])('that throws %s runs %i times', async (error, times, ending) => {
    const { url } = await serve(() => 'page');
    let calls = 0;
    const { spider } = spiderWith((request, next) => (++calls > 5 ? next(request) : Promise.reject(error)));
    expect(await spider.addUrl(url).run()).toMatchObject(ending);
    expect(calls).toBe(times);
  });

  test('stops the crawl with a FatalError, and the request stays queued', async () => {
    const { url } = await serve(() => 'page');
    let calls = 0;
    const { spider } = spiderWith((request, next) =>
      ++calls > 1 ? next(request) : Promise.reject(new FatalError('NO', 'no')),
    );
    await expect(spider.addUrl(url).run()).rejects.toThrow('no');
    expect(await spider.run()).toMatchObject({ pages: 1, failed: 0 });
  });

  test.each(['middleware', 'processor'])(
    'hears when a %s refuses its answer, as the downloader does',
    async (refuser) => {
      const { url, hits } = await serve(() =>
        hits.length === 1 ? { headers: { 'set-cookie': 'flagged=1' }, body: 'blocked' } : 'page',
      );
      const refuseAs = (who: string, page: Page) => {
        if (who === refuser && page.getRawText() === 'blocked') throw new BlockedError('a challenge');
        return page;
      };
      const heard: string[] = [];
      const discardAs = (who: string) => (page: Page, error: unknown) =>
        void heard.push(`${who} ${page.getRawText()} ${String(error)}`);
      const http = new AxiosDownloader();
      const stats = await spiderWith(async (request, next) => refuseAs('middleware', await next(request)), {
        follow: (page) => refuseAs('processor', page),
      })
        .spider.addMiddleware({ intercept: (request, next) => next(request.clone()), discard: discardAs('inner') })
        .setDownloader({
          download: (request, task) => http.download(request.clone(), task),
          discard: discardAs('downloader'),
          close: () => http.close(),
        })
        .addUrl(url)
        .run();
      expect(heard).toEqual(['downloader', 'inner'].map((who) => `${who} blocked BlockedError: a challenge`));
      expect(hits[1].headers.cookie).toBeUndefined();
      expect(hits[1].headers['user-agent']).toMatch(/^Silkline/);
      expect(stats).toMatchObject({ pages: 1, blocksByHost: { [new URL(url).host]: 1 } });
    },
  );

  test("asks for room on a host, and does not lift another's limit", async () => {
    const { url, hits } = await serve(
      ({ path }) => (path === '/robots.txt' ? 'User-agent: *\nCrawl-delay: 0.2' : 'page'),
      { robots: true },
    );
    const { spider } = spiderWith(
      (request, next, task) => (task.delayHost(new URL(url).host, { gap: hits.length < 3 ? 1 : 400 }), next(request)),
      { site: quickSite(), threads: 4 },
    );
    await spider.addUrl(...[1, 2, 3, 4].map((n) => `${url}/${n}`)).run();
    expect(hits[2].at - hits[1].at).toBeGreaterThan(150);
    expect(hits[4].at - hits[3].at).toBeGreaterThan(350);
  });

  test('is injected in the order bound, opened and closed', async () => {
    const { url } = await serve(() => 'page');
    const calls: string[] = [];
    const container = new Container();
    container
      .bind(PageProcessor)
      .toConstantValue({ process: followAll, getSite: () => Site.me().setObeyRobots(false) });
    container.bind(Pipeline).toConstantValue({ process() {} });
    for (const name of ['a', 'b']) {
      container.bind(MiddlewareToken).toConstantValue({
        open: () => calls.push(`open ${name}`),
        intercept: (request, next) => (calls.push(name), next(request)),
        close: () => calls.push(`close ${name}`),
      });
    }
    await (await createSpider(container)).addUrl(url).run();
    expect(calls).toEqual(['open b', 'open a', 'a', 'b', 'close a', 'close b']);
  });
});

test("a failure's JSON line has its url and code, and no token", async () => {
  const { url } = await serve(() => 404);
  const stream = new PassThrough();
  await recordingSpider()
    .spider.setLogger(createLogger({ format: 'json', stream }))
    .addUrl(`${url}/a?token=hush&page=2`)
    .run();
  const text = String(stream.read());
  expect(jsonLines(text)).toMatchObject([{ level: 'warn', url: `${url}/a?token=***&page=2`, code: 'HTTP_404' }]);
  expect(text).not.toContain('hush');
});

describe('a retry', () => {
  const refuseCaptcha = (page: Page) => {
    if (page.getRawText() === 'captcha') throw new RetryLaterError('a captcha');
  };

  test('begins at the URL that was queued, under which the failure is listed', async () => {
    const { url, paths } = await serve(({ path }) => (path === '/p' ? redirectTo('/captcha') : 'captcha'));
    const stats = await recordingSpider({ site: quickSite(), follow: refuseCaptcha }).spider.addUrl(`${url}/p`).run();
    expect(paths().join(' ')).toBe('/p /captcha /p /captcha /p /captcha');
    expect(stats.failures).toMatchObject([{ url: `${url}/p`, problem: expect.stringContaining('/captcha') }]);
  });

  const post = (url: string) => new Request(url).setRequestBody(HttpRequestBody.form({ a: 1 }));

  test('after a POST that redirected begins at its first GET', async () => {
    const { url, hits, paths } = await serve(({ path }) =>
      path === '/form'
        ? redirectTo('/result', 303)
        : path === '/captcha'
          ? 'captcha'
          : hits.length < 4
            ? redirectTo('/captcha')
            : 'result',
    );
    const stats = await recordingSpider({ site: quickSite(), follow: refuseCaptcha })
      .spider.addRequest(post(`${url}/form`))
      .run();
    expect([paths().join(' '), stats.pages]).toEqual(['/form /result /captcha /result', 1]);
  });

  test.each<[string, number | string, boolean, number]>([
    ['500', 500, false, 1],
    ['500, when it is idempotent', 500, true, 3],
    ['503', 503, false, 3],
    ['a page that the processor sends back', 'captcha', false, 3],
  ])('of a POST that answers %s', async (_, reply, isIdempotent, times) => {
    const { url, paths } = await serve(() => reply);
    const request = isIdempotent ? post(url).setIdempotent(true) : post(url);
    const stats = await recordingSpider({ site: quickSite(), follow: refuseCaptcha }).spider.addRequest(request).run();
    expect([paths().length, stats.failures[0].problem.includes('setIdempotent')]).toEqual([times, times === 1]);
  });
});

describe('getAll', () => {
  const spider = () =>
    Spider.create({
      process: (page) => page.putField('from', page.getRedirects()[0]?.url.at(-1) ?? page.getRawText()),
    });

  test('gives an item for each URL or Request, though they lead to one page', async () => {
    const { url } = await serve(({ path, body }) => (path === '/page' ? body || 'page' : redirectTo('/page')));
    const post = new Request(`${url}/page`).setRequestBody(HttpRequestBody.json('posted'));
    const items = await spider()
      .thread(4)
      .getAll([`${url}/1`, `${url}/2`, post, `${url}/3`, `${url}/page`]);
    expect(items.map((item) => item.get('from'))).toEqual(['1', '2', 'posted', '3', 'page']);
  });

  test('ends at stop', async () => {
    const stopped = spider();
    const { url } = await serve(({ path }) => (path === '/2' && stopped.stop(), 'page'));
    expect(await stopped.getAll([1, 2, 3, 4].map((n) => `${url}/${n}`))).toHaveLength(2);
  });
});

test('a processor that throws an object with no prototype fails its page', async () => {
  const { url } = await serve(() => 'page');
  const stats = await recordingSpider({ follow: () => Promise.reject(Object.create(null)) })
    .spider.addUrl(url)
    .run();
  expect(stats.failedByCode).toEqual({ PROCESSOR_FAILED: 1 });
});

test('a stop ends a crawl whose processor never returns, and names the page', async () => {
  const { url } = await serve(() => 'page');
  const warnings: string[] = [];
  const { spider } = recordingSpider({ follow: () => new Promise(() => spider.stop()) });
  spider.setLogger(Object.assign(createLogger(), { warn: (message: string) => warnings.push(message) }));
  expect(await spider.addUrl(url).run()).toMatchObject({ closeReason: 'stopped', left: 1, failed: 0 });
  expect(warnings).toEqual([expect.stringContaining(`${url}/: the processor has not returned`)]);
});
