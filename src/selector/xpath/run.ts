import type { Source } from '../source.js';
import type { Attribute } from '../tree/attributes.js';
import { childNodes, type Element, isElement, type Node, writtenName } from '../tree/nodes.js';
import { isText, textContent } from '../tree/text.js';
import { childrenOf, nextNode, nodeAfter, parentOf } from '../tree/walk.js';

/** A node that the tree does not hold: an attribute, a namespace, or a string read from its parent. */
export interface Leaf extends Node {
  type: 'attribute' | 'namespace' | 'string';
  parent: Node;
  name: string;
  data: string;
  /** Its place among its kind. An attribute's is worked out only if a sort needs it. */
  index: number | undefined;
}

/** Leaves come after their parent and before its first child, in this order. */
const LEAF_OFFSETS = { namespace: 0.25, attribute: 0.5, string: 0.75 };

export function leaf(type: Leaf['type'], parent: Node, name: string, data: string, index?: number): Leaf {
  return { type, parent, prev: null, next: null, name, data, index };
}

export function isLeaf(node: Node): node is Leaf {
  const { type } = node;
  return type === 'attribute' || type === 'string' || type === 'namespace';
}

function offsetOf(node: Leaf): number {
  const { type, parent, name } = node;
  const isIt = (other: Attribute): boolean => writtenName(other).toLowerCase() === name.toLowerCase();
  node.index ??= type === 'attribute' ? (parent as Element).attributes.findIndex(isIt) : 0;
  return LEAF_OFFSETS[type] + node.index / 2 ** 26;
}

export function isInstruction(node: Node): boolean {
  return node.type === 'directive' && node.name!.startsWith('?') && node.name !== '?xml';
}

/** Whether XPath sees this node. Of adjacent text and CDATA nodes, the first stands for them all. */
export function isVisible(node: Node): boolean {
  const { parent, prev } = node;
  if (isText(node)) {
    const isOutsideTheRoot = parent?.type === 'root' && parent.parent === null;
    return parent?.type !== 'cdata' && !isOutsideTheRoot && (prev === null || !isText(prev));
  }
  if (node.type === 'root') return parent === null;
  return node.type !== 'directive' || isInstruction(node);
}

export function stringValue(node: Node): string {
  if (isText(node)) {
    let text = '';
    for (let at: Node | null = node; at !== null && isText(at); at = at.next) text += textContent(at);
    return text;
  }
  if (node.type === 'directive') return node.data!.replace(/^\S*\s*|\?$/g, '');
  return node.data ?? textContent(node.type === 'root' ? (childNodes(node).find(isElement) ?? node) : node);
}

/** One evaluation of an expression. A selected element is seen as the only child of a document of its own. */
export class Run {
  readonly root: Node;
  #isNumbered = false;
  #memos: Map<object, Map<unknown, unknown>> | undefined;

  constructor(
    readonly scope: Node,
    readonly source: Source,
  ) {
    this.root =
      scope.type === 'root'
        ? scope
        : { type: 'root', parent: null, prev: null, next: null, order: 0, children: [scope] };
  }

  parentOf(node: Node): Node | null {
    return node === this.root ? null : node === this.scope ? this.root : parentOf(node);
  }

  childrenOf(node: Node): readonly Node[] {
    return node.type === 'cdata' ? [] : childrenOf(node);
  }

  /** The next node in document order that lies within `top`. */
  next(node: Node, top: Node): Node | null {
    return nextNode(node, top === this.root && node !== top ? this.scope : top);
  }

  orderOf(node: Node): number {
    if (!this.#isNumbered) {
      let order = 1;
      for (let at: Node | null = this.scope; at !== null; at = nextNode(at, this.scope)) at.order = order++;
      this.#isNumbered = true;
    }
    return isLeaf(node) ? this.orderOf(node.parent) + offsetOf(node) : node.order!;
  }

  /** A place in document order after all that `node` holds, and not after what follows it. */
  endOf(node: Node): number {
    if (isLeaf(node)) return Math.ceil(this.orderOf(node));
    const after = node === this.root ? null : nodeAfter(node, this.scope);
    return after === null ? Infinity : this.orderOf(after);
  }

  /** The nodes in document order, each once. */
  sorted(nodes: Node[]): Node[] {
    const isAfterPrevious = (node: Node, i: number): boolean =>
      i === 0 || this.orderOf(nodes[i - 1]) < this.orderOf(node);
    if (nodes.every(isAfterPrevious)) return nodes;
    return nodes.sort((a, b) => this.orderOf(a) - this.orderOf(b)).filter(isAfterPrevious);
  }

  /** What `compute` gives, worked out once a run for each `key` of the part `owner` of the expression. */
  once<Value>(owner: object, key: unknown, compute: () => Value): Value {
    let memo = (this.#memos ??= new Map()).get(owner) as Map<unknown, Value> | undefined;
    if (memo === undefined) this.#memos.set(owner, (memo = new Map()));
    let value = memo.get(key);
    if (value === undefined) memo.set(key, (value = compute()));
    return value;
  }
}
