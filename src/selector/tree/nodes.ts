import type * as Domhandler from 'domhandler';
import { onFirstUse } from '../../base/on-first-use.js';
import { type Attribute, findAttribute, findAttributes, readAttributes } from './attributes.js';

/**
 * What selectors need of a node. Both the classes below and domhandler's fit it: a tree holds domhandler's own nodes
 * if it is XML, or once cheerio has added to it.
 */
export interface Node {
  type: string;
  parent: Node | null;
  prev: Node | null;
  next: Node | null;
  children?: Node[];
  name?: string;
  data?: string;
  /** Its place in document order. Valid only during the XPath query that set it. */
  order?: number;
}

export interface Element extends Node {
  name: string;
  attribs: Record<string, string>;
  namespace?: string;
  readonly attributes: Attribute[];
}

/** What every match of a search has, so that other elements can be passed over before their nodes are made. */
export interface Prefilter {
  /** One of these names, in lower case. */
  readonly tags: readonly string[] | undefined;
  /** This text within an attribute's value. */
  readonly attributeText: string | undefined;
}

/** One test of an attribute in two forms: of its value, and of an element that may have it. */
export interface ValueTests {
  readonly attribute: string;
  readonly ofValue: (value: string) => boolean;
  readonly ofElement: (element: Element) => boolean;
}

/** The parsed document behind `HtmlElement` and `RootNode`, which know their `place` in it and ask it for the rest. */
export interface Tree {
  readonly source: string;
  /** False if there is no `<base>`, as on most pages. */
  readonly hasBase: boolean;
  /** Whether the tree can stand for all its nodes, which it cannot once cheerio may change them. */
  isIntact: boolean;
  /** The same document for copies of its elements, which read only their attributes from it. It is never intact. */
  readonly forCopies: Tree;
  /** Where an element's attributes begin in the source. */
  attributesAt(element: number): number;
  /** The attributes of an element that does not have them just as the source does. */
  adjustedAttributesOf(element: number): Attribute[];
  parentOf(node: number): Node;
  /** Also links the children to their parent and to each other. */
  childrenOf(node: number, parent: Node): Node[];
  /** Adds to `found` the descendants that pass `test`, until it has `limit`. */
  findBelow(
    scope: number,
    test: (element: Element) => boolean,
    limit: number,
    prefilter: Prefilter,
    found: Element[],
  ): Element[];
  /** Whether some descendant passes. Where the source has an element's attribute as it is, its node is not made. */
  findByValueBelow(scope: number, tests: ValueTests, prefilter: Prefilter): boolean;
  markupOf(node: number): string;
}

type Notes = Record<string, string | undefined>;

export const XHTML = 'http://www.w3.org/1999/xhtml';

export const domhandler = onFirstUse<typeof Domhandler>('domhandler');

const NO_PROPERTIES = Object.freeze(Object.create(null) as object);

/** An object that inherits nothing. V8 makes one with no prototype at all a hash table, at three times the size. */
function newAttribs(): Record<string, string> {
  return Object.create(NO_PROPERTIES) as Record<string, string>;
}

/** A text, comment or doctype node. */
export class DataNode implements Node {
  declare type: string;
  declare parent: Node | null;
  declare prev: Node | null;
  declare next: Node | null;
  declare order: number;
  declare data: string;

  constructor(type: string, data: string) {
    this.type = type;
    this.parent = this.prev = this.next = null;
    this.order = 0;
    this.data = data;
  }
}

/** A node that knows its `place` in a tree, and has its children made on first use. */
export class ParentNode {
  /** The own `children` of an exposed node, which exposes them in turn. */
  static readonly #EXPOSING: PropertyDescriptor & ThisType<ParentNode> = {
    enumerable: true,
    configurable: true,
    get(): Node[] {
      const children = this.#madeChildren();
      if (!this.#hasExposedChildren) for (const child of children) if (child instanceof ParentNode) child.expose();
      this.#hasExposedChildren = true;
      return children;
    },
    set(children: Node[]): void {
      this.#children = children;
    },
  };

  readonly #tree: Tree;
  readonly #place: number;
  #children: Node[] | undefined;
  #hasExposedChildren = false;

  constructor(tree: Tree, place: number) {
    this.#tree = tree;
    this.#place = place;
  }

  get tree(): Tree {
    return this.#tree;
  }

  get place(): number {
    return this.#place;
  }

  get children(): Node[] {
    return this.#madeChildren();
  }

  set children(children: Node[]) {
    this.#children = children;
  }

  get hasMadeChildren(): boolean {
    return this.#children !== undefined;
  }

  /** Readies the node, and each that is reached from it, for cheerio, which sees only a node's own `children`. */
  expose(): void {
    Object.defineProperty(this, 'children', ParentNode.#EXPOSING);
  }

  #madeChildren(): Node[] {
    return (this.#children ??= this.#tree.childrenOf(this.#place, this as ParentNode as RootNode));
  }
}

/** A document, or the content of a `<template>`. */
export class RootNode extends ParentNode implements Node {
  type = 'root';
  parent: Node | null = null;
  prev: Node | null = null;
  next: Node | null = null;
  order = 0;
  declare 'x-mode'?: string;
}

/** An element whose neighbours are not made, and whose attributes stay in the page's text, until someone asks. */
export class HtmlElement extends ParentNode implements Element {
  declare type: string;
  declare order: number;
  declare name: string;
  declare namespace: string;
  declare 'x-attribsNamespace'?: Notes;
  declare 'x-attribsPrefix'?: Notes;
  #parent: Node | null | undefined;
  #prev: Node | null | undefined;
  #next: Node | null | undefined;
  #attribs: Record<string, string> | undefined;

  /** Whether its attributes are as the source has them. Those of SVG, and of a repeated `<body>`, are not. */
  readonly #isAsWritten: boolean;

  constructor(tree: Tree, place: number, name: string, namespace: string, isAsWritten: boolean) {
    super(tree, place);
    this.#isAsWritten = isAsWritten;
    this.type = name === 'script' || name === 'style' ? name : 'tag';
    this.order = 0;
    this.name = name;
    this.namespace = namespace;
  }

  get parent(): Node | null {
    return this.#parent === undefined ? (this.#parent = this.tree.parentOf(this.place)) : this.#parent;
  }

  set parent(parent: Node | null) {
    this.#parent = parent;
  }

  get prev(): Node | null {
    if (this.#prev === undefined) childNodes(this.parent!);
    return this.#prev as Node | null;
  }

  set prev(prev: Node | null) {
    this.#prev = prev;
  }

  get next(): Node | null {
    if (this.#next === undefined) childNodes(this.parent!);
    return this.#next as Node | null;
  }

  set next(next: Node | null) {
    this.#next = next;
  }

  get attribs(): Record<string, string> {
    if (this.#attribs !== undefined) return this.#attribs;
    const { tree, place } = this;
    const list = this.#isAsWritten ? this.attributes : tree.adjustedAttributesOf(place);
    const attribs = (this.#attribs = newAttribs());
    for (const attribute of list) this.setAttribute(attribute);
    return attribs;
  }

  set attribs(attribs: Record<string, string>) {
    this.#attribs = attribs;
  }

  get attributes(): Attribute[] {
    if (this.#attribs === undefined && this.#isAsWritten)
      return readAttributes(this.tree.source, this.tree.attributesAt(this.place));
    return Object.entries(this.attribs).map(([name, value]) => ({
      name,
      value,
      namespace: this['x-attribsNamespace']?.[name],
      prefix: this['x-attribsPrefix']?.[name],
    }));
  }

  attribute(name: string): string | undefined {
    if (this.#attribs !== undefined || !this.#isAsWritten) return ownValue(this.attribs, name);
    return findAttribute(this.tree.source, this.tree.attributesAt(this.place), name);
  }

  valuesOf(names: readonly string[]): (string | undefined)[] {
    if (this.#attribs !== undefined || !this.#isAsWritten) return ownValues(this.attribs, names);
    return findAttributes(this.tree.source, this.tree.attributesAt(this.place), names);
  }

  /** See `copyElement`. */
  copy(): HtmlElement {
    const copy = new HtmlElement(this.tree.forCopies, this.place, this.name, this.namespace, this.#isAsWritten);
    copy.#parent = copy.#prev = copy.#next = null;
    copy.children = [];
    if (this.#attribs === undefined) return copy;
    copy.#attribs = newAttribs();
    for (const attribute of this.attributes) copy.setAttribute(attribute);
    return copy;
  }

  setAttribute({ name, value, namespace, prefix }: Attribute): void {
    this.attribs[name] = value;
    if (namespace === undefined && this['x-attribsNamespace']?.[name] === undefined) return;
    (this['x-attribsNamespace'] ??= Object.create(null) as Notes)[name] = namespace;
    (this['x-attribsPrefix'] ??= Object.create(null) as Notes)[name] = prefix;
  }
}

const NODE_TYPES: Record<string, number> = { text: 3, comment: 8, root: 9 };

function alias(field: string): PropertyDescriptor & ThisType<Record<string, unknown>> {
  return {
    get(): unknown {
      return this[field];
    },
    set(value: unknown): void {
      this[field] = value;
    },
  };
}

function derived(read: (node: Node) => unknown): PropertyDescriptor & ThisType<Node> {
  return {
    get(): unknown {
      return read(this);
    },
  };
}

// The rest of domhandler's interface.
const everyNode: PropertyDescriptorMap = {
  parentNode: alias('parent'),
  previousSibling: alias('prev'),
  nextSibling: alias('next'),
  nodeType: derived((node) => NODE_TYPES[node.type] ?? 1),
  startIndex: { value: null, writable: true },
  endIndex: { value: null, writable: true },
  cloneNode: {
    value(this: Domhandler.Node, recursive = false): Domhandler.Node {
      return domhandler().cloneNode(this, recursive);
    },
  },
};
const everyParent: PropertyDescriptorMap = {
  ...everyNode,
  childNodes: alias('children'),
  firstChild: derived((node) => node.children?.[0] ?? null),
  lastChild: derived((node) => node.children?.at(-1) ?? null),
};
Object.defineProperties(DataNode.prototype, { ...everyNode, nodeValue: alias('data') });
Object.defineProperties(ParentNode.prototype, everyParent);
Object.defineProperties(HtmlElement.prototype, { tagName: alias('name') });

function ownValue(attribs: Record<string, string>, name: string): string | undefined {
  return Object.hasOwn(attribs, name) ? attribs[name] : undefined;
}

function ownValues(attribs: Record<string, string>, names: readonly string[]): (string | undefined)[] {
  return names.map((name) => ownValue(attribs, name));
}

const NONE: readonly Node[] = [];

/** A node's children, which are made if need be. */
export function childNodes(node: Node): readonly Node[] {
  return node.children ?? NONE;
}

export function isElement(node: Node): node is Element {
  const { type } = node;
  return type === 'tag' || type === 'script' || type === 'style';
}

/** The value of the attribute with exactly this name. */
export function attributeOf(element: Element, name: string): string | undefined {
  return element instanceof HtmlElement ? element.attribute(name) : ownValue(element.attribs, name);
}

/** `attributeOf` for each of several names. */
export function attributesOf(element: Element, names: readonly string[]): (string | undefined)[] {
  return element instanceof HtmlElement ? element.valuesOf(names) : ownValues(element.attribs, names);
}

/** A copy of an element with no parent, siblings or children. Its attributes stay in the page's text until read. */
export function copyElement(element: Element): Element {
  if (element instanceof HtmlElement) return element.copy();
  return domhandler().cloneNode(element as Domhandler.Element, false);
}

/** An attribute's name as it is written, as in `xlink:href`. */
export function writtenName({ name, prefix }: Attribute): string {
  return prefix ? `${prefix}:${name}` : name;
}
