import { setOf } from '../../tree/names.js';
import { attributesOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { nextNode, nodeAfter } from '../../tree/walk.js';
import { Roles, Within } from '../main/roles.js';
import { lineOf } from './declared.js';

const UNREAD = setOf('head script style noscript template svg select textarea iframe rt rp');
const INLINE = setOf('a b i em strong span u sub sup small mark code font abbr wbr ruby rb rt rp');
const LABELS = ['class', 'id', 'itemprop', 'property', 'rel', 'data-testid'];
/** A title, a byline or a date has fewer nodes than this. The bound keeps nested candidates from taking square time. */
const MOST_NODES = 200;
const MOST_CHARACTERS = 5000;
/** How many elements after the headline are searched. Some sites sign a post at its foot. */
const FARTHEST = 1500;
/** A byline is mostly among this many elements after the headline, or this many before it. */
const [AFTER, BEFORE] = [60, 30];
/** What lies in these is about the site, a reader's comment or another page. */
const ELSEWHERE =
  /^nav\b|(?<!has|with|no)[\s_-](?:comments?|commentlist|related|sidebar|recent|latest|popular|menu|testimonials?|reviews)(?![a-z])/i;

/** The texts in an element, with a space where blocks meet. There are none if it holds too much. */
export function textsOf(root: Element): string[] {
  const roles = new Roles();
  const texts: string[] = [];
  let nodes = 0;
  let length = 0;
  const breakAt = (node: Node): void => {
    if (isElement(node) && !INLINE.has(node.name)) texts.push(' ');
  };
  for (let node: Node | null = root; node !== null;) {
    if (++nodes > MOST_NODES || (length += node.type === 'text' ? node.data!.length : 0) > MOST_CHARACTERS) return [];
    if (node.prev !== null) breakAt(node.prev);
    breakAt(node);
    if (node.type === 'text') {
      const text = node.data!.replaceAll('\u00AD', '');
      // A style sheet sets a kicker or a subtitle apart, where the markup runs it into the next word.
      if (/\p{Ll}{2}$/u.test(texts.at(-1) ?? '') && /^\p{Lu}\p{Ll}/u.test(text)) texts.push(' ');
      texts.push(text);
    }
    node = node !== root && isElement(node) && isUnread(node, roles) ? nodeAfter(node, root) : nextNode(node, root);
  }
  return texts;
}

/** An element's text as one line, or undefined if it has none or holds too much. */
export function shortText(element: Element): string | undefined {
  return lineOf(textsOf(element).join(''));
}

function isUnread(element: Element, roles: Roles): boolean {
  const { isClutter, kinds } = roles.of(element);
  return UNREAD.has(element.name) || isClutter || (kinds & (Within.hidden | Within.button)) !== 0;
}

/** An element near the headline, with its tag, classes and the like. */
export interface Nearby {
  readonly element: Element;
  readonly label: string;
  /** Whether it is where a byline mostly is. */
  readonly isClose: boolean;
}

/** The first `most` elements on one side of `start`, the nearest first, and each before those in it. */
function outwardFrom(start: Node, side: 'next' | 'prev', most: number, isClose: boolean): Nearby[] {
  const found: Nearby[] = [];
  let node: Node | null = start;
  for (let isOpen = side === 'next'; found.length < most;) {
    const inner: Node | undefined = isOpen ? childNodes(node).at(side === 'next' ? 0 : -1) : undefined;
    if (inner === undefined) while (node !== null && node[side] === null) node = node.parent;
    if (node === null) break;
    node = inner ?? node[side]!;
    isOpen = false;
    if (!isElement(node) || UNREAD.has(node.name)) continue;
    const label = `${node.name} ${attributesOf(node, LABELS).join(' ')}`;
    isOpen = node.name === 'html' || node.name === 'body' || !ELSEWHERE.test(label);
    if (isOpen) found.push({ element: node, label, isClose });
  }
  return found;
}

/** The elements that may hold a byline. */
export class Surroundings {
  readonly close: Nearby[];
  readonly #last: Node | undefined;
  #far: Nearby[] | undefined;

  constructor(root: Node, headline: Element | undefined) {
    const after = outwardFrom(headline ?? root, 'next', AFTER, true);
    this.#last = after.at(-1)?.element;
    this.close = headline === undefined ? after : [...after, ...outwardFrom(headline, 'prev', BEFORE, true)];
  }

  /** Those close to the headline, and then the rest of those after it. */
  *all(): Generator<Nearby> {
    yield* this.close;
    yield* (this.#far ??= this.#last === undefined ? [] : outwardFrom(this.#last, 'next', FARTHEST, false));
  }
}

/** The text that is directly in an element, as one line. */
export function ownLine(element: Element): string {
  let text = '';
  for (const { type, data } of childNodes(element)) text += type === 'text' && data!.length < 1000 ? data : ' ';
  return lineOf(text) ?? '';
}
