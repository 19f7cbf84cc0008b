import { SilklineError } from '../../../base/errors.js';
import { type Element, isElement, type Node } from '../../tree/nodes.js';
import { elementsNamed } from '../structured-data.js';
import { walk } from '../../tree/walk.js';
import { type Label, Roles, Within } from './roles.js';
import { isBlank, TextMeasures } from './words.js';

/** The most elements and texts that are judged. Each takes up to a kilobyte meanwhile. */
const MAX_PARTS = 400_000;

const DATE = /\b20[0-3]\d\b|\d:\d\d|\d\/\d\d?\/\d|\bago\b/;

const FRAME = Within.navigation | Within.menu | Within.header | Within.footer | Within.aside;
/** Within these, a header, a footer or an aside may be the text's own. */
const TEXT = Within.main | Within.article | Within.section | Within.quote | Within.figure;

const UNREAD = 1;
const BLOCK = 2;
/** The text in one of these is shown only by a browser that cannot show the element itself. */
const EMBED = 4;
const CONTROL = 8;
const TRAITS = new Map(
  Object.entries({
    'head title meta link base script style template svg canvas datalist noembed noframes': UNREAD,
    [`address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table tbody td tfoot
    th thead tr ul`]: BLOCK,
    'iframe video audio': EMBED,
    input: CONTROL,
    'select textarea': CONTROL | UNREAD,
    button: CONTROL | BLOCK,
  }).flatMap(([tags, traits]) => tags.split(/\s+/).map((tag) => [tag, traits] as const)),
);

/** An element, and the blocks that have text in it. */
export class Box {
  readonly depth: number = 0;
  /** The bits of `Within` that it and its ancestors set. */
  readonly within: number = 0;
  /** Its blocks are those from `from` up to, but without, `to`. One with no text has `to` at 0. */
  from = 0;
  to = 0;
  /** The block that it begins in or, if it begins between blocks, the complement (`~`) of the next one. */
  start = 0;
  images = 0;
  controls = 0;

  constructor(
    readonly element: Element,
    readonly tag: string,
    readonly index: number,
    readonly parent: Box | undefined,
    /** The bits of `Within` that it sets. */
    readonly own: number,
    readonly label: Label,
  ) {
    this.within = own | (parent?.within ?? 0);
    this.depth = parent === undefined ? 0 : parent.depth + 1;
  }

  cover(from: number, to: number): void {
    if (this.to === 0) this.from = from;
    this.to = to;
  }
}

/** A run of text that a browser sets on lines of its own: a paragraph, a heading, a cell, a list item. */
export class Block extends TextMeasures {
  /** How much of its size is in links. */
  linkSize = 0;
  /** The bits of `Within` that any of its text has. */
  touches = 0;
  /** Whether it is a short line with a date or a time. */
  isDated = false;

  /** `box` is the innermost element that holds all of it. */
  constructor(
    public box: Box,
    /** Where its nodes begin among the outline's `leaves`. */
    readonly firstLeaf: number,
  ) {
    super();
  }
}

/** A page as flat lists, each in document order. */
export interface Outline {
  readonly boxes: Box[];
  readonly blocks: Block[];
  readonly labels: readonly Label[];
  /** The texts and `<br>` elements in the blocks. */
  readonly leaves: Node[];
  /** The children of boxes that a reader does not see. */
  readonly unseen: Node[];
  /** Whether some of the site's frame is left out. */
  readonly isCropped: boolean;
}

/** The texts and `<br>` elements of one block. */
export function leavesOf({ blocks, leaves }: Outline, block: number): Node[] {
  return leaves.slice(blocks[block].firstLeaf, blocks[block + 1]?.firstLeaf);
}

/** A `<noscript>` after a picture that loads lazily has its true address. */
function followsImage({ prev }: Element): boolean {
  return (prev?.type === 'text' ? prev.prev : prev)?.name === 'img';
}

/** Whether an element is of the site's frame, and has not swallowed the content for want of an end tag. */
function isFrame(element: Element, kinds: number, within: number): boolean {
  const own = kinds & (within & TEXT ? Within.navigation : FRAME);
  // Each frame is searched once, and not again for the frames within it.
  if (own === 0 || within & own) return false;
  const signs = own & Within.header ? ['h1', 'h2', 'h3', 'main', 'article'] : ['h1', 'main', 'article'];
  return elementsNamed(element, ...signs).length === 0;
}

class OutlineBuilder implements Outline {
  readonly boxes: Box[] = [];
  readonly blocks: Block[] = [];
  readonly leaves: Node[] = [];
  readonly unseen: Node[] = [];
  readonly #roles = new Roles();
  readonly labels = this.#roles.labels;
  /** How many elements and texts it has taken. */
  parts = 0;
  isCropped = false;
  /** The traits of each open element, by depth. */
  readonly #traits: number[] = [];
  #box: Box | undefined;
  #block: Block | undefined;
  /** The innermost element that has been open since the block began. */
  #around: Box | undefined;
  #openPres = 0;

  constructor(readonly skipsFrame: boolean) {}

  enter(node: Node): boolean {
    const isText = node.type === 'text';
    if (isText ? this.#addText(node, this.#box!) : isElement(node) && this.#open(node)) {
      this.parts++;
      return !isText;
    }
    this.unseen.push(node);
    return false;
  }

  leave(node: Node): void {
    const box = this.#box!;
    if (box.element !== node) return;
    if (box.tag === 'pre') this.#openPres--;
    this.#breakAt(this.#traits[box.depth]);
    const parent = (this.#box = box.parent);
    if (this.#around === box) this.#around = parent;
    if (parent === undefined) return;
    if (box.to > 0) parent.cover(box.from, box.to);
    parent.images += box.images;
    parent.controls += box.controls;
  }

  #open(element: Element): boolean {
    const { name } = element;
    const parent = this.#box;
    const traits = TRAITS.get(name) ?? 0;
    if (parent !== undefined && traits & CONTROL) parent.controls++;
    if (traits & UNREAD || (this.#openPres > 0 && name === 'button')) return false;
    if (name === 'noscript' && !followsImage(element)) return false;
    const { label, kinds, isClutter } = this.#roles.of(element);
    if (isClutter) return false;
    if (this.skipsFrame && parent !== undefined && isFrame(element, kinds, parent.within)) {
      this.isCropped = true;
      this.#breakAt(traits);
      return false;
    }
    // Highlighted code has a `<span>` for each word, and they tell nothing.
    if (name === 'span' && kinds === 0 && parent !== undefined && parent.within & Within.code) return true;
    const box = (this.#box = new Box(element, name, this.boxes.length, parent, kinds, label));
    if (name === 'img') box.images = 1;
    this.boxes.push(box);
    this.#breakAt((this.#traits[box.depth] = traits));
    if (name === 'pre') this.#openPres++;
    box.start = this.#block === undefined ? ~this.blocks.length : this.blocks.length - 1;
    if (name === 'br' && this.#block !== undefined) this.leaves.push(element);
    return true;
  }

  #breakAt(traits: number): void {
    if (this.#openPres === 0 && traits & BLOCK) this.#block = undefined;
  }

  #addText(node: Node, box: Box): boolean {
    if (this.#traits[box.depth] & EMBED) return false;
    if (box.tag !== 'noscript' && !isBlank(node.data!)) {
      if (this.#block === undefined)
        this.blocks.push((this.#block = new Block((this.#around = box), this.leaves.length)));
      const block = this.#block;
      const { size } = block;
      block.add(node.data!).box = this.#around!;
      if (box.within & Within.link) block.linkSize += block.size - size;
      block.touches |= box.within;
      block.isDated ||=
        (box.within & Within.date) !== 0 || (block.digits > 0 && block.size < 60 && DATE.test(node.data!));
      box.cover(this.blocks.length - 1, this.blocks.length);
    }
    if (this.#block !== undefined) this.leaves.push(node);
    return true;
  }
}

/** Lists what a reader may see within `root`, and cuts its text into blocks. The frame is the site's menus, header, footer and asides. */
export function outlineOf(root: Element, url: string | undefined, skipsFrame: boolean): Outline {
  const builder = new OutlineBuilder(skipsFrame);
  walk(
    root,
    (node) => {
      if (builder.parts < MAX_PARTS) return builder.enter(node);
      const fault = `it has more than ${MAX_PARTS} elements and texts; select the content with css() instead`;
      throw new SilklineError('TOO_LARGE', `Cannot find the main content of ${url ?? 'the document'}: ${fault}`);
    },
    (node) => builder.leave(node),
  );
  return builder;
}
