import { SilklineError } from '../../../base/errors.js';
import { setOf } from '../../tree/names.js';
import { type Element, isElement, type Node } from '../../tree/nodes.js';
import { walk } from '../../tree/walk.js';
import { Roles, Within } from './roles.js';
import { TextMeasures } from './words.js';

/** The most elements and texts that are judged. Each takes up to a kilobyte meanwhile. */
const MAX_PARTS = 400_000;

const UNREAD = setOf(`head title meta link base script style template svg canvas select datalist textarea
  noembed noframes`);
const BLOCK_TAGS = setOf(`address article aside blockquote body button caption center dd details dialog dir div dl dt
  fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section
  summary table tbody td tfoot th thead tr ul`);
/** The text in these is shown only by a browser that cannot show the element itself. */
const EMBEDS = setOf('iframe video audio');
const CONTROLS = setOf('input select textarea button');

/** An element, and the blocks that have text in it. */
export class Box {
  readonly depth: number;
  /** The bits of `Within` that it and its ancestors set. */
  readonly within: number;
  /** Its blocks are those from `from` up to, but without, `to`. */
  from = 0;
  to = 0;
  images = 0;
  controls = 0;

  constructor(
    readonly tag: string,
    readonly index: number,
    readonly parent: Box | undefined,
    /** The bits of `Within` that it sets. */
    readonly own: number,
    /** The words in its tag, class, id and role. */
    readonly names: readonly number[],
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

  /** `box` is the innermost element that holds all of it. */
  constructor(public box: Box) {
    super();
  }
}

/** A node that a reader may see. */
export interface Part {
  readonly node: Node;
  /** An element's own box, or that of a text's parent. */
  readonly box: Box;
  /** The block that it is in or, between blocks, the next one. */
  readonly block: number;
  readonly isInBlock: boolean;
}

/** A page as flat lists, each in document order. */
export interface Outline {
  readonly boxes: Box[];
  readonly blocks: Block[];
  readonly parts: Part[];
}

/** A `<noscript>` after a picture that loads lazily has its true address. */
function followsImage({ prev }: Element): boolean {
  return (prev?.type === 'text' ? prev.prev : prev)?.name === 'img';
}

class OutlineBuilder implements Outline {
  readonly boxes: Box[] = [];
  readonly blocks: Block[] = [];
  readonly parts: Part[] = [];
  readonly #roles = new Roles();
  #box: Box | undefined;
  #block: Block | undefined;
  /** The innermost element that has been open since the block began. */
  #around: Box | undefined;
  #openPres = 0;

  enter(node: Node): boolean {
    if (node.type === 'text') this.#addText(node, this.#box!);
    return isElement(node) ? this.#open(node) : node.type === 'cdata';
  }

  leave(node: Node): void {
    if (!isElement(node)) return;
    const box = this.#box!;
    if (box.tag === 'pre') this.#openPres--;
    this.#breakAt(box);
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
    if (parent !== undefined && CONTROLS.has(name)) parent.controls++;
    if (UNREAD.has(name) || (this.#openPres > 0 && name === 'button')) return false;
    if (name === 'noscript' && !followsImage(element)) return false;
    const { names, kinds, isClutter } = this.#roles.of(element);
    if (isClutter) return false;
    const box = (this.#box = new Box(name, this.boxes.length, parent, kinds, names));
    if (name === 'img') box.images = 1;
    this.boxes.push(box);
    this.#breakAt(box);
    if (name === 'pre') this.#openPres++;
    this.#addPart(element, box);
    return true;
  }

  #breakAt(box: Box): void {
    if (this.#openPres === 0 && BLOCK_TAGS.has(box.tag)) this.#block = undefined;
  }

  #addText(node: Node, box: Box): void {
    if (EMBEDS.has(box.tag)) return;
    if (box.tag !== 'noscript' && /\S/.test(node.data!)) {
      if (this.#block === undefined) this.blocks.push((this.#block = new Block((this.#around = box))));
      const block = this.#block;
      const { size } = block;
      block.add(node.data!).box = this.#around!;
      if (box.within & Within.link) block.linkSize += block.size - size;
      box.cover(this.blocks.length - 1, this.blocks.length);
    }
    this.#addPart(node, box);
  }

  #addPart(node: Node, box: Box): void {
    const isInBlock = this.#block !== undefined;
    this.parts.push({ node, box, block: this.blocks.length - Number(isInBlock), isInBlock });
  }
}

/** Lists what a reader may see within `root`, and cuts its text into blocks. */
export function outlineOf(root: Element, url: string | undefined): Outline {
  const builder = new OutlineBuilder();
  walk(
    root,
    (node) => {
      if (builder.parts.length < MAX_PARTS) return builder.enter(node);
      const fault = `it has more than ${MAX_PARTS} elements and texts; select the content with css() instead`;
      throw new SilklineError('TOO_LARGE', `Cannot find the main content of ${url ?? 'the document'}: ${fault}`);
    },
    (node) => builder.leave(node),
  );
  return builder;
}
