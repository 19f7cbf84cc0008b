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
  const { parts } = outline;
  const start = parts.findIndex(({ box }) => box === holder);
  /** By depth below the holder: the copy of each open element, if it has one. */
  const open: (Element | undefined)[] = [copyElement(parts[start].node as Element)];
  for (let i = start + 1; i < parts.length; i++) {
    const { node, box } = parts[i];
    const isText = node.type === 'text';
    const depth = box.depth - holder.depth + Number(isText);
    if (depth < 1) break;
    const parent = open[depth - 1];
    const isKept = parent !== undefined && belongs(parts[i]);
    if (isKept)
      append(parent, isText ? new DataNode('text', node.data!) : (open[depth] = copyElement(node as Element)));
    else open[depth] = undefined;
  }
  return open[0];
}
