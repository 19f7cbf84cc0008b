// Rewrites the JSONPath dialect of Jayway, which WebMagic uses, as RFC 9535 with one extra function.
import { isDeepStrictEqual } from 'node:util';
import { compileExact, isFound } from '../regex.js';
import { parseJson } from './exact-json.js';

const STRING = String.raw`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`;
const MEMBER = String.raw`\.[^\s.[\]()=!<>&|,*'"]+`;
const QUERY = String.raw`[@$](?:${MEMBER}(?:\(\))?|\[\s*(?:-?\d+|${STRING})\s*\])*`;
const LITERAL = String.raw`${STRING}|-?\d[\d.eE+-]*|true|false|null|\[(?:${STRING}|[^\]'"])*\]|/(?:\\.|[^/\\])+/[a-z]*`;
const OPERATOR = String.raw`[=!<>]=|=~|[<>]|(?<=\s)(?:n?in|size|empty|contains|subsetof|anyof|noneof)\b`;
const COMPARISON = new RegExp(
  String.raw`(${QUERY}|${LITERAL})\s*(${OPERATOR})\s*(${QUERY}|${LITERAL})(?=\s*[)\]&|,])|${STRING}`,
  'gi',
);
const SHORTHAND = new RegExp(String.raw`${STRING}|\.?\.(?=\[)|(\.?)(${MEMBER})`, 'g');
/** json-p3 rejects a number such as 0.5, but takes 5e-1. */
const LEADING_ZERO = new RegExp(String.raw`${STRING}|\b0(\.\d+)(?:[eE][+-]?\d+)?`, 'g');

type Relation = (left: unknown, right: unknown) => boolean;
export type Comparison = (left: unknown, right: unknown) => boolean;

const isNumeric = (value: unknown): value is number => typeof value === 'number' || typeof value === 'bigint';
const isEqual: Relation = (left, right) =>
  isNumeric(left) && isNumeric(right) ? String(left) === String(right) : isDeepStrictEqual(left, right);
const isLess: Relation = (left, right) =>
  ((isNumeric(left) && isNumeric(right)) || (typeof left === 'string' && typeof right === 'string')) && left < right;
const isIn: Relation = (value, list) => Array.isArray(list) && list.some((member) => isEqual(value, member));

function lengthOf(value: unknown): number | undefined {
  if (typeof value === 'string' || Array.isArray(value)) return value.length;
  return typeof value === 'object' && value !== null ? Object.keys(value).length : undefined;
}

const RELATIONS: Record<string, Relation> = {
  '==': isEqual,
  '!=': (left, right) => !isEqual(left, right),
  '<': isLess,
  '>': (left, right) => isLess(right, left),
  '<=': (left, right) => isLess(left, right) || isEqual(left, right),
  '>=': (left, right) => isLess(right, left) || isEqual(left, right),
  in: isIn,
  nin: (left, right) => !isIn(left, right),
  size: (left, right) => lengthOf(left) === right,
  empty: (left, right) => lengthOf(left) !== undefined && (lengthOf(left) === 0) === right,
  contains: (left, right) => (typeof left === 'string' ? left.includes(String(right)) : isIn(right, left)),
  subsetof: (left, right) => Array.isArray(left) && left.every((member) => isIn(member, right)),
  anyof: (left, right) => Array.isArray(left) && left.some((member) => isIn(member, right)),
  noneof: (left, right) => Array.isArray(left) && !left.some((member) => isIn(member, right)),
};

function overNumbers(reduce: (numbers: number[]) => number): (value: unknown) => number | undefined {
  return (value) => {
    const numbers = Array.isArray(value) ? value.filter(isNumeric) : [];
    return numbers.length === 0 ? undefined : reduce(numbers);
  };
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + Number(number), 0);

/** The functions that may end a path. */
export const FINAL_FUNCTIONS: Record<string, (value: unknown) => unknown> = {
  length: lengthOf,
  size: lengthOf,
  keys: (value) => (typeof value === 'object' && value !== null ? Object.keys(value) : undefined),
  first: (value) => (Array.isArray(value) ? value[0] : undefined),
  last: (value) => (Array.isArray(value) ? value.at(-1) : undefined),
  min: overNumbers((numbers) => numbers.reduce((a, b) => (b < a ? b : a))),
  max: overNumbers((numbers) => numbers.reduce((a, b) => (b > a ? b : a))),
  sum: overNumbers(sum),
  avg: overNumbers((numbers) => sum(numbers) / numbers.length),
};

function literalValue(written: string): unknown {
  const doubleQuoted = (text: string): string =>
    `"${text.slice(1, -1).replace(/\\.|"/g, (part) => (part === "\\'" ? "'" : part === '"' ? '\\"' : part))}"`;
  try {
    return parseJson(written.replace(new RegExp(STRING, 'g'), doubleQuoted));
  } catch (cause) {
    throw new Error(`${written} is not a value`, { cause });
  }
}

function comparisonOf(left: string, operator: string, right: string): Comparison {
  if (operator === '=~') {
    const [, source, flags] = /^\/(.*)\/([a-z]*)$/s.exec(right) ?? [];
    if (source === undefined) throw new Error('=~ needs a /regular expression/');
    const pattern = compileExact(`${flags && `(?${flags})`}\\A(?:${source})\\z`);
    return (value) => (typeof value === 'string' || isNumeric(value)) && isFound(pattern, String(value));
  }
  const [first, second] = [left, right].map((side) => (/^[@$]/.test(side) ? undefined : literalValue(side)));
  const relation = RELATIONS[operator.toLowerCase()];
  return (a, b) => relation(first === undefined ? a : first, second === undefined ? b : second);
}

function operand(written: string): string {
  return /^[@$]/.test(written) ? written.replace(/^(.*)\.(?:length|size)\(\)$/s, 'length($1)') : 'null';
}

/**
 * The standard form of a path. Each simple comparison becomes `compare(index, left, right)`, which is to call
 * `comparisons[index]`: that adds Jayway's operators, and keeps large integers exact.
 */
export function standardForm(path: string, comparisons: Comparison[]): string {
  const rooted = /^[$@]/.test(path) ? `$${path.slice(1)}` : `$${/^[.[]/.test(path) ? '' : '.'}${path}`;
  return rooted
    .replace(COMPARISON, (whole, left: string | undefined, operator: string, right: string) => {
      if (left === undefined) return whole;
      const index = comparisons.push(comparisonOf(left, operator, right)) - 1;
      return `compare(${index}, ${operand(left)}, ${operand(right)})`;
    })
    .replace(SHORTHAND, (whole, descent: string, member: string | undefined, at: number, text: string) => {
      if (member === undefined) return whole === '.' ? '' : whole;
      const isFraction = /[\s(=<>,-]\d+$/.test(text.slice(0, at)) && /^\.\d/.test(member);
      return isFraction ? whole : `${descent && '..'}[${JSON.stringify(member.slice(1))}]`;
    })
    .replace(LEADING_ZERO, (whole, fraction?: string) => (fraction ? Number(whole).toExponential() : whole));
}
