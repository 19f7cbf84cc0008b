import type { FeatureRows } from './feature-rows.js';
import { indexOfGreatest, type Layout, type Span, Sums, totals } from './layout.js';
import type { Box } from './outline.js';

/** Words are counted in this many slots, by their hashes. */
const SLOTS = 4096;
const inContent = new Float32Array(SLOTS);
const onPage = new Float32Array(SLOTS);

/** For each block, the mean chance of the text on one side of it, where text counts for less the farther it is. */
function nearby({ blocks }: Layout, chances: Float32Array, step: 1 | -1, reach: number): Float32Array {
  const means = new Float32Array(blocks.length);
  let mean = 0;
  for (let i = step > 0 ? 0 : blocks.length - 1; i >= 0 && i < blocks.length; i += step) {
    means[i] = mean;
    const size = blocks[i].size + 10;
    mean += ((chances[i] - mean) * size) / (size + reach);
  }
  return means;
}

function slotOf(word: number): number {
  return (word >> 8) & (SLOTS - 1);
}

/** For each block, how far its words are those that the likely content uses elsewhere. */
function onTopic({ blocks }: Layout, chances: Float32Array): number[] {
  inContent.fill(0);
  onPage.fill(0);
  for (let i = 0; i < blocks.length; i++) {
    const { words } = blocks[i];
    for (let at = 0; at < words.length; at++) {
      inContent[slotOf(words[at])] += chances[i];
      onPage[slotOf(words[at])]++;
    }
  }
  return blocks.map(({ words }, i) => {
    let sum = 0;
    for (const word of words) sum += (inContent[slotOf(word)] - chances[i]) / onPage[slotOf(word)];
    return sum / (words.length || 1);
  });
}

/** Adds to each block's features what the first pass made of the blocks around it. */
export function describeContext(layout: Layout, chances: Float32Array, rows: FeatureRows): void {
  const { blocks, boxes, size, wider, style } = layout;
  const content = new Sums(blocks, (block, i) => block.size * chances[i]);
  const styleSize = totals(style, (i) => blocks[i].size);
  const styleContent = totals(style, (i) => blocks[i].size * chances[i]);
  const sides = [60, 600].flatMap((reach) => [nearby(layout, chances, 1, reach), nearby(layout, chances, -1, reach)]);
  const topic = onTopic(layout, chances);
  const topicSize = new Sums(blocks, (block, i) => block.size * topic[i]);
  // The innermost boxes that hold most of the content.
  const cores = [0.6, 0.85].map((share) => boxes.findLast((box) => content.in(box) >= share * content.total)!);
  const mainStyle = indexOfGreatest(styleContent);
  const mainRun = { from: style.indexOf(mainStyle), to: style.lastIndexOf(mainStyle) + 1 };
  const sureness = new Sums(blocks, (block, i) => block.size * chances[i] ** 2).total;

  const describeSpan = (span: Span): void => {
    rows.share(content.in(span), size.in(span));
    rows.share(content.in(span), content.total);
  };
  const describePlace = (i: number, span: Span): void => {
    rows.distance(i < span.from ? i - span.from : i >= span.to ? i - span.to + 1 : 0);
  };
  const describeCore = (i: number, box: Box, core: Box): void => {
    describePlace(i, core);
    rows.share(content.in(core), size.in(core));
    rows.level(32 + 2 * (box.depth - core.depth));
  };

  rows.addColumns((i) => {
    const { box } = blocks[i];
    rows.share(chances[i]);
    rows.share(chances[i] * content.total, 1.5 * sureness);
    rows.share(chances[i - 1] ?? 0);
    rows.share(chances[i + 1] ?? 0);
    for (const side of sides) rows.share(side[i]);
    rows.share(Math.min(sides[0][i], sides[1][i]));
    rows.share(styleContent[style[i]], styleSize[style[i]]);
    rows.share(styleContent[style[i]], content.total);
    rows.share(topic[i]);
    const first = wider[box.index];
    const second = wider[first.index];
    const region = layout.region[box.index];
    describeSpan(first);
    describeSpan(second);
    describeSpan(wider[second.index]);
    describeSpan(region);
    describeSpan(layout.sections[i]);
    rows.share(topicSize.in(region), size.in(region));
    for (const core of cores) describeCore(i, box, core);
    describePlace(i, mainRun);
    rows.share(styleContent[mainStyle], content.total);
    rows.share(content.before(i), content.total);
    rows.amount(content.total / 4);
    rows.share(sureness, content.total);
  });
}
