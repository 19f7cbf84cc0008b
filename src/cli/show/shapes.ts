import { OTHER_SHAPES, type ShapeStats } from '../../core/shape-stats.js';
import type { CrawlCounts } from '../../core/stats.js';
import { patternOf } from '../../core/web/shape.js';
import { type Paint, shellWord } from '../terminal.js';
import { number, percent } from './numbers.js';

export const SHAPE_COLUMNS = ['pages', 'items', 'skipped', 'failed'] as const;
export const SHAPE_LEGEND = '# is a number, * a name';

/** A shape is taking over once it has this many pages, and this share of all. */
const TAKEOVER_PAGES = 100;
const TAKEOVER_SHARE = 0.4;

/** At most `most` rows: the shapes with the most pages or the most skips, and then the sum of the rest. */
export function shapeRows({ shapes }: CrawlCounts, most: number): [label: string, stats: ShapeStats][] {
  const all = Object.entries(shapes).filter(([shape]) => shape !== OTHER_SHAPES);
  const byPages = all.toSorted(([, a], [, b]) => b.pages - a.pages);
  const chosen = new Set([...byPages.slice(0, most / 2), ...all].map(([shape]) => shape));
  const shown = new Set([...chosen].slice(0, most - 1));
  const hasOneHost = new Set([...shown].map((shape) => shape.split('/', 1)[0])).size === 1;
  const rows = byPages
    .filter(([shape]) => shown.has(shape))
    .map(([shape, stats]): [string, ShapeStats] => [hasOneHost ? pathOf(shape) : shape, stats]);
  const rest = Object.entries(shapes).filter(([shape]) => !shown.has(shape));
  const sum: ShapeStats = { pages: 0, items: 0, skipped: 0, failed: 0 };
  for (const [, stats] of rest) for (const column of SHAPE_COLUMNS) sum[column] += stats[column];
  return rest.length > 0 ? [...rows, [OTHER_SHAPES, sum]] : rows;
}

/** The table of shapes for a terminal, under a blank line. */
export function shapeLines(counts: CrawlCounts, paint: Paint): string[] {
  const rows = shapeRows(counts, 12);
  if (rows.length === 0 || counts.pages === 0) return [];
  const table = [SHAPE_COLUMNS, ...rows.map(([, stats]) => SHAPE_COLUMNS.map((column) => number(stats[column])))];
  const widths = SHAPE_COLUMNS.map((_, column) => Math.max(...table.map((cells) => cells[column].length)));
  const [heading, ...figures] = table.map((cells) =>
    cells.map((cell, column) => cell.padStart(widths[column])).join('  '),
  );
  return [
    '',
    `${paint('URLs by shape', 'bold')} ${paint(`(${SHAPE_LEGEND})`, 'dim')}`,
    `  ${paint(heading, 'dim')}`,
    ...rows.map(([label], row) => `  ${figures[row]}  ${paint(label)}`),
  ];
}

/** The shape that has much of a crawl with no end in sight, its share of the pages, and the flag that leaves it out. */
export function takeoverIn({
  shapes,
  pages,
  left,
  skipped,
}: CrawlCounts): { shape: string; share: string; deny: string } | undefined {
  const [[shape, stats] = []] = Object.entries(shapes).sort(([, a], [, b]) => b.pages - a.pages);
  if (!shape || !stats || shape === OTHER_SHAPES || (left === 0 && !skipped.depth)) return undefined;
  if (stats.pages < Math.max(TAKEOVER_PAGES, pages * TAKEOVER_SHARE)) return undefined;
  const path = pathOf(shape);
  // Without its host, a bare path would be found at the end of longer ones.
  const pattern = /^\/[\w~]/.test(path) && path.includes('?') ? patternOf(path) : patternOf(shape);
  return { shape: path, share: percent(stats.pages / pages), deny: `--deny ${shellWord(pattern)}` };
}

function pathOf(shape: string): string {
  return shape.slice(shape.indexOf('/'));
}
