import { type Element, isElement, type Node, RootNode } from './nodes.js';

const NONE: readonly Node[] = [];

/** The first node after `node` and all that it holds, within `root`. */
export function nodeAfter(node: Node, root: Node): Node | null {
  for (let at: Node | null = node; at !== root && at !== null; at = at.parent) {
    if (at.next !== null) return at.next;
  }
  return null;
}

/** The node that follows `node` in document order, within `root`. */
export function nextNode(node: Node, root: Node): Node | null {
  const { children } = node;
  return children !== undefined && children.length > 0 ? children[0] : nodeAfter(node, root);
}

/** The first `limit` elements that pass `test`, of `root` and its descendants. */
export function findElements(root: Node, test: (element: Element) => boolean, limit = Infinity): Element[] {
  const found: Element[] = [];
  const elements = root instanceof RootNode ? root.elements : undefined;
  if (elements !== undefined) {
    for (let i = 0; i < elements.length; i++) if (test(elements[i]) && found.push(elements[i]) >= limit) break;
    return found;
  }
  for (let node: Node | null = root; node !== null; node = nextNode(node, root)) {
    if (isElement(node) && test(node) && found.push(node) >= limit) break;
  }
  return found;
}

/** Visits `root` and its descendants without recursion. A node for which `enter` is false is not entered or left. */
export function walk(root: Node, enter: (node: Node) => boolean, leave: (node: Node) => void): void {
  let node = root;
  for (;;) {
    if (enter(node)) {
      const { children } = node;
      if (children !== undefined && children.length > 0) {
        node = children[0];
        continue;
      }
      leave(node);
    }
    while (node !== root && node.next === null) leave((node = node.parent!));
    if (node === root) return;
    node = node.next!;
  }
}

/** A node's children. A template's content counts as the template's own. */
export function childrenOf(node: Node): readonly Node[] {
  const children = node.children ?? NONE;
  return children.length > 0 && children[0].type === 'root' ? children[0].children! : children;
}

/** The inverse of `childrenOf`. */
export function parentOf(node: Node): Node | null {
  const { parent } = node;
  return parent !== null && parent.type === 'root' ? (parent.parent ?? parent) : parent;
}
