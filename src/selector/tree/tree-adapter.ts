import type { html, TreeAdapter, TreeAdapterTypeMap } from 'parse5';
import type { Attribute } from './attributes.js';
import { appendChild, appendText, DataNode, HtmlElement, type Node, RootNode } from './nodes.js';

export type Nodes = TreeAdapterTypeMap<
  Node,
  Node,
  Node,
  RootNode,
  RootNode,
  HtmlElement,
  Node,
  Node,
  HtmlElement,
  Node
>;

function quoted(id: string): string {
  return id.includes('"') ? `'${id}'` : `"${id}"`;
}

/** The part of parse5's tree adapter that its tree builder calls when it keeps no source locations. */
export class NodeFactory implements Partial<TreeAdapter<Nodes>> {
  /** How many elements the builder has looked at: a measure of the time spent searching its stacks. */
  steps = 0;
  /** The elements in the order of their making, for as long as that is document order. */
  elements: HtmlElement[] | undefined = [];
  #lists: Map<HtmlElement, Attribute[]> | undefined;

  createDocument(): RootNode {
    return new RootNode();
  }

  createDocumentFragment(): RootNode {
    return new RootNode();
  }

  createElement(name: string, namespace: html.NS, attributes: Attribute[]): HtmlElement {
    const element = this.createLazy(name, namespace, '', 0);
    this.steps += attributes.length * 16;
    for (const attribute of attributes) element.setAttribute(attribute);
    return element;
  }

  /** An element whose attributes begin at `start` in `source`. */
  createLazy(name: string, namespace: string, source: string, start: number): HtmlElement {
    const element = new HtmlElement(name, namespace, source, start);
    this.elements?.push(element);
    return element;
  }

  createCommentNode(data: string): Node {
    return new DataNode('comment', data);
  }

  appendChild(parent: Node, child: Node): void {
    appendChild(parent, child);
  }

  insertText(parent: Node, text: string): void {
    appendText(parent, text);
  }

  insertBefore(parent: Node, child: Node, reference: Node): void {
    // The reference is an open table, so it is at or near the end.
    parent.children!.splice(parent.children!.lastIndexOf(reference), 0, child);
    child.parent = parent;
    child.prev = reference.prev;
    child.next = reference;
    if (reference.prev) reference.prev.next = child;
    reference.prev = child;
  }

  insertTextBefore(parent: Node, text: string, reference: Node): void {
    if (reference.prev?.type === 'text') reference.prev.data += text;
    else this.insertBefore(parent, new DataNode('text', text), reference);
  }

  detachNode(node: Node): void {
    const { parent, prev, next } = node;
    this.elements = undefined;
    if (parent === null) return;
    parent.children!.splice(parent.children!.lastIndexOf(node), 1);
    if (prev) prev.next = next;
    if (next) next.prev = prev;
    node.parent = node.prev = node.next = null;
  }

  adoptAttributes(element: HtmlElement, attributes: Attribute[]): void {
    for (const { name, value } of attributes) element.attribs[name] ??= value;
  }

  setTemplateContent(template: HtmlElement, content: RootNode): void {
    appendChild(template, content);
  }

  getTemplateContent(template: HtmlElement): RootNode {
    return template.children[0] as RootNode;
  }

  setDocumentType(document: RootNode, name: string, publicId: string, systemId: string): void {
    const kind = publicId ? ` PUBLIC ${quoted(publicId)}` : systemId && ' SYSTEM';
    const doctype = new DataNode('directive', `!DOCTYPE ${name}${kind}${systemId && ` ${quoted(systemId)}`}`);
    const fields = { name: '!doctype', 'x-name': name, 'x-publicId': publicId, 'x-systemId': systemId };
    appendChild(document, Object.assign(doctype, fields));
  }

  setDocumentMode(document: RootNode, mode: html.DOCUMENT_MODE): void {
    document['x-mode'] = mode;
  }

  getDocumentMode(document: RootNode): html.DOCUMENT_MODE {
    return document['x-mode'] as html.DOCUMENT_MODE;
  }

  getParentNode(node: Node): Node | null {
    return node.parent;
  }

  getAttrList(element: HtmlElement): Attribute[] {
    let list = (this.#lists ??= new Map()).get(element) as Attribute[] | undefined;
    if (list === undefined) this.#lists.set(element, (list = element.attributes));
    this.steps += list.length;
    return list;
  }

  getTagName(element: HtmlElement): string {
    this.steps++;
    return element.name;
  }

  getNamespaceURI(element: HtmlElement): html.NS {
    this.steps++;
    return element.namespace as html.NS;
  }
}
