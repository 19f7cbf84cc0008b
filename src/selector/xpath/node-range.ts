import type { Node } from '../tree/nodes.js';

/** A stretch of a list in document order, seen from one end. Many contexts share one list, so none of them copies it. */
export class NodeRange {
  /** `holes` are the indexes, descending, that a reverse range leaves out. */
  constructor(
    readonly nodes: readonly Node[],
    readonly from = 0,
    readonly to = nodes.length,
    readonly isReverse = false,
    readonly holes: readonly number[] = [],
  ) {}

  get size(): number {
    return this.to - this.from - this.holes.length;
  }

  /** The part from one position to another, both counted from 1 and included. */
  narrow(first: number, last: number): NodeRange {
    const start = Math.max(Math.ceil(first), 1);
    const end = Math.min(Math.floor(last), this.size);
    if (!(start <= end)) return new NodeRange([]);
    const [from, to] = [this.#indexOf(start), this.#indexOf(end)].sort((a, b) => a - b);
    return new NodeRange(
      this.nodes,
      from,
      to + 1,
      this.isReverse,
      this.holes.filter((hole) => hole > from && hole < to),
    );
  }

  /** The nodes that pass a test, which is told their position. */
  filter(test: (node: Node, position: number, size: number) => boolean): NodeRange {
    const { size, isReverse } = this;
    const kept = this.toArray().filter((node, i) => test(node, isReverse ? size - i : i + 1, size));
    return new NodeRange(kept, 0, kept.length, isReverse);
  }

  /** The first `limit` nodes in document order. */
  toArray(limit = Infinity): Node[] {
    const nodes: Node[] = [];
    let hole = this.holes.length - 1;
    for (let i = this.from; i < this.to && nodes.length < limit; i++) {
      if (hole >= 0 && this.holes[hole] === i) hole--;
      else nodes.push(this.nodes[i]);
    }
    return nodes;
  }

  #indexOf(position: number): number {
    if (!this.isReverse) return this.from + position - 1;
    let index = this.to - position;
    for (const hole of this.holes) if (hole >= index) index--;
    return index;
  }
}

/** The nodes of many ranges. Where ranges of one list overlap, the shared part is read once. */
export function joinRanges(ranges: NodeRange[]): Node[] {
  const nodes: Node[] = [];
  const overlapping = new Map<readonly Node[], NodeRange[]>();
  for (const range of ranges) {
    if (range.size <= 8 || range.holes.length > 0) for (const node of range.toArray()) nodes.push(node);
    else if (!overlapping.get(range.nodes)?.push(range)) overlapping.set(range.nodes, [range]);
  }
  for (const [list, group] of overlapping) {
    let at = 0;
    for (const { from, to } of group.sort((a, b) => a.from - b.from)) {
      for (at = Math.max(at, from); at < to; at++) nodes.push(list[at]);
    }
  }
  return nodes;
}
