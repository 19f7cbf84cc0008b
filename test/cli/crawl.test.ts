import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'cheerio';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startDemoSite } from '../../examples/demo-site.js';
import { cli, expectRefusal, folderOf, jsonLines, rowsOf } from '../support/cli.js';
import { freshDatabase, hasDatabase } from '../support/databases.js';
import { needs } from '../support/needs.js';
import { pageOf, serve } from '../support/server.js';
import { treePage } from '../support/sites.js';
import { tempDir } from '../support/temp.js';

const MANUAL = '/usr/share/doc/postgresql-doc-15/html';
const serveTree = (size: number) => serve(({ path }) => treePage(path, size));

describe('silkline crawl', () => {
  it('prints a row for each page within the limit, and stays on the site', async () => {
    const other = await serve(() => 'other', { host: '127.0.0.2' });
    const site = await serve(({ path }) =>
      path === '/' ? pageOf('Home', ['/t1', other.url, '/a.zip']) : treePage(path, 99),
    );
    const { code, stdout, stderr } = await cli(['crawl', site.url, '--level-limit', '2']);
    expect(jsonLines(stdout)).toEqual([
      { url: `${site.url}/`, depth: 1, status: 200, title: 'Home' },
      { url: `${site.url}/t1`, depth: 2, status: 200, title: '1' },
    ]);
    expect(code).toBe(0);
    expect(other.hits).toEqual([]);
    expect(stderr).toMatch(/^Finished: 2 pages, 2 items in /);
    expect(stderr).toMatch(/Pages by depth\n {2}1 {2}1 {2}█+\n {2}2 {2}1 {2}█+/);
    expect(stderr).toMatch(/depth +2 .*\n +offsite +1 /);
    expect(stderr).toContain('raise --level-limit');
  });

  it('adds fields from CSS and XPath, and narrows the links with --follow', async () => {
    const body = '<h1>A <b>bold</b> one</h1><a href="mailto:a@b.c" id="m" data-x="<i>">mail</a>';
    const site = await serve(() => pageOf('T', ['/keep/1', '/drop/1']) + body);
    const css = ['text=h1', 'id=a[href*="@b"]@id', 'first=a@abs:href', 'none=.missing'];
    const xpath = ['element=//h1', 'attribute=//a[@id="m"]/@data-x', 'links=count(//a)'];
    const fields = [...css.flatMap((field) => ['--css', field]), ...xpath.flatMap((field) => ['--xpath', field])];
    const rows = await rowsOf(['crawl', site.url, '--follow', 'keep/\\d', ...fields]);
    expect(site.paths()).toEqual(['/', '/keep/1']);
    expect(rows[0]).toMatchObject({ text: 'A bold one', id: 'm', first: `${site.url}/keep/1`, none: null });
    expect(rows[0]).toMatchObject({ element: 'A bold one', attribute: '<i>', links: '3' });
  });

  it.each([
    [['--order', 'lifo'], '0 2 6 5 1 4 3'],
    [['--depth-priority', '-1'], '0 1 3 4 2 5 6'],
    [['--start-depth', '0', '--level-limit', '1'], '0 1 2'],
    [['--max-pages', '4'], '0 1 2 3'],
  ])('takes %j', async (flags, titles) => {
    const site = await serveTree(7);
    const rows = await rowsOf(['crawl', `${site.url}/t0`, '--threads', '1', ...flags]);
    expect(rows.map((row) => row.title).join(' ')).toBe(titles);
  });

  it('gives the same rows with worker threads, from sitemaps too', async () => {
    const site = await startDemoSite();
    onTestFinished(() => site.close());
    const command = ['crawl', site.url, '--sitemap', '--css', 'price=.price'];
    const sorted = async (flags: string[]) =>
      (await rowsOf([...command, ...flags])).sort((a, b) => a.url.localeCompare(b.url));
    const rows = await sorted([]);
    expect(rows).toHaveLength(12);
    expect(rows[0]).toMatchObject({ depth: 1, title: 'Silk scarf', price: '$10.00' });
    expect(await sorted(['--workers', '2'])).toEqual(rows);
  });

  it.each(['0', '2'])('narrows the pages of a sitemap with --follow, but not its index (%s workers)', async (count) => {
    const entries = (tag: string, paths: string[]) =>
      paths.map((path) => `<${tag}><loc>${site.url}${path}</loc></${tag}>`).join('');
    const site = await serve(({ path }) => {
      if (path === '/sitemap.xml') return `<sitemapindex>${entries('sitemap', ['/part.xml'])}</sitemapindex>`;
      if (path === '/part.xml') return `<urlset>${entries('url', ['/shop/1', '/blog/1'])}</urlset>`;
      return pageOf(path, ['/shop/2', '/blog/2']);
    });
    const rows = await rowsOf([
      'crawl',
      `${site.url}/sitemap.xml`,
      '--sitemap',
      '--follow',
      '/shop/',
      '--workers',
      count,
    ]);
    expect(rows.map((row) => row.title)).toEqual(['/shop/1', '/shop/2']);
    expect(await cli(['crawl', `${site.url}/sitemap.xml`, '--sitemap', '--follow', '/news/'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--follow matches'),
    });
  });

  it('sends the headers and the User-Agent, and reads the charset, that it is given', async () => {
    const site = await serve(() => ({ body: Buffer.from('<title>caf\xe9</title>', 'latin1') }));
    const headers = ['--header', 'Cookie: a=1', '--header', 'cookie: b=2', '--user-agent', 'Mine/1'];
    const [row] = await rowsOf(['crawl', site.url, '--charset', 'latin1', ...headers]);
    expect(row.title).toBe('café');
    expect(site.hits.at(-1)!.headers).toMatchObject({ cookie: 'a=1; b=2', 'user-agent': 'Mine/1' });
  });

  it('leaves the gap of --sleep between requests', async () => {
    const site = await serveTree(3);
    await rowsOf(['crawl', `${site.url}/t0`, '--sleep', '300']);
    expect(site.hits.at(-1)!.at - site.hits.at(-3)!.at).toBeGreaterThan(300);
  });

  it('goes through --proxy', async () => {
    const site = await serve(() => pageOf('direct'));
    const proxy = await serve(({ path }) => (path.endsWith('robots.txt') ? 404 : pageOf(path)));
    const [row] = await rowsOf(['crawl', site.url, '--proxy', proxy.url]);
    expect(row.title).toBe(`${site.url}/`);
  });

  it('replays a cache without the network', async () => {
    const [site, cwd] = [await serveTree(3), tempDir()];
    const command = ['crawl', `${site.url}/t0`, '--threads', '1', '--cache', 'cache'];
    const rows = await rowsOf(command, { cwd });
    const hits = site.hits.length;
    expect(await rowsOf([...command, '--cache-mode', 'offline'], { cwd })).toEqual(rows);
    expect([rows.length, site.hits.length]).toEqual([3, hits]);
  });

  it.runIf(needs(existsSync('/usr/bin/chromium'), 'chromium'))('renders pages with --browser', async () => {
    const script = `setTimeout(() => (document.body.innerHTML = '<p id="late">here</p>'), 200)`;
    const site = await serve(() => `<body><script>${script}</script>`);
    const [row] = await rowsOf(['crawl', site.url, '--browser', '--wait-for', '#late', '--css', 'late=#late']);
    expect(row.late).toBe('here');
  });

  it.runIf(needs(existsSync(`${MANUAL}/index.html`), 'postgresql-doc-15')).each([2, 3])(
    'delivers exactly the pages of the PostgreSQL manual within %i levels',
    async (limit) => {
      const files = new Set(readdirSync(MANUAL).map((file) => `/${file}`));
      const site = await serve(({ path }) => (files.has(path) ? { body: readFileSync(MANUAL + path) } : 404));
      const expected = new Map<string, string>();
      const depths = new Map([['/index.html', 1]]);
      for (const [path, depth] of depths) {
        const $ = load(readFileSync(MANUAL + path, 'utf8'));
        expected.set(site.url + path, $('title').first().text().replace(/\s+/g, ' ').trim());
        for (const link of depth < limit ? $('a[href]') : []) {
          const { origin, pathname } = new URL(link.attribs.href, site.url + path);
          if (origin === site.url && files.has(pathname) && !depths.has(pathname)) depths.set(pathname, depth + 1);
        }
      }
      const rows = await rowsOf(['crawl', `${site.url}/index.html`, '--level-limit', String(limit)]);
      expect(expected.size).toBeGreaterThan(100);
      expect(rows).toHaveLength(expected.size);
      expect(new Map(rows.map(({ url, title }) => [url, title.replace(/\s+/g, ' ')]))).toEqual(expected);
    },
  );
});

describe('outputs', () => {
  it('writes each -o, and nothing to stdout', async () => {
    const [site, cwd] = [await serveTree(3), tempDir()];
    expect(await rowsOf(['crawl', `${site.url}/t0`, '-o', 'a.jsonl', '-o', 'a.csv', '-o', 'a.db'], { cwd })).toEqual(
      [],
    );
    expect(jsonLines(readFileSync(join(cwd, 'a.jsonl'), 'utf8'))).toHaveLength(3);
    expect(readFileSync(join(cwd, 'a.csv'), 'utf8')).toContain(`url,depth,status,title\r\n${site.url}/t0,1,200,0`);
    expect(readFileSync(join(cwd, 'a.db'), 'latin1')).toContain(`${site.url}/t2`);
  });

  it.runIf(hasDatabase('postgres'))('upserts into the table and on the key that it is given', async () => {
    const [site, database] = [await serveTree(3), await freshDatabase('postgres')];
    await rowsOf([
      'crawl',
      `${site.url}/t0`,
      '-o',
      database.url,
      '--table',
      'by_depth',
      '--key',
      'depth,status',
      '--seen-times',
    ]);
    const rows = await database.rows('by_depth');
    expect(rows).toHaveLength(2);
    expect(Object.keys(rows[0]).join()).toMatch(/first_seen/);
  });

  it('keeps a file that holds data, unless told to replace it', async () => {
    const [site, cwd] = [await serveTree(1), folderOf({ 'a.jsonl': '{"old":1}\n' })];
    const command = ['crawl', `${site.url}/t0`, '-o', 'a.jsonl'];
    expectRefusal(await cli(command, { cwd }), 1, /a\.jsonl.*--replace/);
    expect([readFileSync(join(cwd, 'a.jsonl'), 'utf8'), site.hits]).toEqual(['{"old":1}\n', []]);
    await rowsOf([...command, '--replace'], { cwd });
    expect(jsonLines(readFileSync(join(cwd, 'a.jsonl'), 'utf8'))).toMatchObject([{ title: '0' }]);
  });
});

describe('exit codes', () => {
  const linkingTo = (...statuses: number[]) =>
    serve(({ path }) =>
      path === '/'
        ? pageOf(
            'Home',
            statuses.map((status) => `/${status}`),
          )
        : Number(path.slice(1)),
    );

  it.each([
    [[404, 410], [], 0, /^Finished: 1 page, 1 item, 2 failed.*HTTP_404 +1 /ms],
    [[404, 403], [], 3, /^Finished, with gaps/m],
    [[404, 403], ['--max-failures', '1'], 0, /HTTP_403/],
    [[], ['--min-items', '2'], 3, /expected at least 2 items, and got 1/],
    [[], ['--css', 'price=.price', '--min-fill', 'price=50%'], 3, /"price".*price +0% +never/s],
    [[], ['--min-items', '1', '--min-fill', 'title=1'], 0, /^Finished:/],
  ])('with links to %j and %j is %i', async (statuses, flags, exitCode, summary) => {
    const { code, stderr } = await cli(['crawl', (await linkingTo(...statuses)).url, ...flags]);
    expect(stderr).toMatch(summary);
    expect(code).toBe(exitCode);
  });

  it.each([
    ['/missing', [], /No items: .*answered 404/],
    ['/private', [], /No items: robots.txt disallows/],
    ['/hang', ['--timeout', '200', '--retries', '0'], /TIMEOUT/],
    ['/large', ['--max-size', '1KB'], /No items: /],
    ['/', ['--sitemap'], /No items: .*names no sitemap/],
  ])('is 1 when the start URL is %s, and says why', async (start, flags, why) => {
    const replies = {
      '/robots.txt': 'User-agent: *\nDisallow: /private',
      '/large': 'x'.repeat(2000),
      '/hang': new Promise<string>(() => {}),
    };
    const site = await serve(({ path }) => replies[path as keyof typeof replies], { robots: true });
    const { code, stdout, stderr } = await cli(['crawl', site.url + start, ...flags]);
    expect(stderr).toMatch(why);
    expect([code, stdout]).toEqual([1, '']);
  });

  it('passes robots.txt over with --ignore-robots', async () => {
    const site = await serve(() => 'User-agent: *\nDisallow: /', { robots: true });
    expect(await rowsOf(['crawl', site.url, '--ignore-robots'])).toHaveLength(1);
  });
});
