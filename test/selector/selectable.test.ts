import { load } from 'cheerio';
import fc from 'fast-check';
import { checkSelector, Html, Json, PlainText, SelectorError } from 'silkline';
import { describe, expect, it } from 'vitest';
import { SEED } from '../support/seed.js';

describe('css', () => {
  const PAGE = `<div id=1 class="a b"><p id=2 lang=en-GB>One</p><p id=3 title="x y"><b id=4>Two</b></p><i id=5></i>
    <ul id=6><li id=7><a id=8 href="/p.PNG" rel=NEXT>x</a><li id=9 class=a><li id=10><input id=11 checked type=radio></ul></div>`;

  it.each([
    'div p',
    'div > *',
    'p + p',
    'p ~ *',
    '.a.b, li.a',
    '[title~=y]',
    '[lang|=en]',
    '[href^="/p"]',
    '[href$=".png" i]',
    '[rel=next]',
    'li:nth-child(odd)',
    'div > :nth-last-child(-n+2)',
    'p:last-of-type',
    'div :only-child',
    'div :empty',
    'div :not(p, li)',
    'div:has(> ul a)',
    'p:has(+ i)',
    ':is(p, li):has(*)',
    ':checked',
    'li:first',
    'ul li:last input',
    'P',
  ])('agrees with cheerio on %s', (selector) => {
    const expected = load(PAGE)(selector)
      .toArray()
      .map((element) => element.attribs.id);
    expect(expected).not.toEqual([]);
    expect(new Html(PAGE).css(selector, 'id').all()).toEqual(expected);
  });

  it.each([
    ['li:gt(0):lt(2)', ['9']],
    ['p:containsOwn(one)', ['2']],
    ['p:matches(^T\\w+$)', ['3']],
    ['a[href~=(?i)\\.(png|jpe?g)]', ['8']],
    ['li:nth-child(1 of .a)', ['9']],
  ])('reads %s', (selector, ids) => {
    expect(new Html(PAGE).css(selector, 'id').all()).toEqual(ids);
  });
});

describe('the states of form controls', () => {
  it.each([
    ['<select><option id=a><option id=b></select>', 'option:checked', ['a']],
    ['<select><optgroup disabled><option id=a></optgroup><option disabled><option id=b>', ':selected', ['b']],
    ['<select><option id=a selected><option id=b selected>', ':checked', ['b']],
    ['<select multiple><option id=a selected><option id=b selected><option>', ':checked', ['a', 'b']],
    ['<select size=2><option></select><select multiple><option>', ':checked', []],
    ['<input checked><input id=a type=CHECKBOX checked>', ':checked', ['a']],
    [
      '<input type=radio name=r checked><input id=a type=radio name=r checked><form><input id=b type=radio name=r checked>',
      ':checked',
      ['a', 'b'],
    ],
    ['<fieldset disabled><legend><input id=a></legend><fieldset><input></fieldset></fieldset>', ':enabled', ['a']],
    ['<select><optgroup id=a disabled><option id=b></select>', ':disabled', ['a', 'b']],
  ])('are those that a browser gives %s', (markup, selector, ids) => {
    expect(new Html(markup).css(selector, 'id').all()).toEqual(ids);
  });

  it('hold for an option that is selected on its own', () => {
    expect(new Html('<select><option>a<option>b').css('option').css(':checked', 'text').all()).toEqual(['a']);
  });
});

describe('a template', () => {
  const html = new Html('<p>a</p><template>b</template><div><template shadowrootmode=open>c</template></div>');

  it('is no part of the text that a reader sees, unless it is a shadow root', () => {
    expect(html.allText().get()).toBe('a c');
    expect(html.css('body', 'tidyText').get()).toBe('\na\nc');
    expect(html.css('body:contains(b)').match()).toBe(false);
  });

  it('gives its text when it is selected', () => {
    expect(html.css('template').allText().get()).toBe('b');
  });
});

describe('a piece of markup', () => {
  it('keeps rows and cells that have lost their table', () => {
    const html = new Html('<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>');
    expect(html.regex('<tr>.*?</tr>').css('td', 'text').all()).toEqual(['a', 'b', 'c']);
    expect(html.regex('<td>.*?</td>').xpath('//td/text()').all()).toEqual(['a', 'b', 'c']);
    expect(new Json('{"rows":"<!-- 1 --> <TR id=r><TH>h"}').jsonPath('rows').css('#r th', 'text').all()).toEqual(['h']);
  });

  it('gets no table that it does not need', () => {
    expect(new PlainText(['<p>a', '<table><tr><td>b']).css('table').nodes().length).toBe(1);
  });
});

describe('links', () => {
  it('resolves any href as the URL standard does, whatever was resolved before', () => {
    const piece = fc.constantFrom(
      'a',
      'b.html',
      '/',
      '//',
      '.',
      '..',
      '?',
      '#',
      ' ',
      '\n',
      'http:',
      'https://',
      'http://b.test/',
      'xn--',
      '0x1',
      '%2e',
      '\\',
      'é',
      '[',
      '`',
      ':',
    );
    const hrefs = fc.array(fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join('')));
    const bases = fc.constantFrom('http://a.test/d/1?q=/1#f', 'http://a.test/d/2', 'https://a.test', 'file:///d/e');
    const resolves = (all, base) => {
      const expected = all.flatMap((href) => {
        try {
          return new URL(href, base).href;
        } catch {
          return [];
        }
      });
      const html = new Html(all.map((href) => `<a href="${href}"></a>`).join(''), base);
      expect(html.links().all()).toEqual(expected);
      const targets = expected.filter((url) => /^https?:/.test(url)).map((url) => url.split('#')[0]);
      expect(html.linkTargets()).toEqual([...new Set(targets)]);
    };
    fc.assert(fc.property(hrefs, bases, resolves), { seed: SEED, numRuns: 3000 });
  });

  it('follows a relative base', () => {
    const html = new Html('<base href="../e/"><a href=x>', 'http://a.test/d/1');
    expect([html.getBaseUrl(), html.links().get()]).toEqual(['http://a.test/e/', 'http://a.test/e/x']);
  });

  it("encodes a query in the page's charset", () => {
    expect(new Html('<a href="值?q=值">', 'http://a.test/', { charset: 'gbk' }).links().get()).toBe(
      'http://a.test/%E5%80%BC?q=%D6%B5',
    );
  });
});

describe('regex', () => {
  it.each([
    ['\\Qa.b\\E', 'axb a.b', ['a.b']],
    ['a(?-i)b', 'Ab AB', ['Ab']],
    ['(?m)^\\w', 'ab\ncd', ['a', 'c']],
    ['[\\w-.]+\\@\\p{Lower}+', 'a-b.c@d', ['a-b.c@d']],
    ['[a-z&&[^b]]+', 'abc', ['a', 'c']],
    ['\\p{IsHan}+', 'a你好', ['你好']],
    ['cfg = ({.*})', 'cfg = {1}', ['{1}']],
    [/a./, 'A1 a\n a2', ['a2']],
  ])('reads %s', (pattern, text, expected) => {
    expect(new PlainText(text).regex(pattern).all()).toEqual(expected);
  });

  it("replaces with Java's forms", () => {
    expect(new PlainText('5').replace('(?<n>\\d)', '\\$${n}.$0').get()).toBe('$5.5');
  });
});

describe('Json', () => {
  const json = new Json(
    '{"a-b":[{"id":9007199254740993,"t":"Xy","n":1.5,"l":[1]},{"id":9007199254740992,"t":"z","n":3,"l":[]}]}',
  );

  it.each([
    ['a-b.[0].t', ['Xy']],
    ['$.a-b.length()', ['2']],
    ['$..n.sum()', ['4.5']],
    ['$.a-b[?(@.id == 9007199254740993)].t', ['Xy']],
    ['$.a-b[?(@.n > 1.2 && @.id > 5)].t', ['Xy', 'z']],
    ['$.a-b[?(@.t =~ /x.*/i)].n', ['1.5']],
    ["$.a-b[?(@.t in ['z', 'q'])].n", ['3']],
    ['$.a-b[?(@.l.length() > 0)].t', ['Xy']],
    ['$.a-b[?length(@.l) < 0.5].t', ['z']],
    ["$['a-b'][0]", ['{"id":9007199254740993,"t":"Xy","n":1.5,"l":[1]}']],
  ])('reads %s', (path, expected) => {
    expect(json.jsonPath(path).all()).toEqual(expected);
  });

  it('gives values, with large integers as bigints', () => {
    expect(new Json('\uFEFF[9007199254740993, "9007199254740993", 1]').toList()).toEqual([
      9007199254740993n,
      '9007199254740993',
      1,
    ]);
  });

  it('reads a long array', () => {
    expect(new Json(JSON.stringify(Array(300_000).fill(1))).jsonPath('$[*]').all().length).toBe(300_000);
  });

  it.each(['cb({"a":")"})', '/**/ cb ({"a":")"});\n', `/**/ typeof cb === 'function' && cb({"a":")"});`])(
    'removes the padding of %j',
    (text) => expect(new Json(text).removePadding('cb').toObject()).toEqual({ a: ')' }),
  );

  it('names text that is not what was asked for', () => {
    for (const read of [() => new Json('<html>').toObject(), () => json.toList(), () => json.removePadding('cb')]) {
      expect(read).toThrow(expect.objectContaining({ code: 'BAD_JSON' }));
    }
  });
});

describe('a page', () => {
  it('gives its main content', () => {
    const text = 'A sentence of the story, which goes on. '.repeat(10).trim();
    const html = new Html(`<nav><a href=/>Home</a></nav><article><p>${text}<p>${text}</article><footer>Legal</footer>`);
    expect(html.smartContent().get()).toBe(`${text}\n${text}`);
  });

  it('gives its JSON-LD and OpenGraph data', () => {
    const blocks = ['{"@graph":[{"a":1}]}', 'broken {', '/*<![CDATA[*/[{"b":2}]/*]]>*/'];
    const html = new Html(`<meta property=og:title content=T><meta property=og:title content=U><meta name=x content=y>
      ${blocks.map((block) => `<script type="application/ld+json">${block}</script>`).join('')}`);
    expect([html.jsonLd(), html.openGraph()]).toEqual([[{ a: 1 }, { b: 2 }], { title: 'T' }]);
  });

  it('takes selectors of your own', () => {
    const cells = new Html('<p>a,b<p>').css('p', 'text');
    expect(cells.select({ select: (text) => text.toUpperCase() || null }).all()).toEqual(['A,B']);
    expect(cells.selectList({ selectList: (text) => text.split(',') }).all()).toEqual(['a', 'b', '']);
  });
});

it.each([
  ['css', 'a['],
  ['css', 'a >'],
  ['css', ''],
  ['css', 'a:nope'],
  ['css', 'a::text'],
  ['css', 'li:nth-child(x)'],
  ['xpath', '//a['],
  ['xpath', ''],
  ['regex', '(a'],
  ['regex', 'a++'],
  ['jsonPath', '$.a['],
  ['jsonPath', '$.a.nope()'],
] as const)('refuses the %s "%s" before there is anything to select from', (kind, expression) => {
  expect(() => checkSelector(kind, expression)).toThrow(SelectorError);
  expect(() => new PlainText([])[kind](expression)).toThrow(SelectorError);
});
