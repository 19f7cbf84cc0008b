import { createServer } from 'node:net';
import { BrowserDownloader, CachingDownloader, Request, SimpleProxyProvider } from 'silkline';
import { describe, expect, test } from 'vitest';
import { hasChromium, resultOf, scripted, serveAll } from '../support/chromium.js';
import { httpProxy, listen } from '../support/proxy.js';
import { redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { crawl, PUBLIC, quickSite, stubNetwork } from './support.js';

describe.runIf(hasChromium())('in Chromium', () => {
  test('a whole crawl sees what scripts add, one hop at a time and within robots.txt', async () => {
    const server = await serveAll({
      '/robots.txt': 'User-agent: *\nDisallow: /secret',
      '/': '<img src="/logo.png"><script src="/old.js"></script>',
      '/old.js': redirectTo('/app.js'),
      '/app.js': {
        headers: { 'content-type': 'text/javascript' },
        body: `fetch('/links').then((r) => r.text()).then((t) => document.body.innerHTML = t)`,
      },
      '/links': ['moved', 'leaves', 'secret', 'gone', 'data', 'gbk'].map((path) => `<a href="/${path}"></a>`).join(''),
      '/moved': redirectTo('/a'),
      '/a': scripted('alert("hi"); result = navigator.userAgent'),
      '/leaves': '<script>location.href = "/secret2"</script>',
      '/data': { headers: { 'content-type': 'application/json' }, body: '{"a":1}' },
      '/gbk': {
        headers: { 'content-type': 'text/html' },
        body: Buffer.from('<meta charset=gb2312><p>\xf3\x77', 'latin1'),
      },
    });
    const { pages, paths, stats, codes } = await crawl(server.url, { downloader: new BrowserDownloader(), threads: 3 });
    const at = (path: string) => pages[paths.indexOf(path)];
    expect([paths.toSorted(), stats.skipped, codes]).toEqual([
      ['/', '/a', '/data', '/gbk'],
      { robots: 2 },
      ['HTTP_404'],
    ]);
    expect([resultOf(at('/a')), at('/data').getRawText(), resultOf(at('/gbk'))]).toEqual([
      expect.stringMatching(/^Silkline/),
      '{"a":1}',
      '體',
    ]);
    expect(server.paths().filter((path) => /secret|logo|^\/a$/.test(path))).toEqual(['/a']);
  });

  test('one request uses the browser by name, and cookies pass both ways', async () => {
    const server = await serve(({ path, headers, body }) => {
      if (path === '/') return { headers: { 'set-cookie': ['plain=1; HttpOnly', 'old=1'] } };
      if (path === '/api')
        return {
          headers: { 'set-cookie': ['api=1', 'more=1'] },
          body: `${headers.cookie?.split('; ').sort().join()} ${body}`,
        };
      if (path === '/last') return headers.cookie;
      const code = `document.cookie = 'js=1'; document.cookie = 'old=; Max-Age=0';
        result = await (await fetch('/api', { method: 'POST', body: 'sent' })).text()`;
      return { headers: { 'set-cookie': 'page=1' }, body: scripted(code) };
    });
    const next = [new Request('/app').setDownloader('browser').setWaitFor('p'), '/last'];
    const { pages } = await crawl(server.url, {
      site: quickSite().addCookie('site', '1'),
      process: (page) => page.addTargetRequest(next.shift()),
    });
    expect(resultOf(pages[1])).toBe('js=1,page=1,plain=1,site=1 sent');
    expect(pages[2].getRawText().split('; ').sort()).toEqual([
      'api=1',
      'js=1',
      'more=1',
      'page=1',
      'plain=1',
      'site=1',
    ]);
  });

  test('a page that sets a cookie in script and reloads is processed once', async () => {
    const { url } = await serve(({ headers }) =>
      headers.cookie ? '<p>in</p>' : '<script>document.cookie = "ok=1"; location.reload()</script>',
    );
    expect((await crawl(url, { downloader: new BrowserDownloader({ waitFor: 'p' }) })).pages.map(resultOf)).toEqual([
      'in',
    ]);
  });

  test('a long poll is given up once its page is read', async () => {
    let isClosed = false;
    const { url } = await serve(({ path }, response) => {
      if (path === '/') return scripted('fetch("/poll"); result = await (await fetch("/other")).text()');
      if (path === '/poll') response.writeHead(200).on('close', () => (isClosed = true));
      return 'done';
    });
    expect((await crawl(url, { downloader: new BrowserDownloader({ waitFor: 'p' }) })).pages.map(resultOf)).toEqual([
      'done',
    ]);
    await expect.poll(() => isClosed).toBe(true);
  });

  test('waits for a selector, within the deadline and the size limit', async () => {
    const { url } = await serveAll({
      '/late': scripted('await new Promise((done) => setTimeout(done, 900)); result = "late"'),
      '/never': '<div></div>',
      '/spins': '<script>for (;;);</script>',
      '/grows': scripted('result = "x".repeat(20000)'),
    });
    const downloader = new BrowserDownloader({ waitFor: 'p' });
    const site = quickSite().setRetryTimes(0).setMaxPageSize(10_000);
    const sound = await crawl([`${url}/late`, `${url}/grows`], { downloader, site, threads: 2 });
    expect([sound.pages.map(resultOf), sound.codes]).toEqual([['late'], ['TOO_LARGE']]);
    const { errors } = await crawl([`${url}/never`, `${url}/spins`], { downloader, site: site.setTimeOut(2000) });
    expect(errors).toMatchObject([{ code: 'TIMEOUT' }, { code: 'TIMEOUT' }]);
  });

  test("a public page's scripts reach no private address, and other hosts get none of the Site's headers", async () => {
    let contacts = 0;
    const direct = await listen(createServer((socket) => (contacts++, socket.destroy())));
    const targets = ['http://inside.test/a', '/hop', `http://127.0.0.1:${direct}/`, 'http://cdn.test/ok', '/ok'];
    const code = `
      const frame = Object.assign(document.createElement('iframe'), { src: 'http://inside.test/frame' });
      document.body.append(frame);
      window.open('http://127.0.0.1:${direct}/');
      await new Promise((done) => (new WebSocket('ws://127.0.0.1:${direct}/').onclose = done));
      const worker = new Worker(URL.createObjectURL(new Blob(["fetch('http://127.0.0.1:${direct}/').catch(() => {}).then(() => postMessage(1))"])));
      await new Promise((done) => (worker.onmessage = done));
      result = await Promise.all(${JSON.stringify(targets)}.map((url) => fetch(url, { mode: 'no-cors' }).then(() => 'loaded', () => 'blocked')))`;
    const server = await serveAll({ '/': scripted(code), '/hop': redirectTo('http://inside.test/b'), '/ok': 'ok' });
    const { downloader: http, dialled } = stubNetwork((name) => (name === 'inside.test' ? '10.0.0.5' : PUBLIC), {
      80: server.port,
    });
    const site = quickSite().addHeader('X-Key', 'k');
    const { pages } = await crawl('http://site.test/', {
      downloader: new BrowserDownloader({ http, waitFor: 'p' }),
      site,
    });
    expect(resultOf(pages[0])).toBe('blocked,blocked,blocked,loaded,loaded');
    expect([[...new Set(dialled)], contacts]).toEqual([[PUBLIC], 0]);
    const keys = server.hits
      .filter(({ path }) => path === '/ok')
      .map(({ headers }) => `${headers.host} ${String(headers['x-key'])}`);
    expect(keys.sort()).toEqual(['cdn.test undefined', 'site.test k']);
  });

  test('in a crawl that began on an intranet, only intranet pages may read it', async () => {
    const code = 'result = await fetch("http://inside.test/data").then((answer) => answer.text(), () => "blocked")';
    const { port } = await serveAll({ '/': `${scripted(code)}<a href="http://site.test/"></a>`, '/data': 'data' });
    const { downloader: http } = stubNetwork((name) => (name === 'inside.test' ? '10.0.0.5' : PUBLIC), { 80: port });
    const { pages } = await crawl('http://inside.test/', { downloader: new BrowserDownloader({ http, waitFor: 'p' }) });
    expect(pages.map(resultOf)).toEqual(['data', 'blocked']);
  });

  test("the built-in browser shares the default downloader's proxy and cache", async () => {
    const { url, hits } = await serveAll({
      '/': scripted('result = await (await fetch("/api")).text()'),
      '/api': 'data',
    });
    const proxy = await httpProxy();
    const downloader = stubNetwork(() => undefined).downloader.setProxyProvider(SimpleProxyProvider.from(proxy.url));
    const dir = tempDir();
    for (const mode of ['replay', 'offline'] as const) {
      const start = new Request(url).setDownloader('browser').setWaitFor('p');
      expect(
        (await crawl(start, { downloader: new CachingDownloader(dir, { mode, downloader }) })).pages.map(resultOf),
      ).toEqual(['data']);
    }
    expect([proxy.asked.length, hits.length]).toEqual([3, 3]);
  });
});

test('a browser that is missing is named, and not retried', async () => {
  const { url } = await serve(() => 'page');
  const { errors, stats } = await crawl(url, {
    downloader: new BrowserDownloader({ executablePath: '/nowhere/chromium' }),
  });
  expect(errors).toMatchObject([
    { code: 'BROWSER_UNAVAILABLE', message: expect.stringContaining('/nowhere/chromium') },
  ]);
  expect(stats.retries).toBe(0);
  expect(() => new BrowserDownloader({ waitFor: 'p[' })).toThrow('p[');
});
