import {
  childNodes,
  type Element,
  isElement,
  type Node,
  ParentNode,
  type Prefilter,
  type ValueTests,
} from './nodes.js';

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
export function isOnTape(node: Node): node is Node & ParentNode {
  return node instanceof ParentNode && node.tree.isIntact;
}

/**
 * Goes through `root` and its descendants until a visitor returns true. Where the tree can be searched in place of a
 * node's descendants, `visitBelow` does that: nothing below children that were never made can have been changed.
 */
function searchParts(
  root: Node,
  visit: (element: Element) => boolean,
  visitBelow: (parent: ParentNode) => boolean,
): void {
  for (let node: Node | null = root; node !== null;) {
    if (isElement(node) && visit(node)) return;
    if (node instanceof ParentNode && (node.tree.isIntact || !node.hasMadeChildren)) {
      if (visitBelow(node)) return;
      node = nodeAfter(node, root);
    } else node = nextNode(node, root);
  }
}

/** The first `limit` elements that pass `test`, of `root` and its descendants. None outside `prefilter` may pass it. */
export function findElements(
  root: Node,
  test: (element: Element) => boolean,
  limit = Infinity,
  prefilter = NO_PREFILTER,
): Element[] {
  const found: Element[] = [];
  searchParts(
    root,
    (element) => test(element) && found.push(element) >= limit,
    ({ tree, place }) => tree.findBelow(place, test, limit, prefilter, found).length >= limit,
  );
  return found;
}

/** `findElements` with a limit of one. Where the source has an element's attribute as it is, no node is made. */
export function findByValue(root: Node, tests: ValueTests, prefilter: Prefilter): void {
  searchParts(root, tests.ofElement, ({ tree, place }) => tree.findByValueBelow(place, tests, prefilter));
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
