import type { Block, Box, Outline } from './outline.js';
import { type Label, Within } from './roles.js';
import { wordSet, type WordTable } from './words.js';

/** Words in class names and ids that are used for little but boilerplate. */
const BOILERPLATE_NAMES = wordSet(
  `ad ads advert advertisement adsbygoogle breadcrumb breadcrumbs catlinks consent cookie cookies copyright disqus foot
  footer gdpr jump menu modal nav navbar navbox navfooter navheader navigation newsletter noprint outbrain pager pagination popup
  printfooter promo recommended related respond share sharedaddy sharing sidebar skip social sponsored subscribe taboola
  toc toolbar trending popular recirc ticker byline`,
);
const BOILERPLATE_KINDS = Within.navigation | Within.footer | Within.aside;

/** Sums of a number that each block has, over any run of blocks. */
export class Sums {
  readonly total: number;
  readonly #before: Float64Array;

  constructor(blocks: readonly Block[], valueOf: (block: Block, index: number) => number) {
    const before = (this.#before = new Float64Array(blocks.length + 1));
    for (let i = 0; i < blocks.length; i++) before[i + 1] = before[i] + valueOf(blocks[i], i);
    this.total = before[blocks.length];
  }

  before(index: number): number {
    return this.#before[index];
  }

  in({ from, to }: Span): number {
    return this.#before[to] - this.#before[from];
  }
}

/** The blocks from `from` up to, but without, `to`. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

/** The sum of `valueOf` over the members of each group. */
export function totals(groups: Int32Array, valueOf: (member: number) => number): Float64Array {
  const sums = new Float64Array(groups.length);
  for (let i = 0; i < groups.length; i++) sums[groups[i]] += valueOf(i);
  return sums;
}

export function indexOfGreatest(values: ArrayLike<number>): number {
  let best = 0;
  for (let i = 1; i < values.length; i++) if (values[i] > values[best]) best = i;
  return best;
}

/** What a page's head says of it. */
export interface Summary {
  /** The words of each, with the value 1. */
  readonly title: WordTable;
  readonly description: WordTable;
  readonly isDiscussion: boolean;
  readonly isList: boolean;
  readonly isProduct: boolean;
  readonly isArticle: boolean;
}

/** Numbers the distinct keys from 0, in the order in which they come. */
function groupsOf(keys: number[]): Int32Array {
  const numbers = new Map<number, number>();
  const groups = new Int32Array(keys.length);
  for (let i = 0; i < keys.length; i++) groups[i] = numbers.get(keys[i]) ?? numbers.set(keys[i], numbers.size).size - 1;
  return groups;
}

function mix(hash: number, value: number): number {
  return (Math.imul(hash, 0x1e3779b1) ^ value ^ (hash >> 13)) & 0x3fffffff;
}

/** The boxes that hold a whole block, in document order. Most of the rest are links and spans within a line. */
function holdersOf(boxes: readonly Box[], blocks: readonly Block[]): Box[] {
  const isHolder = new Uint8Array(boxes.length);
  for (const block of blocks) {
    for (let box: Box | undefined = block.box; box !== undefined && !isHolder[box.index]; box = box.parent)
      isHolder[box.index] = 1;
  }
  return boxes.filter(({ index }) => isHolder[index] === 1);
}

/** By box: a hash of the names on the way from the root, or -1 if it has no text. */
function pathsOf(boxes: readonly Box[]): Int32Array {
  const paths = new Int32Array(boxes.length).fill(-1);
  for (const { parent, index, to, label } of boxes) {
    if (to === 0) continue;
    // Later names are often those of one post or product.
    const { names } = label;
    const above = parent === undefined ? 0 : paths[parent.index];
    paths[index] = mix(mix(above, names.length > 0 ? names[0] : 0), names.length > 1 ? names[1] : 0);
  }
  return paths;
}

/** For each of `boxes`, at its index: how many of `paths` are the same as its own. */
function countsOf(paths: Int32Array, boxes: readonly Box[]): Int32Array {
  const byPath = new Map<number, number>();
  for (let i = 0; i < paths.length; i++) if (paths[i] >= 0) byPath.set(paths[i], (byPath.get(paths[i]) ?? 0) + 1);
  const counts = new Int32Array(paths.length);
  for (const { index } of boxes) counts[index] = byPath.get(paths[index])!;
  return counts;
}

function holds({ from, to }: Span, block: number): boolean {
  return from <= block && block < to;
}

export function proseSize({ size, linkSize }: Block): number {
  return Math.max(0, size - 2 * linkSize - 30);
}

function headingLevel(box: Box): number {
  if (!(box.within & Within.heading)) return 0;
  for (let at: Box | undefined = box, i = 0; at !== undefined && i < 5; at = at.parent, i++) {
    if (/^h[1-6]$/.test(at.tag)) return Number(at.tag[1]);
  }
  return 6;
}

/** The share of a block's words that are among `words`. */
export function overlap(block: Block, words: WordTable): number {
  return words.sum(block.words) / (block.words.length || 1);
}

/** How a page's blocks stand to each other. */
export class Layout {
  readonly boxes: readonly Box[];
  readonly blocks: readonly Block[];
  /** The labels of the boxes that have text. */
  readonly labels: Label[] = [];
  /** The boxes that hold a whole block. What is kept by box, below, is kept only for these. */
  readonly holders: Box[];
  readonly size: Sums;
  readonly linkSize: Sums;
  /** The size of what reads like running text. */
  readonly prose: Sums;
  /** The same, outside what is marked as boilerplate. */
  readonly freeProse: Sums;
  /** By box: the nearest ancestor that holds more blocks, or else the root. */
  readonly wider: Box[];
  /** By box: its outermost ancestor that is still a small part of the page, or else itself. */
  readonly region: Box[];
  /** By box: 1 if it or an ancestor is marked as boilerplate, by tag, role or name. */
  readonly isMarked: Uint8Array;
  /** By box: how many boxes with text have the same names as it, all the way from the root. */
  readonly alike: Int32Array;
  /** By block: a number that it shares with the blocks whose boxes are of one style. */
  readonly style: Int32Array;
  /** By block: a number that it shares with the blocks that have the same words and digits. */
  readonly wording: Int32Array;
  /** By block: its level if it is a heading, or else 0. */
  readonly levels: number[];
  /** By block: the blocks from the heading before it to the heading after it. */
  readonly sections: Span[] = [];
  /** By block: the heading that it stands under, or -1. */
  readonly headings: Int32Array;
  /** By block: 1 if it is a copy of another, which is the first that is in plain sight. */
  readonly isCopy: Uint8Array;
  /** The block that is most like the page's title, or -1. */
  readonly headline: number;
  readonly sharedWithHeadline: Box[];
  /** The innermost `<article>` around the headline. */
  readonly #story: Box | undefined;
  readonly #commentsFrom: number;

  constructor(
    { boxes, blocks, labels }: Outline,
    readonly summary: Summary,
  ) {
    this.boxes = boxes;
    this.blocks = blocks;
    this.size = new Sums(blocks, ({ size }) => size);
    this.linkSize = new Sums(blocks, ({ linkSize }) => linkSize);
    this.prose = new Sums(blocks, proseSize);
    this.holders = holdersOf(boxes, blocks);
    this.wider = boxes.slice();
    this.region = boxes.slice();
    const smallPart = 0.3 * this.size.total;
    for (const { parent, index, from, to } of this.holders) {
      if (parent === undefined) continue;
      this.wider[index] = parent.to - parent.from > to - from ? parent : this.wider[parent.index];
      if (this.size.in(parent) <= smallPart) this.region[index] = this.region[parent.index];
    }
    const isListed = new Uint8Array(labels.length);
    for (const { label, to } of boxes) {
      if (to === 0 || isListed[label.index]) continue;
      isListed[label.index] = 1;
      this.labels.push(label);
    }
    const paths = pathsOf(boxes);
    this.alike = countsOf(paths, this.holders);
    this.style = groupsOf(blocks.map(({ box }) => paths[box.index]));
    this.wording = groupsOf(blocks.map(({ words, digitsHash }) => words.reduce(mix, digitsHash)));
    this.levels = blocks.map(({ box }) => headingLevel(box));
    let section = { from: 0, to: 0 };
    this.levels.forEach((level, i) => {
      if (level > 0) section = { from: i, to: i };
      section.to++;
      this.sections.push(section);
    });
    this.headline = this.#findHeadline();
    const hasMain = this.headline >= 0 && (blocks[this.headline].box.within & Within.main) !== 0;
    this.isMarked = new Uint8Array(boxes.length);
    this.#story = this.holders.findLast((box) => box.own & Within.article && holds(box, this.headline));
    this.#commentsFrom = this.#endOfArticle();
    for (const box of this.holders) {
      if (box.depth > 1 && (this.isMarked[box.parent!.index] || this.#hasMark(box, hasMain)))
        this.isMarked[box.index] = 1;
    }
    this.freeProse = new Sums(blocks, (block) => (this.isMarked[block.box.index] ? 0 : proseSize(block)));
    this.headings = this.#findHeadings();
    this.isCopy = this.#findCopies();
    this.sharedWithHeadline = this.sharedWith(this.headline);
  }

  /** By block: the innermost box around it that holds this block too. */
  sharedWith(block: number): Box[] {
    let last: Box | undefined;
    let shared: Box;
    return this.blocks.map(({ box: own }, i) => {
      let box = own;
      while (box.parent !== undefined && !holds(box, block)) {
        // From a box around the block before, the way up is known.
        box = last !== undefined && box.from < i && box.index <= last.index ? shared : box.parent;
      }
      last = own;
      return (shared = box);
    });
  }

  /** A mark on what holds the headline or most of the prose, such as `has-sidebar`, is not meant of all that. */
  #hasMark(box: Box, hasMain: boolean): boolean {
    if (holds(box, this.headline)) return false;
    if (box.own & BOILERPLATE_KINDS) return true;
    if (box.own & Within.comments && !(box.within & Within.code) && box.from >= this.#commentsFrom) return true;
    if (box.own & Within.article && this.#isOtherArticle(box)) return true;
    const isNamed = (box.own & Within.form) !== 0 || BOILERPLATE_NAMES.sum(box.label.names) > 0;
    if (!isNamed || box.within & (Within.heading | Within.code)) return false;
    return (hasMain && !(box.within & Within.main)) || 2 * this.prose.in(box) <= this.prose.total;
  }

  /** Whether an `<article>` comes after the one that has the headline and its text: it is a teaser, or the next story. */
  #isOtherArticle(box: Box): boolean {
    const story = this.#story;
    if (story === undefined || !this.summary.isArticle || box.within & Within.comments) return false;
    return box.from >= story.to && this.#commentsFrom <= story.to && this.prose.in(box) < 2 * this.prose.in(story);
  }

  /** The block from which comments are boilerplate. In a discussion, and under a bare link, they are the content. */
  #endOfArticle(): number {
    const { blocks, headline, summary } = this;
    const around = headline < 0 ? 0 : blocks[headline].box.within;
    if (summary.isDiscussion || !(summary.isArticle || around & Within.article)) return Infinity;
    let prose = 0;
    for (let i = Math.max(0, headline); i < blocks.length; i++) {
      if (!(blocks[i].box.within & ~around & Within.comments)) prose += proseSize(blocks[i]);
      if (prose > 200) return i + 1;
    }
    return Infinity;
  }

  /** A heading's reach ends at the next of its rank, or with the first box around it that has a few more blocks. */
  #findHeadings(): Int32Array {
    const { blocks, levels, wider } = this;
    const [headings, ends] = [new Int32Array(blocks.length), new Int32Array(blocks.length)];
    for (let i = 0, open = -1; i < blocks.length; i++) {
      while (open >= 0 && (i >= ends[open] || (levels[i] > 0 && levels[i] <= levels[open]))) open = headings[open];
      headings[i] = open;
      if (levels[i] === 0 || i === this.headline) continue;
      let { box } = blocks[i];
      for (let step = 0; step < 4 && box.to - i < 4; step++) box = wider[box.index];
      ends[(open = i)] = box.to;
    }
    return headings;
  }

  #findCopies(): Uint8Array {
    const { blocks, wording, isMarked } = this;
    const isPlain = ({ box }: Block): boolean => !isMarked[box.index] && !(box.within & (Within.hidden | Within.link));
    const originals = new Int32Array(blocks.length).fill(-1);
    const isCopy = new Uint8Array(blocks.length).fill(1);
    wording.forEach((group, i) => {
      if (originals[group] < 0 || (isPlain(blocks[i]) && !isPlain(blocks[originals[group]]))) originals[group] = i;
    });
    for (const original of originals) if (original >= 0) isCopy[original] = 0;
    return isCopy;
  }

  #findHeadline(): number {
    let headline = -1;
    let best = 0.7;
    this.blocks.forEach((block, i) => {
      const level = this.levels[i];
      if (level === 0 && block.size > 200) return;
      const share = overlap(block, this.summary.title);
      const likeness = share * Math.min(1, (share * block.words.length) / (this.summary.title.size || 1));
      const isAside = block.box.within & (BOILERPLATE_KINDS | Within.hidden);
      const score =
        likeness + (level === 1 ? 0.8 : level > 0 ? 0.4 : 0) - (isAside ? 0.4 : 0) - (block.linkSize ? 0.3 : 0);
      if (score > best) [headline, best] = [i, score];
    });
    return headline;
  }
}
