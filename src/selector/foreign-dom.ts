// Turndown and Readability need a W3C DOM, and both recurse through it.
import type * as Readability from '@mozilla/readability';
import type TurndownService from 'turndown';
import { onFirstUse } from '../base/on-first-use.js';
import type { Source } from './source.js';
import { domhandler, type Element, isElement, type Node, XHTML } from './tree/nodes.js';
import { outerHtml } from './tree/serialize.js';
import { allText, holdsCode, htmlName, textContent } from './tree/text.js';
import { childrenOf, findElements, walk } from './tree/walk.js';

const turndown = onFirstUse<typeof TurndownService>('turndown');
const readability = onFirstUse<typeof Readability>('@mozilla/readability');
const linkedom = onFirstUse<{ parseHTML(html: string): { document: never } }>('linkedom');

/** Elements nested deeper than this give up their tags and keep their text. */
const KEPT_DEPTH = 100;
/** The attribute that carries finished Markdown through Turndown. */
const READY = 'data-silkline-markdown';

/** The absolute form of a URL, or '' if following it would run a script. */
function inertUrl(href: string, source: Source): string {
  const url = source.resolve(href) ?? '';
  return /^(javascript|vbscript|data(?!:image\/)):/.test(url) ? '' : url;
}

function append<Child extends Node>(parent: Node, child: Child): Child {
  const last = parent.children!.at(-1);
  if (last) last.next = child;
  child.parent = parent;
  parent.children!.push(child);
  return child;
}

function appendElement(parent: Node, name: string): Element {
  const element = new (domhandler().Element)(name, Object.create(null) as Element['attribs']);
  return append(parent, Object.assign(element, { namespace: XHTML }));
}

function appendText(parent: Node, text: string): void {
  append(parent, new (domhandler().Text)(text));
}

/** A node's markup without code, `<head>` or extreme nesting, and with absolute URLs. */
function readableHtml(root: Node, source: Source, tableText?: (table: Node) => string): string {
  const copy = new (domhandler().Document)([]);
  let parent: Node = copy;
  let depth = 0;
  walk(
    root,
    (node) => {
      if (node.type === 'text') appendText(parent, node.data!);
      if (!isElement(node)) return true;
      if (holdsCode(node) || htmlName(node) === 'head' || htmlName(node) === 'template') return false;
      if (tableText && depth < KEPT_DEPTH && isDataTable(node)) {
        const holder = appendElement(parent, 'div');
        holder.attribs[READY] = tableText(node);
        appendText(holder, 'table');
        return false;
      }
      if (++depth > KEPT_DEPTH) return true;
      const element = appendElement(parent, node.name);
      for (const [name, value] of Object.entries(node.attribs)) {
        if (name === READY) continue;
        element.attribs[name] = name === 'href' || name === 'src' ? inertUrl(value, source) : value;
      }
      if (node.name === 'pre' && !childrenOf(node)[0]?.name?.startsWith('code')) {
        // Turndown fences only a `<pre>` that holds a `<code>`.
        appendText(appendElement(element, 'code'), textContent(node));
        depth--;
        return false;
      }
      parent = element;
      return true;
    },
    (node) => {
      if (isElement(node) && depth-- <= KEPT_DEPTH) parent = parent.parent!;
    },
  );
  return outerHtml(copy);
}

/** A table in GitHub's Markdown, with its first row as the head and each cell as plain text. */
function pipeTable(table: Node, escape: (text: string) => string): string {
  const isNamed = (names: RegExp) => (node: Node) => names.test(htmlName(node));
  const rows = childrenOf(table)
    .flatMap((section) => childrenOf(section).filter(isNamed(/^tr$/)))
    .map((row) =>
      childrenOf(row)
        .filter(isNamed(/^t[dh]$/))
        .map((cell) => escape(allText(cell))),
    );
  const width = rows.reduce((widest, cells) => Math.max(widest, cells.length), 1);
  const head = Array.from({ length: width }, (_, i) => rows[0]?.[i] ?? '');
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows.slice(1)].map(line).join('\n');
}

/** Whether a table holds only data: one with blocks, links or images inside keeps them, and gives up its grid. */
function isDataTable(node: Node): boolean {
  const isRich = (element: Node): boolean => element !== node && /^(table|ul|ol|pre|h\d|a|img)$/.test(element.name!);
  return htmlName(node) === 'table' && findElements(node, isRich, 1).length === 0;
}

function createConverter(): TurndownService {
  const converter = new (turndown())({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
  const escape = converter.escape.bind(converter);
  // Text that looks like a tag must not become one when the Markdown is rendered.
  converter.escape = (text) => escape(text).replace(/<(?=[a-z/!?])/gi, '\\<');
  const readyIn = (node: unknown): string | null =>
    (node as { getAttribute(name: string): string | null }).getAttribute(READY);
  return converter.addRule('ready', {
    filter: (node) => Boolean(readyIn(node)),
    replacement: (_, node) => `\n\n${readyIn(node)}\n\n`,
  });
}

let converter: TurndownService | undefined;

/** A node as Markdown. */
export function markdownOf(node: Node, source: Source): string {
  const service = (converter ??= createConverter());
  const caption = (table: Node): string =>
    childrenOf(table)
      .filter((child) => child.name === 'caption')
      .map((child) => `${service.escape(allText(child))}\n\n`)
      .join('');
  return service.turndown(
    readableHtml(node, source, (table) => caption(table) + pipeTable(table, (text) => service.escape(text))),
  );
}

/** The markup of a page's main content, without navigation and other boilerplate; '' if it has none. */
export function mainContent(source: Source): string {
  const { document } = linkedom().parseHTML(readableHtml(source.root, source));
  return new (readability().Readability)(document).parse()?.content ?? '';
}
