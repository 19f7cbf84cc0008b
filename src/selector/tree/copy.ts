import { copyElement, DataNode, isElement, type Node, RootNode } from './nodes.js';
import { TapeReader } from './tape-reader.js';
import { walk } from './walk.js';

/** Gives a node these children, and links them to it and to each other. */
export function setChildren(parent: Node, children: Node[]): void {
  parent.children = children;
  children.forEach((child, i) => {
    child.parent = parent;
    child.prev = i > 0 ? children[i - 1] : null;
    child.next = i + 1 < children.length ? children[i + 1] : null;
  });
}

/** A copy of a document's elements and texts. That of one which `isAsParsed` costs nothing until its nodes are read. */
export function copyTree(root: Node, isAsParsed: boolean): Node {
  if (isAsParsed && root instanceof RootNode && root.tree instanceof TapeReader)
    return Object.assign(new TapeReader(root.tree.tape), { isIntact: false }).document;
  const open: Node[] = [{ type: 'root', parent: null, prev: null, next: null, children: [] }];
  walk(
    root,
    (node) => {
      const siblings = open.at(-1)!.children!;
      if (!isElement(node)) {
        if (node.data !== undefined) siblings.push(new DataNode(node.type, node.data));
        return node === root || node.type === 'cdata';
      }
      const copy = copyElement(node);
      siblings.push(copy);
      open.push(copy);
      return true;
    },
    (node) => {
      if (isElement(node)) setChildren(open.at(-1)!, open.pop()!.children!);
    },
  );
  setChildren(open[0], open[0].children!);
  return open[0];
}
