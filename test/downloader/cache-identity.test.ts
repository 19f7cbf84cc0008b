import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  CachingDownloader,
  type CachingDownloaderOptions,
  createLogger,
  FileCacheQueueScheduler,
  HttpRequestBody,
  type Middleware,
  Request,
  Site,
  Spider,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { followAll } from '../support/crawl.js';
import { pageOf, redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

type Mode = CachingDownloaderOptions['mode'];
type SignIn = (spider: Spider, url: string, user: string) => unknown;

/** Every user's pages have the same ETag, and each response rotates the session and sets a tracking cookie. */
async function setUp(vary = 'Authorization, Cookie') {
  const statuses: number[] = [];
  const { url } = await serve(({ path, headers, body }) => {
    const basic = Buffer.from(headers.authorization?.slice(6) ?? '', 'base64').toString();
    const user = /(alice|bob)-secret/.exec([path, body, headers.authorization, basic, headers.cookie].join())?.[1];
    const cookies = [`seen=${randomUUID()}`, ...(user ? [`session=${user}-secret-${randomUUID()}`] : [])];
    if (/^\/(login|go)/.test(path)) return redirectTo('/', 303, { 'set-cookie': cookies });
    statuses.push(headers['if-none-match'] ? 304 : 200);
    return {
      status: statuses.at(-1),
      headers: { etag: '"1"', vary, 'set-cookie': cookies },
      body: pageOf(user ?? 'guest', ['/', '/a', '/b']),
    };
  });
  const dir = tempDir();
  async function crawl(signIn: SignIn, user: string, mode?: Mode) {
    const titles = new Set<string | null>();
    const spider = Spider.create({
      getSite: () => Site.me().setRetryTimes(0).setCycleRetryTimes(0),
      process: (page) => (titles.add(page.getHtml().css('title', 'text').get()), followAll(page)),
    })
      .setLogger(createLogger({ level: 'silent' }))
      .addPipeline({ process() {} })
      .setDownloader(new CachingDownloader(dir, { mode }));
    signIn(spider, url, `${user}-secret`);
    statuses.length = 0;
    await spider.run();
    return { titles: [...titles], statuses: [...statuses] };
  }
  const files = () => readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return {
    crawl,
    stored: () =>
      files()
        .map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'))
        .join(),
  };
}

const asGuest: SignIn = (spider, url) => spider.addUrl(url);
const loginForm = (url: string, password: string, csrf = '1') =>
  new Request(`${url}/login`).setRequestBody(HttpRequestBody.form({ password, csrf }));

describe.each<[string, SignIn]>([
  ["the Site's header", (spider, url, user) => spider.addUrl(url).getSite().addHeader('Authorization', user)],
  ["the Site's cookie", (spider, url, user) => spider.addUrl(url).getSite().addCookie('session', user)],
  ["the start URL's password", (spider, url, user) => spider.addUrl(url.replace('//', `//me:${user}@`))],
  ['a form', (spider, url, user) => spider.addRequest(loginForm(url, user))],
  ['a link', (spider, url, user) => spider.addUrl(`${url}/login?key=${user}`)],
  ...Object.entries<(request: Request, user: string) => Request>({
    header: (request, user) => request.addHeader('Authorization', `Bearer ${user}`),
    'hashed password': (request, user) => request.addCookie('password-hash', user),
    cookie: (request, user) => request.addCookie('who', user),
    parameter: (request, user) => request.setUrl(`${request.getUrl()}?t=${user}&v=${Date.now()}&ts=${Math.random()}`),
    'signed header': (request, user) => request.addHeader('Authorization', `HMAC ${user}:${randomUUID()}`),
    'AWS signature': (request, user) =>
      request.addHeader('Authorization', `AWS4-HMAC-SHA256 Credential=${user}, Signature=${randomUUID()}`),
  }).map(([name, sign]): [string, SignIn] => [
    `a middleware's ${name}`,
    (spider, url, user) =>
      spider.addUrl(url).addMiddleware({ intercept: (request, next) => next(sign(request.clone(), user)) }),
  ]),
  [
    'a cookie that is put into the jar',
    (spider, url, user) =>
      spider.addUrl(url).addMiddleware({
        open: (task) => task.getCookies().store(url, [`session=${user}`]),
        intercept: (request, next) => next(request),
      }),
  ],
])('users who are known by %s', (_, signIn) => {
  test('each get their own pages in every mode, and no credential is stored', async () => {
    const { crawl, stored } = await setUp('Accept-Encoding');
    await crawl(signIn, 'alice');
    expect((await crawl(signIn, 'bob', 'offline')).titles).toEqual([]);
    expect((await crawl(asGuest, '', 'replay')).titles).toEqual(['guest']);
    expect((await crawl(signIn, 'bob')).titles).toEqual(['bob']);
    for (const mode of ['revalidate', 'replay', 'offline'] as const) {
      const { titles, statuses } = await crawl(signIn, 'alice', mode);
      expect([titles, new Set(statuses)]).toEqual([['alice'], new Set(mode === 'revalidate' ? [304] : [])]);
    }
    expect(stored()).not.toContain('secret');
  });
});

describe.each<[string, SignIn]>([
  ['a redirect', (spider, url, user) => spider.addUrl(`${url}/go-${user}`)],
  ['a start page', (spider, url, user) => spider.addUrl(`${url}/as-${user}`)],
  [
    'a side request',
    (spider, url, user) =>
      spider.addUrl(url).addMiddleware({
        open: (task) => task.fetch(new Request(`${url}/hello?u=${user}`)),
        intercept: (request, next) => next(request),
      }),
  ],
])('a session that %s begins', (_, signIn) => {
  test('keeps its pages from other sessions and from guests, and has them again itself', async () => {
    const { crawl } = await setUp('Accept-Encoding');
    await crawl(signIn, 'alice');
    expect((await crawl(signIn, 'alice')).statuses.slice(-3)).toEqual([304, 304, 304]);
    expect((await crawl(asGuest, '', 'offline')).titles).toEqual([]);
    for (const mode of ['revalidate', 'replay'] as const) {
      for (const user of ['bob', 'alice']) expect((await crawl(signIn, user, mode)).titles).toEqual([user]);
      expect((await crawl(asGuest, '', mode)).titles).toEqual(['guest']);
    }
  });
});

test('a session that a followed link begins gets no 304 for the pages of another', async () => {
  const { url } = await serve(({ path, headers }) => {
    const [, user] = /^\/switch\?to=(.*)/.exec(path) ?? [];
    if (user) return { headers: { 'set-cookie': `session=${user}` }, body: pageOf('switched', ['/mine']) };
    return { status: headers['if-none-match'] ? 304 : 200, headers: { etag: '"1"' }, body: headers.cookie ?? '' };
  });
  const dir = tempDir();
  for (const user of ['alice', 'bob']) {
    const texts: string[] = [];
    await Spider.create({
      process(page) {
        if (texts.push(page.getRawText()) === 1) page.addTargetRequest(`/switch?to=${user}`);
        followAll(page);
      },
    })
      .addPipeline({ process() {} })
      .setDownloader(new CachingDownloader(dir))
      .addUrl(url)
      .run();
    expect(texts.at(-1)).toBe(`session=${user}`);
  }
});

test('a list of pages that each give a session replays whole, whichever comes first', async () => {
  const { url } = await serve(({ path }) => ({ headers: { 'set-cookie': `sid=${randomUUID()}` }, body: path }));
  const dir = tempDir();
  const urls = Array.from({ length: 30 }, (_, n) => `${url}/p?n=${n}`);
  const crawl = (mode: Mode, threads: number) =>
    Spider.create({ process() {} })
      .setPipelines([{ process() {} }])
      .setDownloader(new CachingDownloader(dir, { mode }))
      .thread(threads)
      .startUrls(urls)
      .run();
  for (const [recording, replaying] of [
    [8, 1],
    [1, 8],
  ]) {
    await crawl('revalidate', recording);
    expect(await crawl('offline', replaying)).toMatchObject({ fromCache: 30, failed: 0 });
  }
});

test("a middleware's login is sent each time, and its one-time token does not make a new user", async () => {
  const { crawl } = await setUp();
  const signIn: SignIn = (spider, url, user) =>
    spider.addUrl(url).addMiddleware({
      open: (task) => task.fetch(loginForm(url, user, randomUUID())),
      intercept: (request, next) => next(request),
    });
  await crawl(signIn, 'alice');
  expect(await crawl(signIn, 'bob')).toEqual({ titles: ['bob'], statuses: [200, 200, 200, 200] });
  expect(await crawl(signIn, 'alice')).toEqual({ titles: ['alice'], statuses: [200, 304, 304, 304] });
  expect(await crawl(signIn, 'alice', 'replay')).toEqual({ titles: ['alice'], statuses: [200] });
});

test('a replayed login has its session for the pages that are missing', async () => {
  const { crawl } = await setUp();
  await crawl((spider, url, user) => spider.addRequest(loginForm(url, user)).setMaxPages(1), 'alice', 'replay');
  const rest = await crawl((spider, url, user) => spider.addRequest(loginForm(url, user)), 'alice', 'replay');
  expect(rest).toEqual({ titles: ['alice'], statuses: [200, 200, 200] });
});

test('tracking cookies do not make a new user, even across a resume', async () => {
  const { crawl } = await setUp();
  await crawl(asGuest, '');
  const state = tempDir();
  const stored =
    (pages: number): SignIn =>
    (spider, url) =>
      spider.addUrl(url).setScheduler(new FileCacheQueueScheduler(state)).setMaxPages(pages);
  expect([(await crawl(stored(1), '')).statuses, (await crawl(stored(9), '')).statuses]).toEqual([[304], [304, 304]]);
});

describe('what a middleware adds', () => {
  const using =
    (intercept: (user: string) => Middleware['intercept']): SignIn =>
    (spider, url, user) =>
      spider.addUrl(url).addMiddleware({ intercept: intercept(user) });

  test('does not make another page', async () => {
    const { crawl } = await setUp();
    const signing = using(
      () => (request, next) =>
        next(
          request
            .clone()
            .setUrl(`${request.getUrl()}?signature=${randomUUID()}`)
            .addHeader('x-signature', randomUUID()),
        ),
    );
    await crawl(signing, '');
    expect(await crawl(signing, '', 'offline')).toEqual({ titles: ['guest'], statuses: [] });
  });

  test("counts if the response's Vary names it", async () => {
    const { crawl, stored } = await setUp();
    const bearer = using((user) => (request, next) => next(request.clone().addHeader('Authorization', user)));
    await crawl(bearer, 'alice');
    expect((await crawl(bearer, 'alice')).statuses).toEqual([304, 304, 304]);
    expect((await crawl(bearer, 'bob')).titles).toEqual(['bob']);
    expect((await crawl(bearer, 'alice', 'replay')).titles).toEqual(['alice']);
    expect(stored()).not.toContain('secret');
  });

  test('is sent when the middleware asks again', async () => {
    const { crawl } = await setUp('Accept');
    const renewing = using((user) => async (request, next) => {
      const page = await next(request);
      return page.getRawText().includes('guest') ? next(request.clone().addHeader('Authorization', user)) : page;
    });
    for (const mode of ['replay', 'offline'] as const)
      expect((await crawl(renewing, 'alice', mode)).titles).toEqual(['alice']);
  });
});
