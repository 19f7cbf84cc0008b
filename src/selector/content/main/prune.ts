import { setOf } from '../../tree/names.js';
import { setChildren } from '../../tree/copy.js';
import type { Element, Node } from '../../tree/nodes.js';
import { type Box, leavesOf, type Outline } from './outline.js';
import { Within } from './roles.js';

/** Without these a table's values would slide from under their headings. */
const TABLE_PARTS = setOf('tr td th');

/** Takes nodes out of their parents, going through each parent's children once. */
function remove(nodes: Node[]): void {
  const parents = new Set<Node>();
  for (const node of nodes) {
    if (node.parent !== null) parents.add(node.parent);
    node.parent = null;
  }
  for (const parent of parents)
    setChildren(
      parent,
      parent.children!.filter((child) => child.parent !== null),
    );
}

/** The outermost element that holds the blocks from `first` to `last`, and no more text than it must. */
function holderOf({ blocks }: Outline, first: number, last: number): Box {
  let { box } = blocks[first];
  while (box.to <= last) box = box.parent!;
  while (box.parent?.from === box.from && box.parent.to === box.to && box.tag !== 'body') box = box.parent;
  return box;
}

/** Cuts the outline's tree down to the blocks that are `kept` and the pictures among them, and gives what holds them. */
export function prune(outline: Outline, kept: Uint8Array): Element | undefined {
  if (!kept.includes(1)) return undefined;
  const keptBefore = new Int32Array(kept.length + 1);
  for (let i = 0; i < kept.length; i++) keptBefore[i + 1] = keptBefore[i] + kept[i];
  const keptIn = ({ from, to }: Box): number => keptBefore[to] - keptBefore[from];

  const belongs = (box: Box): boolean => {
    if (box.to > 0 && keptIn(box) > 0) return true;
    if (TABLE_PARTS.has(box.tag) && (box.tag !== 'tr' || box.to === 0)) return true;
    if (box.to > 0) return false;
    if (box.start >= 0) return kept[box.start] === 1;
    const parent = box.parent!;
    if (parent.to === 0) return true;
    const neighbours = (kept[~box.start - 1] ?? 0) + (kept[~box.start] ?? 0);
    return (
      !(box.within & Within.hidden) &&
      (neighbours === 2 || (neighbours === 1 && 2 * keptIn(parent) > parent.to - parent.from))
    );
  };

  const holder = holderOf(outline, kept.indexOf(1), kept.lastIndexOf(1));
  const { boxes } = outline;
  const dropped = [...outline.unseen];
  for (let i = holder.index + 1; i < boxes.length && boxes[i].depth > holder.depth;) {
    const box = boxes[i++];
    if (belongs(box)) continue;
    dropped.push(box.element);
    while (i < boxes.length && boxes[i].depth > box.depth) i++;
  }
  for (let block = holder.from; block < holder.to; block++) {
    if (kept[block] === 0) for (const leaf of leavesOf(outline, block)) dropped.push(leaf);
  }
  remove(dropped);
  return Object.assign(holder.element, { parent: null, prev: null, next: null });
}
