import { setOf } from '../../tree/names.js';
import { type Layout, type Span, Sums } from './layout.js';
import { type Box, Within } from './outline.js';

const GRIDS = setOf('table ul ol dl');
const ITEMS = setOf('td th caption li dt dd');
/** The markup of a document's text, as against the bare `<div>` and `<span>` of a site's frame. */
const TEXT_KINDS =
  Within.paragraph | Within.heading | Within.code | Within.table | Within.item | Within.figure | Within.quote;
/** Text among kept paragraphs is dropped only below this chance. */
const HOPELESS = 0.08;

/** What is kept or dropped as one: a table, a list, a figure, a quotation, or else a single block. */
interface Unit extends Span {
  readonly box: Box;
  readonly chance: number;
}

/** A table or list that lays out the page, and so has many blocks to an item, is not one whole. */
function isWhole({ size }: Layout, box: Box, items: number): boolean {
  if (box.to === 0) return false;
  if (box.tag === 'figure' || box.tag === 'blockquote') return 2 * size.in(box) < size.total;
  return GRIDS.has(box.tag) && box.to - box.from <= 1.5 * items;
}

function unitsOf(layout: Layout, chances: Float32Array): Unit[] {
  const { boxes, blocks } = layout;
  const items = new Int32Array(boxes.length);
  const wholes = new Map<number, Box>();
  // Going backward, a box comes after all that it holds, so the outermost whole wins.
  for (let i = boxes.length - 1; i > 0; i--) {
    const box = boxes[i];
    items[box.parent!.index] += items[i] + Number(box.to > 0 && ITEMS.has(box.tag));
    if (isWhole(layout, box, items[i])) wholes.set(box.from, box);
  }
  const weight = new Sums(blocks, ({ size }) => size + 1);
  const content = new Sums(blocks, ({ size }, i) => (size + 1) * chances[i]);
  const units: Unit[] = [];
  for (let from = 0; from < blocks.length; from = units[units.length - 1].to) {
    const whole = wholes.get(from);
    if (whole === undefined) units.push({ box: blocks[from].box, from, to: from + 1, chance: chances[from] });
    else units.push({ box: whole, from, to: whole.to, chance: content.in(whole) / weight.in(whole) });
  }
  return units;
}

/** The least chance at which keeping a block raises the F1 that is to be expected, which is half of that F1. */
function bestThreshold({ blocks }: Layout, chances: Float32Array): number {
  const expected = blocks.reduce((sum, { size }, i) => sum + size * chances[i], 0);
  let threshold = 0;
  for (let round = 0; round < 5; round++) {
    let kept = 0;
    let right = 0;
    for (let i = 0; i < blocks.length; i++) {
      if (chances[i] < threshold) continue;
      kept += blocks[i].size;
      right += blocks[i].size * chances[i];
    }
    threshold = right / (kept + expected || 1);
  }
  return threshold;
}

/** Keeps the tables, lists, code and short lines that stand among kept paragraphs, so that a text has no holes. */
function fillBodies({ blocks, size, wider, isMarked }: Layout, units: Unit[], kept: Uint8Array): void {
  const keptSize = new Sums(blocks, (block, i) => block.size * kept[i]);
  const bodies = new Set<Box>();
  blocks.forEach(({ box }, i) => {
    const body = wider[box.index];
    if (kept[i] && box.within & Within.paragraph && keptSize.in(body) >= 0.4 * size.in(body)) bodies.add(body);
  });
  for (const { box, from, to, chance } of units) {
    const body = wider[box.index];
    const isText = blocks[from].box.within & TEXT_KINDS && !(box.within & ~body.within & Within.hidden);
    if (bodies.has(body) && isText && !isMarked[box.index] && chance >= HOPELESS) kept.fill(1, from, to);
  }
}

/** Keeps the page's headline, and the heading of whatever is kept. */
function addHeadings({ blocks, levels, headline, isMarked }: Layout, chances: Float32Array, kept: Uint8Array): void {
  for (let i = blocks.length - 2; i >= 0; i--) {
    if (levels[i] > 0 && kept[i + 1] && !isMarked[blocks[i].box.index] && chances[i] >= HOPELESS) kept[i] = 1;
  }
  if (levels[headline] > 0) kept[headline] = 1;
}

/** For each block, 1 if it is main content and 0 if not. */
export function chooseBlocks(layout: Layout, chances: Float32Array): Uint8Array {
  const units = unitsOf(layout, chances);
  // Losing content is worse than keeping a little boilerplate, except where the page itself marks it as such.
  const threshold = bestThreshold(layout, chances);
  const kept = new Uint8Array(chances.length);
  for (const { box, from, to, chance } of units) {
    if (chance >= threshold * (layout.isMarked[box.index] ? 1.3 : 0.9)) kept.fill(1, from, to);
  }
  fillBodies(layout, units, kept);
  addHeadings(layout, chances, kept);
  return kept.includes(1) ? kept : kept.fill(1);
}
