import { parseJson } from '../json/exact-json.js';
import { attributeOf, attributesOf, type Element, type Node } from '../tree/nodes.js';
import { textContent } from '../tree/text.js';
import { findElements } from '../tree/walk.js';

const OPEN_GRAPH = /^(?:og:(.+)|(?:article|book|profile|music|video|product):.+)$/;
/** The end of a CDATA section, which some sites escape. */
const CDATA_END = /\]\](?:>|&gt;)(?=[\s*/>-]*$)/;

/** The elements with one of these lower-case names. */
export function elementsNamed(root: Node, ...tags: string[]): Element[] {
  return findElements(root, ({ name }) => tags.includes(name), Infinity, { tags, attributeText: undefined });
}

/** The objects in a JSON value that is one, or a list of them. */
export function objectsIn(value: unknown): Record<string, unknown>[] {
  return [value]
    .flat()
    .filter((member): member is Record<string, unknown> => typeof member === 'object' && member !== null);
}

function parseBlock(text: string): unknown {
  // Sites wrap blocks in comments or CDATA, and leave line ends inside strings; search engines accept both.
  const start = text.replace('<![CDATA[', '         ').search(/[{[]/);
  const end = text.replace(CDATA_END, '');
  try {
    return parseJson(
      end.slice(start, Math.max(end.lastIndexOf('}'), end.lastIndexOf(']')) + 1).replace(/[\t\n]/g, ' '),
    );
  } catch {
    return undefined;
  }
}

export function readJsonLd(root: Node): Record<string, unknown>[] {
  return elementsNamed(root, 'script')
    .filter((script) => /^\s*application\/ld\+json/i.test(attributeOf(script, 'type') ?? ''))
    .flatMap((script) => objectsIn(parseBlock(textContent(script))))
    .flatMap((object) => ('@graph' in object && !('@type' in object) ? objectsIn(object['@graph']) : [object]));
}

/** Each name that a `<meta>` has in one of these attributes, with its content. One attribute may list several names. */
export function readMetas(root: Node, ...attributes: string[]): [name: string, content: string][] {
  const metas: [name: string, content: string][] = [];
  for (const meta of elementsNamed(root, 'meta')) {
    const content = attributeOf(meta, 'content');
    if (content === undefined) continue;
    for (const names of attributesOf(meta, attributes)) {
      for (const name of names?.match(/\S+/g) ?? []) metas.push([name, content]);
    }
  }
  return metas;
}

export function readOpenGraph(root: Node): Record<string, string> {
  const properties = new Map<string, string>();
  for (const [property, content] of readMetas(root, 'property', 'name')) {
    const match = OPEN_GRAPH.exec(property);
    const name = match?.[1] ?? match?.[0];
    if (name !== undefined && !properties.has(name)) properties.set(name, content);
  }
  return Object.fromEntries(properties);
}
