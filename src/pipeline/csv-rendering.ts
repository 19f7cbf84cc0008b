import { createReadStream } from 'node:fs';
import type { Fields } from '../core/result-items.js';
import { badField, toText } from './json-line.js';

/** Excel's limit. */
const MAX_COLUMNS = 16_384;
const PLAIN_NUMBER = /^-\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const FORMULA = /^[\t\r]|^\s*[=+\-@＝＋－＠]/;

type Cells = Record<string, string>;

/** An item as a line of the spool: a JSON object of its cells' text. */
export function spoolLineOf(fields: Fields): string {
  const cells = Object.entries(fields).map(([name, value]) => [name, value == null ? '' : toText(value, name)]);
  if (cells.length > MAX_COLUMNS)
    throw badField(cells[MAX_COLUMNS][0], `is past the ${MAX_COLUMNS} columns of a sheet`);
  return `${JSON.stringify(Object.fromEntries(cells))}\n`;
}

/** The CSV text of the first `length` bytes of a spool, piece by piece. It is empty if there are no fields. */
export async function* csvOf(spool: string, length: number): AsyncGenerator<string> {
  const names = new Set<string>();
  for await (const rows of rowsOf(spool, length)) for (const row of rows) for (const name in row) names.add(name);
  if (names.size === 0) return;
  const { stringify } = await import('csv-stringify/sync');
  const columns = [...names];
  // Readers skip a blank line, so the empty cell of a lone column is quoted.
  const options = {
    record_delimiter: '\r\n',
    quoted_match: /[\r\n;\t]/,
    quoted_empty: columns.length === 1 || undefined,
  };
  yield `\ufeff${stringify([columns.map(inert)], options)}`;
  for await (const rows of rowsOf(spool, length)) {
    yield stringify(
      rows.map((row) => columns.map((name) => (Object.hasOwn(row, name) ? inert(row[name]) : ''))),
      options,
    );
  }
}

/** A spreadsheet shows a cell that starts with an apostrophe as text. */
function inert(cell: string): string {
  return FORMULA.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
}

async function* rowsOf(spool: string, length: number): AsyncGenerator<Cells[]> {
  if (length === 0) return;
  let rest = '';
  for await (const chunk of createReadStream(spool, { end: length - 1, encoding: 'utf8' }) as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    yield lines.map((line) => JSON.parse(line) as Cells);
  }
}
