import { setOf } from './names.js';
import { attributeOf, childNodes, type Element, type Node, XHTML } from './nodes.js';
import { childrenOf, nextNode, walk } from './walk.js';

/** The elements whose text is set apart from that around them. */
export const BLOCKS =
  setOf(`address article aside audio blockquote body canvas caption center col colgroup dd details dialog
  dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html
  legend li link listing main marquee math menu meta nav ol option p plaintext pre section summary svg table tbody td
  tfoot th thead title tr ul video`);
const PREFORMATTED = setOf('pre textarea plaintext listing');
const UNPARSED = setOf('script style noscript iframe noembed noframes');
const LOOSE_SPACE = /[ \t\n\f\r\u00A0]{2,}|[\t\n\f\r\u00A0]/g;

/** An element's name if it is part of an HTML document, where names carry meaning; otherwise ''. */
export function htmlName(node: Node): string {
  return (node as Element).namespace === undefined ? '' : node.name!;
}

/** Whether an element holds code or unparsed markup, and not text for a reader. */
export function holdsCode(node: Node): boolean {
  return UNPARSED.has(htmlName(node));
}

/**
 * Whether a browser shows nothing of an element's content: it holds code, or is a template other than a shadow root.
 * A template that is itself the `root` being read was asked for, and so gives its content.
 */
export function isUnrendered(node: Node, root: Node): boolean {
  if (node.name !== 'template') return holdsCode(node);
  return node !== root && htmlName(node) !== '' && attributeOf(node as Element, 'shadowrootmode') === undefined;
}

/** Turns each run of white space, no-break spaces included, into one space. */
export function collapseSpace(text: string): string {
  return text.replace(LOOSE_SPACE, ' ');
}

/** Drops ASCII white space from both ends. */
export function trimSpace(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

export function isText(node: Node): boolean {
  return node.type === 'text' || node.type === 'cdata';
}

/** All the text within a node, exactly as it stands. */
export function textContent(root: Node): string {
  let text = '';
  for (let node: Node | null = root; node !== null; node = nextNode(node, root)) {
    if (node.type === 'text') text += node.data;
  }
  return text;
}

/** Each of a node's own text nodes, with spaces collapsed unless it is code or CDATA. */
export function ownTexts(node: Node): string[] {
  const isCode = node.type !== 'tag' && (node as Element).namespace === XHTML;
  const texts: string[] = [];
  for (const child of childrenOf(node)) {
    if (child.type === 'text') texts.push(isCode ? child.data! : collapseSpace(child.data!));
    else if (child.type === 'cdata') texts.push(textContent(child));
  }
  return texts;
}

export function ownText(node: Node): string {
  return ownTexts(node).join('');
}

/** The text that a reader sees in a node: trimmed, with spaces collapsed outside `<pre>` and one between blocks. */
export function allText(root: Node): string {
  const children = childNodes(root);
  // Most fields are one run of text, which reads the same in a `<pre>` as outside unless it has loose spaces.
  const text = children.length === 1 && children[0].type === 'text' ? trimSpace(children[0].data!) : undefined;
  return text === undefined || text.search(LOOSE_SPACE) >= 0 || holdsCode(root) ? visibleText(root, ' ') : text;
}

/** The same, with a line for each block. */
export function textLines(root: Node): string {
  return visibleText(root, '\n')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join('\n');
}

function visibleText(root: Node, betweenBlocks: string): string {
  let text = '';
  let endsInSpace = true;
  let preformatted = 0;
  for (let above = root.parent, i = 0; above !== null && i < 5; above = above.parent, i++) {
    if (PREFORMATTED.has(htmlName(above))) preformatted = 1;
  }
  const append = (piece: string): void => {
    if (piece === '') return;
    text += piece;
    endsInSpace = piece.endsWith(' ') || piece === betweenBlocks;
  };
  const keepsSpace = (node: Node): boolean => node.type === 'cdata' || PREFORMATTED.has(htmlName(node));
  walk(
    root,
    (node) => {
      if (node.type === 'text') {
        const piece = preformatted > 0 ? node.data! : collapseSpace(node.data!);
        append(preformatted === 0 && endsInSpace && piece.startsWith(' ') ? piece.slice(1) : piece);
        return false;
      }
      if (isUnrendered(node, root)) return false;
      const name = htmlName(node);
      if ((betweenBlocks === '\n' || !endsInSpace) && (name === 'br' || BLOCKS.has(name))) append(betweenBlocks);
      if (keepsSpace(node)) preformatted++;
      return true;
    },
    (node) => {
      if (keepsSpace(node)) preformatted--;
      if (!endsInSpace && node !== root && node.next?.type === 'text' && BLOCKS.has(htmlName(node)))
        append(betweenBlocks);
    },
  );
  return trimSpace(text);
}
