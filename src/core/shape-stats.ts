import type { Fields } from './result-items.js';

// The counters are named `shape:<count>:<shape>`, and `sample:<JSON>` for a sample row.

/** Shapes beyond the first few hundred are counted together under this name. */
export const OTHER_SHAPES = '(other)';

/** What came of the URLs of one shape. */
export interface ShapeStats {
  /** Pages that were delivered. */
  pages: number;
  /** Items that those pages gave. */
  items: number;
  /** Requests and copies, and links within the site each time that a processor passed one over. */
  skipped: number;
  /** Pages that failed. */
  failed: number;
}

/** The shapes in a crawl's counters, the busiest first. */
export function shapesIn(counters: ReadonlyMap<string, number>): Record<string, ShapeStats> {
  const shapes = new Map<string, ShapeStats>();
  for (const [name, amount] of counters) {
    if (!name.startsWith('shape:')) continue;
    const end = name.indexOf(':', 'shape:'.length);
    const shape = name.slice(end + 1);
    const stats = shapes.get(shape) ?? { pages: 0, items: 0, skipped: 0, failed: 0 };
    stats[name.slice('shape:'.length, end) as keyof ShapeStats] = amount;
    shapes.set(shape, stats);
  }
  const size = ({ pages, skipped, failed }: ShapeStats): number => pages + skipped + failed;
  return Object.fromEntries([...shapes].sort(([a, one], [b, other]) => size(other) - size(one) || (a < b ? -1 : 1)));
}

/** The sample rows in a stored crawl's counters, with every value as short text or null. */
export function samplesIn(counters: ReadonlyMap<string, number>): Fields[] {
  const names = [...counters.keys()].filter((name) => name.startsWith('sample:'));
  return names.sort().map((name) => JSON.parse(name.slice('sample:'.length)) as Fields);
}
