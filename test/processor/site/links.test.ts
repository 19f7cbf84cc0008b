import { Page, Request, Site, SiteProcessor, type SiteProcessorOptions } from 'silkline';
import { describe, expect, test } from 'vitest';
import { pageOf } from '../../support/server.js';

const SITE = 'http://shop.test';
function linksIn(body: string, options: SiteProcessorOptions = {}, init: Page['init'] = {}) {
  const page = new Page(new Request(`${SITE}/`).putExtra('depth', 1), { body, ...init });
  new SiteProcessor(options).process(page);
  return page.getTargetRequests().map((link) => link.getUrl().replace(SITE, ''));
}
const followed = (links: string[], options?: SiteProcessorOptions, init?: Page['init']) =>
  linksIn(pageOf('', links), options, init);

test.each([
  '<frameset><frame src=to.html></frameset>',
  '<frameset><noframes><a href=to.html>x</a></noframes></frameset>',
  '<iframe src=to.html#top></iframe>',
  '<iframe srcdoc="<a href=to.html>x</a>"></iframe>',
  '<link rel="Next nofollow" href=to.html>',
  '<link rel=alternate hreflang=de href=to.html>',
  '<body><noscript><a href="to.html">x</a></noscript>',
  '<noscript><iframe src=to.html></iframe></noscript>',
  '<map><area href=to.html></map>',
  '<object data=to.html></object>',
  '<embed type=text/html src=to.html>',
  '<svg><a xlink:href=to.html></a></svg>',
  '<meta http-equiv=refresh content="60; url=to.html">',
  '<select onchange="location=this.value"><option value=0><option value=to.html></select>',
])('%s leads to a page', (html) => expect(linksIn(html)).toEqual(['/to.html']));

test('styles, feeds, scripts and forms do not', () => {
  const html = `<link rel=stylesheet href=a.css><link rel=alternate hreflang=en type=application/rss+xml href=feed>
    <script src=a.js></script><form action=buy><select><option value=/x></select></form><iframe src=about:blank></iframe>`;
  expect(linksIn(html)).toEqual([]);
});

test('a Link header pages through answers of any type', () => {
  const headers = { 'content-type': 'application/json', link: '</api>; rel="self", </?page=2>; rel="next"' };
  expect(linksIn('[]', {}, { headers })).toEqual(['/?page=2']);
});

test('deny wins over follow, and a file is followed only if a pattern names its extension', () => {
  const links = ['/a/1', '/a/old/2', '/b', '/a/x.zip', '/a/x.pdf'];
  expect(followed(links, { follow: ['/a/', '\\.pdf$'], deny: ['/old/'] })).toEqual(['/a/1', '/a/x.pdf']);
});

test('dropParam takes parameters off, with allPages too', () => {
  const links = ['/a?sort=up&id=1', '/a?id=1&ref_x=2', '/b?f%5B%5D=1', '/c;sort=1?resort=1', '/d?sort=1;q=a;b'];
  const dropParam = ['sort', 'ref_*', 'f[]'];
  expect(followed(links, { dropParam, allPages: true })).toEqual(['/a?id=1', '/b', '/c?resort=1', '/d?q=a;b']);
});

describe('spelling', () => {
  const token = (n: number) => String(n).padStart(32, 'a');

  test.each([
    ['/%7Eu', '/~u'],
    ['/p?', '/p'],
    ['/p?&a=1&', '/p?a=1'],
    ['/p;jsessionid=A1.node?a=1', '/p?a=1'],
    ['/p?PHPSESSID=1&a=b+c&utm_source=x&fbclid=y', '/p?a=b+c'],
    [`/(S(${token(1)}))/p`, '/p'],
  ])('%s is %s, unless allPages is set', (written, usual) => {
    expect(followed([written])).toEqual([usual]);
    expect(followed([written], { allPages: true })).toEqual([written]);
  });

  test('what may name a page is left alone', () => {
    const links = ['/a%2Fb?q=%26%2541', '/p;v=2', '/talk?session_id=12', '/p?ref=main', '/p?x', '/p?x='];
    expect(followed(links)).toEqual(links);
  });

  test('sid is a session when it rides on most links, but not when it tells them apart', () => {
    expect(followed([1, 2, 3].map((n) => `/t?n=${n}&sid=${token(n)}`))).toEqual(['/t?n=1', '/t?n=2', '/t?n=3']);
    const stories = [1, 2].flatMap((n) => [`/story?sid=${token(n)}`, `/comments?sid=${token(n)}`]);
    expect(followed(stories)).toEqual(stories);
  });
});

test('a path that repeats itself is cut', () => {
  const kept = ['/a/b/a/b/', '/django/django/tree/django/', '/2001/01/01/01/01/', '/p?n[]=1&n[]=1&n[]=1'];
  const cut = ['/a/b/a/b/a/b/', '/x/x/x/x/', '/a/b/a/a/c/a/', '/p?n=1&n=1&n=1'];
  expect(followed([...kept, ...cut])).toEqual(kept);
  expect(followed(cut, { allPages: true })).toEqual(cut);
});

describe('a logout link', () => {
  const site = Site.me().addHeader('Cookie', 'id=1');

  test.each([
    '<a href=/logout>x</a>',
    '<a href=/users/sign_out>x</a>',
    '<a href="/login.php?action=logout&nonce=1">x</a>',
    '<a href="/index.php?title=Special%3AUserLogout">x</a>',
    '<a href=/Account/LogOff.aspx>x</a>',
    '<a href=/session/destroy>x</a>',
    '<a href=/x?do=7> Log out (admin)</a>',
    '<a href=/x>Abmelden</a>',
    '<a href=/x><img alt="Sign out"></a>',
    '<a href=/x title=ログアウト></a>',
  ])('such as %s is left out only by a crawl that carries a login', (html) => {
    expect(linksIn(html, { allPages: true, follow: ['.'] }, { site })).toEqual([]);
    expect(linksIn(html, {}, { site: Site.me().addHeader('Accept-Language', 'de') })).toHaveLength(1);
  });

  test('is not a page that speaks of one', () => {
    const html = '<a href=/help/how-to-log-out>How to log out</a><a href=/blogout>x</a><a href=/catalog-outlet>x</a>';
    expect(linksIn(html, {}, { site })).toHaveLength(3);
  });
});
