import { decodeHTML } from 'entities/decode';
import { type Node, XHTML } from '../../tree/nodes.js';
import { textContent } from '../../tree/text.js';
import { elementsNamed, objectsIn, readJsonLd, readMetas } from '../structured-data.js';

type Thing = Record<string, unknown>;

/** The schema.org types that may describe the page itself, the most telling first. */
const PAGE_TYPES = [/Article|Posting|Report|Question|Recipe|HowTo$/, /^(?:Product|Course|Book|Review$)/, /Page$/];

/** A value as one trimmed line, or undefined if that is empty. */
export function lineOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value.replace(/\s+/g, ' ').trim() || undefined : undefined;
}

export function linesOf(values: Iterable<unknown>): string[] {
  return [...values].flatMap((value) => lineOf(value) ?? []);
}

/** The text of the page's `<title>`. A drawing may have one too. */
export function titleTagOf(root: Node): string | undefined {
  const title = elementsNamed(root, 'title').find(({ namespace }) => namespace === XHTML || namespace === undefined);
  return lineOf(title && textContent(title));
}

function typesOf(thing: Thing): string[] {
  return [thing['@type']].flat().filter((type) => typeof type === 'string');
}

/** What a page declares of itself in `<meta>` elements and JSON-LD. */
export class Declared {
  /** The types of its JSON-LD objects. */
  readonly types: string[];
  readonly #metas = new Map<string, Set<string>>();
  readonly #byId = new Map<unknown, Thing>();
  readonly #pages: Thing[];

  constructor(root: Node) {
    for (const [written, content] of readMetas(root, 'property', 'name', 'itemprop', 'http-equiv')) {
      const name = written.toLowerCase();
      this.#metas.set(name, (this.#metas.get(name) ?? new Set<string>()).add(content));
    }
    const things = readJsonLd(root).flatMap((thing) => [
      thing,
      ...objectsIn(thing['@graph']),
      ...objectsIn(thing.mainEntity),
    ]);
    for (const thing of things)
      if ('@id' in thing && !this.#byId.has(thing['@id'])) this.#byId.set(thing['@id'], thing);
    this.types = things.flatMap(typesOf);
    this.#pages = PAGE_TYPES.flatMap((types) =>
      things.filter((thing) => typesOf(thing).some((type) => types.test(type))),
    );
  }

  /** The content of each of these `<meta>` elements that the page has. Names are in lower case. */
  metas(...names: string[]): string[] {
    return names.flatMap((name) => this.repeatedMeta(name)[0] ?? []);
  }

  /** The contents of all the `<meta>` elements with this name. */
  repeatedMeta(name: string): string[] {
    return linesOf(this.#metas.get(name) ?? []);
  }

  /** A JSON-LD property of the first object that describes the page and has it. An object in it gives its `field`. */
  property(name: string, field = 'name'): string[] {
    const read = (value: unknown): unknown => {
      const [thing] = objectsIn(value);
      return thing === undefined ? value : (thing[field] ?? thing['@value'] ?? this.#byId.get(thing['@id'])?.[field]);
    };
    for (const page of this.#pages) {
      const values = linesOf(new Set([page[name]].flat().map(read)));
      // Many sites escape their JSON-LD as if it were markup. A URL's query must stay as it is.
      if (values.length > 0) return field === 'url' ? values : values.map((value) => decodeHTML(value));
    }
    return [];
  }
}
