import { isAbsolute, routeIn } from '../base/plain-url.js';
import type { Source } from './source.js';
import { tidyText } from './tidy-text.js';
import { Name } from './tree/names.js';
import { type Element, isElement, type Node, type Prefilter } from './tree/nodes.js';
import { innerHtml, outerHtml } from './tree/serialize.js';
import { allText, ownText } from './tree/text.js';
import { findByValue } from './tree/walk.js';

/** Gives one string of a node, or undefined if the node has none. */
export type Reader = (node: Node, source: Source) => string | undefined;

/** The ways to read a node's content, by lower-case name. */
export const CONTENT_READERS = new Map<string, Reader>([
  ['text', ownText],
  ['alltext', allText],
  ['tidytext', tidyText],
  ['html', innerHtml],
  ['innerhtml', innerHtml],
  ['outerhtml', outerHtml],
]);

const ANCHOR = new Name('a');
const ANCHORS: Prefilter = { tags: ['a'], attributeText: undefined };
const HREF = new Name('href');

/** Reads an attribute. `abs:` before its name makes it an absolute URL. */
export function attributeReader(attribute: string): Reader {
  const resolves = /^abs:/i.test(attribute);
  const name = new Name(resolves ? attribute.slice(4) : attribute);
  return (node, source) => {
    const value = isElement(node) ? name.valueIn(node) : undefined;
    return resolves && value !== undefined ? (source.resolve(value) ?? '') : value;
  };
}

/** Gives `isLast` the `href` of each link in a node, itself included, until it returns true. */
function visitHrefs(root: Node, isLast: (href: string) => boolean): void {
  const ofElement = (element: Element): boolean => {
    const href = ANCHOR.isTagOf(element) ? HREF.valueIn(element) : undefined;
    return href !== undefined && isLast(href);
  };
  findByValue(root, { attribute: HREF.lower, ofValue: isLast, ofElement }, ANCHORS);
}

/** The absolute URLs of the first `limit` links in a node. */
export function readLinks(root: Node, source: Source, limit: number): string[] {
  const links: string[] = [];
  visitHrefs(root, (href) => {
    const url = source.resolve(href);
    return url !== null && links.push(url) >= limit;
  });
  return links;
}

/** Adds the http and https URLs that the links in a node lead to, without their fragments. */
export function addTargets(root: Node, source: Source, targets: Set<string>): void {
  visitHrefs(root, (href) => {
    const url = source.keepsRoutes && routeIn(href) ? source.resolve(href) : source.resolver.target(href);
    if (url !== null && !targets.has(url) && isAbsolute(url)) targets.add(url);
    return false;
  });
}
