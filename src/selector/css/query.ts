import { type Element, isElement, type Node } from '../tree/nodes.js';
import { parentOf } from '../tree/walk.js';

/** Whether an element matches some part of a selector. */
export type Test = (element: Element, query: Query) => boolean;

/** A move from an element to a neighbour. */
export type Move = (element: Element, query: Query) => Element | null;

/** Most queries are over within this many moves, and would take longer to remember them than to repeat them. */
const UNMEMOISED_MOVES = 64;

/** One run of a selector: the node beyond which it sees nothing, and what it has worked out so far. */
export class Query {
  moves = 0;
  #memos: Map<object, Map<Node, unknown>> | undefined;

  constructor(readonly scope: Node) {}

  /** What `owner`, a part of the selector, has worked out about nodes in this run. */
  memo<Note>(owner: object): Map<Node, Note> {
    let memo = (this.#memos ??= new Map()).get(owner) as Map<Node, Note> | undefined;
    if (memo === undefined) this.#memos.set(owner, (memo = new Map()));
    return memo;
  }
}

export const toParent: Move = (element, { scope }) => {
  const parent = element === scope ? null : parentOf(element);
  return parent !== null && isElement(parent) ? parent : null;
};

export const toPrevious: Move = (element, { scope }) => {
  let node = element === scope ? null : element.prev;
  while (node !== null && !isElement(node)) node = node.prev;
  return node;
};

export const toNext: Move = (element, { scope }) => {
  let node = element === scope ? null : element.next;
  while (node !== null && !isElement(node)) node = node.next;
  return node;
};

/** Tests the element that one `move` reaches. */
export function oneAlong(move: Move, test: Test): Test {
  return (element, query) => {
    const reached = move(element, query);
    return reached !== null && test(reached, query);
  };
}

/** Tests every element that repeating `move` reaches. Once a query is under way, it walks no stretch twice. */
export function anyAlong(move: Move, test: Test): Test {
  const along: Test = (element, query) => {
    let first = move(element, query);
    for (; first !== null && query.moves++ < UNMEMOISED_MOVES; first = move(first, query)) {
      if (test(first, query)) return true;
    }
    if (first === null) return false;
    const memo = query.memo<boolean>(along);
    let found: boolean | undefined;
    let end: Element | null = first;
    for (; end !== null; end = move(end, query)) {
      found = memo.get(end) ?? (test(end, query) || undefined);
      if (found !== undefined) break;
    }
    found ??= false;
    for (let passed: Element | null = first; passed !== end; passed = move(passed!, query)) memo.set(passed!, found);
    if (end !== null) memo.set(end, found);
    return found;
  };
  return along;
}

/** Runs a costly test once an element. */
export function remembered(test: Test): Test {
  return (element, query) => {
    const memo = query.memo<boolean>(test);
    let result = memo.get(element);
    if (result === undefined) memo.set(element, (result = test(element, query)));
    return result;
  };
}

export function allOf(tests: Test[]): Test {
  if (tests.length === 0) return () => true;
  return tests.reduce((first, second) => (element, query) => first(element, query) && second(element, query));
}

export function anyOf(tests: Test[]): Test {
  return tests.reduce((first, second) => (element, query) => first(element, query) || second(element, query));
}
