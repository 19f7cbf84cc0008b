import type { Node } from '../tree/nodes.js';
import { attributesOf, namespacesOf } from './names.js';
import { isLeaf, type Run } from './run.js';
import { NodeRange } from './node-range.js';
import type { Axis } from './syntax.js';

/** A node test together with the predicates that do not depend on position. */
export type NodeFilter = (node: Node, run: Run) => boolean;

/** The accepted nodes along an axis from one node. It may stop after the nearest `need`. */
export type AxisReader = (node: Node, run: Run, accept: NodeFilter, need: number) => NodeRange;

/** More children than this are filtered once a run, however many contexts reach them. */
const WIDE = 16;

/** The first `limit` accepted descendants of the contexts, which are in document order. No node is visited twice. */
export function descend(contexts: Node[], run: Run, accept: NodeFilter, withSelf: boolean, limit: number): Node[] {
  const found: Node[] = [];
  for (let i = 0; i < contexts.length;) {
    const top = contexts[i++];
    for (let node = withSelf ? top : run.next(top, top); node !== null; node = run.next(node, top)) {
      if (i < contexts.length && node === contexts[i]) i++;
      if (accept(node, run) && found.push(node) >= limit) return found;
    }
  }
  return found;
}

/** The accepted ancestors of the contexts, in no order. */
export function ascend(contexts: Node[], run: Run, accept: NodeFilter, withSelf: boolean): Node[] {
  const seen = new Set<Node>();
  for (const context of contexts) {
    for (let at = withSelf ? context : run.parentOf(context); at !== null && !seen.has(at); at = run.parentOf(at))
      seen.add(at);
  }
  return [...seen].filter((node) => accept(node, run));
}

function everywhere(run: Run, accept: NodeFilter): Node[] {
  return run.once(accept, null, () => descend([run.root], run, accept, true, Infinity));
}

function acceptedChildren(parent: Node, run: Run, accept: NodeFilter): Node[] {
  const children = run.childrenOf(parent);
  const filter = (): Node[] => children.filter((child) => accept(child, run));
  return children.length > WIDE ? run.once(accept, parent, filter) : filter();
}

/** How many of the nodes come before a place in document order. */
function countBefore(nodes: Node[], order: number, run: Run): number {
  let low = 0;
  for (let high = nodes.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (run.orderOf(nodes[middle]) < order) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** An axis whose few nodes are listed anew for each context. */
export function listed(list: (node: Node, run: Run) => Node[]): AxisReader {
  return (node, run, accept) => new NodeRange(list(node, run).filter((reached) => accept(reached, run)));
}

const self = listed((node) => [node]);

function ancestors(withSelf: boolean): AxisReader {
  return (node, run, accept, need) => {
    const found: Node[] = [];
    for (let at = withSelf ? node : run.parentOf(node); at !== null && found.length < need; at = run.parentOf(at)) {
      if (accept(at, run)) found.push(at);
    }
    return new NodeRange(found.reverse(), 0, found.length, true);
  };
}

function descendants(withSelf: boolean): AxisReader {
  return (node, run, accept, need) => {
    if (isLeaf(node)) return withSelf ? self(node, run, accept, need) : new NodeRange([]);
    const nodes = everywhere(run, accept);
    const from = countBefore(nodes, run.orderOf(node) + (withSelf ? 0 : 1), run);
    return new NodeRange(nodes, from, countBefore(nodes, run.endOf(node), run));
  };
}

function siblings(isReverse: boolean): AxisReader {
  return (node, run, accept) => {
    const parent = isLeaf(node) ? null : run.parentOf(node);
    const nodes = parent === null ? [] : acceptedChildren(parent, run, accept);
    const split = countBefore(nodes, run.orderOf(node) + (isReverse ? 0 : 1), run);
    return isReverse ? new NodeRange(nodes, 0, split, true) : new NodeRange(nodes, split);
  };
}

export const AXIS_READERS: Record<Axis, AxisReader> = {
  self,
  attribute: listed(attributesOf),
  namespace: listed(namespacesOf),
  parent: listed((node, run) => (node === run.root ? [] : [run.parentOf(node)!])),
  child: (node, run, accept) => new NodeRange(acceptedChildren(node, run, accept)),
  ancestor: ancestors(false),
  'ancestor-or-self': ancestors(true),
  descendant: descendants(false),
  'descendant-or-self': descendants(true),
  'following-sibling': siblings(false),
  'preceding-sibling': siblings(true),
  following(node, run, accept) {
    const nodes = everywhere(run, accept);
    return new NodeRange(nodes, countBefore(nodes, run.endOf(node), run));
  },
  preceding(node, run, accept) {
    const nodes = everywhere(run, accept);
    const holes: number[] = [];
    for (let at = run.parentOf(node); at !== null; at = run.parentOf(at)) {
      const index = countBefore(nodes, run.orderOf(at), run);
      if (nodes[index] === at) holes.push(index);
    }
    return new NodeRange(nodes, 0, countBefore(nodes, run.orderOf(node), run), true, holes);
  },
};
