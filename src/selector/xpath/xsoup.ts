// Xsoup's rules for a whole expression, on top of standard XPath.
import { compileOnce } from '../compile-once.js';
import { attributeReader, type Reader } from '../readers.js';
import type { Source } from '../source.js';
import { isElement, type Node } from '../tree/nodes.js';
import { outerHtml } from '../tree/serialize.js';
import { ownText } from '../tree/text.js';
import { compile } from './compile.js';
import { readerOf } from './node-tests.js';
import { parseXPath } from './parser.js';
import { Run, stringValue } from './run.js';
import {
  ANY_DEPTH,
  attributeNameIn,
  attributeNameOf,
  type Expression,
  type Path,
  type LocationStep,
} from './syntax.js';
import { toText } from './values.js';

/** Finds at least the first `limit` results: elements, and strings for everything else. */
type Search = (run: Run, limit: number) => (Node | string)[];

function startsWithTag({ from, steps }: Path): boolean {
  return from === 'context' && steps[0].axis === 'child' && steps[0].test.kind === 'name';
}

/** Makes the relative paths outside predicates match at any depth, as they do from a document. */
function fromDocument(expression: Expression): Expression {
  switch (expression.kind) {
    case 'binary':
      return { ...expression, left: fromDocument(expression.left), right: fromDocument(expression.right) };
    case 'call':
      return { ...expression, args: expression.args.map(fromDocument) };
    case 'filter':
      return { ...expression, primary: fromDocument(expression.primary) };
    case 'path': {
      const { from, steps } = expression;
      if (typeof from === 'object') return { ...expression, from: fromDocument(from) };
      const goesDown = from === 'context' && /^(child|attribute)$/.test(steps[0].axis) && !readerOf(steps[0].test);
      return goesDown ? { ...expression, steps: [ANY_DEPTH, ...steps] } : expression;
    }
    default:
      return expression;
  }
}

/** A selected element is a document of its own to a path that starts with a tag, and the context to all else. */
function fromElement(expression: Expression): Expression {
  if (expression.kind !== 'path' || !startsWithTag(expression)) return expression;
  return { ...expression, from: 'root', steps: [ANY_DEPTH, ...expression.steps] };
}

function testsAttributes(predicate: Expression): boolean {
  if (predicate.isXsoupTest) return true;
  if (predicate.kind === 'binary' && /^(and|or)$/.test(predicate.operator)) {
    return testsAttributes(predicate.left) && testsAttributes(predicate.right);
  }
  if (predicate.kind === 'binary') return /^[!~]?=$/.test(predicate.operator) && testsAttributes(predicate.left);
  if (predicate.kind === 'call') return /^contains$|-with$/.test(predicate.name) && testsAttributes(predicate.args[0]);
  return attributeNameIn(predicate) !== undefined;
}

/** Whether Xsoup's own, smaller grammar has this step. */
function isXsoupStep(step: LocationStep): boolean {
  if (step === ANY_DEPTH || (step.axis === 'self' && step.test.kind === 'node')) return true;
  const isTag = step.axis === 'child' && step.test.kind === 'name';
  return isTag && step.predicates.every((predicate) => predicate.kind === 'constant' || testsAttributes(predicate));
}

function selectsElements(step: LocationStep | undefined): boolean {
  return step?.test.kind === 'name' && step.axis !== 'attribute' && step.axis !== 'namespace';
}

/** The reader that gives one string for each element in place of a path's last step, if a rule says so. */
function finalReader({ from, steps }: Path): Reader | undefined {
  const last = steps.at(-1);
  if (last === undefined || steps.at(-2) === ANY_DEPTH || last.predicates.length > 0) return undefined;
  if (last.axis === 'child' && last.test.kind === 'text') return ownText;
  // Read apart from the path, a call such as `allText()` lets the search for elements stop at the first.
  if (last.axis === 'child') return selectsElements(steps.at(-2)) ? readerOf(last.test) : undefined;
  const attribute = attributeNameOf(last);
  if (attribute === undefined) return undefined;
  const read = attributeReader(attribute);
  const fillsGaps = typeof from === 'string' && steps.slice(0, -1).every(isXsoupStep);
  return fillsGaps ? (node, source) => read(node, source) ?? '' : read;
}

function resultOf(node: Node, run: Run): Node | string {
  if (node === run.root) return run.scope;
  if (isElement(node)) return node;
  return node.type === 'comment' ? outerHtml(node) : stringValue(node);
}

function nodeSearch(expression: Expression, read: (node: Node, run: Run) => Node | string | undefined): Search {
  const { evaluate, path } = compile(expression);
  const search: Search = (run, limit) => {
    const value = path ? path.take(run.scope, run, limit) : evaluate(run.scope, run, 1, 1);
    if (typeof value !== 'object') return [toText(value)];
    const results: (Node | string)[] = [];
    for (const node of value) {
      const result = read(node, run);
      if (result !== undefined && results.push(result) >= limit) return results;
    }
    // Some of the first nodes gave nothing, so later ones are needed.
    return value.length >= limit ? search(run, Infinity) : results;
  };
  return search;
}

function compileSearch(expression: Expression, adapt: (expression: Expression) => Expression): Search {
  if (expression.kind === 'binary' && expression.operator === '|') {
    const [left, right] = [compileSearch(expression.left, adapt), compileSearch(expression.right, adapt)];
    return (run, limit) => {
      const first = left(run, limit);
      return first.length >= limit ? first : first.concat(right(run, limit));
    };
  }
  const adapted = adapt(expression);
  const read = adapted.kind === 'path' ? finalReader(adapted) : undefined;
  if (adapted.kind !== 'path' || read === undefined) return nodeSearch(adapted, resultOf);
  const elements = { ...adapted, steps: adapted.steps.slice(0, -1) };
  return nodeSearch(elements, (node, run) => (isElement(node) ? read(node, run.source) : undefined));
}

/** Compiles an expression into a search for at least its first `limit` results in a document or an element. */
export const compileXPath = compileOnce('XPath', (text) => {
  const expression = parseXPath(text);
  // The rules take an expression apart, so its types are checked whole first.
  compile(expression);
  const inDocument = compileSearch(expression, fromDocument);
  const inElement = compileSearch(expression, fromElement);
  return (scope: Node, source: Source, limit: number): (Node | string)[] =>
    (scope.type === 'root' ? inDocument : inElement)(new Run(scope, source), limit);
});
