import type { Element } from '../../tree/nodes.js';
import { type Grid, hasRowHeadings, headingsOf, oncePerCell, type Row } from '../tables/grid.js';
import type { LengthLimit } from './length-limit.js';

/**
 * A grid as a pipe table, or '' if it is empty. Markdown has no spans: a cell is repeated in each row that it spans,
 * and stands in the first of its columns. Several rows of headings become one.
 */
export function pipeTable(grid: Grid, markdownOf: (cell: Element) => string, limit: LengthLimit): string {
  const read = oncePerCell((cell) => markdownOf(cell).replaceAll('|', '\\|'));
  const textOf = (cell: Element | undefined): string => {
    const text = read(cell);
    limit.spend(text.length + ' | '.length);
    return text;
  };
  const textsOf = (row: Row): string[] => row.map((cell, i) => textOf(cell === row[i - 1] ? undefined : cell));
  const { head } = grid;
  const columns = head[0] ?? grid.body[0];
  const joined = (_: unknown, column: number): string => headingsOf(head, column).map(textOf).filter(Boolean).join(' ');
  // A pipe table must have a head. With no headings that is the first row, unless that has a heading of its own.
  const headings =
    head.length === 1 ? [textsOf(head[0])] : head.length > 1 || hasRowHeadings(grid) ? [columns.map(joined)] : [];
  const rows = [...headings, ...grid.body.map(textsOf).filter((texts) => texts.some(Boolean))];
  if (!rows.some((texts) => texts.some(Boolean))) return '';
  rows.splice(
    1,
    0,
    columns.map(() => '---'),
  );
  return rows.map((texts) => `| ${texts.join(' | ')} |`).join('\n');
}
