import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'cheerio';
import { describe, expect, it, vi } from 'vitest';
import { cli, folderOf, jsonLines, rowsOf, startCli } from '../support/cli.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { ARTICLES, canonical, NOINDEX, range, wikiPage } from '../support/wiki.js';

describe('a crawl of a wiki', () => {
  it('is judged alike on worker threads, and its summary groups the URLs by shape', async () => {
    const site = await serve(({ path }) => wikiPage(path));
    const { stdout, stderr } = await cli(['crawl', site.url, '--workers', '2']);
    expect(jsonLines(stdout)).toHaveLength(41);
    expect(site.paths()).toHaveLength(71);
    expect(stderr).toMatch(/pages +items +skipped +failed\n +40 +40 +0 +0 +\/wiki\/\*\n/);
    expect(stderr).toMatch(/ 6 +0 +34 +0 +\/index\.php\?title=\*&action=edit\n/);
    expect(stderr).toContain('(noindex, shape), add --all-pages.');
  });

  it('loses and doubles no row when it is killed', async () => {
    const site = await serve(({ path }) => new Promise((reply) => setTimeout(reply, 30, wikiPage(path))));
    const [cwd, command] = [tempDir(), ['crawl', site.url, '--state', 'state', '-o', 'rows.jsonl', '--threads', '2']];
    const { child, ended } = startCli(command, { cwd });
    await vi.waitFor(() => expect(site.hits.length).toBeGreaterThan(30), { timeout: 60_000, interval: 5 });
    child.kill('SIGKILL');
    await ended;
    await rowsOf(command, { cwd });
    const rows = jsonLines(readFileSync(join(cwd, 'rows.jsonl'), 'utf8'));
    expect(rows.map(({ url }): string => url.replace(site.url, '')).sort()).toEqual(['/', ...ARTICLES].sort());
  });
});

it('the summary of --markdown blames no selector for an author or date that the site does not give', async () => {
  const site = await serve(() => '<p>A page with no author, date or language.</p>');
  expect((await cli(['crawl', site.url, '--markdown'])).stderr).not.toContain('selector');
  const { stderr } = await cli(['crawl', site.url, '--markdown', '--css', 'author=.byline']);
  expect(stderr).toContain('Empty in every row: author. ');
});

it('status --json and the report give the shapes, sample rows and failures', async () => {
  const pages = {
    '/': pageOf('<b>Home</b>', ['/item/1', '/item/2', '/item/3', '/a.zip', ...range(120).map((n) => `/gone/${n}`)]),
    '/item/1': `${pageOf('One')}<p>1,234`,
    '/item/2': `${canonical('/item/1')}${pageOf('One')}<p>1,234`,
    '/item/3': NOINDEX,
  };
  const [site, cwd] = [await serve(({ path }) => pages[path as '/']), tempDir()];
  const { stderr } = await cli(['crawl', site.url, '--state', 's', '--threads', '1', '--css', 'n:number=p'], { cwd });
  expect(stderr).toContain('Empty in every row: n.');
  expect(stderr).toMatch(/ambiguous-number +2 /);

  const host = site.url.replace('http://', '');
  const status = JSON.parse((await cli(['status', 's', '--json'], { cwd })).stdout);
  expect(status).toMatchObject({ stage: 'finished', pages: 3, items: 2, skipped: { copy: 1, noindex: 1, binary: 1 } });
  expect(status.shapes).toEqual({
    [`${host}/`]: { pages: 1, items: 1, skipped: 0, failed: 0 },
    [`${host}/item/#`]: { pages: 2, items: 1, skipped: 1, failed: 0 },
    [`${host}/*.zip`]: { pages: 0, items: 0, skipped: 1, failed: 0 },
    [`${host}/gone/#`]: { pages: 0, items: 0, skipped: 0, failed: 120 },
  });
  expect(status.failures).toHaveLength(120);
  expect(status.failures[0]).toMatchObject({ code: 'HTTP_404', referrer: `${site.url}/` });

  const $ = load((await cli(['report', 's', '-o', '-'], { cwd })).stdout);
  const cells = (row: string) => Array.from($(`${row} td`), (cell) => $(cell).text());
  expect(cells('#shapes tbody tr:first-child')).toEqual(['/item/#', '2', '1', '1', '0']);
  expect(cells('#samples tbody tr:first-child')).toEqual([`${site.url}/`, '1', '200', '<b>Home</b>', '']);
});

describe('a calendar with no end', () => {
  const serveCalendar = (link: (month: number) => string) =>
    serve(({ path }) => pageOf(path, ['/about', '/news/2024/', link(Number(/\d+/.exec(path)?.[0] ?? 3000) + 1)]));

  it.each([
    ['/cal.php?month=*&view=grid', (month: number) => `/cal.php?month=${month}&view=grid`],
    ['/#/#/', (month: number) => `/${month}/01/`],
  ])('at %s is named, with a --deny that ends it', async (shape, link) => {
    const site = await serveCalendar(link);
    const { stderr } = await cli(['crawl', site.url, '--max-pages', '150']);
    expect(stderr).toContain(`${shape} is taking over, with 98% of the pages`);
    const [, pattern] = /add --deny '(.*)'/.exec(stderr)!;
    const rows = await rowsOf(['crawl', site.url, '--deny', pattern]);
    expect(rows.map(({ title }): string => title).sort()).toEqual(['/', '/about', '/news/2024/']);
  });

  it('is named for any processor, without a flag that run lacks', async () => {
    const site = await serveCalendar((month) => `/cal/${month}`);
    const cwd = folderOf({
      'a.mjs': 'export default { process: (p) => p.addTargetRequests(p.getHtml().links().all()) }',
    });
    const { stderr } = await cli(['run', 'a.mjs', site.url, '--max-pages', '150'], { cwd });
    expect(stderr).toContain('/cal/# is taking over');
    expect(stderr).not.toContain('--deny');
  });
});

it('the summary and the report count blocks, and pages from the cache', async () => {
  const site = await serve(({ path }) => (path === '/' ? pageOf('Home', ['/a']) : 'challenge'));
  const spider = `import { BlockedError } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url))};
    export default { process(page) {
      if (page.getRawText() === 'challenge') throw new BlockedError('a challenge');
      page.addTargetRequests(page.getHtml().links().all());
    } }`;
  const cwd = folderOf({ 'a.mjs': spider });
  const command = ['run', 'a.mjs', site.url, '--retries', '0', '--cache', 'cache', '--cache-mode', 'replay'];
  await cli(command, { cwd });
  const { stderr } = await cli([...command, '--state', 's'], { cwd });
  expect(stderr).toMatch(/1 page, 0 items, 1 from the cache, 1 failed.*\nBlocked\n +by 127\.0\.0\.1:\d+ +1\n/s);
  const $ = load((await cli(['report', 's', '-o', '-'], { cwd })).stdout);
  expect([$('#blocks th').text(), $('dl').text()]).toEqual([
    site.url.replace('http://', 'by '),
    expect.stringContaining('From the cache1'),
  ]);
});
