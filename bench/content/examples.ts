import { type Layout, totals } from '../../src/selector/content/main/layout.js';
import { labelOf } from '../../src/selector/content/main/outline.js';
import { readPage } from '../../src/selector/content/main/read-page.js';
import { hashOf, namesIn } from '../../src/selector/content/main/words.js';
import { Source } from '../../src/selector/source.js';
import { isElement } from '../../src/selector/tree/nodes.js';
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

export function labelPage(sample: Sample): LabelledPage | undefined {
  const page = readPage(new Source(sample.html(), sample.url));
  if (page === undefined) return undefined;
  const { outline, layout } = page;
  const texts = layout.blocks.map(() => '');
  const spelled = new Set<unknown>();
  for (const { node, box, block, isInBlock } of outline.parts) {
    if (isInBlock) texts[block] += node.data ?? (node.name === 'br' ? ' ' : '');
    if (!isElement(node) || spelled.has(box.names)) continue;
    spelled.add(box.names);
    namesIn(labelOf(node)).forEach(numberOf);
  }
  const tokens = texts.map((text) => tokensOf(text).map(numberOf));
  const truth = tokensOf(sample.content).map(numberOf);
  const scale = Math.max(truth.length, 0.15 * tokens.flat().length, 100);
  const weights = Float32Array.from(tokens, ({ length }) => (truth.length ? Math.min(0.2, (length + 1) / scale) : 0));
  const labels = labelBlocks(tokens, truth);
  discountCutText(layout, labels, weights);
  return { sample, layout, truth, tokens, labels, weights };
}
