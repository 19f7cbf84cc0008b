import { attributeReader } from '../readers.js';
import { isFound } from '../regex.js';
import { hasWord } from '../tree/names.js';
import type { Element, Node } from '../tree/nodes.js';
import { trimSpace } from '../tree/text.js';
import { patternAt } from './parser.js';
import { stringValue } from './run.js';
import { attributeNameIn, errorAt, type Expression } from './syntax.js';
import {
  asBoolean,
  asNumber,
  compare,
  type Compiled,
  type Evaluate,
  MIRRORED,
  toText,
  USES_NODE,
  USES_POSITION,
} from './values.js';

type Binary = Extract<Expression, { kind: 'binary' }>;
type Window = NonNullable<Compiled['window']>;

const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  div: (left, right) => left / right,
  mod: (left, right) => left % right,
};

/** The positions that stand in each relation to a number. */
const WINDOWS: Record<string, (bound: number) => [number, number]> = {
  '=': (bound) => [bound, bound],
  '<': (bound) => [1, Math.ceil(bound) - 1],
  '<=': (bound) => [1, bound],
  '>': (bound) => [Math.floor(bound) + 1, Infinity],
  '>=': (bound) => [bound, Infinity],
};

/** The positions for which `position() operator bound` holds, if `bound` is the same for them all. */
export function windowOf(operator: string, bound: Compiled): Window | undefined {
  if (bound.type !== 'number' || bound.uses & (USES_NODE | USES_POSITION) || !(operator in WINDOWS)) return undefined;
  return (...context) => WINDOWS[operator](bound.evaluate(...context) as number);
}

function isPosition(expression: Expression): boolean {
  return expression.kind === 'call' && expression.name === 'position';
}

function overlap(first: Window | undefined, second: Window | undefined): Window | undefined {
  if (first === undefined || second === undefined) return undefined;
  return (...context) => {
    const [a, b] = [first(...context), second(...context)];
    return [Math.max(a[0], b[0]), Math.min(a[1], b[1])];
  };
}

function combining<Operand>(
  left: Evaluate<Operand>,
  right: Evaluate<Operand>,
  combine: (left: Operand, right: Operand) => number | boolean,
): Evaluate {
  return (node, run, position, size) => combine(left(node, run, position, size), right(node, run, position, size));
}

/** `@name='text'`, the commonest test. In HTML, space at either end is ignored, and `@class` also matches one class. */
function attributeEquals({ operator, left, right }: Binary): Evaluate | undefined {
  const name = attributeNameIn(left);
  if (operator !== '=' || name === undefined || right.kind !== 'constant') return undefined;
  const wanted = right.value;
  if (typeof wanted !== 'string') return undefined;
  const read = attributeReader(name);
  const trimmed = trimSpace(wanted);
  const isClass = name.toLowerCase() === 'class' && !/\s/.test(wanted);
  return (node, run) => {
    const value = read(node, run.source);
    if (value === undefined || value === wanted) return value === wanted;
    if ((node as Element).namespace === undefined) return false;
    return trimSpace(value) === trimmed || (isClass && hasWord(value, wanted));
  };
}

function matches({ evaluate }: Compiled, written: Expression): Evaluate {
  if (written.kind !== 'constant') throw errorAt(written.column, '~= needs a regular expression in quotes');
  const pattern = patternAt(written.column, String(written.value));
  return (...context) => {
    const value = evaluate(...context);
    return (typeof value === 'object' ? value.map(stringValue) : [toText(value)]).some((text) =>
      isFound(pattern, text),
    );
  };
}

export function compileBinary(expression: Binary, left: Compiled, right: Compiled): Compiled {
  const { operator, column } = expression;
  const uses = left.uses | right.uses;
  if (operator in ARITHMETIC) {
    return { type: 'number', uses, evaluate: combining(asNumber(left), asNumber(right), ARITHMETIC[operator]) };
  }
  if (operator === '|') {
    if (left.type !== 'nodes' || right.type !== 'nodes') throw errorAt(column, '| needs a path on each side');
    const evaluate: Evaluate = (...context) =>
      context[1].sorted((left.evaluate(...context) as Node[]).concat(right.evaluate(...context) as Node[]));
    return { type: 'nodes', uses, evaluate };
  }
  if (operator === '~=') return { type: 'boolean', uses, evaluate: matches(left, expression.right) };
  if (operator === 'and' || operator === 'or') {
    const [first, second] = [asBoolean(left), asBoolean(right)];
    const settles = operator === 'or';
    const evaluate: Evaluate = (node, run, position, size) =>
      first(node, run, position, size) === settles ? settles : second(node, run, position, size);
    return { type: 'boolean', uses, evaluate, window: settles ? undefined : overlap(left.window, right.window) };
  }
  const evaluate =
    attributeEquals(expression) ?? combining(left.evaluate, right.evaluate, (a, b) => compare(operator, a, b));
  if (isPosition(expression.left)) return { type: 'boolean', uses, evaluate, window: windowOf(operator, right) };
  const window = isPosition(expression.right) ? windowOf(MIRRORED[operator], left) : undefined;
  return { type: 'boolean', uses, evaluate, window };
}
