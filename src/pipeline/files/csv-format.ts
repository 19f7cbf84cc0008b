import { badField, toText } from '../json-line.js';
import type { RewritingFormat } from './format-pipeline.js';
import type { OutputFile } from './output-file.js';

/** Excel's limit. */
const MAX_COLUMNS = 16_384;
const PLAIN_NUMBER = /^-\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const FORMULA = /^[\t\r]|^\s*[=+\-@＝＋－＠]/;
/** Rewrites may add up to this many bytes and a few times the file's size, so that their cost stays linear. */
const FREE_REWRITES = 64 * 2 ** 20;
const REWRITES_PER_BYTE = 4;

interface Layout {
  columns: string[];
  /** How many of the columns the header names. Rows that came later may have more cells. */
  named: number;
}

/** CSV for spreadsheets. A field that comes late adds a column, and the file is then written again. */
export const CSV: RewritingFormat = {
  /** The columns are not known until the flush, so a row waits as a JSON object of its cells' text. */
  row(item) {
    const fields = Object.entries(item.getAll());
    if (fields.length > MAX_COLUMNS)
      throw badField(fields[MAX_COLUMNS][0], `is past the ${MAX_COLUMNS} columns of a sheet`);
    return JSON.stringify(
      Object.fromEntries(fields.map(([name, value]) => [name, value == null ? '' : toText(value, name)])),
    );
  },

  async append(file, lines, isLast) {
    if (lines.length === 0 && !isLast) return;
    const rows = lines.map((line) => JSON.parse(line) as Record<string, string>);
    const { columns: known = [], named = 0 } = (file.layout ?? {}) as Partial<Layout>;
    const names = new Set(known);
    for (const row of rows) for (const name in row) names.add(name);
    const columns = [...names];
    if (columns.length === 0) return;
    const isFirst = file.length === 0;
    const mayRewrite = isLast || file.rewritten < FREE_REWRITES + REWRITES_PER_BYTE * file.length;
    file.layout = { columns, named: isFirst || mayRewrite ? columns.length : named } satisfies Layout;
    if (!isFirst && mayRewrite && named < columns.length) await file.rewrite(widened(file, columns, named));
    if (rows.length === 0) return;
    const cells = rows.map((row) => columns.map((name) => (Object.hasOwn(row, name) ? row[name] : '')));
    await file.append((isFirst ? await headerOf(columns) : '') + (await recordsOf(cells)), rows.length);
  },
};

/** The file under a header that names every column, with each record filled up to that width. */
async function* widened(file: OutputFile, columns: string[], named: number): AsyncGenerator<Buffer | string> {
  yield await headerOf(columns);
  let isQuoted = false;
  let cells = 1;
  const fill = (mark: string): string => {
    if (mark === '"') isQuoted = !isQuoted;
    else if (isQuoted) return mark;
    else if (mark === ',') cells++;
    else {
      const missing = columns.length - cells;
      cells = 1;
      return ','.repeat(missing) + mark;
    }
    return mark;
  };
  // Latin-1 carries the bytes through unchanged, wherever a chunk ends.
  for await (const chunk of file.read('latin1', Buffer.byteLength(await headerOf(columns.slice(0, named)))))
    yield Buffer.from(chunk.replace(/[",\r]/g, fill), 'latin1');
}

async function headerOf(columns: string[]): Promise<string> {
  return `\ufeff${await recordsOf([columns])}`;
}

async function recordsOf(records: string[][]): Promise<string> {
  const { stringify } = await import('csv-stringify/sync');
  // Readers skip a blank line, so the empty cell of a lone column is quoted.
  const quoted_empty = records[0].length === 1 || undefined;
  const safe = records.map((cells) => cells.map(inert));
  return stringify(safe, { record_delimiter: '\r\n', quoted_match: /[\r\n;\t]/, quoted_empty });
}

/** A spreadsheet shows a cell that starts with an apostrophe as text. */
function inert(cell: string): string {
  return FORMULA.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
}
