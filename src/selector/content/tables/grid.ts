import { attributeOf, type Element, isElement } from '../../tree/nodes.js';
import { setOf } from '../../tree/names.js';
import { childrenOf, findElements } from '../../tree/walk.js';

/** The HTML standard's limit. */
const MAX_COLSPAN = 1000;
/** A table may have this many slots for each of its cells, beyond the spare ones, so that its grid is linear in its markup. */
export const SLOTS_PER_CELL = 50;
export const SPARE_SLOTS = 2000;

/** What a table with no headings holds only if it lays out a page. */
const PAGE_PARTS = setOf('table pre h1 h2 h3 h4 h5 h6 ul ol dl blockquote form hr');

/** A cell in each slot that it spans, or undefined where a row is short. */
export type Row = (Element | undefined)[];

/** A table with its spans resolved. All rows are equally long, and some cell begins in each column. */
export interface Grid {
  /** Cells as wide as the table, above its headings. */
  titles: Element[];
  /** The rows of column headings. */
  head: Row[];
  body: Row[];
}

interface Placed {
  cell: Element;
  row: number;
  rowEnd: number;
  column: number;
  columnEnd: number;
}

function childrenNamed(parent: Element, ...names: string[]): Element[] {
  return childrenOf(parent).filter((child): child is Element => isElement(child) && names.includes(child.name));
}

/** The cells of each row of each section, in the order in which a browser shows them. */
function sectionsOf(table: Element): Element[][][] {
  return [table, ...['thead', 'tbody', 'tfoot'].flatMap((name) => childrenNamed(table, name))].map((section) =>
    childrenNamed(section, 'tr').map((row) => childrenNamed(row, 'td', 'th')),
  );
}

function spanOf(cell: Element, name: string): number {
  const span = parseInt(attributeOf(cell, name) ?? '1', 10);
  return span >= 0 ? span : 1;
}

/** The rows with their spans resolved, or undefined if that takes more slots than the table may have. */
function resolveSpans(sections: Element[][][]): Row[] | undefined {
  let slotsLeft = SPARE_SLOTS + SLOTS_PER_CELL * sections.flat(2).length;
  const placed: Placed[] = [];
  const takenUntil = new Map<number, number>();
  let row = 0;
  for (const section of sections) {
    const sectionEnd = row + section.length;
    for (const cells of section) {
      let column = 0;
      for (const cell of cells) {
        for (; (takenUntil.get(column) ?? 0) > row; column++) slotsLeft--;
        const rowEnd = Math.min(row + (spanOf(cell, 'rowspan') || Infinity), sectionEnd);
        const columnEnd = column + Math.min(spanOf(cell, 'colspan') || 1, MAX_COLSPAN);
        placed.push({ cell, row, rowEnd, column, columnEnd });
        if (rowEnd > row + 1) for (; column < columnEnd; column++, slotsLeft--) takenUntil.set(column, rowEnd);
        if (slotsLeft < 0) return undefined;
        column = columnEnd;
      }
      row++;
    }
  }
  const columns = [...new Set(placed.map(({ column }) => column))].sort((a, b) => a - b);
  if ((slotsLeft -= row * columns.length) < 0) return undefined;
  const indexOf = new Map(columns.map((column, i) => [column, i]));
  const rows = Array.from({ length: row }, (): Row => columns.map(() => undefined));
  for (const { cell, row: first, rowEnd, column, columnEnd } of placed) {
    for (let i = indexOf.get(column)!; columns[i] < columnEnd; i++) {
      for (let at = first; at < rowEnd; at++) {
        if (rows[at][i] !== undefined && --slotsLeft < 0) return undefined;
        rows[at][i] = cell;
      }
    }
  }
  return rows.filter((cells) => cells.some(Boolean));
}

function isBlank(cell: Element): boolean {
  const children = childrenOf(cell);
  return children.length === 0 || (children.length === 1 && /^\s{0,100}$/.test(children[0].data ?? 'element'));
}

/** Whether a row is in the `<thead>`, or has nothing but `<th>` and an empty corner. */
function isHeadRow(row: Row): boolean {
  const isCorner = (cell: Element): boolean => cell === row[0] && cell !== row.at(-1) && isBlank(cell);
  return row.every((cell) => !cell || cell.name === 'th' || cell.parent!.parent!.name === 'thead' || isCorner(cell));
}

function holdsPageParts(table: Element): boolean {
  return findElements(table, (element) => element !== table && PAGE_PARTS.has(element.name), 1).length > 0;
}

/** The grid of a `<table>`, or undefined if its spans or ragged rows would make that far larger than its markup. */
export function gridOf(table: Element): Grid | undefined {
  const rows = resolveSpans(sectionsOf(table));
  if (rows === undefined) return undefined;
  const firstOfBody = rows.findIndex((row) => !isHeadRow(row));
  // If every cell is a heading, only the first row is meant as one.
  const head = rows.slice(0, firstOfBody < 0 ? 1 : firstOfBody);
  const isTitle = (row: Row): boolean => row.length > 1 && row[0] !== undefined && row[0] === row.at(-1);
  const titles = [...new Set(head.filter(isTitle).map(([cell]) => cell!))];
  return { titles, head: head.filter((row) => !isTitle(row)), body: rows.slice(head.length) };
}

/** Whether the headings stand at the start of the rows, as in a list of a product's properties. */
export function hasRowHeadings({ head, body }: Grid): boolean {
  const pairs = body.filter((row) => row[0] !== row.at(-1));
  return head.length === 0 && pairs.length > 0 && pairs.every(([first]) => first?.name === 'th');
}

/** Whether a table holds data, and is not there to lay out the page. */
export function isDataTable(table: Element, grid: Grid): boolean {
  if (/^(?:presentation|none)$/i.test(attributeOf(table, 'role') ?? '')) return false;
  const { head, body } = grid;
  const width = (head[0] ?? body[0] ?? []).length;
  if (width > 1 && (head.length > 0 || hasRowHeadings(grid))) return true;
  return (head.length > 0 || (width > 1 && body.length > 1)) && !holdsPageParts(table);
}

/** The distinct cells above a column, from the top. */
export function headingsOf(head: Row[], column: number): Element[] {
  return [...new Set(head.flatMap((row) => row[column] ?? []))];
}

/** Wraps a reader of cells so that it reads a cell once, however many slots that spans. An empty slot gives ''. */
export function oncePerCell(read: (cell: Element) => string): (cell: Element | undefined) => string {
  const texts = new Map<Element | undefined, string>([[undefined, '']]);
  return (cell) => {
    let text = texts.get(cell);
    if (text === undefined) texts.set(cell, (text = read(cell!)));
    return text;
  };
}
