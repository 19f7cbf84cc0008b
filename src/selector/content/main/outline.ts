import { setOf } from '../../tree/names.js';
import { attributeOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { walk } from '../../tree/walk.js';

const UNREAD = setOf(`head title meta link base script style noscript template svg canvas select datalist textarea
  noembed noframes`);
const BLOCK_TAGS = setOf(`address article aside blockquote body button caption center dd details dialog dir div dl dt
  fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section
  summary table tbody td tfoot th thead tr ul`);
/** What these hold is shown only by a browser that cannot show the element itself. */
const EMBEDS = setOf('iframe video audio');
const ASIDE_CLASS = /edit-?section|headerlink|sr-only|visually-?hidden|screen-?reader/i;
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const PERMALINK_SIGN = /^\s*(?:[¶#§\u200B]|🔗)\s*$/u;

/** An element, and the blocks that have text in it. */
export class Box {
  readonly depth: number;
  /** Its blocks are those from `from` up to, but without, `to`. */
  from = 0;
  to = 0;
  /** The link that it is or lies in. */
  readonly href: string | undefined;

  constructor(
    readonly element: Element,
    readonly index: number,
    readonly parent: Box | undefined,
    readonly className: string,
    readonly isHidden: boolean,
  ) {
    this.depth = parent === undefined ? 0 : parent.depth + 1;
    this.href = (element.name === 'a' ? attributeOf(element, 'href') : undefined) ?? parent?.href;
  }

  cover(from: number, to: number): void {
    if (this.to === 0) this.from = from;
    this.to = to;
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

/** A run of text that a browser sets on lines of its own: a paragraph, a heading, a cell, a list item. */
export interface Block {
  /** The innermost element that holds all of it. */
  box: Box;
  /** Its first text, as an index into the parts, and the index after its last. */
  readonly from: number;
  to: number;
}

/** A page as flat lists, each in document order. */
export interface Outline {
  readonly boxes: Box[];
  readonly parts: Part[];
  readonly blocks: Block[];
}

function isHidden(element: Element): boolean {
  return attributeOf(element, 'hidden') !== undefined || HIDING_STYLE.test(attributeOf(element, 'style') ?? '');
}

/** Whether an element within a line is no part of the line: an edit link, a permalink sign, a screen reader's cue. */
function isAside({ element, className, isHidden, href }: Box): boolean {
  if (element.name !== 'a' && element.name !== 'span') return false;
  if (isHidden || ASIDE_CLASS.test(className)) return true;
  return href !== undefined && href.includes('#') && PERMALINK_SIGN.test(childNodes(element)[0]?.data ?? '');
}

/** Lists what a reader may see within `root`, and cuts its text into blocks. */
export function outlineOf(root: Element): Outline {
  const boxes: Box[] = [];
  const parts: Part[] = [];
  const blocks: Block[] = [];
  let box: Box | undefined;
  let block: Block | undefined;
  /** The innermost element that has been open since the block began. */
  let around: Box | undefined;
  let openPres = 0;

  const addPart = (node: Node): void => {
    const isInBlock = block !== undefined;
    parts.push({ node, box: box!, block: blocks.length - Number(isInBlock), isInBlock });
  };
  const enter = (node: Node): boolean => {
    if (node.type === 'text') {
      if (EMBEDS.has(box!.element.name)) return false;
      if (/\S/.test(node.data!)) {
        if (block === undefined) blocks.push((block = { box: (around = box!), from: parts.length, to: 0 }));
        block.to = parts.length + 1;
        block.box = around!;
        box!.cover(blocks.length - 1, blocks.length);
      }
      addPart(node);
      return false;
    }
    if (!isElement(node)) return node.type === 'cdata';
    if (UNREAD.has(node.name) || (openPres > 0 && node.name === 'button')) return false;
    const entered = new Box(node, boxes.length, box, attributeOf(node, 'class') ?? '', isHidden(node));
    if (isAside(entered)) return false;
    boxes.push((box = entered));
    if (openPres === 0 && BLOCK_TAGS.has(node.name)) block = undefined;
    if (node.name === 'pre') openPres++;
    addPart(node);
    return true;
  };
  const leave = (node: Node): void => {
    if (!isElement(node)) return;
    if (node.name === 'pre') openPres--;
    if (openPres === 0 && BLOCK_TAGS.has(node.name)) block = undefined;
    if (around === box) around = box!.parent;
    if (box!.to > 0) box!.parent?.cover(box!.from, box!.to);
    box = box!.parent;
  };
  walk(root, enter, leave);
  return { boxes, parts, blocks };
}
