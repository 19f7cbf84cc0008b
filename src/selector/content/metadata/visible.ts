import { setOf } from '../../tree/names.js';
import { attributeOf, type Element, isElement, type Node } from '../../tree/nodes.js';
import { htmlName } from '../../tree/text.js';
import { nextNode, nodeAfter, walk } from '../../tree/walk.js';
import { Roles } from '../main/roles.js';
import { lineOf } from './declared.js';

const UNREAD = setOf('script style noscript template svg select textarea iframe');
const INLINE = setOf('a b i em strong span u sub sup small mark code font abbr');
/** A title, a byline or a date has fewer nodes than this. The bound keeps nested candidates from taking square time. */
const MOST_NODES = 200;
/** How many elements after the headline are searched. Some sites sign a post at its foot. */
const FARTHEST = 1500;
/** A byline is mostly among this many elements after the headline, or this many before it. */
const [AFTER, BEFORE] = [60, 30];
/** What lies in these is about the site, a reader's comment or another page. */
const ELSEWHERE =
  /^nav\b|[\s_-](?:comments?|commentlist|related|sidebar|recent|latest|popular|menu|testimonials?|reviews)(?![a-z])/i;

/** An element's text as one line, or undefined if it has none or holds too much. */
export function shortText(root: Element): string | undefined {
  let text = '';
  let nodes = 0;
  for (let node: Node | null = root; node !== null;) {
    if (++nodes > MOST_NODES) return undefined;
    if (node.type === 'text') text += node.prev !== null && isBreak(node.prev) ? ` ${node.data}` : node.data;
    else if (isBreak(node)) text += ' ';
    node = node !== root && isElement(node) && isUnread(node) ? nodeAfter(node, root) : nextNode(node, root);
  }
  return text.length > 5000 ? undefined : lineOf(text);
}

function isBreak(node: Node): boolean {
  return isElement(node) && !INLINE.has(node.name);
}

function isUnread(element: Element): boolean {
  return UNREAD.has(element.name) || new Roles().of(element).isClutter;
}

/** An element near the headline, with its tag, classes and the like. */
export interface Nearby {
  readonly element: Element;
  readonly label: string;
  /** Whether it is where a byline mostly is. */
  isClose: boolean;
}

/** The elements that may hold a byline: those close to the headline, and then the rest of those after it. */
export function nearHeadline(root: Node, headline: Element | undefined): Nearby[] {
  const holders = new Set<Node>();
  for (let node: Node | null = headline ?? null; node !== null; node = node.parent) holders.add(node);
  const roles = new Roles();
  const before: Nearby[] = [];
  const after: Nearby[] = [];
  let list = headline === undefined ? after : before;
  walk(
    root,
    (node) => {
      if (!isElement(node)) return node === root;
      if (after.length >= FARTHEST || UNREAD.has(node.name) || htmlName(node) === 'head') return false;
      if (node === headline) list = after;
      if (holders.has(node) || node.name === 'html' || node.name === 'body') return true;
      const label = `${roles.of(node).label.text} ${attributeOf(node, 'rel') ?? ''}`;
      if (ELSEWHERE.test(label)) return false;
      if (before.length > FARTHEST) before.splice(0, FARTHEST - BEFORE);
      list.push({ element: node, label, isClose: false });
      return true;
    },
    () => {},
  );
  const close = [...after.slice(0, AFTER), ...before.slice(-BEFORE)];
  for (const near of close) near.isClose = true;
  return [...close, ...after.slice(AFTER)];
}
