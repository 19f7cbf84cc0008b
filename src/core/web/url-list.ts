import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { messageOf } from '../../base/errors.js';
import { UsageError } from '../errors.js';
import { problemWithUrl, quote, startsAsHostName, startsAsUrl } from './url-check.js';

const DELIMITERS = ['\t', ';', ',', '|'];
/** A comment, or the fence around a pasted list. A lone `#` may head a column of row numbers. */
const COMMENT = /^\s*(?:#(?![\t;,|])|```)/;
const JSON_START = /^(?:(?:#.*|```.*|[ \t]*)\n)*[ \t]*(?:\{|\[\s*["{\]])/;
const URL_HEADING = /^(?:(?:start|page)[ _-]?)?(?:url|link|address)s?$/i;
/** A delimiter before a capital, or a comma in a path that is neither within a number nor as in `Paris,_Texas`. */
const SECOND_COLUMN = /[;,|]["\p{Lu}]|^[^?]*(?:\D,[^_%]|,[^\d_%-])/u;

/**
 * Reads start URLs from a file or a stream, for `spider.startUrls`. It takes one URL a line, the URL column of a CSV, or
 * rows of JSON, and passes over headings and comments. A line that has two readings is a `UsageError` that names it.
 */
export async function readUrlList(source: string | AsyncIterable<Uint8Array | string>): Promise<string[]> {
  try {
    const bytes = await (typeof source === 'string'
      ? readFile(source)
      : (await import('node:stream/consumers')).buffer(source));
    const text = legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');
    if (text.includes('\0')) throw new Error('it is not text in UTF-8 or UTF-16; save it as text or as CSV');
    const urls = JSON_START.test(text) ? urlsInJson(text.replace(/^(?:#|```).*/gm, '')) : await urlsInTable(text);
    if (urls.length === 0) throw new Error('it holds no URL');
    return urls;
  } catch (cause) {
    throw new UsageError(`${typeof source === 'string' ? source : 'the list'}: ${messageOf(cause)}`, { cause });
  }
}

function urlsInJson(text: string): string[] {
  const isArray = /^\s*\[/.test(text);
  return (isArray ? (JSON.parse(text) as unknown[]) : text.split('\n')).flatMap((entry, index) =>
    atRow(isArray ? 'item' : 'line', index + 1, () => {
      if (typeof entry === 'string' && (isArray || !entry.trim())) return entry.trim() ? checked(tidy(entry)) : [];
      const row: object = Object(isArray ? entry : JSON.parse(entry as string));
      const cells = Object.values(row).map((value) => (typeof value === 'string' ? tidy(value) : ''));
      return checked(cells[urlColumn(cells, Object.keys(row))]);
    }),
  );
}

/** A plain list is a table of one column, whose lines need no parser. */
async function urlsInTable(text: string): Promise<string[]> {
  const lines = text.split('\n').map((line) => (COMMENT.test(line) ? '' : line.replace(/\s#(?:\s.*)?$/, '')));
  const delimiter = delimiterOf(lines);
  const urls: string[] = [];
  let names: string[] = [];
  let column: number | undefined;

  const take = (row: string[], raw: string): void => {
    const cells = row.map(tidy);
    if (COMMENT.test(raw)) {
      if (!raw.trim().includes('\n') && !(/^\s*#\d/.test(raw) && cells.some(startsAsUrl))) return;
      throw new Error('it may be a comment or a row; delete it, or put its first cell in double quotes');
    }
    if (cells.every((cell) => /^[-=;,|]*$/.test(cell))) return;
    if (cells.some((cell) => /^".*\n/.test(cell))) throw new Error('a double quote at or above it is not closed');
    // A URL that is mistyped, or has no scheme, must not pass for a heading.
    if (
      column === undefined &&
      !cells.some((cell) => startsAsHostName(cell) || /^\w*:?\/\/\S|^https?:\S/i.test(cell))
    ) {
      if (!delimiter && /https?:\/\//i.test(raw)) checked(cells[0]);
      if (!delimiter || cells.length > 1) names = cells;
      return;
    }
    column ??= urlColumn(cells, names);
    if (!cells.some(startsAsUrl) && (!cells[column] || cells[column] === names[column])) return;
    if (names.length > 0 && cells.slice(names.length).some(Boolean)) {
      throw new Error(`it has more cells than the heading; put a cell that holds "${delimiter}" in double quotes`);
    }
    urls.push(checked(delimiter ? (cells[column] ?? '') : loneUrl(raw.trim(), URL_HEADING.test(names[0]))));
  };

  if (delimiter) {
    (await import('csv-parse/sync')).parse(text, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      raw: true,
      on_record: (row, info) => {
        atRow('line', info.lines, () => take((row as never)['record'], info.raw ?? ''));
        return null;
      },
    });
  } else lines.forEach((line, index) => atRow('line', index + 1, () => take([line.replace(/[\s;,|]+$/, '')], line)));
  return urls;
}

/** What parts the columns; undefined for a plain list. Commas and semicolons also occur within URLs. */
function delimiterOf(lines: string[]): string | undefined {
  const first = lines.findIndex((line) => /https?:\/\//i.test(line));
  const above = lines.slice(0, Math.max(first, 0)).filter((line) => /[^\s;,|"=-]/.test(line));
  const heads = (line: string, by: string): boolean => line.split(by).some((cell) => URL_HEADING.test(tidy(cell)));
  const named = DELIMITERS.find((by) => above.some((line) => line.trim().includes(by) && heads(line, by)));
  if (named || first < 0 || above.some((line) => heads(line, '\n'))) return named;

  const row = lines[first].trim();
  const candidates = DELIMITERS.filter((by) => row.includes(by));
  const headed = candidates.find((by) => by === '\t' || above.at(-1)?.includes(by));
  const beside = /^(?:.*?([;,|])\s*"?)??https?:\/\/(?:[^"]*"\s*([;,|]))?/i.exec(row.replace(/^["'“‘<](?=http)/i, ''));
  const found = headed ?? beside?.[1] ?? beside?.[2];
  if (found || candidates.length === 0) return found;
  const rows = lines.slice(first).filter((line) => line.trim());
  const everywhere = candidates.find((by) => rows.every((line) => startsAsUrl(line.trim()) && line.includes(by)));
  if (!everywhere || rows.length === 1) return undefined;
  if (row.split(everywhere).slice(1).join('').trim() === '') return everywhere;
  return atRow('line', first + 1, () => refuseAsColumns(row));
}

/** The URL on a line of a plain list. Quotes around it, or a heading above it, say that it is not several columns. */
function loneUrl(line: string, isHeaded: boolean): string {
  const url = tidy(line.replace(/[\s;,|]+$/, ''));
  if (!startsAsUrl(line)) return url;
  if (/\s|[;,|]https?:\/\//i.test(url)) {
    throw new Error(
      `${quote(url)} may be one URL or more than that; keep one URL to a line, and percent-encode a space (%20) or a URL within it`,
    );
  }
  return !isHeaded && /[;,|]/.test(url) && SECOND_COLUMN.test(url) ? refuseAsColumns(url) : url;
}

function refuseAsColumns(line: string): never {
  throw new Error(
    `${quote(line)} may be one URL or several columns; put a heading above the list, such as "url" or "url,name"`,
  );
}

function urlColumn(cells: string[], names: string[]): number {
  const named = names.includes('url') ? names.indexOf('url') : names.findIndex((name) => URL_HEADING.test(name));
  if (named >= 0) return named;
  const found = cells.filter(startsAsUrl);
  if (found.length > 1) throw new Error('several cells are URLs; head the column to crawl "url"');
  return Math.max(0, found.length === 1 ? cells.indexOf(found[0]) : cells.findIndex(startsAsHostName));
}

function checked(url = ''): string {
  const problem = url.includes('\ufffd')
    ? `${quote(url)} is not in UTF-8; save the file as UTF-8`
    : problemWithUrl(url);
  if (problem) throw new Error(problem);
  return url;
}

function atRow<T>(unit: string, number: number, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new Error(`${unit} ${number}: ${messageOf(cause)}`, { cause });
  }
}

/** Takes off what copying leaves on a URL: spaces, invisible characters, and quotes or angle brackets around it. */
function tidy(text: string): string {
  const bare = text.replace(/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g, '').trim();
  return /^["'“‘<].*["'”’>]$/.test(bare) ? bare.slice(1, -1).trim() : bare;
}
