// What documentation generators, wikis and blogs mean by markup that HTML has no element for.
import { attributeOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { textContent } from '../../tree/text.js';
import { nextNode } from '../../tree/walk.js';

const ADMONITION = /(?:^|\s)(?:admonition|callout|markdown-alert)(?:\s|$)|^(?:note|tip|warning|caution|important)$/;
const ADMONITION_TITLE = /(?:admonition|callout|alert)[-_]?(?:title|heading)|^title$/i;
const PERMALINK =
  /^(?:[\s#¶§∞⚓🔗\u200B]|\uFE0F)*$|^\s*(?:perma(?:nent )?link|(?:direct |copy |anchor )?link to|section titled)\b/iu;

/** The marks that are looked for are short, so no more than this many nodes are read. */
const FEW_NODES = 16;

function classOf(node: Node | null): string {
  return (node !== null && isElement(node) && attributeOf(node, 'class')) || '';
}

/** An element's text, or undefined if it has many nodes or an image. */
function shortText(element: Element): string | undefined {
  let count = 0;
  for (let node: Node | null = element; node !== null; node = nextNode(node, element)) {
    if (++count > FEW_NODES || node.name === 'img') return undefined;
  }
  return textContent(element);
}

/** A note or warning that is set off from the text. */
export function isAdmonition(element: Element): boolean {
  return ADMONITION.test(classOf(element));
}

export function isAdmonitionTitle(element: Element): boolean {
  return ADMONITION_TITLE.test(classOf(element));
}

/** A term that is the signature of a function or class. */
export function isSignature(term: Element): boolean {
  return /(?:^|\s)sig(?:\s|$)/.test(classOf(term));
}

/** The mark that links to a heading, term or caption. Outside a heading, a `#` or `§` may be meant to be read. */
export function isPermalink(link: Element, isInHeading: boolean): boolean {
  const text = shortText(link);
  return (
    text === '¶' ||
    (text !== undefined && (isInHeading || /headerlink|anchor/.test(classOf(link))) && PERMALINK.test(text))
  );
}

/** A wiki's `[edit]`, in a heading or after it. */
export function isEditLink(span: Element): boolean {
  return /editsection/.test(classOf(span));
}

/** Within a footnote: its number, or the way back to its reference. */
export function isBacklink(element: Element, isAtStart: boolean): boolean {
  if (element.name !== 'a') return /^label$|backlink|backref/.test(classOf(element));
  return (
    attributeOf(element, 'href')?.[0] === '#' &&
    !(isAtStart ? /\p{L}/u : /[\p{L}\d]/u).test(shortText(element) ?? 'long')
  );
}

/** The TeX from which a `<math>` was made, if it says. */
export function texOf(math: Element): string | undefined {
  const semantics = childNodes(math).find(({ name }) => name === 'semantics');
  const isTex = (node: Node): boolean =>
    node.name === 'annotation' && attributeOf(node as Element, 'encoding') === 'application/x-tex';
  const annotation = semantics && childNodes(semantics).find(isTex);
  return annotation ? textContent(annotation) : attributeOf(math, 'alttext');
}

/** The drawing of a formula that follows its `<math>`. */
export function repeatsFormula(element: Element): boolean {
  return /katex-html|math-fallback/.test(classOf(element));
}

/** Whether a part of a formula is raised or lowered. */
export function scriptOf({ parent, prev }: Element): 'sup' | 'sub' | undefined {
  if (parent?.name !== 'msup' && parent?.name !== 'msub') return undefined;
  const isSecond = prev !== null && (isElement(prev) || prev.prev !== null);
  return isSecond ? (parent.name === 'msup' ? 'sup' : 'sub') : undefined;
}

/** The box of an item in a list of tasks. One that can be clicked is more often the switch of a menu. */
export function isTaskBox(element: Element): boolean {
  return (
    element.name === 'input' &&
    attributeOf(element, 'type') === 'checkbox' &&
    attributeOf(element, 'disabled') !== undefined
  );
}
