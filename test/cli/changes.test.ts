import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, expectRefusal, rowsOf, startCli } from '../support/cli.js';
import { DATABASE_KINDS, freshDatabase, hasDatabase } from '../support/databases.js';
import { pageOf, type Reply, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);
const article = (title: string, text = 'The same.') => `${pageOf(title)}<pre>${text}</pre>`;

/** A front page that links to `count` articles. `pages` holds what a later night serves instead. */
async function setUp(count: number, output = 'site.db') {
  const paths = upTo(count).map((n) => `/a${n}`);
  const pages: Record<string, Reply | (() => Reply)> = { '/': pageOf('front', paths) };
  const site = await serve(({ path }) => {
    const reply = pages[path] ?? article(path);
    return typeof reply === 'function' ? reply() : reply;
  });
  const cwd = tempDir();
  const args = [
    'crawl',
    `${site.url}/`,
    '--css',
    'text=pre@markdown',
    '--state',
    'state',
    '-o',
    output,
    '--track-changes',
  ];
  return { site, paths, pages, cwd, args, night: (...more: string[]) => cli([...args, '--recrawl', ...more], { cwd }) };
}

test('the summary, silkline changes and the report say what changed, and keep crawled text harmless', async () => {
  const { site, paths, pages, cwd, night } = await setUp(5);
  const lines = upTo(9).map((n) => `line ${n}`);
  pages['/a1'] = article('/a1', lines.join('\n'));
  await night();
  Object.assign(pages, {
    '/': pageOf('front', [...paths.slice(1), '/fresh']),
    '/a0': 404,
    '/a1': article('/a1', lines.with(4, 'gone \x1b[2J\u202e &lt;script>').join('\n')),
    '/a2': article('$91'),
    '/a3': `<meta name="robots" content="noindex">${article('/a3')}`,
  });
  const { code, stderr } = await night();
  expect([code, stderr.split('\n').at(-2)]).toEqual([0, 'Changes: 1 new, 2 changed, 2 same, 1 gone']);

  const { stdout } = await cli(['changes', 'site.db'], { cwd });
  expect(stdout).toContain(`changed ${site.url}/a2\n  title: /a2 → $91\n`);
  expect(stdout).toContain('    …\n    line 3\n  - line 4\n  + gone \\u001b[2J\\u202e <script>\n    line 5\n    …\n');
  expect(stdout).toMatch(/\ngone \S+\/a0\n.*\n1 new, 2 changed, 1 gone\n$/s);
  const json = await cli(['changes', 'site.db', '--json'], { cwd });
  expect(json.stdout).not.toContain('\u202e');
  const changes = await rowsOf(['changes', 'site.db', '--json'], { cwd });
  expect(changes).toContainEqual({
    change: 'changed',
    key: { url: `${site.url}/a2` },
    before: { title: '/a2' },
    after: { title: '$91' },
  });
  expect(await rowsOf(['changes', 'site.db', '--json', '--since', '1h'], { cwd })).toHaveLength(10);

  const report = (await cli(['report', 'state', '-o', '-'], { cwd })).stdout;
  expect(report).toContain('1 new, 2 changed, 2 same, 1 gone');
  expect([report.includes('[2J\\u202e &#60;script&#62;'), report.includes('<script')]).toEqual([true, false]);
  await night();
  expect((await cli(['changes', 'site.db'], { cwd })).stdout).toMatch(/^No changes in the crawl of \d{4}-\S+\n$/);
});

test('a night on which most rows would go exits 3, until --max-gone allows it', async () => {
  const { paths, pages, night } = await setUp(3);
  await night();
  for (const path of paths) pages[path] = 404;
  expect(await night()).toMatchObject({ code: 3, stderr: expect.stringContaining('3 of the 4 rows') });
  expect(await night('--max-gone', '80%')).toMatchObject({ code: 0, stderr: expect.stringContaining('3 gone') });
});

test('what cannot be tracked or shown is refused in one line', async () => {
  const cwd = tempDir();
  const crawl = ['crawl', 'http://127.0.0.1:9/'];
  expectRefusal(await cli([...crawl, '--track-changes']), 2, /--track-changes needs a database/);
  expectRefusal(await cli([...crawl, '-o', 'x.db', '--max-gone', '1']), 2, /needs --track-changes/);
  expectRefusal(await cli(['changes', 'host=h password=hunter2']), 2, /^(?!.*hunter2).*name the database/);
  expectRefusal(await cli(['changes', 'x.db', '--since', '03/04/2026']), 2, /give a time such as/);
  expectRefusal(await cli(['changes', 'x.db'], { cwd }), 1, /no changes are recorded for table "items"/);
  expect(existsSync(join(cwd, 'x.db'))).toBe(false);
});

describe.each(DATABASE_KINDS)('on %s', (kind) => {
  test.runIf(hasDatabase(kind))('kills in the crawl and in its checks leave each change once', async () => {
    const db = await freshDatabase(kind);
    const { paths, pages, cwd, args, night } = await setUp(60, db.url);
    const key = kind === 'postgres' ? [] : ['--key', 'url'];
    await night(...key);
    pages['/'] = pageOf('front', paths.slice(10));
    for (const [n, path] of paths.entries()) pages[path] = n < 5 ? 404 : article(path, n % 2 ? 'Other.' : undefined);
    for (const [path, start] of [
      ['/a30', ['--recrawl']],
      ['/a55', []],
      ['/a3', []],
    ] as const) {
      const { child, ended } = startCli([...args, ...key, ...start, '--threads', '1', '--sleep', '15'], { cwd });
      const reply = pages[path] as Reply;
      pages[path] = () => (child.kill('SIGKILL'), (pages[path] = reply));
      expect((await ended).code).toBe(null);
    }
    const { code, stderr } = await cli([...args, ...key], { cwd });
    expect([code, stderr.split('\n').at(-2)]).toEqual([0, 'Changes: 0 new, 25 changed, 26 same, 5 gone']);
    const changes = await rowsOf(['changes', db.url, '--json']);
    expect([changes.length, new Set(changes.map((change) => change.key.url)).size]).toEqual([30, 30]);
  });
});
