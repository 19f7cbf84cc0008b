import { foreignContent, html } from 'parse5';
import type { Attribute } from './attributes.js';
import { MAX_NODES, tooManyNodes } from './limits.js';
import { COMMON_TAGS, newTag, type Tag } from './tags.js';

/** The cells of a node. A node is known by the index of its first cell, and 0 is no node. */
export const LABEL = 0;
export const PARENT = 1;
export const PREVIOUS = 2;
export const LAST_CHILD = 3;
/** Where an element's attributes or a text begin in the source, or an index into `strings`. */
export const START = 4;
/** Where a text or a start tag ends. It is negative for an element that was implied or moved, or that the full rules have opened and keep a note on. */
export const END = 5;
export const CELLS = 6;

/** A label is the node's kind, and above it an element's tag number. The first three kinds are elements. */
export const HTML_ELEMENT = 0;
export const SVG_ELEMENT = 1;
export const MATH_ELEMENT = 2;
export const ROOT = 3;
export const DOCTYPE = 4;
export const COMMENT = 5;
/** Text in the source, with character references or without, and text in `strings`. */
export const TEXT = 6;
export const RAW_TEXT = 7;
export const STRING = 8;
export const KIND_BITS = 4;
export const KIND = (1 << KIND_BITS) - 1;

export const DOCUMENT = CELLS;

/** By kind. */
export const NAMESPACES = [html.NS.HTML, html.NS.SVG, html.NS.MATHML];

const COMMON_BY_NAME = new Map(COMMON_TAGS.map((tag) => [tag.name, tag]));

/** Every tape is written here first. Parsing is synchronous and calls no user code, so two never meet. */
const scratch = new Int32Array(CELLS << 15);
/** Tags share a slot if their numbers are equal modulo this. */
const TAG_SLOTS = 256;
const scratchLastOfTag = new Int32Array(TAG_SLOTS);

/** A parsed document as numbers in one array, so that the nodes which no selector reaches are never made. */
export class Tape {
  cells = scratch;
  /** The index after the last node. */
  size = DOCUMENT;
  /** Whether the elements stand in document order. `close` restores that if the parser has moved one. */
  isInOrder = true;
  mode: string | undefined = undefined;
  readonly strings: string[] = [];
  /** The attributes of the elements that do not simply read theirs from the source. */
  lists: Map<number, Attribute[]> | undefined = undefined;
  #lastOfTag = scratchLastOfTag.fill(0);
  #rareByName: Map<string, Tag> | undefined;
  readonly #rare: Tag[] = [];

  /** `url` names the page in errors. */
  constructor(
    readonly source: string,
    readonly url: string | undefined,
  ) {
    this.create(ROOT, 0, 0);
  }

  /** A node with no parent. */
  create(label: number, start: number, end: number): number {
    const node = this.size;
    if (node === this.cells.length) this.#grow();
    const { cells } = this;
    this.size = node + CELLS;
    cells[node + LABEL] = label;
    cells[node + PARENT] = cells[node + LAST_CHILD] = 0;
    cells[node + START] = start;
    cells[node + END] = end;
    if ((label & KIND) < ROOT) this.#lastOfTag[(label >> KIND_BITS) & (TAG_SLOTS - 1)] = node;
    return node;
  }

  /** A node whose text is not to be found in the source as it stands. */
  createWith(label: number, text: string): number {
    return this.create(label, this.strings.push(text) - 1, 0);
  }

  append(parent: number, child: number): void {
    const { cells } = this;
    cells[child + PARENT] = parent;
    cells[child + PREVIOUS] = cells[parent + LAST_CHILD];
    cells[parent + LAST_CHILD] = child;
  }

  /** Ends the writing. */
  close(): void {
    if (!this.isInOrder) this.#rewriteInOrder();
    // Node pools small buffers, which spares a small page an allocation outside the heap.
    const { buffer, byteOffset } = Buffer.allocUnsafe((this.size + TAG_SLOTS) * Int32Array.BYTES_PER_ELEMENT);
    const cells = new Int32Array(buffer, byteOffset, this.size);
    cells.set(this.cells.subarray(0, this.size));
    this.cells = cells;
    this.#lastOfTag = new Int32Array(buffer, byteOffset + cells.byteLength, TAG_SLOTS);
    this.#lastOfTag.set(scratchLastOfTag);
  }

  /** No element of this tag comes after the node that is returned. */
  lastOf(tag: Tag): number {
    return this.#lastOfTag[tag.number & (TAG_SLOTS - 1)];
  }

  /** Where the source next has this text, or else its length. */
  indexOf(text: string, from: number): number {
    const at = this.source.indexOf(text, from);
    return at < 0 ? this.source.length : at;
  }

  kindOf(node: number): number {
    return this.cells[node + LABEL] & KIND;
  }

  tagOf(element: number): Tag {
    const number = this.cells[element + LABEL] >> KIND_BITS;
    return number < COMMON_TAGS.length ? COMMON_TAGS[number] : this.#rare[number - COMMON_TAGS.length];
  }

  /** SVG has names such as `clipPath`. */
  nameOf(element: number): string {
    const { name } = this.tagOf(element);
    return this.kindOf(element) === SVG_ELEMENT
      ? (foreignContent.SVG_TAG_NAMES_ADJUSTMENT_MAP.get(name) ?? name)
      : name;
  }

  /** The tag with this lower-case name, unless it is a rare one that the document does not have. */
  findTag(name: string): Tag | undefined {
    return COMMON_BY_NAME.get(name) ?? this.#rareByName?.get(name);
  }

  tagNamed(name: string): Tag {
    let tag = this.findTag(name);
    if (tag === undefined) {
      this.#rare.push((tag = newTag(name, COMMON_TAGS.length + this.#rare.length)));
      (this.#rareByName ??= new Map()).set(name, tag);
    }
    return tag;
  }

  #rewriteInOrder(): void {
    const { lists } = this;
    const old = this.cells.slice(0, this.size);
    this.size = DOCUMENT;
    this.lists = lists && new Map();
    this.isInOrder = true;
    // Pairs of a node in `old` and its parent's copy.
    for (const pending = [DOCUMENT, 0]; pending.length > 0;) {
      const parent = pending.pop()!;
      const node = pending.pop()!;
      const label = old[node + LABEL];
      // A search must not rely on the order of the start tags in the source.
      const copy = this.create(label, old[node + START], (label & KIND) < ROOT ? -1 : old[node + END]);
      if (parent !== 0) this.append(parent, copy);
      if (lists?.has(node)) this.lists!.set(copy, lists.get(node)!);
      for (let child = old[node + LAST_CHILD]; child !== 0; child = old[child + PREVIOUS]) pending.push(child, copy);
    }
  }

  #grow(): void {
    const most = DOCUMENT + (MAX_NODES + 1) * CELLS;
    if (this.size === most) throw tooManyNodes(this.url);
    const cells = new Int32Array(Math.min(this.size * 2, most));
    cells.set(this.cells);
    this.cells = cells;
  }
}

export function labelOf(tag: Tag, kind: number): number {
  return (tag.number << KIND_BITS) | kind;
}
