import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  AxiosDownloader,
  BlockedError,
  BrowserDownloader,
  CachingDownloader,
  createLogger,
  LoginMiddleware,
  type Page,
  Request,
  SimpleProxyProvider,
  Spider,
} from 'silkline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasChromium, resultOf, scripted, serveAll } from '../support/chromium.js';
import { cli, expectRefusal, folderOf, jsonLines, rowsOf } from '../support/cli.js';
import { httpProxy } from '../support/proxy.js';
import { hasRedis, startRedis } from '../support/redis.js';
import { redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { crawl, quickSite } from './support.js';

const ROUTES = `<a href="#/a"></a><a href="#!b?utm_x=é"></a><a href="#top"></a><a href="/moved"></a>${scripted('result = location.hash')}`;
const serveRoutes = () => serveAll({ '/': ROUTES, '/moved': redirectTo('/#/c', 301) });
const ROUTE_ROWS = ['', '#!b?utm_x=%C3%A9', '#/a', '#/c'];
const FETCHES = scripted('result = await (await fetch("/api", { method: "POST", body: "hush" })).text()');
const quiet = (process: (page: Page) => unknown, site = quickSite()) =>
  Spider.create({ process, getSite: () => site }).setLogger(createLogger({ level: 'silent' }));

describe.runIf(hasChromium())('a crawl with Chromium', { timeout: 120_000 }, () => {
  const resumesRoutes = async (...state: string[]) => {
    const { url, paths } = await serveRoutes();
    const cwd = tempDir();
    const command = ['crawl', url, '--browser', '--css', 'hash=p', '--threads', '1', '-o', 'rows.jsonl', ...state];
    await cli([...command, '--max-pages', '2'], { cwd });
    await rowsOf(command, { cwd });
    const rows = jsonLines(readFileSync(join(cwd, 'rows.jsonl'), 'utf8'));
    expect(rows.map((row) => `${row.url} ${row.hash ?? ''}`).sort()).toEqual(
      ROUTE_ROWS.map((route) => `${url}/${route} ${route}`).sort(),
    );
    expect(new Set(paths())).toEqual(new Set(['/', '/moved']));
  };

  test('takes routes for pages, across a resume from a file', () => resumesRoutes('--state', 'state'));

  test.runIf(hasRedis())('takes routes for pages, across a resume from Redis', async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    await resumesRoutes('--redis', redis.url, '--name', 'routes');
  });

  test('takes routes for pages in the library, but only with the browser', async () => {
    const { url } = await serveRoutes();
    const process = (page: Page) => page.addTargetRequests(page.getHtml().links().regex('.*#.*').all());
    const byName = await crawl(new Request(url).setDownloader('browser'), { process });
    expect(byName.pages.map((page) => resultOf(page) ?? '').sort()).toEqual(ROUTE_ROWS.slice(0, 3));
    const starts = [`${url}/#/a`, `${url}/#/b`];
    expect((await crawl(starts, { process })).pages.map((page) => page.getUrl().get())).toEqual([`${url}/`]);
    const spider = quiet((page) => page.putField('hash', resultOf(page))).setDownloader(new BrowserDownloader());
    onTestFinished(() => spider.close());
    expect((await spider.getAll(starts)).map((item) => item.get('hash'))).toEqual(['#/a', '#/b']);
  });

  test('gives responses to a worker thread, through a middleware that clones', async () => {
    const { url } = await serveAll({ '/': FETCHES, '/api': '{"a":1}' });
    const cwd = folderOf({
      'spider.mjs': `import { Spider } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url).href)};
        import { isMainThread } from 'node:worker_threads';
        const process = (page) => page.getResponses().forEach((response) =>
          page.addItem({ isMainThread, method: response.getRequest().getMethod(), ...response.getJson().toObject() }));
        export default Spider.create({ process }).addMiddleware({ intercept: (request, next) => next(request.clone()) });`,
    });
    expect(await rowsOf(['run', 'spider.mjs', url, '--browser', '--workers', '1'], { cwd })).toEqual([
      { isMainThread: false, method: 'POST', a: 1 },
    ]);
  });

  test('replays responses from the cache, but not for other options', async () => {
    const { url, hits } = await serveAll({ '/': FETCHES, '/api': 'data' });
    const dir = tempDir();
    const run = (mode: 'replay' | 'offline', options = {}) =>
      crawl(url, { downloader: new CachingDownloader(dir, { mode, downloader: new BrowserDownloader(options) }) });
    await run('replay');
    const [response] = (await run('offline')).pages[0].getResponses();
    expect([response.getRawText(), String(response.getRequest().getRequestBody()?.getBody()), hits.length]).toEqual([
      'data',
      'hush',
      3,
    ]);
    for (const options of [{ scroll: true }, { click: 'b' }, { waitFor: 'p' }, { act() {} }])
      expect((await run('offline', options)).codes).toEqual(['NOT_CACHED']);
  });

  test.each(['default', 'by name'])('rests a blocked proxy, with the browser as the %s', async (how) => {
    let asked = 0;
    const { url } = await serve(() => (asked++ === 0 ? '<p>blocked' : '<p>page'));
    const proxies = [await httpProxy(), await httpProxy()];
    const http = new AxiosDownloader().setProxyProvider(SimpleProxyProvider.from(...proxies.map((proxy) => proxy.url)));
    const requests = [1, 2, 3].map((n) => new Request(`${url}/${n}`).setDownloader('browser'));
    const process = (page: Page) => {
      if (resultOf(page) === 'blocked') throw new BlockedError();
    };
    const downloader = how === 'default' ? new BrowserDownloader({ http }) : http;
    await crawl(requests, { downloader, process, site: quickSite().setObeyRobots(false) });
    expect(proxies.map((proxy) => proxy.asked.length).sort((a, b) => a - b)).toEqual([1, 3]);
  });

  test("logs in, and keeps a middleware's headers on the page's origin", async () => {
    const other = await serveAll({ '/': 'other' });
    const { url, hits } = await serve(({ path, method, headers }) => {
      if (method === 'POST') return redirectTo('/home', 303, { 'set-cookie': 'session=1; HttpOnly' });
      if (path === '/login') return '<form method=post><input name=user><input type=password name=password></form>';
      if (headers.cookie !== 'session=1') return 401;
      if (path === '/away') return redirectTo(other.url);
      const code = `await fetch('/away', { mode: 'no-cors' }); result = await (await fetch('/api')).text()`;
      return path === '/api' ? 'private' : `<a href=/logout>Log out</a>${path === '/home' ? '' : scripted(code)}`;
    });
    const results: unknown[] = [];
    await quiet((page) => results.push(resultOf(page)))
      .setDownloader(new BrowserDownloader({ waitFor: 'p' }))
      .addMiddleware(new LoginMiddleware({ url: `${url}/login`, fields: { user: 'ann', password: 'silk' } }))
      .addMiddleware({ intercept: (request, next) => next(request.clone().addHeader('x-key', 'k')) })
      .addUrl(url)
      .run();
    expect([results, hits.at(-1)?.headers['x-key']]).toEqual([['private'], 'k']);
    expect(other.hits.map(({ headers }) => headers['x-key'])).toEqual([undefined, undefined]);
  });

  test('lends a cookies.txt, and keeps cookies that end in the byte A0', async () => {
    const file = join(tempDir(), 'cookies.txt');
    writeFileSync(file, '127.0.0.1\tFALSE\t/api\tFALSE\t0\tsaved\tà\n');
    const { url } = await serve(({ path, headers }) =>
      path === '/api'
        ? Buffer.from(headers.cookie ?? '', 'latin1').toString()
        : {
            headers: path === '/1' ? { 'set-cookie': 'set=\xc3\xa0' } : {},
            body: Buffer.from(
              `<meta charset=utf-8>${scripted('result = await (await fetch("/api")).text(); document.cookie = "js=à"')}`,
            ),
          },
    );
    const site = quickSite().addCookiesFrom(file);
    const { pages } = await crawl([`${url}/1`, `${url}/2`], { site, downloader: new BrowserDownloader() });
    expect(pages.map((page) => resultOf(page)?.split('; ').sort().join())).toEqual([
      'saved=à,set=à',
      'js=à,saved=à,set=à',
    ]);
  });
});

test('chrome.exe is found on the PATH', async () => {
  const { url } = await serve(() => 'page');
  const PATH = folderOf({ 'chrome.exe': '' });
  expect((await cli(['crawl', url, '--browser'], { env: { PATH } })).stderr).toContain('chrome.exe did not start');
});

test('--scroll needs --browser', async () => {
  expectRefusal(await cli(['crawl', 'http://127.0.0.1:1/', '--scroll']), 2, /--scroll.*--browser/);
});
