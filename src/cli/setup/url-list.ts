import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { UsageError } from '../../core/errors.js';
import { messageOf } from '../../base/errors.js';
import { problemWithUrl, quote, startsAsHostName, startsAsUrl } from './url-check.js';

const DELIMITERS = ['\t', ';', ',', '|'];
/** A comment, or the fence around a pasted list. A lone `#` may head a column of row numbers. */
const COMMENT = /^\s*(?:#(?![\t;,|])|```)/;
const URL_HEADING = /^(?:(?:start|page)[ _-]?)?(?:url|link|address)s?$/i;

/** A line that cannot be read in just one way. */
class BadLine extends Error {
  constructor(index: number, problem: string) {
    super(`line ${index + 1}: ${problem}`);
  }
}

/** The URLs in a file, or on stdin for `-`: one a line, or one column of a table. Headings and comments are passed over. */
export async function readUrlList(file: string): Promise<string[]> {
  try {
    const text = legacyHookDecode(await (file === '-' ? buffer(process.stdin) : readFile(file)), 'utf-8');
    if (text.includes('\0')) throw new Error('it is not text in UTF-8 or UTF-16; save it as text or as CSV');
    return await urlsIn(text.split(/\r\n?|\n/));
  } catch (cause) {
    throw new UsageError(`--urls ${file}: ${messageOf(cause)}`, { cause });
  }
}

async function urlsIn(written: string[]): Promise<string[]> {
  const lines = written.map((line) => (COMMENT.test(line) ? '' : line));
  const first = lines.findIndex((line) => /https?:\/\//i.test(line));
  const above = first < 0 ? lines : lines.slice(0, first);
  // A URL that is mistyped, or has no scheme, must not pass for a heading.
  for (const [index, line] of above.entries()) {
    const near = cellsOf(line, /[\t;,|]/).find(
      (cell) => startsAsHostName(cell) || /^\w*:?\/\/\S|^https?:\S/i.test(cell),
    );
    if (near) throw new BadLine(index, problemWithUrl(near) ?? '');
  }
  if (first < 0) throw new Error('it holds no URL');
  const heading = above.findLast((line) => /[^\s;,|"]/.test(line) && !line.startsWith('sep='));
  const delimiter = delimiterOf(lines, first, heading);
  if (!delimiter) return urlsInList(lines, first, heading);
  const isRow = (line: string): boolean => /^\s*#\d/.test(line) && cellsOf(line, delimiter).some(startsAsUrl);
  const doubtful = written.findIndex(isRow);
  if (doubtful >= 0)
    throw new BadLine(doubtful, 'it may be a comment or a row; delete it, or put its first cell in double quotes');
  return urlsInTable(lines, first, delimiter);
}

/** What parts the columns; undefined for a plain list. Commas and semicolons also occur within URLs. */
function delimiterOf(lines: string[], first: number, heading: string | undefined): string | undefined {
  const row = lines[first].trim();
  const candidates = DELIMITERS.filter((delimiter) => lines[first].includes(delimiter));
  const headed = candidates.find(
    (delimiter) => heading?.includes(delimiter) && cellsOf(row, delimiter).some(startsAsUrl),
  );
  if (headed) return headed;
  if (withoutComment(row).includes('\t')) return '\t';
  const isBare = startsAsUrl(row);
  for (const delimiter of candidates.filter((candidate) => candidate !== '\t')) {
    if (!isBare) {
      if (/^(?:"[^"]*"|'[^']*'|<[^>]*>)$/.test(withoutComment(row))) return undefined;
      if (cellsOf(row, delimiter).some(startsAsUrl)) return delimiter;
    } else if (heading === undefined || !URL_HEADING.test(tidy(heading))) {
      const rows = lines.slice(first).filter((line) => line.trim() !== '');
      if (rows.length < 2 || !rows.every((line) => withoutComment(line).includes(delimiter))) continue;
      if (!cellsOf(row, delimiter).slice(1).some(Boolean)) return delimiter;
      throw new BadLine(
        first,
        `${quote(row)} may be one URL or several columns; put a heading above it, such as "url" or "url${delimiter}name"`,
      );
    }
  }
  return undefined;
}

function urlsInList(lines: string[], first: number, heading: string | undefined): string[] {
  const urls: string[] = [];
  for (let index = first; index < lines.length; index++) {
    const line = withoutComment(lines[index]).trim();
    const url = tidy(line);
    if (!/[^;,|]/.test(url) || lines[index] === heading) continue;
    if (startsAsUrl(line) && /\s|[;,|]https?:\/\//i.test(url)) {
      throw new BadLine(
        index,
        `${quote(url)} may be one URL or more than that; keep one URL to a line, and percent-encode a space (%20) or a URL within it`,
      );
    }
    urls.push(checked(url, index));
  }
  return urls;
}

async function urlsInTable(lines: string[], first: number, delimiter: string): Promise<string[]> {
  const { parse } = await import('csv-parse/sync');
  let names: string[] = [];
  const urls: string[] = [];
  let column: number | undefined;
  const take = (row: string[], index: number): void => {
    const cells = row.map(tidy);
    const found = cells.flatMap((cell, at) => (startsAsUrl(cell) ? [at] : []));
    if (index < first) {
      if (cells.length > 1 && cells.some((cell) => /[^-=\s]/.test(cell)) && !cells[0].startsWith('sep=')) names = cells;
      return;
    }
    column ??= columnOf(found, names, index);
    if (found.length === 0 && (!cells[column] || cells[column] === names[column])) return;
    if (names.length > 0 && cells.slice(names.length).some(Boolean)) {
      throw new BadLine(
        index,
        `it has more cells than the heading; put a cell that holds "${delimiter}" in double quotes`,
      );
    }
    urls.push(checked(cells[column] ?? '', index));
  };
  parse(lines.join('\n'), {
    delimiter,
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    on_record: (row: string[], info) => {
      take(row, info.lines - 1);
      return null;
    },
  });
  return urls;
}

function columnOf(found: number[], names: string[], index: number): number {
  const named = names.findIndex((name) => URL_HEADING.test(name));
  if (named >= 0) return named;
  if (found.length === 1) return found[0];
  throw new BadLine(
    index,
    `${found.length === 0 ? 'no cell is a URL' : 'several cells are URLs'}; head the column to crawl "url"`,
  );
}

function checked(url: string, index: number): string {
  const problem = url.includes('\ufffd')
    ? `${quote(url)} is not in UTF-8; save the file as UTF-8`
    : problemWithUrl(url);
  if (problem) throw new BadLine(index, problem);
  return url;
}

function cellsOf(line: string, delimiter: string | RegExp): string[] {
  return line.split(delimiter).map((cell) => tidy(cell).replace(/^"/, ''));
}

function withoutComment(line: string): string {
  const comment = line.search(/\s#(?:\s|$)/);
  return comment < 0 ? line : line.slice(0, comment);
}

/** Takes off what copying leaves on a URL: spaces, invisible characters, and quotes or angle brackets around it. */
function tidy(text: string): string {
  const bare = text.replace(/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g, '').trim();
  return /^["'“‘<].*["'”’>]$/s.test(bare) ? bare.slice(1, -1).trim() : bare;
}
