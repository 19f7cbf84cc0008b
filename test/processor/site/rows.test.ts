import { Page, Request, SiteProcessor, type SiteProcessorOptions } from 'silkline';
import { describe, expect, test } from 'vitest';

const URL = 'http://shop.test/list/';
function process(options: SiteProcessorOptions, source: string | Page) {
  const page = typeof source === 'string' ? Page.fromHtml(source, URL) : source;
  new SiteProcessor(options).process(page);
  return page;
}
const rowsOf = (...given: Parameters<typeof process>) =>
  process(...given)
    .getItems()
    .map((item) => item.getAll());

const LIST = `<title>Shop</title><h1>All</h1>
  <li data-id=1><a href=a>Scarf</a><b>$1,016.50</b><i>silk</i><i>red</i>
  <li data-id=2><a href=b>Tie</a><b>7,5 €</b>`;

test('each gives a row for each match, and reads the fields within it', () => {
  const css = ['id:number=@data-id', 'link=a@abs:href', 'price:number=b', 'tags[]=i', 'heading=h1'];
  const page = { url: URL, depth: 1, status: 200, title: 'Shop', heading: null };
  expect(rowsOf({ each: 'li', css, xpath: ['name=.//a'] }, LIST)).toEqual([
    { ...page, id: 1, link: `${URL}a`, price: 1016.5, tags: ['silk', 'red'], name: 'Scarf' },
    { ...page, id: 2, link: `${URL}b`, price: 7.5, tags: [], name: 'Tie' },
  ]);
});

test('each with no field gives the text of each match, and may be XPath', () => {
  expect(rowsOf({ each: '//li/a' }, LIST).map((row) => row.text)).toEqual(['Scarf', 'Tie']);
});

test('a page on which where does not match gives no row, but its links', () => {
  const page = process({ where: 'article' }, LIST);
  expect([page.getItems().length, page.getTargetRequests().length]).toEqual([0, 2]);
  expect(rowsOf({ where: 'li b' }, LIST)).toHaveLength(1);
});

test('only a final :number is a type, and a list may hold numbers', () => {
  const css = ['og:title=h1', 'a[]:number=b', 'b:number[]=b'];
  const [row] = rowsOf({ css, xpath: ['ids[]=//li/@data-id'] }, LIST);
  expect(row).toMatchObject({ 'og:title': 'All', a: [1016.5, 7.5], b: [1016.5, 7.5], ids: ['1', '2'] });
});

test('markdown adds the main content and what the page says of itself', () => {
  const text = 'Silk is spun by worms, and woven on looms into a cloth that is light and strong. '.repeat(4).trim();
  const html = `<html lang=en><title>Silk</title><meta name=author content="A. Weaver">
    <meta property=article:published_time content=2024-01-02>
    <nav><a href=/>Home</a></nav><article><h1>Silk</h1><p>${text}</p><p id=x>A <b>bold</b> claim.</p></article>`;
  const [row] = rowsOf({ markdown: true, css: ['claim=#x@markdown'] }, html);
  expect(row).toMatchObject({ author: 'A. Weaver', language: 'en', claim: 'A **bold** claim.' });
  expect(row.published).toMatch(/^2024-01-02/);
  expect(row.markdown).toContain(text);
  expect(row.markdown).not.toContain('Home');
  expect(Object.keys(row)).toEqual(new SiteProcessor({ markdown: true, css: ['claim=p'] }).fieldNames);
});

test('an answer that is not markup has empty fields, and matches nothing', () => {
  const json = () => new Page(new Request(URL), { body: '{"a":"<b>1</b>"}', headers: { 'content-type': 'text/json' } });
  const options = { css: ['one=b', 'all[]=b'], markdown: true };
  expect(rowsOf(options, json())).toMatchObject([{ title: null, one: null, all: [], markdown: null }]);
  expect(rowsOf({ where: 'b' }, json())).toEqual([]);
});

describe('a number', () => {
  const numberIn = (text: string) => rowsOf({ css: ['n:number=p'] }, `<p>${text}`)[0].n;

  test.each([
    ['Price: $1,016.50', 1016.5],
    ['1.016,50 €', 1016.5],
    ['1&nbsp;016,50 zł', 1016.5],
    ["CHF 1'016.50", 1016.5],
    ['₹1,23,456', 123_456],
    ['Rs.499', 499],
    ['$1,299', 1299],
    ['1.234.567', 1_234_567],
    ['1 234', 1234],
    ['0.125', 0.125],
    ['1234.567', 1234.567],
    ['1,234.567', 1234.567],
    ['$.99', 0.99],
    ['19,- €', 19],
    ['It costs 5.', 5],
    ['−3.5 °C', -3.5],
    ['-$5', -5],
    ['$-5', -5],
    ['SKU-12', 12],
    ['Scarf - $12', 12],
    ['80 m²', 80],
    ['5kg', 5],
    ['(12)', 12],
    ['１２０円', 120],
    ['٣٫٥', 3.5],
  ])('in %j is %d', (text, number) => expect(numberIn(text)).toBe(number));

  test.each([
    '1,234',
    '1.234 €',
    '$9 $7',
    '10-20',
    '1.2k',
    '3 million',
    '1½',
    '1.2.3',
    '12,34,5',
    '1,234,56',
    '($5.00)',
    '2024-01-02',
    '9007199254740993',
    'Call us',
  ])('in %j is null', (text) => expect(numberIn(text)).toBeNull());
});

test.each([
  [{ wher: 'a' }, /no option "wher"/],
  [{ deny: 'x' }, /deny must be a list/],
  [{ deny: ['('] }, /--deny: /],
  [{ where: 'a[[' }, /--where: /],
  [{ each: '//[' }, /--each: /],
  [{ dropParam: ['sort=asc'] }, /name of one parameter/],
  [{ css: ['a[]=b', 'a:number=b'] }, /two fields named "a"/],
  [{ css: ['tags[0]=b'] }, /a name and a selector/],
])('%j is refused', (options, message) => {
  expect(() => new SiteProcessor(options as SiteProcessorOptions)).toThrow(message);
});
