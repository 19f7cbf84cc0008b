import { Html } from 'silkline';
import { expect, it } from 'vitest';

const recordsOf = (rows: string) => new Html(`<table>${rows}</table>`).css('table').records();

it.each([
  [
    'headings',
    '<tr><th>a<th>b<tr><td><a href=x>1</a><td> 2 <tr><td><td><tr><td>3',
    [
      { a: '1', b: '2' },
      { a: '3', b: '' },
    ],
  ],
  ['no headings but its first row', '<tr><td>a<td>b<tr><td>1<td>2', [{ a: '1', b: '2' }]],
  [
    'spans',
    '<tr><th>a<th>b<tr><td rowspan=9>1<td>2<tr><td>3<tbody><tr><td colspan=2>4',
    [
      { a: '1', b: '2' },
      { a: '1', b: '3' },
      { a: '4', b: '4' },
    ],
  ],
  [
    'a title and two rows of headings',
    '<tr><th colspan=3>T<tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d<tr><td>1<td>2<td>3',
    [{ a: '1', 'b c': '2', 'b d': '3' }],
  ],
  [
    'empty and repeated headings',
    '<tr><td><th>a<th>a<th>a 2<tr><th>1<td>2<td>3<td>4',
    [{ 'column 1': '1', a: '2', 'a 2': '3', 'a 2 2': '4' }],
  ],
  ['its headings again half way', '<tr><th>a<tr><td>1<tr><th>a<tr><td>2', [{ a: '1' }, { a: '2' }]],
  ['its foot first', '<tfoot><tr><td>2<thead><tr><td>a<tbody><tr><td>1', [{ a: '1' }, { a: '2' }]],
  ['a heading for each row', '<tr><th>a<td>1<tr><th>b<td>2', [{ a: '1', b: '2' }]],
  ['a table in a cell', '<tr><th>a<tr><td><table><tr><td>1<td>2</table>', [{ a: '1 2' }]],
  ['no rows', '', []],
])('reads a table with %s', (_, rows, records) => {
  expect(recordsOf(rows)).toEqual(records);
});

it('takes any heading as a key', () => {
  expect(JSON.stringify(recordsOf('<tr><th>__proto__<tr><td>1'))).toBe('[{"__proto__":"1"}]');
});

it('finds the tables of data in a selection', () => {
  const data = (value) => `<table><tr><th>a<tr><td>${value}</table>`;
  expect(new Html(`<table><tr><td>menu<td>${data(1)}</table>${data(2)}`).records()).toEqual([{ a: '1' }, { a: '2' }]);
});

it('reads 50,000 rows, and refuses a grid far larger than its markup', () => {
  expect(recordsOf(`<tr><th>a${'<tr><td colspan=1000>1'.repeat(50_000)}`).length).toBe(50_000);
  for (const rows of ['<tr><td colspan=1000 rowspan=0>'.repeat(5000), '<td>'.repeat(5000) + '<tr><td>'.repeat(5000)]) {
    expect(() => recordsOf(rows)).toThrow(expect.objectContaining({ code: 'TOO_LARGE' }));
  }
});
