import { escapeAttribute, escapeText } from 'entities/escape';
import { setOf } from './names.js';
import { childNodes, type Element, isElement, type Node, writtenName, XHTML } from './nodes.js';
import { isOnTape, walk } from './walk.js';

export const VOID = setOf(
  'area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr',
);
const UNESCAPED = setOf('style script xmp iframe noembed noframes plaintext noscript');
const XML_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escapeXml(text: string, special: RegExp): string {
  return text.replace(special, (character) => XML_ESCAPES[character]);
}

function hasEndTag(element: Element): boolean {
  const { namespace, name } = element;
  return namespace === undefined ? childNodes(element).length > 0 : namespace !== XHTML || !VOID.has(name);
}

function startTag(element: Element): string {
  const isXml = element.namespace === undefined;
  let tag = `<${element.name}`;
  for (const attribute of element.attributes) {
    const { value } = attribute;
    tag += ` ${writtenName(attribute)}="${isXml ? escapeXml(value, /[&<"]/g) : escapeAttribute(value)}"`;
  }
  return tag + (isXml && !hasEndTag(element) ? '/>' : '>');
}

function textMarkup({ parent, data = '' }: Node): string {
  if (parent === null || parent.type === 'root') return escapeText(data);
  if (!isElement(parent)) return data;
  if (parent.namespace === undefined) return escapeXml(data, /[&<>]/g);
  return parent.namespace === XHTML && UNESCAPED.has(parent.name) ? data : escapeText(data);
}

/** A node's start tag, or all the markup of one that has no children. */
export function opening(node: Node): string {
  if (isElement(node)) return startTag(node);
  switch (node.type) {
    case 'text':
      return textMarkup(node);
    case 'comment':
      return `<!--${node.data}-->`;
    case 'cdata':
      return '<![CDATA[';
    case 'directive':
      if ('x-name' in node) return `<!DOCTYPE ${node['x-name'] as string}>`;
      return /^\?.*[^?]$/s.test(node.data!) ? `<${node.data}?>` : `<${node.data}>`;
    default:
      return '';
  }
}

/** The markup of a node. Unlike parse5's serialiser, this one does not recurse. */
export function outerHtml(root: Node): string {
  if (isOnTape(root)) return root.tree.markupOf(root.place);
  let markup = '';
  walk(
    root,
    (node) => {
      markup += opening(node);
      return !isElement(node) || hasEndTag(node);
    },
    (node) => {
      if (isElement(node)) markup += `</${node.name}>`;
      else if (node.type === 'cdata') markup += ']]>';
    },
  );
  return markup;
}

export function innerHtml(node: Node): string {
  return childNodes(node).map(outerHtml).join('');
}
