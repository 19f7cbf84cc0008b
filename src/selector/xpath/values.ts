import type { Node } from '../tree/nodes.js';
import { type Run, stringValue } from './run.js';

export type Value = string | number | boolean | Node[];
export type Evaluate<Result = Value> = (node: Node, run: Run, position: number, size: number) => Result;

/** The parts of its context on which an expression depends, as bits. */
export const USES_NODE = 1;
export const USES_POSITION = 2;
export const USES_SIZE = 4;

export interface Compiled {
  type: 'string' | 'number' | 'boolean' | 'nodes';
  uses: number;
  evaluate: Evaluate;
  /** For a path: ways to learn about its nodes that cost less than listing them all. */
  path?: { take: (node: Node, run: Run, limit: number) => Node[]; count: (node: Node, run: Run) => number };
  /** For a predicate that keeps a stretch of positions: its first and its last. */
  window?: Evaluate<[number, number]>;
}

/** A number in decimal notation, which XPath never gives an exponent. */
function decimal(value: number): string {
  const match = /^(-?)(\d)\.?(\d*)e([+-]\d+)$/.exec(String(value));
  if (match === null) return String(value);
  const [, sign, first, rest, exponent] = match;
  const shift = Number(exponent);
  return sign + (shift < 0 ? `0.${'0'.repeat(-shift - 1)}${first}${rest}` : first + rest.padEnd(shift, '0'));
}

export function toText(value: Value): string {
  if (typeof value === 'object') return value.length === 0 ? '' : stringValue(value[0]);
  return typeof value === 'number' ? decimal(value) : String(value);
}

export function toNumber(value: Value): number {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  const text = toText(value);
  return /^[ \t\r\n]*-?(\d+(\.\d*)?|\.\d+)[ \t\r\n]*$/.test(text) ? Number(text) : NaN;
}

function toBoolean(value: Value): boolean {
  return typeof value === 'object' ? value.length > 0 : Boolean(value);
}

/** Evaluates an expression and converts its value, for which a path's first node is enough. */
function converting<Result>(convert: (value: Value) => Result): (compiled: Compiled) => Evaluate<Result> {
  return ({ path, evaluate }) =>
    path
      ? (node, run) => convert(path.take(node, run, 1))
      : (node, run, position, size) => convert(evaluate(node, run, position, size));
}

export const asText = converting(toText);
export const asNumber = converting(toNumber);
export const asBoolean = converting(toBoolean);

type Atom = Exclude<Value, Node[]>;

const RELATIONS: Record<string, (left: number, right: number) => boolean> = {
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '>': (left, right) => left > right,
  '>=': (left, right) => left >= right,
};

function compareAtoms(operator: string, left: Atom, right: Atom): boolean {
  if (operator !== '=' && operator !== '!=') return RELATIONS[operator](toNumber(left), toNumber(right));
  let isEqual = left === right;
  if (typeof left === 'boolean' || typeof right === 'boolean') isEqual = toBoolean(left) === toBoolean(right);
  else if (typeof left !== typeof right) isEqual = toNumber(left) === toNumber(right);
  return isEqual === (operator === '=');
}

/** What comparisons need to know of a node-set. Kept for large ones, which a predicate may meet once a row. */
interface Summary {
  texts: Set<string>;
  numbers: Set<number>;
  extremes: [number, number];
}

const LARGE = 16;
const summaries = new WeakMap<Node[], Summary>();

function summaryOf(nodes: Node[]): Summary {
  let summary = summaries.get(nodes);
  if (summary === undefined) {
    const texts = new Set(nodes.map(stringValue));
    const numbers = [...texts]
      .map(toNumber)
      .filter((number) => !Number.isNaN(number))
      .sort((a, b) => a - b);
    summary = { texts, numbers: new Set(numbers), extremes: [numbers[0] ?? NaN, numbers.at(-1) ?? NaN] };
    summaries.set(nodes, summary);
  }
  return summary;
}

export const MIRRORED: Record<string, string> = { '=': '=', '!=': '!=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

export function compare(operator: string, left: Value, right: Value): boolean {
  if (typeof right === 'object' && (typeof left !== 'object' || left.length < right.length)) {
    return compare(MIRRORED[operator], right, left);
  }
  if (typeof left !== 'object') return compareAtoms(operator, left, right as Atom);
  if (typeof right === 'object') return right.some((node) => compare(operator, left, stringValue(node)));
  if (typeof right === 'boolean') return compareAtoms(operator, left.length > 0, right);
  if (left.length < LARGE || operator === '!=')
    return left.some((node) => compareAtoms(operator, stringValue(node), right));
  const { texts, numbers, extremes } = summaryOf(left);
  if (operator === '=') return typeof right === 'string' ? texts.has(right) : numbers.has(right);
  return extremes.some((number) => compareAtoms(operator, number, right));
}
