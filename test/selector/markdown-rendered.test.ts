// Text stays text: our Markdown, rendered by a real parser, has the words, links, cells and code of its source.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { Html } from 'silkline';
import { describe, expect, it } from 'vitest';
import { contentOf, render } from '../support/gfm.js';
import { needs } from '../support/needs.js';
import { SEED } from '../support/seed.js';

const BASE = 'http://a.test/d/';
const OWN_TAGS = 'a blockquote br code del em h2 hr img ins li ol p pre strong sub sup table tbody td th thead tr ul';

const one = fc.constantFrom;
const joined = (piece, maxLength) => fc.array(piece, { minLength: 1, maxLength }).map((pieces) => pieces.join(''));
const wrapped = (names, content) =>
  fc.tuple<string[]>(names, content).map(([tag, inner]) => `<${tag}>${inner}</${tag.split(' ')[0]}>`);

const MARKS = 'a a b word 1 12 é 语 。 😀 € * ** _ __ ` `` ``` ~ ~~ \\ [ ] ( ) ! # - + = | : . ^ " $ @ ; &lt; > &amp;';
const SYNTAX = '--- 1. 2) [x] [^1] ]: amp; #35; &lt;b> &lt;!-- &lt;script> http://b.test/x www. b.test me@b.test';
const SPACES = [' ', ' ', ' ', ' ', '\n', '\t', '    ', '&nbsp;', '\u3000', '&#13;'];
const text = joined(one(...MARKS.split(' '), ...SYNTAX.split(' '), ...SPACES), 4);
const href = one('x', '/a_(b)', '/a)b', '?a=1&amp;copy;', 'http://b.test/x', 'mailto:a b', '/a|b`', '?q=\\*');
const STYLES = ['b', 'strong', 'i', 'em', 'del', 'ins', 'sup', 'sub', 'code', 'span'];
const inlineOf = (...others) =>
  fc.letrec((tie) => ({
    inline: joined(
      fc.oneof(
        { maxDepth: 3 },
        text,
        text,
        wrapped(one(...STYLES), tie('inline')),
        wrapped(one('b', 'i', 'del'), tie('inline')),
        ...others,
      ),
      3,
    ),
  })).inline;
const link = fc.tuple(href, inlineOf()).map(([url, inner]) => `<a href="${url}">${inner}</a>`);
const inline = inlineOf(link, one('<br>', '<br><br>', '<img src=i.png alt="]*&lt;b>">'));
const row = (cell) =>
  wrapped(
    one('tr'),
    fc.tuple(cell, cell).map((cells) => cells.join('')),
  );
const table = fc
  .tuple(row(wrapped(one('th'), inline)), joined(row(wrapped(one('td'), inline)), 2))
  .map((rows) => `<table>${rows.join('')}</table>`);
const { blocks } = fc.letrec((tie) => ({
  blocks: joined(
    fc.oneof(
      { maxDepth: 3 },
      inline,
      wrapped(one('p', 'h2', 'dt'), inline),
      wrapped(one('pre'), text),
      wrapped(one('blockquote', 'div', 'b'), tie('blocks')),
      wrapped(one('ul', 'ol', 'ol start=9'), joined(wrapped(one('li'), tie('blocks')), 2)),
      one('<hr>'),
      table,
    ),
    3,
  ),
}));

function expectSameContent(page: string) {
  const markdown = new Html(page, BASE).markdown().get()!;
  const { tags, ...rendered } = contentOf(render(markdown), BASE);
  const { words, links, cells, code } = contentOf(page, BASE);
  expect(rendered, markdown).toEqual({ words, links, cells, code });
  return tags;
}

describe('rendered Markdown', () => {
  it.each([
    ['paragraphs', inline],
    ['pages', blocks],
  ])('has the content of generated %s, and no tags but its own', (_, markup) => {
    const holds = (page) => {
      const tags = expectSameContent(`<body>${page}`);
      expect([...tags].filter((tag) => !OWN_TAGS.split(' ').includes(tag))).toEqual([]);
    };
    fc.assert(fc.property(markup, holds), { seed: SEED, numRuns: 500 });
  });

  for (const [folder, name] of [
    ['/usr/share/doc/python3.11/html', 'python3.11-doc'],
    ['/usr/share/doc/postgresql-doc-15/html', 'postgresql-doc-15'],
  ]) {
    it.runIf(needs(existsSync(folder), `the Debian package ${name}`))(`has the content of ${name}`, () => {
      const pages = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.html'));
      const sample = pages
        .sort()
        .filter((_, i) => i % 40 === 0)
        .map((file) => readFileSync(`${folder}/${file}`, 'utf8'))
        // Footnotes are renumbered and moved, and a cell that spans rows is repeated.
        .filter((page) => page.length < 100_000 && !/class="footnote|rowspan/.test(page));
      expect(sample.length).toBeGreaterThan(5);
      for (const page of sample) {
        const rendered = contentOf(render(new Html(page, BASE).markdown().get()!), BASE);
        const source = contentOf(page, BASE, 'head, script, .headerlink');
        expect(rendered.words).toEqual(source.words);
        expect(source.links).toEqual(expect.arrayContaining(rendered.links));
        expect(rendered.links).toEqual(
          expect.arrayContaining(contentOf(page, BASE, 'pre, h1, h2, h3, h4, .headerlink').links),
        );
        expect(rendered.code).toEqual(source.code);
        expect(source.cells).toEqual(expect.arrayContaining(rendered.cells));
      }
    });
  }
});
