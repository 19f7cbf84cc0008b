import { parseJson } from '../json/exact-json.js';
import type { Selectable } from '../selectable.js';

const OPEN_GRAPH = /^(?:og:(.+)|(?:article|book|profile|music|video|product):.+)$/;

function objectsIn(value: unknown): Record<string, unknown>[] {
  return [value]
    .flat()
    .filter((member): member is Record<string, unknown> => typeof member === 'object' && member !== null);
}

function parseBlock(text: string): unknown {
  // Sites wrap blocks in comments or CDATA, and leave line ends inside strings; search engines accept both.
  const start = text.replace('<![CDATA[', '         ').search(/[{[]/);
  const end = text.replace(/\]\]>(?=[\s*/]*$)/, '');
  try {
    return parseJson(
      end.slice(start, Math.max(end.lastIndexOf('}'), end.lastIndexOf(']')) + 1).replace(/[\t\n]/g, ' '),
    );
  } catch {
    return undefined;
  }
}

export function readJsonLd(page: Selectable): Record<string, unknown>[] {
  return page
    .css('script[type^="application/ld+json"]', 'text')
    .all()
    .flatMap((block) => objectsIn(parseBlock(block)))
    .flatMap((object) => ('@graph' in object && !('@type' in object) ? objectsIn(object['@graph']) : [object]));
}

export function readOpenGraph(page: Selectable): Record<string, string> {
  const properties = new Map<string, string>();
  for (const meta of page.css('meta[content]').nodes()) {
    const match = OPEN_GRAPH.exec(meta.css('meta', 'property').get() || meta.css('meta', 'name').toString());
    const name = match?.[1] ?? match?.[0];
    if (name !== undefined && !properties.has(name)) properties.set(name, meta.css('meta', 'content').toString());
  }
  return Object.fromEntries(properties);
}
