import { join } from 'node:path';
import { Site, Task } from 'silkline';
import { describe, expect, test } from 'vitest';
import { folderOf } from '../support/cli.js';
import { recordingSpider } from '../support/crawl.js';
import { pageOf, serve } from '../support/server.js';

const asBytes = (text: string) => Buffer.from(text).toString('latin1');

test('a path with an escape and a value that ends in the byte A0 come back as they were set', async () => {
  const { url, hits } = await serve(() => ({
    headers: { 'set-cookie': ['a=1; Path=/My%20App', asBytes('city=Città; Path=/'), 'here=1'] },
    body: Buffer.from(pageOf('', ['/My%20App/2'])),
  }));
  await recordingSpider().spider.addUrl(`${url}/My%20App/1`).run();
  expect(hits.at(-1)?.headers.cookie?.split('; ').sort()).toEqual(['a=1', asBytes('city=Città'), 'here=1']);
});

test.each([
  [0, 1],
  [1, 0],
])('two blocked answers that are undone in the order %i, %i leave the earlier cookie', (...order) => {
  const jar = new Task().getCookies();
  jar.store('http://shop.test/', ['id=good']);
  const undo = ['id=bad1', 'id=bad2'].map((line) => jar.store('http://shop.test/', [line]));
  for (const index of order) undo[index]();
  expect(jar.headerFor('http://shop.test/')).toBe('id=good');
});

test("the Site's headers go to the start URL's port only", async () => {
  const other = await serve(() => 'page');
  const { url, hits } = await serve(() => pageOf('', [other.url]));
  await recordingSpider({ site: Site.me().addHeader('Authorization', 'hush').addCookie('c', '1') })
    .spider.addUrl(url)
    .run();
  const secretsOf = ({ headers }: (typeof hits)[0]) => [headers.authorization, headers.cookie];
  expect(secretsOf(hits[1])).toEqual(['hush', 'c=1']);
  expect(other.hits.flatMap(secretsOf)).toEqual(Array(4).fill(undefined));
});

describe('a cookies.txt', () => {
  const CURL = [
    '# Netscape HTTP Cookie File',
    '',
    '#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\ta b=c',
    '127.0.0.1\tFALSE\t/app\tFALSE\t99999999999\tapp\tCittà',
    '127.0.0.1\tFALSE\t/\tFALSE\t0\tempty\t',
    '127.0.0.1\tFALSE\t/ap\tFALSE\t0\tpath\tno',
    '127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tno',
    '127.0.0.1\tFALSE\t/\tTRUE\t0\tsecure\tno',
    '.shop.test\tTRUE\t/\tFALSE\t0\tforeign\tno',
    '',
  ].join('\n');
  const siteWith = (content: string | Uint8Array) =>
    Site.me().addCookiesFrom(join(folderOf({ 'c.txt': content }), 'c.txt'));

  test.each<[string, string | Uint8Array]>([
    ['as curl saves it', CURL],
    ['with a BOM and CRLF', `\ufeff${CURL.replaceAll('\n', '\r\n')}`],
    ['in UTF-16', Buffer.from(`\ufeff${CURL}`, 'utf16le')],
    ['with spaces for tabs', CURL.replaceAll('\t', '    ')],
    ['with ports and no expiry times', CURL.replaceAll('127.0.0.1', '127.0.0.1:8080').replaceAll('\t0\t', '\t\t')],
  ])('is read %s', async (_, content) => {
    const { url, hits } = await serve(() => 'page');
    await recordingSpider({ site: siteWith(content) })
      .spider.addUrl(`${url}/app/1`)
      .run();
    expect(hits[1].headers.cookie).toBe(asBytes('app=Città; session=a b=c; empty='));
  });

  test.each([
    ['[{"name":"a","value":"hush"}]', /is JSON/],
    ['# none\n', /holds no cookie/],
    ['# one\nsession=hush', /^(?!.*hush).*line 2/],
    ['shop.test\tFALSE\t/\tFALSE\t1\ta\tb', /has expired/],
  ])('%j is refused', (content, message) => {
    expect(() => siteWith(content)).toThrow(message);
  });
});

test('a Crawl-delay binds only the agents that it follows', async () => {
  const robots = 'User-agent: *\nCrawl-delay: 0.01\n\nUser-agent: other\nCrawl-delay: 500';
  const { url } = await serve(({ path }) => (path === '/robots.txt' ? robots : 'page'), { robots: true });
  expect(
    (
      await recordingSpider()
        .spider.addUrl(url)
        .run({ signal: AbortSignal.timeout(20_000) })
    ).pages,
  ).toBe(1);
});
