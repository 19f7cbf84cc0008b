import { setOf } from '../../tree/names.js';
import { type Layout, type Span, Sums } from './layout.js';
import type { Block, Box } from './outline.js';
import { Within } from './roles.js';

const LISTS = setOf('ul ol dl');
const GRIDS = setOf('table ul ol dl');
const ITEMS = setOf('td th caption li dt dd');
/** The markup of a document's text, as against the bare `<div>` and `<span>` of a site's frame. */
const TEXT_KINDS =
  Within.paragraph | Within.heading | Within.code | Within.table | Within.item | Within.figure | Within.quote;
const FRAME_KINDS = Within.navigation | Within.header | Within.footer | Within.aside | Within.comments;
/** What a document sets apart from its text, and the model may take for the site's. */
const INSET =
  /^(?:table|pre)(?: |$)|^(?:div|aside) (?:admonition|caution|example|note|sidebar|table|tip|warning)(?: |$)/;
/** Text among kept paragraphs is dropped only below this chance. */
const HOPELESS = 0.07;
/** What is marked as the comments on an article is kept only at this chance, where the mark must be misread. */
const SURE = 0.9;

/** What is kept or dropped as one: a table, a list, a figure, a quotation, or else a single block. */
interface Unit extends Span {
  readonly box: Box;
  readonly chance: number;
}

/** A table or list that lays out the page, and so has many blocks to an item, is not one whole. */
function isWhole({ size }: Layout, box: Box, items: number): boolean {
  if (box.own & Within.figure || box.tag === 'blockquote') return 2 * size.in(box) < size.total;
  return GRIDS.has(box.tag) && box.to - box.from <= 1.5 * items;
}

function unitsOf(layout: Layout, chances: Float32Array): Unit[] {
  const { boxes, blocks } = layout;
  const items = new Int32Array(boxes.length);
  const wholes = new Map<number, Box>();
  // Going backward, a box comes after all that it holds, so the outermost whole wins.
  for (let i = boxes.length - 1; i > 0; i--) {
    const box = boxes[i];
    if (box.to === 0) continue;
    items[box.parent!.index] += items[i] + Number(ITEMS.has(box.tag));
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

/** By box: whether it is a body of text, which holds kept paragraphs, or a section, list or note of one. */
function findBodies({ blocks, boxes, holders, size, linkSize, wider }: Layout, kept: Uint8Array): Uint8Array {
  const keptSize = new Sums(blocks, (block, i) => block.size * kept[i]);
  const isBody = new Uint8Array(boxes.length);
  const isMostlyKept = (box: Box): boolean => keptSize.in(box) > 0.4 * (size.in(box) - linkSize.in(box));
  blocks.forEach(({ box }, i) => {
    const body = wider[box.index];
    if (kept[i] && box.within & Within.paragraph && isMostlyKept(body)) isBody[body.index] = 1;
  });
  for (const box of holders) {
    const isPartOfText = (box.own & (TEXT_KINDS | Within.section)) !== 0 || LISTS.has(box.tag);
    if (isPartOfText && (isBody[wider[box.index].index] || (box.own & Within.section && isMostlyKept(box))))
      isBody[box.index] = 1;
  }
  return isBody;
}

/** By box: whether it is, or lies in, a section of a document that has kept paragraphs of its own. */
function findSections({ blocks, boxes, holders, wider }: Layout, kept: Uint8Array): Uint8Array {
  const isInSection = new Uint8Array(boxes.length);
  blocks.forEach(({ box, stops }, i) => {
    const { own, index } = wider[box.index];
    if (kept[i] && stops > 0 && box.within & Within.paragraph && own & Within.section) isInSection[index] = 1;
  });
  for (const { index, parent } of holders) if (parent !== undefined) isInSection[index] |= isInSection[parent.index];
  return isInSection;
}

/** Keeps the tables, lists, code, notes and short lines that stand among kept paragraphs, so that a text has no holes. */
function fillBodies(layout: Layout, units: Unit[], kept: Uint8Array): void {
  const { blocks, holders, size, linkSize, wider, isMarked, isCopy } = layout;
  const isBody = findBodies(layout, kept);
  const isInSection = findSections(layout, kept);
  const [start, end] = [kept.indexOf(1), kept.lastIndexOf(1)];
  for (const { box, from, to, chance } of units) {
    const first = blocks[from];
    // A line that is one link mostly advertises another page.
    const isPlug = to === from + 1 && first.linkSize > 0.6 * first.size && chance < 0.3;
    if (!(first.box.within & TEXT_KINDS) || isPlug || isMarked[box.index]) continue;
    // The model has learned from plain text, which has no pictures, to think little of their captions.
    const isFigure = (box.own & Within.figure) !== 0 && box.images > 0;
    // It thinks little of a copy too, but one within a text is a refrain or a standard remark.
    const isRefrain = isCopy[from] === 1 && first.size > 40;
    const isWanted = isBody[wider[box.index].index] && (isFigure || isRefrain || chance >= HOPELESS);
    const isTechnical =
      (first.touches & Within.code) !== 0 && 2 * first.linkSize < first.size && from > start && from < end;
    if (isWanted || isTechnical || (isRefrain && isInSection[box.index])) kept.fill(1, from, to);
  }
  for (const box of holders) {
    const around = wider[box.index].index;
    const isInText = !isMarked[around] && (isInSection[around] || (isBody[around] && !isMarked[box.index]));
    if (isInText && box.controls === 0 && 2 * linkSize.in(box) < size.in(box) && INSET.test(box.label.text))
      kept.fill(1, box.from, box.to);
  }
}

/** Keeps a list under the headline that is most of the page's text: the page is a table of contents or an index. */
function addIndex({ blocks, size, headline }: Layout, units: Unit[], kept: Uint8Array): void {
  // The rest may be no more than the links to the pages before and after.
  const keptSize = new Sums(blocks, (block, i) => block.size * kept[i]).total;
  const least = Math.min(size.total / 2, Math.max(size.total / 4, 2 * keptSize));
  const index = units.find((unit) => LISTS.has(unit.box.tag) && size.in(unit) > least);
  if (index === undefined || headline < 0 || index.from <= headline || index.box.within & FRAME_KINDS) return;
  kept.fill(1, index.from, index.to);
}

/** Drops what is hidden, unless the reader can unfold it or a script must be going to show it: there is little else. */
function dropHidden({ blocks }: Layout, kept: Uint8Array): void {
  const isHidden = ({ box }: Block): boolean => (box.within & (Within.hidden | Within.panel)) === Within.hidden;
  const all = new Sums(blocks, (block, i) => block.size * kept[i]).total;
  const hidden = new Sums(blocks, (block, i) => (isHidden(block) ? block.size * kept[i] : 0)).total;
  if (hidden > 0.8 * all) return;
  for (let i = 0; i < blocks.length; i++) if (isHidden(blocks[i])) kept[i] = 0;
}

/** Keeps the page's headline, and the heading of whatever is kept. */
function addHeadings({ blocks, levels, headline, isMarked }: Layout, chances: Float32Array, kept: Uint8Array): void {
  for (let i = blocks.length - 2; i >= 0; i--) {
    if (levels[i] > 0 && kept[i + 1] && !isMarked[blocks[i].box.index] && chances[i] >= HOPELESS) kept[i] = 1;
  }
  if (levels[headline] > 0) kept[headline] = 1;
}

/** Drops a last heading whose section was dropped. Several in a row are the items of a list. */
function dropLastHeading({ levels, sections, headline }: Layout, kept: Uint8Array): void {
  const lastText = kept.findLastIndex((isKept, i) => isKept === 1 && levels[i] === 0);
  const last = kept.lastIndexOf(1);
  const isOne = lastText >= 0 && kept.indexOf(1, lastText + 1) === last;
  if (isOne && last !== headline && sections[last].to > last + 1) kept[last] = 0;
}

/** For each block, 1 if it is main content and 0 if not. */
export function chooseBlocks(layout: Layout, chances: Float32Array): Uint8Array {
  const units = unitsOf(layout, chances);
  // An article has one body, whose holes are filled below. On other pages a part that is missed stays lost.
  const threshold = bestThreshold(layout, chances);
  const [unmarked, marked] = [threshold * (layout.summary.isArticle ? 1.1 : 0.87), threshold * 1.3];
  const isLikely = ({ box, chance }: Unit): boolean => chance >= unmarked && !layout.isMarked[box.index];
  const hasBody = units.reduce((sum, unit) => sum + (isLikely(unit) ? layout.prose.in(unit) : 0), 0) > 200;
  const kept = new Uint8Array(chances.length);
  for (const { box, from, to, chance } of units) {
    const least = !layout.isMarked[box.index] ? unmarked : hasBody && box.within & Within.comments ? SURE : marked;
    if (chance >= least) kept.fill(1, from, to);
  }
  fillBodies(layout, units, kept);
  addIndex(layout, units, kept);
  dropHidden(layout, kept);
  addHeadings(layout, chances, kept);
  dropLastHeading(layout, kept);
  return kept.includes(1) ? kept : kept.fill(1);
}
