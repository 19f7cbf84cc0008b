// Selectors are compiled here and not by css-select. Measured with version 7 over the same tree and prefilter, parsing
// and seven ordinary selectors took 1.7 times as long on manuals and 2.2 times on open-web pages. css-select is also
// quadratic in siblings for `:nth-child` and `~`, and took 1.3 s for `.none div div div` under 200 nested elements.
import type * as CssWhat from 'css-what';
import { compileOnce } from '../compile-once.js';
import { onFirstUse } from '../../base/on-first-use.js';
import { type Element, isElement, type Node, type Prefilter } from '../tree/nodes.js';
import { childrenOf, findElements } from '../tree/walk.js';
import { attributeTest, qualifiedName } from './attribute-test.js';
import { ALIASES, attributeMatching, nthTest, PLAIN, WITH_TEXT } from './pseudo-classes.js';
import {
  allOf,
  anyAlong,
  anyOf,
  oneAlong,
  Query,
  remembered,
  type Test,
  toNext,
  toParent,
  toPrevious,
} from './query.js';
import { prefilterOf } from './prefilter.js';

type Token = CssWhat.Selector;

const cssWhat = onFirstUse<typeof CssWhat>('css-what');

/** For each combinator, turns a test of its left side into a test of its right side. */
const LOOK_BACK: Record<string, (left: Test) => Test> = {
  descendant: (left) => anyAlong(toParent, left),
  child: (left) => oneAlong(toParent, left),
  sibling: (left) => anyAlong(toPrevious, left),
  adjacent: (left) => oneAlong(toPrevious, left),
};

/** The reverse, for `:has()`. */
const LOOK_AHEAD: Record<string, (right: Test) => Test> = {
  descendant: hasDescendant,
  child: (right) =>
    remembered((element, query) => childrenOf(element).some((node) => isElement(node) && right(node, query))),
  sibling: (right) => anyAlong(toNext, right),
  adjacent: (right) => oneAlong(toNext, right),
};

/** jQuery's filters, which count among all the matches so far. */
const AMONG_MATCHES = new Map<string, (index: number, count: number) => boolean>([
  ['first', (index) => index === 0],
  ['last', (index, count) => index === count - 1],
  ['even', (index) => index % 2 === 0],
  ['odd', (index) => index % 2 === 1],
]);

/** A quoted string, or the start of one of jsoup's forms that hold a regular expression. */
const REGEX_START =
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|:(matches(?:own)?)\(|\[\s*([\w:-]+)\s*~=(?!\s*["']|\s*[\w\s:/\u0080-\uFFFF-]*\])/gi;

/** Rewrites `:matches(regex)` and `[name~=regex]` into a form that a CSS parser passes through unharmed. */
function encodeRegexes(selector: string): string {
  let encoded = '';
  let done = 0;
  for (const { index, 0: start, 1: pseudo, 2: attribute } of selector.matchAll(REGEX_START)) {
    if (index < done || (pseudo ?? attribute) === undefined) continue;
    const [open, close] = pseudo ? '()' : '[]';
    let end = index + start.length;
    for (let depth = 1; depth > 0; end++) {
      if (end >= selector.length) throw new Error(`a ${open} is never closed`);
      if (selector[end] === '\\') end++;
      else if (selector[end] === open) depth++;
      else if (selector[end] === close) depth--;
    }
    const parts = [pseudo?.toLowerCase(), attribute, selector.slice(index + start.length, end - 1)];
    encoded += `${selector.slice(done, index)}:-regex(${Buffer.from(JSON.stringify(parts)).toString('hex')})`;
    done = end;
  }
  return encoded + selector.slice(done);
}

function encodedRegexTest(hex: string): Test {
  const [pseudo, attribute, regex] = JSON.parse(Buffer.from(hex, 'hex').toString()) as string[];
  return pseudo ? WITH_TEXT.get(pseudo)!(regex) : attributeMatching(attribute, regex);
}

/** A test that picks its elements from the whole scope at once, when first run. */
function pickedBy(pick: (query: Query) => Iterable<Element>): Test {
  return (element, query) => {
    const memo = query.memo<Set<Element>>(pick);
    if (!memo.has(query.scope)) memo.set(query.scope, new Set(pick(query)));
    return memo.get(query.scope)!.has(element);
  };
}

function matchesOf(test: Test, query: Query, limit?: number, prefilter?: Prefilter): Element[] {
  return findElements(query.scope, (element) => test(element, query), limit, prefilter);
}

function hasDescendant(test: Test): Test {
  return pickedBy((query) => {
    const holders = new Set<Element>();
    for (const match of matchesOf(test, query)) {
      for (let at = toParent(match, query); at !== null && !holders.has(at); at = toParent(at, query)) holders.add(at);
    }
    return holders;
  });
}

function pseudoTest({ name, data }: CssWhat.PseudoSelector): Test {
  if (Array.isArray(data)) {
    if (name === 'has') return anyOf(data.map(relativeTest));
    const test = anyOf(data.map(complexTest));
    if (name === 'not') return (element, query) => !test(element, query);
    if (name === 'is' || name === 'where') return test;
  } else if (data === null) {
    const alias = ALIASES.get(name);
    const test = alias === undefined ? PLAIN.get(name) : listTest(alias);
    if (test !== undefined) return test;
    if (WITH_TEXT.has(name) || name.startsWith('nth-')) throw new Error(`:${name} needs an argument`);
  } else if (/^nth-(last-)?(child|of-type)$/.test(name)) {
    const [formula, among] = data.split(/\s+of\s+(.*)/s);
    return nthTest(name, formula, among === undefined ? undefined : listTest(among));
  } else {
    const test = name === '-regex' ? encodedRegexTest(data) : WITH_TEXT.get(name)?.(data);
    if (test !== undefined) return test;
  }
  throw new Error(`:${name}${data === null ? '' : '()'} is not a known pseudo-class`);
}

function simpleTest(token: Token): Test {
  const type: string = token.type;
  if (type === 'universal') return () => true;
  if (type === 'attribute') return attributeTest(token as CssWhat.AttributeSelector);
  if (type === 'pseudo') return pseudoTest(token as CssWhat.PseudoSelector);
  if (type === 'pseudo-element')
    throw new Error("pseudo-elements select nothing; pass 'text' or an attribute's name as the second argument");
  if (type !== 'tag') throw new Error('it has an unknown combinator');
  const tag = token as CssWhat.TagSelector;
  if (!/^[\p{L}_]/u.test(tag.name)) throw new Error(`"${tag.name}" is not a tag name`);
  const name = qualifiedName(tag);
  if (tag.namespace !== '*') return (element) => name.isTagOf(element);
  return (element) => name.isTagOf(element) || element.name.endsWith(`:${tag.name}`);
}

function checkEnd(tokens: Token[]): void {
  if (tokens.at(-1)!.type in LOOK_BACK) throw new Error('nothing follows its last combinator');
}

/** Compiles a selector with combinators. It is matched from the right, cheapest test first. */
function complexTest(tokens: Token[]): Test {
  checkEnd(tokens);
  let own: Test[] = tokens[0].type in LOOK_BACK ? [PLAIN.get('scope')!] : [];
  let context: Test[] = [];
  for (const token of tokens) {
    const keeps = 'data' in token && token.data === null ? AMONG_MATCHES.get(token.name) : undefined;
    if (token.type in LOOK_BACK) {
      context = [LOOK_BACK[token.type](allOf([...own, ...context]))];
      own = [];
    } else if (keeps) {
      const soFar = allOf([...own, ...context]);
      own = [pickedBy((query) => matchesOf(soFar, query).filter((_, index, all) => keeps(index, all.length)))];
      context = [];
    } else own.push(simpleTest(token));
  }
  return allOf([...own, ...context]);
}

/** Compiles the argument of `:has()`. */
function relativeTest(tokens: Token[]): Test {
  checkEnd(tokens);
  let own: Test[] = [];
  for (const token of tokens.toReversed()) {
    own = token.type in LOOK_AHEAD ? [LOOK_AHEAD[token.type](allOf(own))] : [simpleTest(token), ...own];
  }
  const [first] = tokens;
  const isAnchored = first.type in LOOK_AHEAD;
  if ('data' in first && first.name === 'scope') return allOf(own.slice(1));
  return isAnchored ? own[0] : hasDescendant(allOf(own));
}

function parseList(selector: string): Token[][] {
  const list = cssWhat().parse(selector);
  if (list.length === 0) throw new Error('it is empty');
  return list;
}

function listTest(selector: string): Test {
  return anyOf(parseList(selector).map(complexTest));
}

/** Compiles a selector into a search for its first `limit` matches in a node, that node included. */
export const compileCss = compileOnce('CSS selector', (selector) => {
  const list = parseList(encodeRegexes(selector));
  const test = anyOf(list.map(complexTest));
  const prefilter = prefilterOf(
    list.map((tokens) => tokens.slice(tokens.findLastIndex(({ type }) => type in LOOK_BACK) + 1)),
  );
  return (scope: Node, limit: number): Element[] => matchesOf(test, new Query(scope), limit, prefilter);
});
