import { messageOf } from '../../base/errors.js';
import { checkGroup, compileExact, type Pattern } from '../regex.js';
import { ANY_DEPTH, AXES, type Axis, errorAt, type Expression, type NodeTest, type LocationStep } from './syntax.js';

const NAME = String.raw`[\p{L}_][\p{L}\p{N}\p{M}_.\u00B7-]*`;
const TOKEN = new RegExp(
  String.raw`"[^"]*"|'[^']*'|\d+(?:\.\d*)?|\.\d+|(?:\*:)?${NAME}(?::(?:${NAME}|\*))?|\.\.|::|//|[!<>~]=|\S`,
  'gu',
);
const IS_NAME = /^[\p{L}_*]/u;
const IS_NUMBER = /^\.?\d/;
const IS_STRING = /^["']./s;

/** Binary operators, loosest first. */
const LEVELS = [['or'], ['and'], ['=', '!=', '~='], ['<', '<=', '>', '>='], ['+', '-'], ['*', 'div', 'mod']];
const CONTENT_CALLS = ['allText', 'tidyText', 'html', 'outerHtml'];
const STEP_CALLS = new Set(['node', 'text', 'comment', 'processing-instruction', 'regex', ...CONTENT_CALLS]);

/** Compiles a regular expression that stands at `column` of an XPath. */
export function patternAt(column: number, written: string): Pattern {
  try {
    return compileExact(written);
  } catch (error) {
    throw errorAt(column, `bad regular expression (${messageOf(error)})`);
  }
}

class Parser {
  readonly #tokens: { text: string; column: number }[];
  #at = 0;

  constructor(text: string) {
    this.#tokens = Array.from(text.matchAll(TOKEN), (match) => ({ text: match[0], column: match.index + 1 }));
    this.#tokens.push({ text: '', column: text.length + 1 });
  }

  parse(): Expression {
    const expression = this.#binary(0);
    if (this.#peek() !== '') throw this.#expected('an operator or the end');
    return expression;
  }

  get #column(): number {
    return this.#tokens[this.#at].column;
  }

  #peek(ahead = 0): string {
    return this.#tokens[this.#at + ahead]?.text ?? '';
  }

  #next(): string {
    return this.#tokens[this.#at++].text;
  }

  #accept(text: string): boolean {
    if (this.#peek() !== text) return false;
    this.#at++;
    return true;
  }

  #expect(text: string): void {
    if (!this.#accept(text)) throw this.#expected(`"${text}"`);
  }

  #take(kind: RegExp, what: string): string {
    if (!kind.test(this.#peek())) throw this.#expected(what);
    return this.#next();
  }

  #string(): string {
    return this.#take(IS_STRING, 'a string').slice(1, -1);
  }

  #expected(what: string): Error {
    const found = this.#peek();
    if (found === '"' || found === "'") return errorAt(this.#column, 'a string is never closed');
    return errorAt(this.#column, `expected ${what} but found ${found === '' ? 'the end' : `"${found}"`}`);
  }

  #chain(operators: string[], operand: () => Expression): Expression {
    let left = operand();
    while (operators.includes(this.#peek())) {
      left = { kind: 'binary', column: this.#column, operator: this.#next(), left, right: operand() };
    }
    return left;
  }

  #binary(level: number): Expression {
    if (level < LEVELS.length) return this.#chain(LEVELS[level], () => this.#binary(level + 1));
    const column = this.#column;
    if (!this.#accept('-')) return this.#chain(['|'], () => this.#path());
    const left: Expression = { kind: 'constant', column, value: -1 };
    return { kind: 'binary', column, operator: '*', left, right: this.#binary(level) };
  }

  #path(): Expression {
    const column = this.#column;
    const first = this.#peek();
    if (first === '/' && !/^[\p{L}_*@.]/u.test(this.#peek(1))) {
      this.#next();
      return { kind: 'path', column, from: 'root', steps: [] };
    }
    if (first === '/' || first === '//') return { kind: 'path', column, from: 'root', steps: this.#steps([]) };
    let from = this.#primary();
    if (from === undefined) return { kind: 'path', column, from: 'context', steps: this.#steps([this.#step()]) };
    const predicates = this.#predicates();
    if (predicates.length > 0) from = { kind: 'filter', column, primary: from, predicates };
    const steps = this.#steps([]);
    return steps.length === 0 ? from : { kind: 'path', column, from, steps };
  }

  #primary(): Expression | undefined {
    const column = this.#column;
    const first = this.#peek();
    if (first === '$') throw errorAt(column, 'variables are not supported');
    if (IS_STRING.test(first)) return { kind: 'constant', column, value: this.#string() };
    if (IS_NUMBER.test(first)) return { kind: 'constant', column, value: Number(this.#next()) };
    if (this.#accept('(')) {
      const primary = this.#binary(0);
      this.#expect(')');
      // The wrapper keeps Xsoup's rules for a whole expression from reaching inside the brackets.
      return primary.kind === 'path' || (primary.kind === 'binary' && primary.operator === '|')
        ? { kind: 'filter', column, primary, predicates: [] }
        : primary;
    }
    if (!IS_NAME.test(first) || this.#peek(1) !== '(' || STEP_CALLS.has(first)) return undefined;
    this.#at += 2;
    const args: Expression[] = this.#peek() === ')' ? [] : [this.#binary(0)];
    while (this.#accept(',')) args.push(this.#binary(0));
    this.#expect(')');
    return { kind: 'call', column, name: first, args };
  }

  #steps(steps: LocationStep[]): LocationStep[] {
    while (this.#peek() === '/' || this.#peek() === '//') {
      if (this.#next() === '//') steps.push(ANY_DEPTH);
      steps.push(this.#step());
    }
    return steps;
  }

  #step(): LocationStep {
    if (this.#accept('.')) return { axis: 'self', test: { kind: 'node' }, predicates: [] };
    if (this.#accept('..')) return { axis: 'parent', test: { kind: 'node' }, predicates: [] };
    let axis: Axis = this.#accept('@') ? 'attribute' : 'child';
    if (axis === 'child' && this.#peek(1) === '::') {
      if (!AXES.includes(this.#peek() as Axis)) throw this.#expected('an axis');
      axis = this.#next() as Axis;
      this.#next();
    }
    return { axis, test: this.#nodeTest(), predicates: this.#predicates() };
  }

  #nodeTest(): NodeTest {
    const column = this.#column;
    const name = this.#take(IS_NAME, 'a name');
    if (!this.#accept('(')) return { kind: 'name', name };
    if (!STEP_CALLS.has(name)) throw errorAt(column, `${name}() cannot be a step`);
    const test = this.#callTest(name);
    this.#expect(')');
    return test;
  }

  #callTest(name: string): NodeTest {
    const hasArgument = this.#peek() !== ')';
    if (CONTENT_CALLS.includes(name)) return { kind: 'content', reader: name.toLowerCase() };
    if (name === 'processing-instruction') return { kind: name, target: hasArgument ? this.#string() : undefined };
    if (name === 'text' && hasArgument) {
      const index = Number(this.#take(/^\d+$/, 'a whole number or ")"'));
      return index === 0 ? { kind: 'content', reader: 'text' } : { kind: 'nth-text', index };
    }
    if (name !== 'regex') return { kind: name as 'node' | 'text' | 'comment' };
    const attribute = this.#accept('@') ? this.#take(IS_NAME, 'a name') : undefined;
    if (attribute !== undefined) this.#expect(',');
    const column = this.#column;
    const written = this.#string();
    const pattern = patternAt(column, written);
    const group = this.#accept(',') ? Number(this.#take(IS_NUMBER, 'a number')) : 0;
    checkGroup(pattern, group, written);
    return { kind: 'regex', attribute, pattern, group };
  }

  #predicates(): Expression[] {
    const predicates: Expression[] = [];
    while (this.#accept('[')) {
      predicates.push(this.#binary(0));
      this.#expect(']');
    }
    return predicates;
  }
}

/** Parses XPath 1.0 with Xsoup's additions. */
export function parseXPath(text: string): Expression {
  return new Parser(text).parse();
}
