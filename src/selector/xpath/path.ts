import type { Node } from '../tree/nodes.js';
import { findElements } from '../tree/walk.js';
import { type NodeFilter, ascend, descend, AXIS_READERS } from './axes.js';
import { candidatesOf } from './node-tests.js';
import { isLeaf, type Run } from './run.js';
import { prefilterOf } from './prefilter.js';
import { joinRanges, NodeRange } from './node-range.js';
import { ANY_DEPTH, type Axis, type Expression, type LocationStep } from './syntax.js';
import { asBoolean, type Compiled, type Evaluate, USES_NODE, USES_POSITION, USES_SIZE } from './values.js';

type CompilePredicate = (predicate: Expression) => Compiled;
type Narrow = (range: NodeRange, run: Run) => NodeRange;

interface CompiledStep {
  axis: Axis;
  /** Whether the step takes every accepted descendant, whatever its position. */
  takesAllDescendants: boolean;
  /** The step's nodes from one context. */
  from(context: Node, run: Run): NodeRange;
  /** At least the first `limit` of its nodes from all the contexts, in document order. */
  fromAll(contexts: Node[], run: Run, limit: number): Node[];
}

function isPositional({ uses, type }: Compiled): boolean {
  return type === 'number' || (uses & (USES_POSITION | USES_SIZE)) !== 0;
}

function narrowerOf(predicate: Compiled): Narrow {
  const { window, evaluate, type } = predicate;
  if (window) return (range, run) => range.narrow(...window(run.root, run, 1, range.size));
  const test: Evaluate<boolean> =
    type === 'number'
      ? (node, run, position, size) => evaluate(node, run, position, size) === position
      : asBoolean(predicate);
  return (range, run) => range.filter((node, position, size) => test(node, run, position, size));
}

/** Applies predicates in turn. */
function narrowingBy(predicates: Compiled[]): Narrow {
  const narrowers = predicates.map(narrowerOf);
  return (range, run) => narrowers.reduce((kept, narrow) => (kept.size === 0 ? kept : narrow(kept, run)), range);
}

function accepting(accept: NodeFilter, predicate: Compiled): NodeFilter {
  const test = asBoolean(predicate);
  return (node, run) => accept(node, run) && test(node, run, 1, 1);
}

function compileStep(step: LocationStep, predicates: Compiled[], isInPredicate: boolean): CompiledStep {
  const { axis } = step;
  const split = predicates.some(isPositional) ? predicates.findIndex(isPositional) : predicates.length;
  const positional = predicates.slice(split);
  const { readAxis, accept: test } = candidatesOf(step);
  // Each step gets a new function, since a run remembers the step's results under that function.
  const passes = predicates.slice(0, split).reduce(accepting, (node, run) => test(node, run));
  const isUpward = axis.startsWith('ancestor');
  // Every row of a table leads up to the same few elements, and a predicate on those may read the whole table.
  const isShared = split > 0 && (isUpward || axis === 'parent');
  const accept: NodeFilter = isShared ? (node, run) => run.once(passes, node, () => passes(node, run)) : passes;
  const narrow = narrowingBy(positional);
  const bound = positional[0] && !(positional[0].uses & USES_SIZE) ? positional[0].window : undefined;
  const from = (context: Node, run: Run): NodeRange => {
    const need = isUpward && bound ? bound(context, run, 1, 1)[1] : Infinity;
    return narrow(readAxis(context, run, accept, need), run);
  };
  const takesAll = positional.length === 0;
  const withSelf = axis.endsWith('self');
  const takesAllDescendants = takesAll && !isInPredicate && axis.startsWith('descendant');
  const prefilter = takesAllDescendants ? prefilterOf(step) : undefined;
  // These give their results in the order of their contexts.
  const keepsOrder = axis === 'self' || axis === 'attribute' || (axis === 'child' && readAxis !== AXIS_READERS.child);

  function fromAll(contexts: Node[], run: Run, limit: number): Node[] {
    if (prefilter && contexts.length === 1 && contexts[0] === run.root) {
      return findElements(run.scope, (element) => accept(element, run), limit, prefilter);
    }
    if (takesAllDescendants && !contexts.some(isLeaf)) return descend(contexts, run, accept, withSelf, limit);
    if (contexts.length <= 1 || (takesAll && axis === 'preceding')) {
      return contexts.length === 0 ? [] : from(contexts.at(-1)!, run).toArray(limit);
    }
    if (takesAll && isUpward) return run.sorted(ascend(contexts, run, accept, withSelf));
    if (!keepsOrder) return run.sorted(joinRanges(contexts.map((context) => from(context, run))));
    const found: Node[] = [];
    for (let i = 0; i < contexts.length && found.length < limit; i++) {
      for (const node of from(contexts[i], run).toArray()) found.push(node);
    }
    return found;
  }
  return { axis, takesAllDescendants, from, fromAll };
}

/** A predicate that passes over the many nodes from which a child step would find nothing. */
function parentOfAny(step: LocationStep): Compiled {
  const { accept } = candidatesOf(step);
  const evaluate: Evaluate = (node, run) => run.childrenOf(node).some((child) => accept(child, run));
  return { type: 'boolean', uses: USES_NODE, evaluate };
}

function compileSteps(steps: LocationStep[], compile: CompilePredicate, isInPredicate: boolean): CompiledStep[] {
  const compiled: CompiledStep[] = [];
  for (const [i, step] of steps.entries()) {
    const predicates = step.predicates.map(compile);
    const isAtAnyDepth = steps[i - 1] === ANY_DEPTH && candidatesOf(step).readAxis === AXIS_READERS.child;
    if (isAtAnyDepth && !predicates.some(isPositional)) {
      // `//a` is `descendant::a` unless a predicate counts among siblings.
      compiled[compiled.length - 1] = compileStep({ ...step, axis: 'descendant' }, predicates, isInPredicate);
      continue;
    }
    if (isAtAnyDepth) compiled[compiled.length - 1] = compileStep(ANY_DEPTH, [parentOfAny(step)], isInPredicate);
    compiled.push(compileStep(step, predicates, isInPredicate));
  }
  return compiled;
}

/** Compiles the steps that lead on from the nodes of `start`. */
export function compilePath(
  start: Compiled,
  steps: LocationStep[],
  compile: CompilePredicate,
  isInPredicate: boolean,
): Compiled {
  const chain = compileSteps(steps, compile, isInPredicate && (start.uses & USES_NODE) !== 0);
  const last = chain.at(-1);
  if (last === undefined) return start;
  const leading = chain.slice(0, -1);
  const goesDown = chain.every(({ axis }) => /^(child|self|attribute|descendant)/.test(axis));
  // Before a step that takes all descendants, the first context has the first result, if it has any.
  const mayProbe = goesDown && chain.slice(1).some(({ takesAllDescendants }) => takesAllDescendants);

  function lastContexts(node: Node, run: Run, probe?: { skipped: boolean }): Node[] {
    let nodes = start.evaluate(node, run, 1, 1) as Node[];
    for (let i = 0; i < leading.length && nodes.length > 0; i++) {
      const takesFirst = probe !== undefined && chain[i + 1].takesAllDescendants;
      nodes = leading[i].fromAll(nodes, run, takesFirst ? 1 : Infinity);
      if (takesFirst && nodes.length > 0) probe.skipped = true;
    }
    return nodes;
  }

  function take(node: Node, run: Run, limit: number): Node[] {
    const probe = mayProbe && limit === 1 ? { skipped: false } : undefined;
    const nodes = last!.fromAll(lastContexts(node, run, probe), run, limit);
    return nodes.length === 0 && probe?.skipped ? last!.fromAll(lastContexts(node, run), run, limit) : nodes;
  }

  function count(node: Node, run: Run): number {
    const contexts = lastContexts(node, run);
    return contexts.length === 1 ? last!.from(contexts[0], run).size : last!.fromAll(contexts, run, Infinity).length;
  }

  if (start.uses & (USES_POSITION | USES_SIZE)) {
    const evaluate: Evaluate = (...context) =>
      chain.reduce((nodes, step) => step.fromAll(nodes, context[1], Infinity), start.evaluate(...context) as Node[]);
    return { type: 'nodes', uses: start.uses, evaluate };
  }
  return { type: 'nodes', uses: start.uses, evaluate: (node, run) => take(node, run, Infinity), path: { take, count } };
}

/** Compiles `(nodes)[predicate]`. */
export function compileFilter(primary: Compiled, predicates: Compiled[]): Compiled {
  if (predicates.length === 0) return primary;
  const narrow = narrowingBy(predicates);
  const evaluate: Evaluate = (...context) =>
    narrow(new NodeRange(primary.evaluate(...context) as Node[]), context[1]).toArray();
  return { type: 'nodes', uses: primary.uses, evaluate };
}
