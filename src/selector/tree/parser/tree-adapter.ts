import type { html, TreeAdapter, TreeAdapterTypeMap } from 'parse5';
import { type Attribute, normalName, readAttributes } from '../attributes.js';
import { CLOSABLE } from '../nesting.js';
import type { Tag } from '../tags.js';
import {
  CELLS,
  COMMENT,
  DOCTYPE,
  DOCUMENT,
  labelOf,
  LAST_CHILD,
  NAMESPACES,
  PARENT,
  PREVIOUS,
  ROOT,
  START,
  STRING,
  type Tape,
} from '../tape.js';

export type Nodes = TreeAdapterTypeMap<number, number, number, number, number, number, number, number, number, number>;

/** The part of parse5's tree adapter that its tree builder calls when it keeps no source locations. */
export class TapeAdapter implements Partial<TreeAdapter<Nodes>> {
  /** How many elements the builder has looked at: a measure of the time spent searching its stacks. */
  steps = 0;

  constructor(private readonly tape: Tape) {}

  createDocument(): number {
    return DOCUMENT;
  }

  createDocumentFragment(): number {
    return this.tape.create(ROOT, 0, 0);
  }

  createElement(name: string, namespace: html.NS, attributes: Attribute[]): number {
    const element = this.createAt(this.tape.tagNamed(normalName(name)), namespace, this.tape.source.length);
    this.steps += attributes.length * 16;
    if (attributes.length > 0) (this.tape.lists ??= new Map()).set(element, attributes);
    return element;
  }

  /** An element whose attributes begin at `start` in the source. Until it is pushed, anything may be open around it. */
  createAt(tag: Tag, namespace: html.NS, start: number): number {
    return this.tape.create(labelOf(tag, NAMESPACES.indexOf(namespace)), start, ~CLOSABLE);
  }

  createCommentNode(data: string): number {
    return this.tape.createWith(COMMENT, data);
  }

  appendChild(parent: number, child: number): void {
    this.tape.append(parent, child);
  }

  insertText(parent: number, text: string): void {
    if (!this.#extend(this.tape.cells[parent + LAST_CHILD], text))
      this.tape.append(parent, this.tape.createWith(STRING, text));
  }

  insertBefore(parent: number, child: number, reference: number): void {
    const { cells } = this.tape;
    cells[child + PARENT] = parent;
    cells[child + PREVIOUS] = cells[reference + PREVIOUS];
    cells[reference + PREVIOUS] = child;
  }

  insertTextBefore(parent: number, text: string, reference: number): void {
    if (!this.#extend(this.tape.cells[reference + PREVIOUS], text))
      this.insertBefore(parent, this.tape.createWith(STRING, text), reference);
  }

  detachNode(node: number): void {
    const { cells } = this.tape;
    this.tape.isInOrder = false;
    if (cells[node + PARENT] === 0) return;
    // The node is open, so it is at or near the end.
    let link = cells[node + PARENT] + LAST_CHILD;
    while (cells[link] !== node) link = cells[link] + PREVIOUS;
    cells[link] = cells[node + PREVIOUS];
    cells[node + PARENT] = 0;
  }

  /** The recipient is always new and empty. */
  moveChildren(donor: number, recipient: number): void {
    const { cells } = this.tape;
    cells[recipient + LAST_CHILD] = cells[donor + LAST_CHILD];
    cells[donor + LAST_CHILD] = 0;
    for (let child = cells[recipient + LAST_CHILD]; child !== 0; child = cells[child + PREVIOUS], this.steps++) {
      cells[child + PARENT] = recipient;
    }
  }

  /** Names that the element has already are passed over when its node is made. */
  adoptAttributes(element: number, attributes: Attribute[]): void {
    const list = this.#listOf(element);
    for (const attribute of attributes) list.push(attribute);
  }

  setTemplateContent(template: number, content: number): void {
    this.tape.append(template, content);
  }

  /** The content is created right after its template. */
  getTemplateContent(template: number): number {
    return template + CELLS;
  }

  setDocumentType(document: number, name: string, publicId: string, systemId: string): void {
    this.tape.append(document, this.tape.createWith(DOCTYPE, name));
    this.tape.strings.push(publicId, systemId);
  }

  setDocumentMode(_document: number, mode: html.DOCUMENT_MODE): void {
    this.tape.mode = mode;
  }

  getDocumentMode(): html.DOCUMENT_MODE {
    return this.tape.mode as html.DOCUMENT_MODE;
  }

  getParentNode(node: number): number | null {
    return this.tape.cells[node + PARENT] || null;
  }

  getAttrList(element: number): Attribute[] {
    const list = this.#listOf(element);
    this.steps += list.length;
    return list;
  }

  getTagName(element: number): string {
    this.steps++;
    return this.tape.nameOf(element);
  }

  getNamespaceURI(element: number): html.NS {
    this.steps++;
    return NAMESPACES[this.tape.kindOf(element)];
  }

  #listOf(element: number): Attribute[] {
    const { tape } = this;
    let list = tape.lists?.get(element);
    if (list === undefined)
      (tape.lists ??= new Map()).set(element, (list = readAttributes(tape.source, tape.cells[element + START])));
    return list;
  }

  /** parse5 gives text a word at a time. */
  #extend(node: number, text: string): boolean {
    if (node === 0 || this.tape.kindOf(node) !== STRING) return false;
    this.tape.strings[this.tape.cells[node + START]] += text;
    return true;
  }
}
