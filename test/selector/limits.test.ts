// Quadratic work on these inputs takes far longer than the test time-out.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Html, Json } from 'silkline';
import { describe, expect, it } from 'vitest';

const times = (count, piece) => Array.from({ length: count }, (_, i) => piece(i)).join('');

describe('a table of 100,000 rows', () => {
  const ROWS = 100_000;
  const html = new Html(`<table>${times(ROWS, (i) => `<tr><td>${i}<td>x`)}</table>`);

  it.each([
    ['tr:nth-child(2n)', ROWS / 2],
    ['tr:nth-last-of-type(3)', 1],
    ['.none ~ tr', 0],
    ['tr + tr', ROWS - 1],
    ['tr:has(~ .none)', 0],
    ['tbody:has(th) td, tbody:has(> th) > tr, table:contains(none) tr', 0],
    ['tr:eq(99999)', 1],
  ])('is searched for %s', (selector, count) => {
    expect(html.css(selector).nodes().length).toBe(count);
  });

  it.each([
    ['//tr[last()]', 1],
    ['//tr/following-sibling::tr[1]', ROWS - 1],
    ['//tr/following-sibling::none[1]', 0],
    ['//tr/following-sibling::tr[position()>1]', ROWS - 2],
    ['//tr/preceding-sibling::tr[last()]', 1],
    ['//tr/preceding::td', ROWS * 2 - 2],
    ['//tr/preceding::td[1]', ROWS - 1],
    ['//tr[following::none or ancestor::table//th]', 0],
    ['//tr[count(preceding-sibling::tr) = count(../tr) - 1]', 1],
    ['//tr[td = //td[1]]', ROWS],
    ["//tr[contains(.., '99999x') and .. != 'none']", ROWS],
    ["//tr[ancestor::table[contains(., 'none')] or parent::*[contains(., '99999x')]]", ROWS],
    ['(//td | //tr)', ROWS * 3],
  ])('is searched for %s', (expression, count) => {
    expect(html.xpath(expression).nodes().length).toBe(count);
  });

  it('takes a chained step for each row', () => {
    const rows = html.css('tr').nodes();
    expect(rows.every((row, i) => row.xpath('//td[1]/text()').get() === `${i}` && row.css('td:eq(1)').match())).toBe(
      true,
    );
  });

  it('has misplaced content moved out of every row', () => {
    expect(new Html(`<table>${'<tr>x<i></i>'.repeat(ROWS)}`).css('body > i').nodes().length).toBe(ROWS);
  });
});

describe('deep nesting', () => {
  it('overflows no stack at 10,000 elements', () => {
    const html = new Html(`${'<div>'.repeat(10_000)}<a href=/x>deep</a>`, 'http://a.test/');
    expect(html.get()).toContain('deep</a></div>');
    expect(html.css('div div div:has(a) > a', 'text').all()).toEqual(['deep']);
    expect(html.xpath('count(//div[.//a]/ancestor::div)').get()).toBe('9999');
    expect(html.xpath('//body/tidyText()').get()).toBe('deep <http://a.test/x>');
    expect(html.links().all()).toEqual(['http://a.test/x']);
    expect([html.allText().get(), html.smartContent().get()]).toEqual(['deep', 'deep']);
    expect(html.markdown().get()).toBe('[deep](http://a.test/x)');
  });

  it.each([
    ['open templates', '<template>'.repeat(10_000)],
    ['many attributes', `<b ${times(100_000, (i) => `a${i}=1 `)}>`],
    ['unclosed formatting', times(3000, (i) => `<b id=${i}>`)],
    ['stray end tags', '<span>'.repeat(20_000) + '</x></div></b>'.repeat(100_000)],
    ['end tags of no paragraph', '<div>'.repeat(20_000) + '</p>'.repeat(50_000)],
    ['a misnested wide block', `<b><div>${'<br>'.repeat(200_000)}</b>`],
  ])('parses %s', (_, markup) => {
    expect(new Html(`${markup}end`).get()).toContain('end');
  });

  it.each([
    ['HTML', () => new Html('<div>'.repeat(1_000_000)).get()],
    ['XML', () => new Html('<a>'.repeat(1_000_000), undefined, { xml: true }).get()],
    ['reopened formatting', () => new Html(`<p>${times(1000, (i) => `<b id=${i}>`)}${'<p>x'.repeat(50_000)}`).get()],
    ['JSON', () => new Json('['.repeat(100_000) + ']'.repeat(100_000)).jsonPath('$..a').get()],
  ])('refuses %s past the limit', (_, read) => {
    expect(read).toThrow(expect.objectContaining({ code: 'TOO_DEEP' }));
  });
});

describe('a document of more than 3,000,000 nodes', () => {
  const refusal = expect.objectContaining({ code: 'TOO_LARGE', message: expect.stringContaining('http://a.test/') });

  it.each([
    ['XPath', (html) => html.xpath('//p[last()]').get()],
    ['cheerio', (html) => html.getCheerio()],
    ['Markdown', (html) => html.markdown().get()],
  ])('is refused by %s', (_, read) => {
    expect(() => read(new Html('<p>a</p>'.repeat(1_500_000), 'http://a.test/'))).toThrow(refusal);
    expect(() => read(new Html('<p>a', 'http://a.test/'))).not.toThrow();
  });

  it('is refused as XML', () => {
    expect(() => new Html('<!---->'.repeat(3_000_001), 'http://a.test/', { xml: true }).get()).toThrow(refusal);
  });
});

it('lets go of a page whose results are kept', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const heap = () => (collect(), process.memoryUsage().heapUsed);
  const before = heap();
  const kept = Array.from({ length: 50 }, (_, i) => {
    const page = `<title>The title of page ${i}</title><a href="some/long/path/${i}#a-long-fragment">${'x'.repeat(2e6)}`;
    const html = new Html(page, 'http://a.test/');
    return [html.css('title', 'text').get(), html.links().all(), html.xpath('//a/@href').all()];
  });
  expect(heap() - before).toBeLessThan(20e6);
  expect(kept[49][0]).toBe('The title of page 49');
});
