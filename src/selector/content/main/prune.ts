import { setOf } from '../../tree/names.js';
import { copyElement, DataNode, type Element, isElement, type Node } from '../../tree/nodes.js';
import type { Box, Outline, Part } from './outline.js';
import { Within } from './roles.js';

/** Without these a table's values would slide from under their headings. */
const TABLE_PARTS = setOf('tr td th');

function append(parent: Node, child: Node): void {
  const last = parent.children!.at(-1);
  if (last !== undefined) last.next = child;
  child.prev = last ?? null;
  child.parent = parent;
  parent.children!.push(child);
}

/** The outermost element that holds the blocks from `first` to `last`, and no more text than it must. */
function holderOf({ blocks }: Outline, first: number, last: number): Box {
  let { box } = blocks[first];
  while (box.to <= last) box = box.parent!;
  while (box.parent?.from === box.from && box.parent.to === box.to && box.tag !== 'body') box = box.parent;
  return box;
}

/** A copy of the page's tree with only the blocks that are `kept`, and the pictures among them. */
export function prune(outline: Outline, kept: Uint8Array): Element | undefined {
  if (!kept.includes(1)) return undefined;
  const keptBefore = new Int32Array(kept.length + 1);
  for (let i = 0; i < kept.length; i++) keptBefore[i + 1] = keptBefore[i] + kept[i];
  const keptIn = ({ from, to }: Box): number => keptBefore[to] - keptBefore[from];

  const belongs = ({ node, box, block, isInBlock }: Part): boolean => {
    if (!isElement(node)) return !isInBlock || kept[block] === 1;
    if (TABLE_PARTS.has(node.name) && (node.name !== 'tr' || box.to === 0)) return true;
    if (box.to > 0) return keptIn(box) > 0;
    if (isInBlock) return kept[block] === 1;
    const parent = box.parent!;
    if (parent.to === 0) return true;
    const neighbours = (kept[block - 1] ?? 0) + (kept[block] ?? 0);
    return (
      !(box.within & Within.hidden) &&
      (neighbours === 2 || (neighbours === 1 && 2 * keptIn(parent) > parent.to - parent.from))
    );
  };

  const holder = holderOf(outline, kept.indexOf(1), kept.lastIndexOf(1));
  const copies: (Element | undefined)[] = outline.boxes.map(() => undefined);
  copies[holder.index] = copyElement(outline.parts.find(({ box }) => box === holder)!.node as Element);
  for (const part of outline.parts) {
    const { node, box } = part;
    const parent = isElement(node) ? box.parent && copies[box.parent.index] : copies[box.index];
    if (parent === undefined || !belongs(part)) continue;
    append(parent, isElement(node) ? (copies[box.index] = copyElement(node)) : new DataNode('text', node.data!));
  }
  return copies[holder.index];
}
