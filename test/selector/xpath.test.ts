import { DOMParser } from '@xmldom/xmldom';
import fc from 'fast-check';
import { checkSelector, Html } from 'silkline';
import { describe, expect, it } from 'vitest';
import { SEED } from '../support/seed.js';
import xpath from 'xpath';

const one = fc.constantFrom;
const join = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((texts) => texts.join(''));

const { element } = fc.letrec<{ element: string }>((tie) => ({
  element: fc
    .tuple(
      one('a', 'b', 'c'),
      one('', ' k="1"', ' k="2" j="x"'),
      fc.array(
        fc.oneof({ maxDepth: 3 }, one('1', '2', '7', '<a/>', '<b k="3">4</b>'), tie('element'), tie('element')),
        { maxLength: 4 },
      ),
    )
    .map(([name, attributes, children]) => `<${name}${attributes}>${children.join('')}</${name}>`),
}));

const AXES = [
  '',
  '',
  'descendant::',
  'descendant-or-self::',
  'parent::',
  'ancestor::',
  'ancestor-or-self::',
  'following-sibling::',
  'preceding-sibling::',
  'following::',
  'preceding::',
  'self::',
];
const { expression } = fc.letrec<Record<string, string>>((tie) => ({
  predicate: fc.oneof(
    { maxDepth: 2, depthIdentifier: 'xpath' },
    one(
      '1',
      '2',
      'last()',
      'last()-1',
      'position()>1',
      '2>=position()',
      'position()>1 and position()<4',
      'position() mod 2=0',
      '@k',
      "@k='1'",
      '@k>1',
      '@k!=2',
      '.=4',
      'number(@k)',
      '@k=//b/@k',
    ),
    tie('relative'),
    join('not(', tie('relative'), ')'),
    join('count(', tie('relative'), ')', one('=1', '>1', '')),
    join(tie('relative'), one('=', '!='), one('4', "'1'", '../*')),
    join('contains(', tie('relative'), ",'1') or @j"),
  ),
  predicates: fc
    .array(join('[', tie('predicate'), ']'), { maxLength: 2, depthIdentifier: 'xpath' })
    .map((all) => all.join('')),
  step: join(one(...AXES), one('a', 'b', '*', '*', 'node()', 'text()'), tie('predicates')),
  relative: fc.oneof(tie('step'), join(tie('step'), one('/', '//'), tie('step'))),
  path: join(one('//', '//*/', '/*/'), tie('relative'), one('', '', '/@k', '/@*', '/..')),
  expression: fc.oneof(
    join('(', tie('path'), ')'),
    join('(', tie('path'), '|', tie('path'), ')', tie('predicates')),
    join(one('count(', 'string(', 'name(', 'boolean(', 'string-length('), tie('path'), ')'),
  ),
}));

function shown(result) {
  if (!Array.isArray(result)) return [String(result)];
  return result.map((node) => node.nodeValue ?? node.toString());
}

describe('XPath 1.0', () => {
  it('agrees with the xpath package', () => {
    const agrees = (content, text) => {
      const xml = `<r>${content.join('')}</r>`;
      const expected = shown(xpath.select(text, new DOMParser().parseFromString(xml, 'text/xml') as never));
      const html = new Html(xml, undefined, { xml: true });
      expect(html.xpath(text).all()).toEqual(expected);
      expect(html.xpath(text).get()).toBe(expected[0] ?? null);
    };
    fc.assert(fc.property(fc.array(element, { minLength: 2, maxLength: 3 }), expression, agrees), {
      seed: SEED,
      numRuns: 2000,
    });
  });

  it.each([
    ["substring('12345', 1.5, 2.6)", '234'],
    ["substring('12345', 0 div 0, 3)", ''],
    ["substring('😀ab', 2)", 'ab'],
    ["translate('--aaa--', 'abc-', 'ABC')", 'AAA'],
    ["concat(substring-before('1999/04', '/'), substring-after('1999/04', '/'))", '199904'],
    ['round(-1.5) + floor(2.7) * ceiling(0.2) - -5 mod 2', '2'],
    ['1 div 10000000', '0.0000001'],
    ['1 div 0', 'Infinity'],
    ["number('1e3')", 'NaN'],
    ['sum(//p) > //p', 'true'],
    ["id('b')/text()", '3'],
    ["count(//p[lang('en')])", '2'],
  ])('evaluates %s', (text, expected) => {
    expect(new Html('<html lang=en-GB><p>2<p id=b>3').xpath(text).get()).toBe(expected);
  });

  it.each([
    ['//a[@href', 10],
    ["//a[@b='c]", 8],
    ['//a/sibling::b', 5],
    ['//a[nope(.)]', 5],
    ['//a]', 4],
    ['count(1)', 7],
    ["//a[@b~='(']", 9],
  ])('points at the fault in %s', (text, column) => {
    expect(() => checkSelector('xpath', text)).toThrow(new RegExp(`at column ${column}$`));
  });
});

describe("Xsoup's tests of attributes", () => {
  const html = new Html(`<p id=k class="a b " n=7>x</p><p id=main class="post-body 2col" n=07><main>k</main></p>
    <div id=main><main>m</main>d</div><div id=m><name>m</name>e</div>
    <a href="/p/7?q=1" type=" text/html">l</a><a href="http://b.test/8.pdf" type="application/ld+json">n</a>`);

  it.each([
    ['//p[@id=k]/text()', ['x']],
    ['//div[@id=main]/text()', ['d']],
    ['//div[@id=name]/text()', ['e']],
    ['//p[@id!=k]/@id', ['main']],
    ['//p[@class=post-body and @class=2col]/@id', ['main']],
    ['//p[not(@class=a b)]/@id', ['main']],
    ['//p[@n=7]/@id', ['k', 'main']],
    ['//p[@id=k]/@missing', ['']],
    ['//a[@type=text/html or @type=application/ld+json]/text()', ['l', 'n']],
    ['//a[@href=/p/7?q=1]/text()', ['l']],
    ['//a[@href^=http://]/text()', ['n']],
    ["//a[@href$='.pdf' or @href*=none]/text()", ['n']],
    ['//a[@href~=\\d\\.pdf]/text()', ['n']],
    ['//p[contains(@class, post)]/@id', ['main']],
    ['//div[starts-with(@id, name)]/text()', ['e']],
    ["//p[@class='a b']/text()", ['x']],
    ["//p[@id=' k ']/text()", ['x']],
    ["//a/regex('@href','\\d+')", ['7', '8']],
    ["//a/regex('@href','(\\d)\\.','1')", ['8']],
  ])('reads %s', (text, expected) => {
    expect(html.xpath(text).all()).toEqual(expected);
  });
});

describe('XPath on XML', () => {
  const feed = new Html(
    `<?xml version="1.0"?><feed xmlns="urn:atom" xmlns:dc="urn:dc"><entry><link>/a</link><pubDate>today</pubDate>
    <dc:creator Role="x">Li</dc:creator><summary>1 <![CDATA[<b>2</b>]]> &amp; 3</summary></entry></feed>`,
    undefined,
    { xml: true },
  );

  it.each([
    ['/feed/entry/link/text()', ['/a']],
    ['//pubDate/text() | //pubdate/text()', ['today']],
    ['//dc:creator/@Role', ['x']],
    ["//*[local-name()='creator' and namespace-uri()='urn:dc']/text()", ['Li']],
    ['namespace-uri(//entry)', ['urn:atom']],
    ['/feed/namespace::dc', ['urn:dc']],
    ['//summary/text()', ['1 <b>2</b> & 3']],
    ['//summary//text()', ['1 <b>2</b> & 3']],
    ['//summary', ['<summary>1 <![CDATA[<b>2</b>]]> &amp; 3</summary>']],
  ])('reads %s', (text, expected) => {
    expect(feed.xpath(text).all()).toEqual(expected);
  });

  it('selects from HTML held in a text', () => {
    expect(feed.xpath('//summary/text()').css('b', 'text').all()).toEqual(['2']);
  });
});
