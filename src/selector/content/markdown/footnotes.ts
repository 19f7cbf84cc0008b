import { attributeOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { nextNode } from '../../tree/walk.js';

const NOTE = /^(?:li|div|aside|p)$/;
const NOTE_MARK = /note|^_?(?:fn|ftn)/i;

function describe(element: Element, ...attributes: string[]): string[] {
  return attributes.map((name) => attributeOf(element, name) ?? '');
}

/** The id that a link leads to, if it looks like a reference to a footnote on the same page. */
function noteIdOf(link: Element): string | undefined {
  const href = attributeOf(link, 'href');
  if (href?.[0] !== '#') return undefined;
  const isRaised = link.parent?.name === 'sup' || childNodes(link)[0]?.name === 'sup';
  return isRaised || describe(link, 'class', 'role').some((text) => /note-?ref/.test(text)) ? href.slice(1) : undefined;
}

function isNote(element: Element): boolean {
  if (!NOTE.test(element.name) || element.parent?.name === 'td') return false;
  return describe(element, 'id', 'class', 'role').some((text) => NOTE_MARK.test(text));
}

/** Pairs references with their notes. Only a note that is in the selection, after a reference to it, is a footnote. */
export class Footnotes {
  #notes: Map<string, Element> | undefined;
  readonly #labels = new Map<Node, string>();

  constructor(private readonly root: Node) {}

  /** The label of the footnote that a link refers to, if it does. */
  refer(link: Element): string | undefined {
    const id = noteIdOf(link);
    const note = id === undefined ? undefined : (this.#notes ??= this.#findNotes(link)).get(id);
    if (note === undefined) return undefined;
    if (!this.#labels.has(note)) this.#labels.set(note, String(this.#labels.size + 1));
    return this.#labels.get(note);
  }

  /** The label of an element that `refer` has found to be a footnote. */
  labelOf(element: Element): string | undefined {
    return this.#labels.size === 0 ? undefined : this.#labels.get(element);
  }

  #findNotes(firstReference: Element): Map<string, Element> {
    const wanted = new Set<string | undefined>();
    const notes = new Map<string, Element>();
    for (let node: Node | null = firstReference; node !== null; node = nextNode(node, this.root)) {
      if (!isElement(node)) continue;
      if (node.name === 'a') wanted.add(noteIdOf(node));
      const id = attributeOf(node, 'id');
      if (id !== undefined && wanted.has(id) && !notes.has(id) && isNote(node)) notes.set(id, node);
    }
    return notes;
  }
}
