import { childNodes, type Element, HtmlElement, isElement, type Node, RootNode, type Prefilter } from './nodes.js';

const NO_PREFILTER: Prefilter = { tags: undefined, attributeText: undefined };

/** The first node after `node` and all that it holds, within `root`. */
export function nodeAfter(node: Node, root: Node): Node | null {
  for (let at: Node | null = node; at !== root && at !== null; at = at.parent) {
    if (at.next !== null) return at.next;
  }
  return null;
}

/** The node that follows `node` in document order, within `root`. */
export function nextNode(node: Node, root: Node): Node | null {
  const children = childNodes(node);
  return children.length > 0 ? children[0] : nodeAfter(node, root);
}

/** Whether the node's tree can be searched in place of the nodes. */
export function isOnTape(node: Node): node is RootNode | HtmlElement {
  return (node instanceof RootNode || node instanceof HtmlElement) && node.tree.isIntact;
}

/** The first `limit` elements that pass `test`, of `root` and its descendants. None outside `prefilter` may pass it. */
export function findElements(
  root: Node,
  test: (element: Element) => boolean,
  limit = Infinity,
  prefilter = NO_PREFILTER,
): Element[] {
  if (isOnTape(root)) return root.tree.find(root.place, test, limit, prefilter);
  const found: Element[] = [];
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
      const children = childNodes(node);
      if (children.length > 0) {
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

/** Readies a document for code that reads its nodes' fields, and may change them. */
export function handOver(document: Node): void {
  if (!(document instanceof RootNode)) return;
  document.tree.isIntact = false;
  for (let node: Node | null = document; node !== null;) node = nextNode(node, document);
}

/** A node's children. A template's content counts as the template's own. */
export function childrenOf(node: Node): readonly Node[] {
  const children = childNodes(node);
  return children.length > 0 && children[0].type === 'root' ? childNodes(children[0]) : children;
}

/** The inverse of `childrenOf`. */
export function parentOf(node: Node): Node | null {
  const { parent } = node;
  return parent !== null && parent.type === 'root' ? (parent.parent ?? parent) : parent;
}
