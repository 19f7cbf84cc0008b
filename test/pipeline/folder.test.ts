import { hash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FolderPipeline, Request, ResultItems } from 'silkline';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { read, taskOf } from './support.js';

const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(dir, name)).isFile())
    .sort();

/** Writes pages that are given as a URL, which may follow a method, and their items. */
async function write(dir: string, ...pages: [string, ...object[]][]) {
  const output = new FolderPipeline(dir);
  await output.open(taskOf());
  for (const [target, ...items] of pages) {
    const [url, method = 'GET'] = target.split(' ').reverse();
    const page = { url, key: hash('sha256', `${method} ${url} `).slice(0, 24) };
    for (const fields of items) output.process(Object.assign(new ResultItems(new Request(url), fields), { page }));
    await output.flush([page]);
  }
  return filesIn(dir);
}

test.each([
  ['https://shop.test/', /^shop\.test\/index\.json$/],
  ['https://shop.test/docs/intro.html', /^shop\.test\/docs\/intro\.html\.json$/],
  ['http://shop.test:8080/docs/', /^shop\.test\+8080\/docs\/index\.json$/],
  ['https://shop.test/wiki/Caf%C3%A9?page=2', /^shop\.test\/wiki\/café_page_2~[\da-f]{16}\.json$/],
])('the file of %s follows its URL', async (url, name) => {
  expect(await write(tempDir(), [url, {}])).toEqual([expect.stringMatching(name)]);
});

test('no two rows meet in any file system, and none leaves the folder', async () => {
  const paths = `/ /index /index/ /a /A /a/ /a// //a /a/b /A/b /a/index /a.json /a.json/b /a.md/b /a.json.draft/b /a+2 /a? /a?x=1
    /a?X=1 /a%2Fb /..%2F..%2Fup /%2e%2e%5cup /.../x /a./b /a%20/b /con /CON.txt /nul/x /com1.a/x /a:b /a* /%00 /%ff /-rf /.git/config
    /%C3%A9 /e%CC%81 /${'x'.repeat(300)} /${'x'.repeat(301)} ${'/deep'.repeat(300)} ${`/${'%F0%A0%80%80'.repeat(90)}`.repeat(3)}`;
  const urls = paths.split(/\s+/).map((path) => `https://shop.test${path}`);
  urls.push('POST https://shop.test/a', 'http://shop.test/a', 'http://shop.test:8/a', 'https://shop.test:8/a');
  urls.push('https://[::1]/a', 'https://con/a', 'https://shop.test./a');
  const dir = tempDir();
  const pages = urls.map((url): [string, ...object[]] => [url, { url }, { url }, { markdown: url }]);
  const names = await write(join(dir, 'out'), ...pages);
  expect(new Set(names.map((name) => name.normalize().toLowerCase())).size).toBe(urls.length * 3);
  expect(readdirSync(dir)).toEqual(['out']);
  const isBad = (part: string) =>
    /[<>:"\\|?*\p{Cc}]|^[.-]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/iu.test(part) ||
    Buffer.byteLength(part) > 255;
  expect(names.filter((name) => name.length > 200 || name.split('/').some(isBad))).toEqual([]);
});

test('a page that comes again replaces its files, and leaves none of its old ones', async () => {
  const dir = tempDir();
  await write(dir, ['https://shop.test/a', { n: 1 }, { n: 2 }, { n: 3 }], ['https://shop.test/b', { n: 4 }]);
  expect(await write(dir, ['https://shop.test/a', { markdown: 'new' }])).toEqual([
    'shop.test/a.md',
    'shop.test/b.json',
  ]);
});

test('crawled text stays text in the front matter', async () => {
  const dir = tempDir();
  const fields = { title: 'a\n---\nb: !!js "c" #\u2028\x85', no: 'no', 'og:x': ['1', 2], date: new Date(0), by: null };
  await write(dir, ['https://shop.test/a', { ...fields, markdown: '# A' }]);
  expect(read(join(dir, 'shop.test/a.md'))).toBe(String.raw`---
title: "a\n---\nb: !!js \"c\" #\u2028\u0085"
"no": "no"
"og:x": ["1",2]
date: "1970-01-01T00:00:00.000Z"
by: null
---

# A
`);
});

test('the command writes to a folder that is named with a slash, or that exists', async () => {
  const site = await serve(({ path }) => pageOf(path, ['/a', '/a/', '/a/b']));
  const cwd = tempDir();
  for (const target of ['out/', 'out'])
    expect((await cli(['crawl', site.url, '--all-pages', '-o', target], { cwd })).code).toBe(0);
  const folder = join(cwd, `out/127.0.0.1+${site.port}`);
  expect(filesIn(folder).map((name) => [name, JSON.parse(read(join(folder, name))).title])).toEqual([
    ['a.json', '/a'],
    ['a/b.json', '/a/b'],
    ['a/index.json', '/a/'],
    ['index.json', '/'],
  ]);
});
