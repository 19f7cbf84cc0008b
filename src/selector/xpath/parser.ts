import { messageOf } from '../../base/errors.js';
import { checkGroup, compileExact, type Pattern } from '../regex.js';
import { ANY_DEPTH, AXES, type Axis, errorAt, type Expression, type NodeTest, type LocationStep } from './syntax.js';
import { xsoupTestAt } from './xsoup-tests.js';

const NAME = String.raw`[\p{L}_][\p{L}\p{N}\p{M}_.\u00B7-]*`;
const TOKEN = new RegExp(
  String.raw`"[^"]*"|'[^']*'|\d+(?:\.\d*)?|\.\d+|(?:\*:)?${NAME}(?::(?:${NAME}|\*))?|\.\.|::|//|[!<>~]=|\S`,
  'gu',
);
const IS_QUOTED_ATTRIBUTE = new RegExp(String.raw`^["']@${NAME}(?::${NAME})?["']$`, 'u');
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
  readonly #text: string;
  readonly #tokens: { text: string; column: number }[];
  #at = 0;
  #openPredicates = 0;

  /** Without `readsXsoupTests`, a predicate is read by the standard alone. */
  constructor(
    text: string,
    private readonly readsXsoupTests: boolean,
  ) {
    this.#text = text;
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

  /** One of Xsoup's tests of an attribute, if it is a whole operand of `and`, `or` or `not()` in a predicate. */
  #xsoupTest(): Expression | undefined {
    const column = this.#column;
    const test = this.readsXsoupTests && this.#openPredicates > 0 && xsoupTestAt(this.#text, column - 1, isStandard);
    if (!test) return undefined;
    while (this.#column <= test.end) this.#at++;
    // The padding keeps an error's column at the start of the test.
    return { ...new Parser(' '.repeat(column - 1) + test.standard, false).parse(), isXsoupTest: true };
  }

  #binary(level: number): Expression {
    const test = LEVELS[level]?.[0] === '=' ? this.#xsoupTest() : undefined;
    if (test !== undefined) return test;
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
    const isQuoted = IS_QUOTED_ATTRIBUTE.test(this.#peek()) && this.#peek(1) === ',' && IS_STRING.test(this.#peek(2));
    let attribute = isQuoted ? this.#string().slice(1) : undefined;
    if (!isQuoted && this.#accept('@')) attribute = this.#take(IS_NAME, 'a name');
    if (attribute !== undefined) this.#expect(',');
    const column = this.#column;
    const written = this.#string();
    const pattern = patternAt(column, written);
    const group = this.#accept(',') ? Number(this.#take(/^["']?\d+["']?$/, 'a number').replace(/\D/g, '')) : 0;
    checkGroup(pattern, group, written);
    return { kind: 'regex', attribute, pattern, group };
  }

  #predicates(): Expression[] {
    const predicates: Expression[] = [];
    while (this.#accept('[')) {
      this.#openPredicates++;
      predicates.push(this.#binary(0));
      this.#openPredicates--;
      this.#expect(']');
    }
    return predicates;
  }
}

/** Whether text is an expression by the standard. */
function isStandard(text: string): boolean {
  try {
    new Parser(text, false).parse();
    return true;
  } catch {
    return false;
  }
}

/** Parses XPath 1.0 with Xsoup's additions. */
export function parseXPath(text: string): Expression {
  return new Parser(text, true).parse();
}
