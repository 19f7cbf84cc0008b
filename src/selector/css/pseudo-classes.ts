import { compileExact, isFound } from '../regex.js';
import { Name } from '../tree/names.js';
import { childNodes, attributeOf, type Element, isElement, type Node } from '../tree/nodes.js';
import { allText, collapseSpace, isText, ownText, textContent, trimSpace } from '../tree/text.js';
import { childrenOf } from '../tree/walk.js';
import { FORM_STATES } from './form-states.js';
import { allOf, type Query, remembered, type Test, toNext, toParent, toPrevious } from './query.js';

/** Pseudo-classes that stand for other selectors. */
export const ALIASES = new Map([
  ['any-link', ':is(a, area)[href]'],
  ['link', ':any-link'],
  ['required', ':is(input, select, textarea)[required]'],
  ['optional', ':is(input, select, textarea):not([required])'],
  ['header', ':is(h1, h2, h3, h4, h5, h6)'],
  ['input', ':is(input, textarea, select, button)'],
  ['parent', ':not(:empty)'],
  ['first-of-type', ':nth-of-type(1)'],
  ['last-of-type', ':nth-last-of-type(1)'],
  ['only-of-type', ':first-of-type:last-of-type'],
]);

/** Counts an element's place, from 1, among the siblings that share its `kindOf`. Each parent's children are counted once. */
function place(
  fromEnd: boolean,
  kindOf: (element: Element, query: Query) => unknown,
): (element: Element, query: Query) => number {
  const placeOf = (element: Element, query: Query): number => {
    if (element === query.scope || element.parent === null) return 1;
    const memo = query.memo<number>(placeOf);
    if (!memo.has(element)) {
      const siblings = childNodes(element.parent).filter(isElement);
      const counts = new Map<unknown, number>();
      for (const sibling of fromEnd ? siblings.reverse() : siblings) {
        const kind = kindOf(sibling, query);
        const count = (counts.get(kind) ?? 0) + 1;
        counts.set(kind, count);
        memo.set(sibling, count);
      }
    }
    return memo.get(element)!;
  };
  return placeOf;
}

/** Compiles `an+b`, `odd` or `even`. */
function formula(written: string): (place: number) => boolean {
  const text = written
    .toLowerCase()
    .replace(/\s+/g, '')
    .replace(/^odd$/, '2n+1')
    .replace(/^even$/, '2n');
  const match = /^(?:([+-]?)(\d*)n([+-]\d+)?|([+-]?\d+))$/.exec(text);
  if (match === null) throw new Error(`"${written}" is not a number, odd, even or a formula such as 2n+1`);
  const step = match[4] === undefined ? Number(match[1] + (match[2] || '1')) : 0;
  const offset = Number(match[3] ?? match[4] ?? 0);
  return (n) => (step === 0 ? n === offset : (n - offset) % step === 0 && (n - offset) / step >= 0);
}

/** Compiles `:nth-child()` and its three kin. `among` is the selector after `of`. */
export function nthTest(name: string, argument: string, among: Test | undefined): Test {
  const fits = formula(argument);
  const placeOf = place(
    name.includes('last'),
    name.endsWith('type') ? (element) => element.name : (among ?? (() => 0)),
  );
  return allOf([...(among ? [among] : []), (element, query) => fits(placeOf(element, query))]);
}

function siblingIndex(compare: (index: number, wanted: number) => boolean): (argument: string) => Test {
  return (argument) => {
    if (!/^\s*\d+\s*$/.test(argument)) throw new Error(`"${argument}" is not an index counted from 0`);
    const placeOf = place(false, () => 0);
    return (element, query) => compare(placeOf(element, query) - 1, Number(argument));
  };
}

function containing(read: (node: Node) => string): (argument: string) => Test {
  return (argument) => {
    const wanted = collapseSpace(argument).toLowerCase();
    return remembered((element) => collapseSpace(read(element)).toLowerCase().includes(wanted));
  };
}

function matching(read: (node: Node) => string): (argument: string) => Test {
  return (argument) => {
    const pattern = compileExact(argument);
    return remembered((element) => isFound(pattern, trimSpace(read(element))));
  };
}

/** Compiles jsoup's `[name~=regex]`. */
export function attributeMatching(attribute: string, regex: string): Test {
  const name = new Name(attribute);
  const pattern = compileExact(regex);
  return (element) => {
    const value = name.valueIn(element);
    return value !== undefined && isFound(pattern, value);
  };
}

function language(argument: string): Test {
  const wanted = `${argument.trim().toLowerCase()}-`;
  return (element, query) => {
    for (let at: Element | null = element; at !== null; at = toParent(at, query)) {
      const lang = attributeOf(at, 'lang');
      if (lang !== undefined) return `${lang.toLowerCase()}-`.startsWith(wanted);
    }
    return false;
  };
}

const isFirst: Test = (element, query) => toPrevious(element, query) === null;
const isLast: Test = (element, query) => toNext(element, query) === null;
const isTop: Test = (element, query) => toParent(element, query) === null;

/** Pseudo-classes with no argument. */
export const PLAIN = new Map<string, Test>([
  ...FORM_STATES,
  ['first-child', isFirst],
  ['last-child', isLast],
  ['only-child', allOf([isFirst, isLast])],
  ['root', isTop],
  ['scope', isTop],
  [
    'empty',
    (element) => !childrenOf(element).some((child) => isElement(child) || (isText(child) && child.data !== '')),
  ],
]);

/** Pseudo-classes whose argument is text. All but `:lang` are jsoup's. */
export const WITH_TEXT = new Map<string, (argument: string) => Test>([
  ['lang', language],
  ['eq', siblingIndex((index, wanted) => index === wanted)],
  ['lt', siblingIndex((index, wanted) => index < wanted)],
  ['gt', siblingIndex((index, wanted) => index > wanted)],
  ['contains', containing((node) => (node.type === 'tag' ? allText(node) : textContent(node)))],
  ['containsown', containing(ownText)],
  ['containsdata', containing(textContent)],
  ['matches', matching(allText)],
  ['matchesown', matching(ownText)],
]);
