import { hasWord } from '../../tree/names.js';
import { attributeOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { BLOCKS, isUnrendered } from '../../tree/text.js';
import { walk } from '../../tree/walk.js';
import { fenceFor } from './escape.js';

/** How highlighters name the language in the class of the code, and in that of an element around it. */
const OWN_LANGUAGE = /(?:^|\s)(?:lang(?:uage)?-|brush:\s*|sourceCode |hljs (?!lang)|src-)([\w+#-]+)/;
const OUTER_LANGUAGE =
  /(?:^|\s)(?:language-|[\w-]*highlight-(?:lang|source|text)-|highlight-(?=\S+(?: notranslate|$)))([\w+#-]+)/;
const NO_LANGUAGE = /^(?:none|default|text|txt|plain|plaintext|undefined|null|auto)$/;
const LINE_NUMBERS = /(?:^|[\s_-])(?:line-?(?:nos?|num(?:ber)?s?)|gutter|lnt?)(?:\s|$)/i;

/** Whether an element is a highlighter's number of a line, or its column of them. */
export function isLineNumbers(element: Element): boolean {
  return LINE_NUMBERS.test(attributeOf(element, 'class') ?? '');
}

/** Whether a span is a line that only a style sheet sets apart from the one before it. */
function isLine(span: Element): boolean {
  return (
    span.parent?.name === 'code' && span.prev?.name === 'span' && hasWord(attributeOf(span, 'class') ?? '', 'line')
  );
}

function languageIn(node: Node | null | undefined, pattern: RegExp): string | undefined {
  if (!node || !isElement(node)) return undefined;
  const named = attributeOf(node, 'data-language') ?? attributeOf(node, 'data-lang');
  return named ?? pattern.exec(attributeOf(node, 'class') ?? '')?.[1];
}

function languageOf(block: Element): string {
  const code = childNodes(block).find(({ name }) => name === 'code');
  const written =
    languageIn(code, OWN_LANGUAGE) ??
    languageIn(block, OWN_LANGUAGE) ??
    languageIn(block.parent, OUTER_LANGUAGE) ??
    languageIn(block.parent?.parent, OUTER_LANGUAGE);
  const language = written?.toLowerCase().replace(/^(?:python[23]|py3?)$/, 'python') ?? '';
  return /^[\w+#-]{1,30}$/.test(language) && !NO_LANGUAGE.test(language) ? language : '';
}

/** The lines of preformatted text, without line numbers, buttons and blank lines at the ends. */
export function codeOf(block: Element): string {
  let code = '';
  let isAtLineStart = true;
  let endedByBlock = false;
  const add = (text: string): void => {
    code += text;
    isAtLineStart = text.endsWith('\n');
    endedByBlock = false;
  };
  const endLine = (node: Node): void => {
    if (isAtLineStart || !BLOCKS.has(node.name!)) return;
    add('\n');
    endedByBlock = true;
  };
  const isNumber = (node: Element): boolean => {
    const children = childNodes(node);
    return children.length === 1 && /^\s*\d+\s*$/.test(children[0].data ?? '') && isLineNumbers(node);
  };
  const enter = (node: Node): boolean => {
    if (node.type === 'text') {
      if (!(endedByBlock && node.data === '\n')) add(node.data!);
    } else if (node.name === 'br') add('\n');
    else if (!isElement(node) || isNumber(node)) return node.type === 'cdata' || node.type === 'root';
    else if (node.name === 'span') {
      if (!isAtLineStart && isLine(node)) add('\n');
      return true;
    } else if (node.name !== 'button' && !isUnrendered(node, block)) {
      endLine(node);
      return true;
    }
    return false;
  };
  walk(block, enter, endLine);
  const lines = code.replace(/\r\n?/g, '\n').replaceAll('\u00A0', ' ').trimEnd();
  return lines.slice(lines.lastIndexOf('\n', lines.search(/\S/)) + 1);
}

/** Preformatted text as a fenced block, with its language if the page names one; '' if it is empty. */
export function fencedCode(block: Element): string {
  const code = codeOf(block);
  const fence = fenceFor(code, 3);
  return code && `${fence}${languageOf(block)}\n${code}\n${fence}`;
}
