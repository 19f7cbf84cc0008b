import { setTimeout as sleep } from 'node:timers/promises';
import { BrowserDownloader, type BrowserDownloaderOptions, type Page, Spider } from 'silkline';
import { describe, expect, test } from 'vitest';
import { hasChromium, resultOf, script, scripted, serveAll } from '../support/chromium.js';
import { redirectTo, serve } from '../support/server.js';
import { quickSite, range } from './support.js';

/** Renders each URL in turn. */
async function render(urls: string[], options: BrowserDownloaderOptions = {}, site = quickSite().setRetryTimes(0)) {
  const pages: Page[] = [];
  const warnings: string[] = [];
  const ignore = () => {};
  const stats = await Spider.create({ getSite: () => site, process: (page) => void pages.push(page) })
    .setLogger({ warn: (text) => warnings.push(text), error: ignore, info: ignore, debug: ignore })
    .setDownloader(new BrowserDownloader(options))
    .startUrls(urls)
    .run();
  return { pages, stats, warnings: warnings.filter((text) => !text.includes('sandbox')) };
}

const itemsOf = (page: Page) => page.getHtml().css('li').all().length;
const list = (markup: string, trigger: string) => `<!doctype html><style>li { height: 300px }</style>${markup}<script>
  let n = 0, busy = false;
  async function load() {
    if (busy || n === null) return;
    busy = true;
    const { next } = await (await fetch('/items?' + n)).json();
    document.querySelector('ul').insertAdjacentHTML('beforeend', '<li>item'.repeat(5));
    [n, busy] = [next, false];
  }
  load(); ${trigger}</script>`;
const ON_SCROLL = 'onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 100 && load()';
const serveLists = (pages: Record<string, string>, last = 3, failing = -1) =>
  serve(({ path }) => {
    const n = Number(path.split('?')[1]);
    return pages[path] ?? (n === failing ? 503 : JSON.stringify({ n, next: n < last ? n + 1 : null }));
  });

describe.runIf(hasChromium())('a page in Chromium', { timeout: 120_000 }, () => {
  test('is scrolled to its end, however it notices scrolling', async () => {
    const lists = {
      '/window': list('<ul></ul>', ON_SCROLL),
      '/footer': list(
        '<ul></ul><hr><footer style="height: 3000px"></footer>',
        `new IntersectionObserver(([e]) => e.isIntersecting && setTimeout(load, 200)).observe(document.querySelector('hr'))`,
      ),
      '/box': list(
        '<div id=box style="height: 400px; overflow: auto"><ul></ul></div>',
        'box.onscroll = () => box.scrollTop + 500 > box.scrollHeight && load()',
      ),
    };
    const { url } = await serveLists(lists);
    const { pages, stats } = await render(
      Object.keys(lists).map((path) => url + path),
      { scroll: true },
    );
    expect([pages.map(itemsOf), stats.skipped]).toEqual([[20, 20, 20], {}]);
    expect(pages[0].getResponses().map((response) => [response.getUrl().get(), response.getJson().toObject()])).toEqual(
      range(4).map((n) => [`${url}/items?${n}`, { n, next: n < 3 ? n + 1 : null }]),
    );
  });

  test('is scrolled while only the height of a box grows', async () => {
    const { url } = await serveLists(
      {
        '/': `<!doctype html><div id=box style="height: 400px; overflow: auto"><div id=rows></div></div><script>
        let n = 0, busy = false;
        async function load() {
          if (busy || n === null) return;
          busy = true;
          rows.style.height = (n + 1) * 1000 + 'px';
          [n, busy] = [(await (await fetch('/items?' + n)).json()).next, false];
        }
        load(); box.onscroll = () => box.scrollTop + 410 > box.scrollHeight && load()</script>`,
      },
      5,
    );
    expect((await render([url], { scroll: true })).pages[0].getResponses()).toHaveLength(6);
  });

  test('is pressed until it stops growing, past a match that is hidden, dead or a link', async () => {
    const buttons = '<b hidden>More</b><b>More</b><a href=/away><b>More</b></a><b onclick=load()>Load more</b>';
    const { url } = await serveLists({ '/': list(`<ul></ul>${buttons}`, '') }, 2);
    const { pages } = await render([url], { click: 'b:contains(more)', waitFor: 'li:contains(item)' });
    expect(pages.map(itemsOf)).toEqual([15]);
  });

  test('that has no end, or whose list breaks off, gives what it has and says so', async () => {
    const endless = await serveLists({ '/': list('<ul></ul>', ON_SCROLL) }, Infinity);
    const broken = await serveLists({ '/': list('<ul></ul>', ON_SCROLL) }, 9, 2);
    const { pages, stats, warnings } = await render(
      [endless.url, broken.url],
      { scroll: true },
      quickSite().setTimeOut(12_000),
    );
    expect([itemsOf(pages[0]) > 10, itemsOf(pages[1]), stats.skipped]).toEqual([true, 10, { 'cut-short': 2 }]);
    expect(warnings).toEqual([
      expect.stringContaining('--timeout'),
      expect.stringContaining('answered 503'),
      expect.stringContaining('/items failed'),
    ]);
  });

  test('is read after its short timers, frames and workers', async () => {
    const late = {
      '/timer': 'await new Promise((done) => setTimeout(done, 800)); await fetch("/slow")',
      '/chain': 'for (let i = 0; i < 3; i++) await new Promise((done) => setTimeout(done, 50))',
      '/frames': 'for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame)',
      '/database': 'await new Promise((done) => (indexedDB.open("a").onsuccess = done))',
      '/clock': '(function tick() { setTimeout(tick, 100) })(); setInterval(() => {}, 50)',
    };
    const { url } = await serve(({ path }) =>
      path in late ? scripted(`${late[path as '/timer']}; result = 'done'`) : sleep(700, 'slow'),
    );
    const { pages, warnings } = await render(Object.keys(late).map((path) => url + path));
    expect([pages.map(resultOf), warnings]).toEqual([range(5).map(() => 'done'), []]);
  });

  test('follows redirects and posts forms as plain Chromium does', async () => {
    const post = (action: string) =>
      `<form method=post action=${action}><input name=a value=é></form><script>document.forms[0].submit()</script>`;
    const { url } = await serve(
      ({ path, headers, body }) =>
        ({
          '/module': '<body><script type=module src=/main.js></script>',
          '/main.js': redirectTo('/v2/main.js'),
          '/v2/main.js': script('import text from "./dep.js"; document.body.innerHTML = `<p>${text}`'),
          '/v2/dep.js': script('export default "imported"'),
          '/cookie': scripted('const r = await fetch("/set"); result = `${r.redirected} ${await r.text()}`'),
          '/set': redirectTo('/echo', 302, { 'set-cookie': 'hop=1' }),
          '/echo': headers.cookie,
          '/form': post('/in/answer'),
          '/in/answer': `<a href=next></a>${scripted(`result = '${body}'`)}`,
          '/form2': post('/moves'),
          '/moves': redirectTo('/thanks', 303),
          '/thanks': '<p>thanks',
        })[path],
    );
    const { pages } = await render(['/module', '/cookie', '/form', '/form2'].map((path) => url + path));
    expect(pages.map(resultOf)).toEqual(['imported', 'true hop=1', 'a=%C3%A9', 'thanks']);
    expect([pages[2].getUrl().get(), pages[2].getHtml().links().get()]).toEqual([`${url}/in/answer`, `${url}/in/next`]);
  });

  test('keeps its frames and calls within robots.txt, on any origin', async () => {
    const other = await serveAll(
      { '/robots.txt': 'User-agent: *\nDisallow: /no', '/frame': scripted('fetch("/no/inner"); fetch("/yes")') },
      '127.0.0.2',
    );
    const site = await serveAll({
      '/robots.txt': 'User-agent: *\nDisallow: /no',
      '/': `<script src=/no/app.js></script><iframe src=/no/frame></iframe><iframe src=${other.url}/frame></iframe>`,
      '/no/app.js': script('fetch("/no/data?key=1"); fetch("/hop")'),
      '/hop': redirectTo('/no/hop'),
    });
    const { warnings } = await render([site.url]);
    expect([site, other].map(({ hits }) => hits.map(({ path }) => path))).toEqual([
      ['/robots.txt', '/', '/no/app.js', '/hop'],
      ['/robots.txt', '/frame', '/yes'],
    ]);
    expect(warnings.map((text) => new URL(text.split(' ')[0]).pathname).sort()).toEqual([
      '/no/data',
      '/no/frame',
      '/no/hop',
      '/no/inner',
    ]);
  });

  test('is given to act, which may lead on to another document', async () => {
    const { url } = await serve(({ path }) =>
      path.startsWith('/find') ? scripted('result = location.search') : '<form action=/find><input name=q></form>',
    );
    const { pages, stats } = await render([`${url}/tea`, `${url}/fails`], {
      async act(tab, request) {
        if (request.getUrl().endsWith('fails')) throw new Error('no such button');
        await tab.fill('input', 'tea');
        await tab.press('input', 'Enter');
      },
    });
    expect([pages.map(resultOf), stats.failedByCode]).toEqual([['?q=tea'], { ACT_FAILED: 1 }]);
  });

  test('finds nothing that an earlier page stored', async () => {
    const code = `
      const databases = await indexedDB.databases();
      result = JSON.stringify([localStorage.length, sessionStorage.length, name, document.cookie, databases, await caches.keys(), history.length < 3]);
      await new Promise((done) => (indexedDB.open('a').onsuccess = done));
      await caches.open('a');
      (onpagehide = () => { localStorage.a = sessionStorage.a = window.name = 'a'; document.cookie = 'a=1' })()`;
    const { url } = await serve(() => scripted(code));
    const site = quickSite().setDisableCookieManagement(true);
    const { pages } = await render(
      range(8).map((n) => `${url}/${n}`),
      { waitFor: 'p' },
      site,
    );
    expect(pages.map(resultOf)).toEqual(range(8).map(() => '[0,0,"","",[],[],true]'));
  });

  test('shares only the scripts that are the same for all, and counts the bytes that were sent', async () => {
    const scripts: Record<string, object> = {
      '/file.js': { 'last-modified': new Date(0).toUTCString() },
      '/unmarked.js': {},
      '/secret.js': { 'cache-control': 'no-store' },
      '/private.js': { 'cache-control': 'private, max-age=600' },
      '/varies.js': { 'cache-control': 'max-age=600', vary: 'Cookie' },
    };
    const markup = Object.keys(scripts)
      .map((path) => `<script src=${path}></script>`)
      .join('');
    const server = await serve(({ path }) =>
      path in scripts
        ? script('// 10 long', scripts[path])
        : { headers: { 'set-cookie': `user=${path[1]}` }, body: markup },
    );
    const { stats } = await render(['/a1', '/a2', '/b1'].map((path) => server.url + path));
    const times = Object.keys(scripts).map((path) => server.paths().filter((asked) => asked === path).length);
    expect([times, stats.bytes]).toEqual([[1, 2, 3, 3, 2], 3 * markup.length + 110]);
  });
});

test('the options are checked at once', () => {
  expect(() => new BrowserDownloader({ click: 'b[' })).toThrow('b[');
  expect(() => new BrowserDownloader({ scroll: 'yes' as never })).toThrow('scroll');
  expect(() => new BrowserDownloader({ act: 'click' as never })).toThrow('act');
});
