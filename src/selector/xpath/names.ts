import { attributeOf, isElement, type Node, writtenName } from '../tree/nodes.js';
import { isInstruction, leaf, type Leaf } from './run.js';

const XML_NAMESPACE = 'http://www.w3.org/XML/1998/namespace';
const DECLARATION = /^xmlns(?::|$)/;

/** A node's name as the document writes it, prefix included. */
export function nameOf(node: Node): string {
  return node.type === 'directive' && isInstruction(node) ? node.name!.slice(1) : (node.name ?? '');
}

export function localNameOf(node: Node): string {
  const name = nameOf(node);
  return name.slice(name.indexOf(':') + 1);
}

/** The value of an attribute on the node or on its nearest ancestor that has it. */
export function inherited(node: Node, ...names: string[]): string | undefined {
  for (let at: Node | null = node; at !== null; at = at.parent) {
    for (const name of names) {
      const value = isElement(at) ? attributeOf(at, name) : undefined;
      if (value !== undefined) return value;
    }
  }
  return undefined;
}

export function namespaceOf(node: Node): string {
  if (isElement(node) && node.namespace !== undefined) return node.namespace;
  const [prefix, local] = nameOf(node).split(':');
  if (local === undefined) return isElement(node) ? (inherited(node, 'xmlns') ?? '') : '';
  return prefix === 'xml' ? XML_NAMESPACE : (inherited(node, `xmlns:${prefix}`) ?? '');
}

/** An element's attributes. In XML, namespace declarations are not among them. */
export function attributesOf(node: Node): Leaf[] {
  if (!isElement(node)) return [];
  return node.attributes
    .map((attribute, index) => leaf('attribute', node, writtenName(attribute), attribute.value, index))
    .filter(({ name }) => node.namespace !== undefined || !DECLARATION.test(name));
}

/** The namespaces in scope at an element. */
export function namespacesOf(node: Node): Leaf[] {
  if (!isElement(node)) return [];
  const uris = new Map([['xml', XML_NAMESPACE]]);
  for (let at: Node | null = node; at !== null && isElement(at); at = at.parent) {
    for (const attribute of at.attributes) {
      const name = writtenName(attribute);
      if (DECLARATION.test(name) && !uris.has(name.slice(6))) uris.set(name.slice(6), attribute.value);
    }
  }
  return [...uris].filter(([, uri]) => uri !== '').map(([prefix, uri], i) => leaf('namespace', node, prefix, uri, i));
}
