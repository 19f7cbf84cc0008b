import { detach } from '../../../base/detach.js';
import { SilklineError } from '../../../base/errors.js';
import type { Element, Node } from '../../tree/nodes.js';
import { allText, isUnrendered } from '../../tree/text.js';
import { walk } from '../../tree/walk.js';
import {
  type Grid,
  gridOf,
  hasRowHeadings,
  headingsOf,
  isDataTable,
  oncePerCell,
  SLOTS_PER_CELL,
  SPARE_SLOTS,
} from './grid.js';

/** A heading is cut to this length, since one that spans many columns is part of each one's key. */
const LONGEST_HEADING = 500;

/** Names an empty heading by its place, and numbers a repeated one. */
function keysOf(headings: string[]): string[] {
  const counts = new Map<string, number>();
  return headings.map((heading, i) => {
    const name = heading || `column ${i + 1}`;
    let key = name;
    while (counts.has(key)) key = `${name} ${counts.set(name, counts.get(name)! + 1).get(name)}`;
    counts.set(key, 1);
    return key;
  });
}

function recordsOf(grid: Grid): Record<string, string>[] {
  const textOf = oncePerCell((cell) => detach(allText(cell)));
  const headingOf = (cell: Element | undefined): string => textOf(cell).slice(0, LONGEST_HEADING);
  if (hasRowHeadings(grid) && grid.body[0].length === 2) {
    const pairs = grid.body.filter(([heading, value]) => heading !== value);
    const keys = keysOf(pairs.map(([heading]) => headingOf(heading)));
    return [Object.fromEntries(pairs.map(([, value], i) => [keys[i], textOf(value)]))];
  }
  const [head, body] = grid.head.length > 0 ? [grid.head, grid.body] : [grid.body.slice(0, 1), grid.body.slice(1)];
  const headings = (head[0] ?? []).map((_, i) => headingsOf(head, i).map(headingOf).filter(Boolean).join(' '));
  const keys = keysOf(headings);
  const repeatsHeadings = (row: Grid['body'][number]): boolean =>
    row.every((cell, i) => cell?.name === 'th' && textOf(cell) === textOf(head.at(-1)![i]));
  return body
    .filter((row) => row.some(textOf) && !repeatsHeadings(row))
    .map((row) => Object.fromEntries(row.map((cell, i) => [keys[i], textOf(cell)])));
}

/** The rows of a table as objects keyed by its headings. Of another node, those of each table of data that it holds. */
export function readRecords(root: Node, url: string | undefined): Record<string, string>[] {
  const tables: Record<string, string>[][] = [];
  const enter = (node: Node): boolean => {
    if (node.name !== 'table') return !isUnrendered(node, root);
    const grid = gridOf(node as Element);
    if (grid === undefined) {
      const fault = `needs more than ${SLOTS_PER_CELL} slots for each cell, plus ${SPARE_SLOTS}`;
      throw new SilklineError(
        'TOO_LARGE',
        `Cannot read a table of ${url ?? 'the document'}: it ${fault}; select its rows instead`,
      );
    }
    if (node !== root && !isDataTable(node as Element, grid)) return true;
    tables.push(recordsOf(grid));
    return false;
  };
  walk(root, enter, () => {});
  return tables.flat();
}
