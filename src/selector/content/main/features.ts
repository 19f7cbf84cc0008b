// Any change to what is measured here or in layout.ts needs new weights: see bench/content/train.ts.
import { FeatureRows } from './feature-rows.js';
import { indexOfGreatest, type Layout, overlap, type Span, Sums, totals } from './layout.js';
import type { Block, Box } from './outline.js';
import { Within } from './roles.js';
import type { WordTable } from './words.js';

const NOT_BODY = Within.header | Within.heading | Within.figure | Within.hidden | Within.comments;

/** The weights of the words that tell content from boilerplate, by their hashes. */
export interface Vocabulary {
  /** Words in class names and the like. */
  readonly names: WordTable;
  /** Words in the headings that a block stands under. */
  readonly headings: WordTable;
  /** Words in the text. */
  readonly words: WordTable;
  /** For each kind of page, such as a discussion or a product, the words in class names that tell it. */
  readonly kinds: readonly WordTable[];
}

/** What each of a block's words counts for, such that a long block's sum stays in bounds. */
export function wordShare(count: number): number {
  return 1 / Math.sqrt(count + 1);
}

/** The words of a block if it is a heading that is short enough to be a stock phrase, such as "Related posts". */
export function headingWords({ blocks, levels }: Layout, block: number): readonly number[] {
  return levels[block] > 0 && blocks[block].words.length < 7 ? blocks[block].words : [];
}

/** Whether a box's names speak of its text. Those of `<html>` and `<body>` speak of the whole page. */
export function hasTellingNames(box: Box): boolean {
  return box.to > 0 && box.depth > 1;
}

/** The names of the boxes that have text, each once. */
export function namesOnPage({ labels }: Layout): number[] {
  const names = new Set<number>();
  for (const label of labels) for (const name of label.names) names.add(name);
  return [...names];
}

function describeText({ blocks, levels, isCopy }: Layout, rows: FeatureRows): void {
  rows.addColumns((i) => {
    const block = blocks[i];
    const { box, words } = block;
    rows.amount(block.stops);
    rows.share(block.commas, words.length);
    rows.share(block.signs, words.length + 1);
    rows.share(block.digits, block.size);
    rows.share(block.capitals, words.length);
    rows.flag(block.endsInStop);
    rows.level(8 * levels[i]);
    for (let kind = 1; kind <= Within.slug; kind *= 2) rows.flag((box.within & kind) !== 0);
    rows.flag(isCopy[i] === 1);
    rows.flag(isCopy[i] === 1 && block.size > 40);
    rows.amount(box.label.names.length ** 2);
  });
}

/** A mark on a large part of the page is less likely to be meant of all of it. */
function describeMarks({ blocks, boxes, holders, isMarked, size }: Layout, rows: FeatureRows): void {
  const sizes = new Float32Array(boxes.length);
  for (const box of holders) if (isMarked[box.index]) sizes[box.index] = sizes[box.parent!.index] || size.in(box);
  rows.addColumns((i) => {
    const { index } = blocks[i].box;
    rows.flag(isMarked[index] === 1);
    rows.share(sizes[index], size.total);
  });
}

/** The scores of the names on the way from the root to each block. */
function describeNames(layout: Layout, weights: WordTable, rows: FeatureRows): void {
  const { blocks, boxes, wider, sharedWithHeadline } = layout;
  const [sum, least, most] = [0, 0, 0].map(() => new Float32Array(boxes.length));
  const scores: number[] = [];
  for (const box of layout.holders) {
    if (!hasTellingNames(box)) continue;
    const own = (scores[box.label.index] ??= weights.sum(box.label.names));
    sum[box.index] = sum[box.parent!.index] + own;
    least[box.index] = Math.min(least[box.parent!.index], own);
    most[box.index] = Math.max(most[box.parent!.index], own);
  }
  rows.addColumns((i) => {
    const { index } = blocks[i].box;
    rows.score(sum[index] - sum[wider[index].index]);
    rows.score(sum[index] / 2);
    rows.score((sum[index] - sum[sharedWithHeadline[i].index]) / 2);
    rows.score(least[index]);
    rows.score(most[index]);
  });
}

/** The score of the words in the headings that each block stands under. */
function describeHeadings(layout: Layout, weights: WordTable, rows: FeatureRows): void {
  const scores = new Float32Array(layout.blocks.length);
  rows.addColumns((i) => {
    const above = layout.headings[i];
    scores[i] = weights.sum(headingWords(layout, i)) + (above < 0 ? 0 : scores[above]);
    rows.score(2 * scores[i]);
  });
}

/** Where each block is in the page, and from the headline. */
function describePlace(layout: Layout, rows: FeatureRows): void {
  const { blocks, size, prose, freeProse, headline } = layout;
  const marked = new Sums(blocks, (block) => (layout.isMarked[block.box.index] ? block.size : 0));
  const chapters = new Sums(blocks, (_, i) => Number(layout.levels[i] === 1 || layout.levels[i] === 2));
  const start = Math.max(headline, 0);
  rows.addColumns((i) => {
    const { box } = blocks[i];
    const shared = layout.sharedWithHeadline[i];
    rows.share(i, blocks.length);
    rows.share(prose.before(i), prose.total);
    rows.share(freeProse.before(i), freeProse.total);
    rows.distance(i - start);
    rows.distance((prose.before(i) - prose.before(start)) / 8);
    rows.distance((marked.before(i) - marked.before(start)) / 4);
    rows.amount(Math.abs(chapters.before(i) - chapters.before(start)) ** 2);
    rows.share(size.in(shared), size.total);
    rows.share(freeProse.in(shared), freeProse.total);
    rows.level(2 * (box.depth - shared.depth));
  });
}

/** How much each block and its surroundings have in common with the page's title and description. */
function describeLikeness(layout: Layout, rows: FeatureRows): void {
  const { blocks, size, prose, wider, region } = layout;
  const titled = blocks.map((block) => overlap(block, layout.summary.title));
  const described = blocks.map((block) => overlap(block, layout.summary.description));
  const titledSize = new Sums(blocks, (block, i) => block.size * titled[i]);
  const describedSize = new Sums(blocks, (block, i) => block.size * described[i]);
  const lead = indexOfGreatest(blocks.map(({ words }, i) => described[i] ** 2 * Math.min(words.length, 40)));
  const sharedWithLead = layout.sharedWith(lead);
  rows.addColumns((i) => {
    const { index } = blocks[i].box;
    rows.share(titled[i]);
    rows.share(described[i]);
    rows.distance(i - lead);
    rows.share(prose.in(sharedWithLead[i]), prose.total);
    rows.share(describedSize.in(wider[index]), size.in(wider[index]));
    rows.share(describedSize.in(region[index]), size.in(region[index]));
    rows.share(titledSize.in(region[index]), size.in(region[index]));
  });
}

/** How each block stands to the first paragraph after the headline: an article goes on as it opens. */
function describeOpening(layout: Layout, rows: FeatureRows): void {
  const { blocks, style, prose, isMarked, headline } = layout;
  const isRunningText = ({ size, linkSize, stops, box }: Block): boolean =>
    size - linkSize > 100 && stops > 0 && !isMarked[box.index] && !(box.within & NOT_BODY);
  const opening = blocks.findIndex((block, i) => i > headline && isRunningText(block));
  const shared = layout.sharedWith(opening);
  const body = opening < 0 ? undefined : layout.wider[blocks[opening].box.index];
  const running = new Sums(blocks, (block, i) => (i > headline && isRunningText(block) ? block.size : 0));
  const firstComment = blocks.findIndex(
    ({ box, size }, i) => i > headline && size > 50 && box.within & Within.comments,
  );
  const beforeComments = firstComment < 0 ? 0 : prose.in({ from: Math.max(headline, 0), to: firstComment });
  rows.addColumns((i) => {
    const { box } = blocks[i];
    rows.flag(style[i] === style[opening]);
    rows.level(body === undefined ? 0 : 32 + 6 * (shared[i].depth - body.depth));
    rows.level(4 * (box.depth - shared[i].depth));
    rows.amount(running.before(i) / 4);
    rows.amount(firstComment < 0 || i < firstComment ? 0 : 1 + beforeComments / 4);
  });
}

/** The blocks that are styled as each one is. */
function describeStyle({ blocks, size, style }: Layout, rows: FeatureRows): void {
  const counts = totals(style, () => 1);
  const sizes = totals(style, (i) => blocks[i].size);
  const linkSizes = totals(style, (i) => blocks[i].linkSize);
  const before = new Float64Array(blocks.length);
  rows.addColumns((i) => {
    const group = style[i];
    rows.amount(before[group]);
    before[group] += blocks[i].size;
    rows.amount(counts[group]);
    rows.share(sizes[group], size.total);
    rows.amount(sizes[group] / counts[group]);
    rows.share(linkSizes[group], sizes[group]);
  });
}

/** Prices, dates and links around each block, and the post, product or teaser that it is part of. */
function describeItems(layout: Layout, rows: FeatureRows): void {
  const { blocks, boxes, size, alike, region, wider, levels } = layout;
  const prices = new Sums(blocks, (block) => Number(block.hasCurrency));
  const dates = new Sums(blocks, (block) => Number(block.isDated));
  const links = new Sums(blocks, (block) => Number(block.linkSize > 0));
  const slugs = new Sums(blocks, (block) => Number((block.touches & Within.slug) !== 0));
  const headings = new Sums(blocks, (_, i) => Number(levels[i] > 0));
  // By box: the outermost box around it, of several blocks, that is repeated about as often as any.
  const items: (Box | undefined)[] = boxes.map(() => undefined);
  for (const box of layout.holders) {
    const outer = box.parent && items[box.parent.index];
    const isItem = box.to - box.from > 1 && alike[box.index] > (outer ? 2.5 * alike[outer.index] : 2);
    items[box.index] = isItem ? box : outer;
  }
  const start = Math.max(layout.headline, 0);
  const none = { from: 0, to: 0 };
  rows.addColumns((i) => {
    const { index } = blocks[i].box;
    const item = items[index];
    const part = region[index];
    const near = wider[wider[index].index];
    rows.amount(item ? alike[item.index] ** 2 : 0);
    rows.amount(size.in(item ?? none));
    rows.share(blocks[i].size, size.in(item ?? none));
    rows.flag(item !== undefined && item.images > 0);
    for (const marks of [prices, dates, links, slugs, headings]) rows.flag(marks.in(item ?? none) > 0);
    for (const marks of [prices, dates]) {
      rows.amount(marks.total ** 2);
      rows.amount(marks.in(part) ** 2);
      rows.amount(Math.abs(marks.before(i) - marks.before(start)) ** 2);
    }
    rows.flag(dates.in(near) > 0);
    rows.share(slugs.in(near), links.in(near));
    rows.amount(links.in(part) ** 2);
    rows.share(headings.in(near), near.to - near.from);
    rows.amount(size.before(part.to) - size.before(i + 1));
  });
}

/** The text of each block, of its neighbours, of its section and of the boxes around it. */
function describeSurroundings(layout: Layout, weights: WordTable, rows: FeatureRows): void {
  const { blocks, size, linkSize, freeProse, wider, wording, sections, alike } = layout;
  const wordScores = blocks.map(({ words }) => weights.sum(words) * wordShare(words.length));
  const wordScore = new Sums(blocks, (block, i) => wordScores[i] * block.size);
  const knownSize = new Sums(blocks, (block, i) => (wordScores[i] === 0 ? 0 : block.size)).total;
  const copies = totals(wording, () => 1);
  const copiedSize = new Sums(blocks, (block, i) => (copies[wording[i]] > 1 ? block.size : 0));

  const describeBlock = (i: number): void => {
    const isThere = i >= 0 && i < blocks.length;
    rows.amount(isThere ? blocks[i].size : 0);
    rows.share(isThere ? blocks[i].linkSize : 0, isThere ? blocks[i].size : 0);
    rows.score(isThere ? wordScores[i] : 0);
  };
  const describeSpan = (span: Span): void => {
    const own = size.in(span);
    rows.amount(own);
    rows.share(freeProse.in(span), freeProse.total);
    rows.share(linkSize.in(span), own);
    rows.amount(own / (span.to - span.from));
    rows.score(wordScore.in(span) / (own || 1));
  };
  const describeBox = (box: Box): void => {
    describeSpan(box);
    rows.share(box.images, box.to - box.from);
    rows.share(box.controls, box.to - box.from);
    rows.amount(alike[box.index]);
    rows.share(copiedSize.in(box), size.in(box));
  };
  rows.addColumns((i) => {
    const { index } = blocks[i].box;
    const first = wider[index];
    const region = layout.region[index];
    for (let near = i - 1; near <= i + 1; near++) describeBlock(near);
    rows.amount(copies[wording[i]]);
    describeSpan(sections[i]);
    describeBox(first);
    describeBox(region);
    // What opens a part of the page often names it: "Related posts", "Leave a reply".
    rows.score(wordScores[sections[i].from]);
    rows.score(wordScores[first.from]);
    rows.score(wordScores[region.from]);
    // A teaser opens with a link.
    rows.share(blocks[first.from].linkSize, blocks[first.from].size);
    rows.share(blocks[sections[i].from].linkSize, blocks[sections[i].from].size);
    // The vocabulary is English. This tells the model when the word scores mean nothing.
    rows.flag(2 * knownSize > size.total);
  });
}

function describePage(layout: Layout, kinds: Vocabulary['kinds'], rows: FeatureRows): void {
  const { blocks, size, prose, freeProse, summary } = layout;
  const mainSize = new Sums(blocks, (block) => (block.box.within & Within.main ? block.size : 0)).total;
  const names = namesOnPage(layout);
  const kindScores = kinds.map((weights) => weights.sum(names));
  rows.addColumns(() => {
    rows.amount(freeProse.total / 4);
    rows.share(prose.total, size.total);
    rows.share(mainSize, size.total);
    for (const score of kindScores) rows.score(score);
    rows.flag(summary.isDiscussion);
    rows.flag(summary.isList);
    rows.flag(summary.isProduct);
    rows.flag(summary.isArticle);
  });
}

/** The features of each block. */
export function describeBlocks(layout: Layout, { names, headings, words, kinds }: Vocabulary): FeatureRows {
  const rows = new FeatureRows(layout.blocks.length);
  describeText(layout, rows);
  describeMarks(layout, rows);
  describeNames(layout, names, rows);
  describeHeadings(layout, headings, rows);
  describeItems(layout, rows);
  describePlace(layout, rows);
  describeLikeness(layout, rows);
  describeOpening(layout, rows);
  describeStyle(layout, rows);
  describeSurroundings(layout, words, rows);
  describePage(layout, kinds, rows);
  return rows;
}
