import { attributeOf, type Element, writtenName, XHTML } from './nodes.js';

/** The one shared copy of a string, which V8 compares with a tag's name by address. */
function interned(text: string): string {
  return Object.keys({ [text]: 0 })[0];
}

/** A tag or attribute name in a selector. Its case matters only in XML. */
export class Name {
  readonly lower: string;
  readonly #exact: string;

  constructor(name: string) {
    this.#exact = interned(name);
    this.lower = interned(name.toLowerCase());
  }

  isTagOf(element: Element): boolean {
    const { name, namespace } = element;
    if (namespace === XHTML) return name === this.lower;
    // Only elements of XML documents have no `namespace`. SVG in HTML has names such as `clipPath`.
    return namespace === undefined ? name === this.#exact : name.toLowerCase() === this.lower;
  }

  /** The value of the element's attribute of this name. */
  valueIn(element: Element): string | undefined {
    const { namespace } = element;
    if (namespace === XHTML) return attributeOf(element, this.lower);
    if (namespace === undefined) return attributeOf(element, this.#exact);
    const written = element.attributes.find((attribute) => writtenName(attribute).toLowerCase() === this.lower);
    return written?.value ?? attributeOf(element, this.lower);
  }
}

/** Lower-case tag names as a prefilter's. The parser lowers only ASCII letters, so it may spell any other name differently. */
export function prefilterTags(names: string[]): string[] | undefined {
  return names.some((name) => /[\u0080-\uFFFF]/.test(name)) ? undefined : names;
}

/** Whether `word` is one of the space-separated words of `list`. */
export function hasWord(list: string, word: string): boolean {
  if (word === '') return false;
  for (let at = list.indexOf(word); at >= 0; at = list.indexOf(word, at + 1)) {
    const end = at + word.length;
    if ((at === 0 || list.charCodeAt(at - 1) <= 32) && (end === list.length || list.charCodeAt(end) <= 32)) return true;
  }
  return false;
}

/** A set of the space-separated `names`. */
export function setOf(names: string): Set<string> {
  return new Set(names.split(/\s+/));
}
