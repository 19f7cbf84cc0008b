// cheerio over our tree. Its nodes are made as cheerio reaches them, so a query pays only for the part that it needs.
import type * as Cheerio from 'cheerio';
import type * as CssWhat from 'css-what';
import type { AnyNode } from 'domhandler';
import { onFirstUse } from '../base/on-first-use.js';
import { compileOnce } from './compile-once.js';
import { requiredTextIn } from './css/attribute-test.js';
import { prefilterOf } from './css/prefilter.js';
import { attributeOf, childNodes, type Element, type Node, RootNode } from './tree/nodes.js';
import { findElements } from './tree/walk.js';

type Method = (this: Cheerio.Cheerio<AnyNode>, ...args: unknown[]) => unknown;

const cheerio = onFirstUse<typeof Cheerio>('cheerio');
const cssWhat = onFirstUse<typeof CssWhat>('css-what');

/** Names and tests of attributes, with combinators between them. What this matches depends on neither scope nor order. */
const IS_PLAIN = /^\s*[\w.#[][\w\s.#>+~,[\]="'^$*/-]*$/;

/** A test that passes every match of a compound selector, and few other elements. */
function looseTest(tokens: CssWhat.Selector[]): (element: Element) => boolean {
  const tests = tokens.flatMap((token): ((element: Element) => boolean) | [] => {
    if (!('name' in token)) return [];
    const name = token.name.toLowerCase();
    if (!('value' in token)) return (element) => element.name.toLowerCase() === name;
    const text = requiredTextIn(token) ?? '';
    return (element) => attributeOf(element, name)?.includes(text) === true;
  });
  return (element) => tests.every((test) => test(element));
}

/** Compiles a search for the elements that may match a plain selector. It gives undefined for any other selector. */
const compileCandidates = compileOnce('CSS selector', (selector): ((root: Node) => Element[] | undefined) => {
  let list: CssWhat.Selector[][];
  try {
    list = cssWhat().parse(selector);
  } catch {
    // cheerio reports the fault in its own words.
    return () => undefined;
  }
  const { isTraversal } = cssWhat();
  if (list.some((tokens) => isTraversal(tokens[0]) || isTraversal(tokens.at(-1)!))) return () => undefined;
  const compounds = list.map((tokens) => tokens.slice(tokens.findLastIndex(isTraversal) + 1));
  const tests = compounds.map(looseTest);
  const prefilter = prefilterOf(compounds);
  return (root) => findElements(root, (element) => tests.some((test) => test(element)), Infinity, prefilter);
});

/** Exposes the way from the root to an element, as if cheerio had walked it. */
function exposeWayTo(element: Node): void {
  const way: Node[] = [];
  for (let at = element; !Object.hasOwn(at, 'children');) way.push((at = at.parent!));
  while (way.length > 0) childNodes(way.pop()!);
}

/** cheerio leaves `prev` and `next` undefined beside an insertion of nothing, such as `replaceWith('')`. */
function relinking(insert: Method, isInside: boolean): Method {
  return function (...content) {
    const parents = this.toArray().map((node) => (isInside ? node : node.parent) as Node | null);
    const result = insert.apply(this, content);
    for (const parent of new Set(parents)) {
      const children = parent === null ? [] : childNodes(parent);
      if (isInside && children[0]?.prev === null && children.at(-1)!.next === null) continue;
      for (let i = 0; i < children.length; i++) {
        children[i].prev = children[i - 1] ?? null;
        children[i].next = children[i + 1] ?? null;
      }
    }
    return result;
  };
}

/** A cheerio instance that reads and changes the tree of `root`. */
export function loadCheerio(root: Node, options: Cheerio.CheerioOptions): Cheerio.CheerioAPI {
  const $ = cheerio().load(root as AnyNode, options);
  const methods = $.fn as unknown as Record<string, Method>;
  for (const name of ['append', 'prepend', 'before', 'after', 'replaceWith'])
    methods[name] = relinking(methods[name], name.endsWith('pend'));
  if (!(root instanceof RootNode)) return $;
  root.tree.isIntact = false;
  root.expose();
  const loadedOptions = $.root().options;
  const { find } = methods;
  // `$(selector)` is `find` on the root. cheerio still does the matching, but only on the elements that may match.
  methods.find = function (selector) {
    const isOnRoot = this.length === 1 && (this[0] as unknown) === root && this.options === loadedOptions;
    const candidates =
      isOnRoot && typeof selector === 'string' && IS_PLAIN.test(selector) && compileCandidates(selector)(root);
    if (!candidates) return find.call(this, selector);
    candidates.forEach(exposeWayTo);
    return Object.assign($(candidates as unknown as AnyNode[]).filter(selector), { prevObject: this });
  };
  return $;
}
