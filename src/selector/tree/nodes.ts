import type * as Domhandler from 'domhandler';
import { onFirstUse } from '../on-first-use.js';
import { type Attribute, findAttribute, readAttributes } from './attributes.js';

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
  children: Node[];
  attribs: Record<string, string>;
  namespace?: string;
  readonly attributes: Attribute[];
}

type Notes = Record<string, string | undefined>;

export const XHTML = 'http://www.w3.org/1999/xhtml';

const domhandler = onFirstUse<typeof Domhandler>('domhandler');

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

/** A document, or the content of a `<template>`. */
export class RootNode implements Node {
  type = 'root';
  parent: Node | null = null;
  prev: Node | null = null;
  next: Node | null = null;
  order = 0;
  children: Node[] = [];
  declare 'x-mode'?: string;
  #elements: Element[] | undefined;
  #hasBase = false;

  /** Whether the parser met a `<base>`. Few pages have one, and looking for it would visit every element. */
  get hasBase(): boolean {
    return this.#hasBase;
  }

  noteBase(): void {
    this.#hasBase = true;
  }

  /** Every element in document order, while that is known without a walk: until something moves or cheerio may. */
  get elements(): Element[] | undefined {
    return this.#elements;
  }

  set elements(elements: Element[] | undefined) {
    this.#elements = elements;
  }
}

/** An element whose attributes stay in the page's text until someone asks for them. */
export class HtmlElement implements Element {
  declare type: string;
  declare parent: Node | null;
  declare prev: Node | null;
  declare next: Node | null;
  declare order: number;
  declare children: Node[];
  declare name: string;
  declare namespace: string;
  declare 'x-attribsNamespace'?: Notes;
  declare 'x-attribsPrefix'?: Notes;
  /** The text that holds the attributes, from `#start` on, until they are read. */
  #attribs: string | Record<string, string>;
  readonly #start: number;

  constructor(name: string, namespace: string, source: string, start: number) {
    this.#attribs = source;
    this.#start = start;
    this.type = name === 'script' || name === 'style' ? name : 'tag';
    this.parent = this.prev = this.next = null;
    this.order = 0;
    this.children = [];
    this.name = name;
    this.namespace = namespace;
  }

  get attribs(): Record<string, string> {
    const source = this.#attribs;
    if (typeof source !== 'string') return source;
    const attribs = Object.create(null) as Record<string, string>;
    for (const { name, value } of readAttributes(source, this.#start)) attribs[name] = value;
    return (this.#attribs = attribs);
  }

  set attribs(attribs: Record<string, string>) {
    this.#attribs = attribs;
  }

  get attributes(): Attribute[] {
    if (typeof this.#attribs === 'string') return readAttributes(this.#attribs, this.#start);
    return Object.entries(this.attribs).map(([name, value]) => ({
      name,
      value,
      namespace: this['x-attribsNamespace']?.[name],
      prefix: this['x-attribsPrefix']?.[name],
    }));
  }

  attribute(name: string): string | undefined {
    const attribs = this.#attribs;
    return typeof attribs === 'string' ? findAttribute(attribs, this.#start, name) : ownValue(attribs, name);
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

// The rest of domhandler's interface. A shared base class would cost a constructor call for every node.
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
Object.defineProperties(RootNode.prototype, everyParent);
Object.defineProperties(HtmlElement.prototype, { ...everyParent, tagName: alias('name') });

function ownValue(attribs: Record<string, string>, name: string): string | undefined {
  return Object.hasOwn(attribs, name) ? attribs[name] : undefined;
}

export function isElement(node: Node): node is Element {
  const { type } = node;
  return type === 'tag' || type === 'script' || type === 'style';
}

/** The value of the attribute with exactly this name. */
export function attributeOf(element: Element, name: string): string | undefined {
  return element instanceof HtmlElement ? element.attribute(name) : ownValue(element.attribs, name);
}

/** An attribute's name as it is written, as in `xlink:href`. */
export function writtenName({ name, prefix }: Attribute): string {
  return prefix ? `${prefix}:${name}` : name;
}

export function appendChild(parent: Node, child: Node): void {
  const children = parent.children!;
  child.parent = parent;
  if (children.length === 0) {
    // Most elements have one child, and a first `push` would reserve room for seventeen.
    parent.children = [child];
    return;
  }
  const last = children[children.length - 1];
  last.next = child;
  child.prev = last;
  children.push(child);
}

export function appendText(parent: Node, text: string): void {
  const children = parent.children!;
  const last = children.length > 0 ? children[children.length - 1] : null;
  if (last !== null && last.type === 'text') last.data += text;
  else appendChild(parent, new DataNode('text', text));
}
