import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { load } from 'cheerio';
import fc from 'fast-check';
import { Html } from 'silkline';
import { describe, expect, it } from 'vitest';
import { SEED } from '../support/seed.js';
import { needs } from '../support/needs.js';

function shape(node) {
  const children = node.children?.map((child, i) => [
    child.parent === node &&
      child.prev === (node.children[i - 1] ?? null) &&
      child.next === (node.children[i + 1] ?? null),
    shape(child),
  ]);
  return [node.type, node.name, node.namespace, node.data, node['x-mode'], node.attributes, children];
}

const SEARCHES = [
  (html) => html.css('*'),
  (html) => html.links(),
  (html) => html.css('#k', 'a'),
  (html) => html.css('[a*=y]', 'a'),
  (html) => html.css('[a="y\\a z"]', 'a'),
  (html) => html.xpath("//*[@id='k' and contains(@a, '')]/@a"),
  (html) => html.css('b, p > a, svg, x-y, clipPath, td + td', 'allText'),
  (html) => html.css('li, template, body').css('a, li:first-child', 'id'),
];

function expectCheeriosTree(text) {
  const html = new Html(text);
  const $ = load(text);
  expect(html.get()).toBe($.html());
  expect(JSON.stringify(shape(html.getCheerio().root()[0]))).toBe(JSON.stringify(shape($.root()[0])));
  // A fresh document is searched without making its nodes. One that cheerio has seen is walked.
  for (const search of SEARCHES) expect(search(new Html(text)).all()).toEqual(search(html).all());
}

const NAMES = `a b i nobr font p div span li ul dd h1 h2 pre table tbody tr td caption colgroup col select option form
  button template svg math mi foreignObject desc title textarea script style xmp noscript body html head frameset br
  img input object x-y DIV annotation-xml`.split(/\s+/);
const ATTRIBUTES = [
  '',
  '',
  '',
  ' id=1',
  ' id="k"',
  ' id="&#107;"',
  ' a="y" id="k" a="z"',
  ' A="x>y" a=2',
  " b='&amp;&copy=1'",
  '/',
  ' c=d/',
  ' type=hidden',
  ' xlink:href=u',
  ' =e f = g',
  ' encoding=text/html',
  ' color',
  ' href=v',
  '\r\na="y\r\nz"\r',
];
const SCRAPS = [
  'x',
  ' ',
  '\n',
  '\r\n',
  '\r',
  '&#13;',
  'a b',
  '&amp;',
  '&notit;',
  '&#10;',
  '&',
  '\0x',
  '<',
  '</',
  '>',
  '"',
  '<!--',
  '-->',
  '--!>',
  '<!-->',
  '<?p?>',
  '<![CDATA[',
  ']]>',
  '<!DOCTYPE html>',
  '<a href="',
  'é😀',
  '</>',
  '<pre>',
];

describe('the parser', () => {
  it("builds cheerio's tree from tag soup", () => {
    const name = fc.constantFrom(...NAMES);
    const start = fc.tuple(name, fc.constantFrom(...ATTRIBUTES)).map(([tag, attributes]) => `<${tag}${attributes}>`);
    const piece = fc.oneof(
      start,
      start,
      name.map((tag) => `</${tag}>`),
      fc.constantFrom(...SCRAPS),
    );
    const soup = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => pieces.join(''));
    fc.assert(fc.property(soup, expectCheeriosTree), { seed: SEED, numRuns: 5000 });
  });

  it("builds cheerio's tree from markup that is well nested but for a few slips", () => {
    const name = fc.constantFrom(
      ...NAMES,
      ...'a b b base dl dt em h1 hr iframe image li meta p path clipPath source svg th thead use'.split(' '),
    );
    const { content } = fc.letrec<Record<string, string>>((tie) => ({
      element: fc
        .tuple(name, fc.constantFrom(...ATTRIBUTES), tie('content'), fc.integer({ min: 0, max: 11 }))
        .map(([tag, attributes, inner, slip]) => `<${tag}${attributes}>${inner}${slip === 0 ? '' : `</${tag}>`}`),
      table: fc
        .tuple(fc.constantFrom('<tbody>', ''), tie('content'), fc.constantFrom('</tbody>', ''))
        .map(([start, cell, end]) => `<table> ${start}<tr> <td>${cell}</td></tr>${end}</table>`),
      menu: tie('content').map((label) => `<form><select><option>${label}</option> <option>b</select></form>`),
      content: fc
        .array(
          fc.oneof(
            { maxDepth: 5 },
            fc.constantFrom(...SCRAPS.slice(0, 12), '</>', '<!---->', '</b>'),
            tie('element'),
            tie('element'),
            tie('element'),
            tie('table'),
            tie('menu'),
          ),
          { maxLength: 3 },
        )
        .map((pieces) => pieces.join('')),
    }));
    const page = fc
      .tuple(fc.constantFrom('<!doctype html><body>', '<body>', '<head>'), content)
      .map((parts) => parts.join(''));
    fc.assert(fc.property(page, expectCheeriosTree), { seed: SEED, numRuns: 1500 });
  });

  it("builds cheerio's tree from a tidy page with something in, or missing from, any place of its frame", () => {
    const frame = ['<!DOCTYPE html>', '<html a=y>', '<head>', '</head>', '<body id=k>', '</body>', '</html>', ''];
    const whole = ['<title>t</title>', '<p>x</p>', '<!--c-->', '&#32;', '<html b>', '<frameset>', '</b>', '<b>'];
    const doctypes = ['<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">', '<!doctype', '<!doctype x>'];
    const extra = fc.constantFrom(
      ...SCRAPS,
      ...doctypes,
      ...frame,
      ...whole,
      '<table>',
      '<template>',
      '<script>',
      '<svg>',
    );
    const places = frame.map((token) =>
      fc.oneof(
        { weight: 12, arbitrary: fc.constantFrom(token, `\n${token}`) },
        { weight: 3, arbitrary: extra.map((piece) => piece + token) },
        { weight: 1, arbitrary: fc.constant('') },
      ),
    );
    const page = fc.tuple(...places).map((parts) => parts.join(''));
    fc.assert(fc.property(page, expectCheeriosTree), { seed: SEED, numRuns: 2000 });
  });

  it("builds cheerio's tree wherever a token lies in a long page", () => {
    const tokens = `a&amp;b<DIV class="${'c'.repeat(40)}>" id='k'>😀</div><!--c--></><script>1</script><x-y a=b>`;
    for (const boundary of [4096, 8192]) {
      for (let at = boundary - tokens.length; at <= boundary; at++) {
        for (const before of [`<p>${'x'.repeat(at - 3)}`, `<i a="${'x'.repeat(at - 8)}">`]) {
          expect(new Html(before + tokens).get()).toBe(load(before + tokens).html());
        }
      }
    }
  });

  it('finds an SVG element whose name has a capital beyond ASCII', () => {
    const html = new Html('<svg><aÄ id=1></aÄ></svg>');
    expect([html.css('aä', 'id').all(), html.xpath('//aä/@id').all()]).toEqual([['1'], ['1']]);
  });

  it("builds cheerio's tree from stray end tags under deep nesting", () => {
    const piece = fc.constantFrom(
      '</x>',
      '<x>',
      '</b>',
      '<b>',
      '</p>',
      '<p>',
      '</form>',
      '<form>',
      '</body>',
      '<!---->',
      '</div>',
      't',
      '</br>',
    );
    const soup = fc
      .array(piece, { maxLength: 25, size: 'max' })
      .map((pieces) => `<b><div>${'<span>'.repeat(130)}${pieces.join('')}`);
    fc.assert(fc.property(soup, expectCheeriosTree), { seed: SEED, numRuns: 300 });
  });

  for (const [folder, name] of [
    ['/usr/share/doc/python3.11/html', 'python3.11-doc'],
    ['/usr/share/doc/postgresql-doc-15/html', 'postgresql-doc-15'],
  ]) {
    it.runIf(needs(existsSync(folder), `the Debian package ${name}`))(`builds cheerio's tree from ${name}`, () => {
      const pages = readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((file) => file.endsWith('.html'))
        .sort();
      expect(pages.length).toBeGreaterThan(100);
      for (let i = 0; i < pages.length; i += 50) expectCheeriosTree(readFileSync(`${folder}/${pages[i]}`, 'utf8'));
    });
  }
});

describe('getCheerio', () => {
  const PAGE =
    '<!DOCTYPE html><ul id=u class="a b"><li data-n=1>one<li>two</ul><form><input name=q value=v></form><svg><use xlink:href="#a"/></svg>';

  it('reads and changes the tree as cheerio.load does', () => {
    const edit = ($) => {
      $('li').first().addClass('x').attr('title', 't').wrapInner('<b></b>').clone().appendTo('ul');
      $('ul').removeClass('a').prepend('<li>zero</li>').after($('svg').clone());
      $('li').eq(2).replaceWith('<li>2</li>');
      $('form')[0].tagName = 'FORM'.toLowerCase();
      return [
        $.html(),
        $('ul').text(),
        $('li').eq(1).data(),
        $('form').serialize(),
        $('ul').prop('outerHTML'),
        $('ul')[0].firstChild.nodeType,
      ];
    };
    expect(edit(new Html(PAGE).getCheerio())).toEqual(edit(load(PAGE)));
  });

  it('finds what cheerio.load finds, whatever was changed before', () => {
    const page = `${PAGE}<div class="A b\u00A0c"><p><b>x</b><a href=/y REL=Next>y</a></p><template><li>t</li></template></div>
      <svg viewBox=1><clipPath/></svg><table><tr><td><p id=k><i>z</i></table>`;
    const selector = fc.constantFrom(
      ...'li|LI|p, b|i|.c|.a|.x|#k|div a|ul > li + li|[rel=next]|[href^="/"]|[class=a i]|clipPath|[viewBox]|td *'.split(
        '|',
      ),
      ...'li:first|> html|p:has(b)|a, > p|[href]|a['.split('|'),
    );
    const change = fc.constantFrom(
      ($, found) => found.map((_, element) => $.html(element)).get(),
      (_, found) => found.end().length,
      (_, found) => found.addClass('x').length,
      (_, found) => found.first().remove().length,
      (_, found) => found.last().html('<i class=c>new</i>').length,
      (_, found) => found.first().wrap('<p></p>').parent().next().length,
      ($, found) => found.filter('b, i').last().appendTo($('form')).length,
      (_, found) => found.toArray().map((element) => (element.name = 'i')),
    );
    const run = ($, steps) => {
      const results = steps.map(([text, apply]) => {
        try {
          return apply($, $(text));
        } catch (error) {
          return String(error);
        }
      });
      return [results, $.html()];
    };
    const agrees = (steps) => {
      const html = new Html(page);
      const $ = load(page);
      html.css('i, b', 'text').all();
      expect(run(html.getCheerio(), steps)).toEqual(run($, steps));
      expect(html.css('i', 'id').all()).toEqual(
        $('i')
          .toArray()
          .map(({ attribs }) => attribs.id ?? ''),
      );
    };
    fc.assert(fc.property(fc.array(fc.tuple(selector, change), { maxLength: 5 }), agrees), {
      seed: SEED,
      numRuns: 600,
    });
  });

  it.each(['append', 'prepend', 'before', 'after', 'replaceWith'])(
    'leaves a whole tree after %s of nothing',
    (method) => {
      const html = new Html('<b>1</b><i>2</i>3<u>4</u>');
      html.getCheerio()('i')[method]('');
      expect(html.css('body').allText().get()).toBe(method === 'replaceWith' ? '134' : '1234');
      expect(html.css('b ~ u').match()).toBe(true);
    },
  );

  it('shows its changes to later selections, and not to earlier ones', () => {
    const html = new Html(PAGE);
    const before = html.css('li', 'text');
    html.getCheerio()('li').first().remove();
    html.getCheerio()('ul').append('<li class=new>three</li>');
    expect(before.all()).toEqual(['one', 'two']);
    expect(html.css('li', 'text').all()).toEqual(['two', 'three']);
    expect(html.xpath("//li[@class='new']/preceding::li/text()").all()).toEqual(['two']);
  });
});
