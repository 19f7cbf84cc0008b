import { type Layout, totals } from '../../src/selector/content/main/layout.js';
import { leavesOf, type Outline } from '../../src/selector/content/main/outline.js';
import { readPage } from '../../src/selector/content/main/read-page.js';
import { hashOf } from '../../src/selector/content/main/words.js';
import { Source } from '../../src/selector/source.js';
import { labelBlocks } from './labels.js';
import { type Sample, tokensOf } from './wcxb.js';

/** A page, read and labelled. Words are numbers. */
export interface LabelledPage {
  readonly sample: Sample;
  readonly layout: Layout;
  readonly truth: number[];
  /** By block. */
  readonly tokens: number[][];
  readonly labels: Float32Array;
  /** By block: how much the page's F1 depends on it. */
  readonly weights: Float32Array;
}

/** The spelling of each word that the pages have, by its hash. */
export const spellings = new Map<number, string>();
const numbers = new Map<string, number>();

function numberOf(token: string): number {
  let number = numbers.get(token);
  if (number === undefined) {
    numbers.set(token, (number = numbers.size));
    if (/^[a-z]+$/.test(token)) spellings.set(hashOf(token), token);
  }
  return number;
}

/** Some true contents stop short of the page's end. More text in their own style must not be learned as boilerplate. */
function discountCutText({ blocks, style }: Layout, labels: Float32Array, weights: Float32Array): void {
  const content = totals(style, (i) => blocks[i].size * labels[i]);
  const all = content.reduce((sum, size) => sum + size, 0);
  const end = labels.findLastIndex((label, i) => label > 0.8 && blocks[i].size > 30);
  const last = style.findLastIndex((group) => content[group] > 0.25 * all);
  for (let i = end + 1; i <= last; i++) if (content[style[i]] > 0) weights[i] *= 0.2;
}

/** Where the true content has one copy of a paragraph, which of them was matched is chance. The original is credited. */
function creditOriginals({ blocks, wording, isCopy }: Layout, labels: Float32Array): void {
  const originals = new Map<number, number>();
  for (let i = 0; i < blocks.length; i++) if (!isCopy[i] && blocks[i].size > 40) originals.set(wording[i], i);
  wording.forEach((group, i) => {
    const original = originals.get(group) ?? i;
    if (labels[i] > labels[original]) [labels[i], labels[original]] = [labels[original], labels[i]];
  });
}

function tokensByBlock(outline: Outline): number[][] {
  return outline.blocks.map((_, block) => {
    const shown = leavesOf(outline, block).filter(({ parent }) => parent!.name !== 'noscript');
    return tokensOf(shown.map(({ data = ' ' }) => data).join('')).map(numberOf);
  });
}

function noteNames({ boxes }: Outline): void {
  for (const { text } of new Set(boxes.map((box) => box.label))) {
    for (const name of text.match(/[A-Z]?[a-z]+/g) ?? []) numberOf(name.toLowerCase());
  }
}

function label(sample: Sample, layout: Layout, tokens: number[][], truth: number[]): LabelledPage {
  const scale = Math.max(truth.length, 0.15 * tokens.flat().length, 100);
  const weights = Float32Array.from(tokens, ({ length }) => (truth.length ? Math.min(0.2, (length + 1) / scale) : 0));
  const labels = labelBlocks(tokens, truth);
  creditOriginals(layout, labels);
  discountCutText(layout, labels, weights);
  return { sample, layout, truth, tokens, labels, weights };
}

/** Empties an article's body after its first `words` words, and labels what is left. */
function shorten(source: Source, outline: Outline, page: LabelledPage, words: number): LabelledPage | undefined {
  const { sample, tokens, labels, truth } = page;
  const isContent = (block: number): boolean => labels[block] > 0.8 && tokens[block].length > 5;
  let count = 0;
  const from = tokens.findIndex(({ length }, i) => isContent(i) && (count += length) > words) + 1;
  const to = tokens.findLastIndex((_, i) => isContent(i)) + 1;
  // A true content that leaves out much of the page's body would now leave out nearly all.
  const all = tokens.slice(from, to).flat().length;
  if (
    from === 0 ||
    from >= to ||
    all > truth.length ||
    page.layout.style.lastIndexOf(page.layout.style[to - 1]) > to + 2
  )
    return undefined;
  for (let block = from; block < to; block++) for (const leaf of leavesOf(outline, block)) leaf.data &&= '';
  const short = readPage(source, source.root)!;
  const left = tokens.filter((_, i) => labels[i] > 0.5 && (i < from || i >= to)).flat();
  return label(sample, short.layout, tokensByBlock(short.outline), left);
}

/**
 * The page, unless it has no text. For an article, also a short form: the set's articles are long, and would teach
 * that whatever holds most of a page's text is its content, though a news item is often shorter than its comments.
 */
export function labelPage(sample: Sample, random: () => number): { whole?: LabelledPage; short?: LabelledPage } {
  const source = new Source(sample.html(), sample.url);
  const page = readPage(source, source.root);
  if (page === undefined) return {};
  const { outline, layout } = page;
  noteNames(outline);
  const whole = label(sample, layout, tokensByBlock(outline), tokensOf(sample.content).map(numberOf));
  return { whole, short: sample.kind === 'article' ? shorten(source, outline, whole, 40 + 400 * random()) : undefined };
}
