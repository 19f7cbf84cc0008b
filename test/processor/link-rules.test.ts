import { LinkRules, type LinkRulesOptions, Page, Request } from 'silkline';
import { expect, test } from 'vitest';
import { pageOf } from '../support/server.js';

const SITE = 'http://shop.test';
const pathsOf = (options: LinkRulesOptions, html: string) =>
  new LinkRules(options).linksOf(Page.fromHtml(html, `${SITE}/`)).map((url) => url.replace(SITE, ''));

test('gives each http link once, without its fragment', () => {
  expect(pathsOf({}, pageOf('', ['/a#x', '/b', '/a', 'mailto:a@shop.test', 'javascript:go()']))).toEqual(['/a', '/b']);
});

test('a link must match an allow pattern and no deny pattern', () => {
  const html = pageOf('', ['/docs/a.html#top', '/docs/old/b.html', '/DOCS/c.html', '/blog/d', '/blog/e', '/shop']);
  const allow = ['/docs/.*\\.html$', /\/blog\//g];
  expect(pathsOf({ allow, deny: '/old/' }, html)).toEqual(['/docs/a.html', '/blog/d', '/blog/e']);
});

test('a region keeps to the links within it', () => {
  const html = '<nav><a href=/menu></a></nav><main><a href=/a></a></main><a class=next href=/b></a>';
  expect(pathsOf({ region: 'main, a.next' }, html)).toEqual(['/a', '/b']);
});

test('binary files are known by the end of the path alone', () => {
  const pages = ['/view?file=a.pdf', '/a.zip/', '/Node.js', 'http://files.zip/'];
  const html = pageOf('', ['/a.PDF', '/b.tar.gz?v=1.2', '/c.png#x', ...pages]);
  expect(pathsOf({}, html)).toEqual(pages);
  expect(pathsOf({ skipBinary: false }, html)).toHaveLength(7);
});

test('an answer that is not HTML has no links', () => {
  const page = new Page(new Request(SITE), { headers: { 'content-type': 'text/plain' }, body: '<a href=/a>' });
  expect(new LinkRules().linksOf(page)).toEqual([]);
});

test('a bad pattern, region or option is refused at once', () => {
  expect(() => new LinkRules({ allow: '(' })).toThrow('Bad URL pattern "("');
  expect(() => new LinkRules({ region: 'a[' })).toThrow('"a["');
  expect(() => new LinkRules({ allowed: 'x' } as never)).toThrow('no option "allowed"');
});
