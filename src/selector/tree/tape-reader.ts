import { foreignContent, type Token } from 'parse5';
import { type Attribute, findAttribute, readAttributes } from './attributes.js';
import { decodedText, literalText } from './characters.js';
import {
  DataNode,
  type Element,
  HtmlElement,
  type Node,
  RootNode,
  type Prefilter,
  type Tree,
  type ValueTests,
} from './nodes.js';
import { TapeSearch } from './tape-search.js';
import { TapeSerializer } from './tape-serializer.js';
import {
  CELLS,
  COMMENT,
  DOCTYPE,
  DOCUMENT,
  END,
  HTML_ELEMENT,
  KIND,
  LABEL,
  LAST_CHILD,
  NAMESPACES,
  PARENT,
  PREVIOUS,
  RAW_TEXT,
  ROOT,
  START,
  STRING,
  SVG_ELEMENT,
  type Tape,
  TEXT,
} from './tape.js';

function quoted(id: string): string {
  return id.includes('"') ? `'${id}'` : `"${id}"`;
}

function doctypeNode(name: string, publicId: string, systemId: string): DataNode {
  const kind = publicId ? ` PUBLIC ${quoted(publicId)}` : systemId && ' SYSTEM';
  const doctype = new DataNode('directive', `!DOCTYPE ${name}${kind}${systemId && ` ${quoted(systemId)}`}`);
  return Object.assign(doctype, { name: '!doctype', 'x-name': name, 'x-publicId': publicId, 'x-systemId': systemId });
}

/** SVG and MathML restore the case of some names, and give others a namespace. */
function adjusted(attrs: Attribute[], kind: number): Attribute[] {
  const token = { attrs } as Token.TagToken;
  if (kind === SVG_ELEMENT) foreignContent.adjustTokenSVGAttrs(token);
  else foreignContent.adjustTokenMathMLAttrs(token);
  foreignContent.adjustTokenXMLAttrs(token);
  return attrs;
}

/** Makes the nodes of a finished tape as they are asked for, each once. */
export class TapeReader implements Tree {
  isIntact = true;
  readonly #tape: Tape;
  readonly #made: (HtmlElement | RootNode | undefined)[];
  #forCopies: Tree | undefined;

  constructor(tape: Tape) {
    this.#tape = tape;
    // oxlint-disable-next-line no-new-array -- Array.from would visit every place.
    this.#made = new Array(tape.size / CELLS);
  }

  get tape(): Tape {
    return this.#tape;
  }

  get source(): string {
    return this.#tape.source;
  }

  get hasBase(): boolean {
    return this.#tape.lastOf(this.#tape.tagNamed('base')) !== 0;
  }

  get forCopies(): Tree {
    return (this.#forCopies ??= Object.assign(new TapeReader(this.#tape), { isIntact: false }));
  }

  get document(): RootNode {
    return this.#branch(DOCUMENT) as RootNode;
  }

  attributesAt(element: number): number {
    return this.#tape.cells[element + START];
  }

  adjustedAttributesOf(element: number): Attribute[] {
    const kind = this.#tape.kindOf(element);
    const list = this.#tape.lists?.get(element) ?? readAttributes(this.source, this.attributesAt(element));
    if (kind !== HTML_ELEMENT) return adjusted(list, kind);
    // Of two with one name, the first counts.
    const names = new Set<string>();
    return list.filter(({ name }) => !names.has(name) && names.add(name));
  }

  parentOf(node: number): Node {
    return this.#branch(this.#tape.cells[node + PARENT]);
  }

  childrenOf(node: number, parent: Node): Node[] {
    const { cells } = this.#tape;
    let first: Node | null = null;
    let count = 0;
    for (let at = cells[node + LAST_CHILD]; at !== 0; at = cells[at + PREVIOUS]) {
      const kind = cells[at + LABEL] & KIND;
      if (kind >= TEXT && first !== null && first.type === 'text') {
        first.data = this.#textOf(at, kind) + first.data;
        continue;
      }
      const child: Node = kind <= ROOT ? this.#branch(at) : this.#leaf(at, kind);
      child.parent = parent;
      child.prev = null;
      child.next = first;
      if (first !== null) first.prev = child;
      first = child;
      count++;
    }
    // oxlint-disable-next-line no-new-array -- A first `push` would reserve room for seventeen.
    const children = new Array<Node>(count);
    for (let i = 0; i < count; i++, first = first!.next) children[i] = first!;
    return children;
  }

  findBelow(
    scope: number,
    test: (element: Element) => boolean,
    limit: number,
    prefilter: Prefilter,
    found: Element[],
  ): Element[] {
    if (this.#holdsNoElement(scope)) return found;
    const search = new TapeSearch(this.#tape, scope, prefilter);
    for (let at = search.next(); at !== 0; at = search.next()) {
      const element = this.#branch(at) as HtmlElement;
      if (test(element) && found.push(element) >= limit) break;
    }
    return found;
  }

  findByValueBelow(scope: number, { attribute, ofValue, ofElement }: ValueTests, prefilter: Prefilter): boolean {
    if (this.#holdsNoElement(scope)) return false;
    const search = new TapeSearch(this.#tape, scope, prefilter);
    for (let at = search.next(); at !== 0; at = search.next()) {
      if (!this.#isAsWritten(at)) {
        if (ofElement(this.#branch(at) as HtmlElement)) return true;
        continue;
      }
      const value = findAttribute(this.source, this.attributesAt(at), attribute);
      if (value !== undefined && ofValue(value)) return true;
    }
    return false;
  }

  markupOf(node: number): string {
    const tape = this.#tape;
    const nodeAt = (at: number): Node => (tape.kindOf(at) <= ROOT ? this.#branch(at) : this.#leaf(at, tape.kindOf(at)));
    return new TapeSerializer(tape, nodeAt).markupOf(node);
  }

  /** True of most elements, which hold one text or nothing. */
  #holdsNoElement(node: number): boolean {
    const { cells } = this.#tape;
    const last = cells[node + LAST_CHILD];
    return last === 0 || (cells[last + PREVIOUS] === 0 && this.#tape.kindOf(last) > ROOT);
  }

  #isAsWritten(element: number): boolean {
    return this.#tape.kindOf(element) === HTML_ELEMENT && this.#tape.lists?.has(element) !== true;
  }

  #branch(at: number): HtmlElement | RootNode {
    return (this.#made[(at / CELLS) | 0] ??= this.#tape.kindOf(at) === ROOT ? this.#root(at) : this.#element(at));
  }

  #root(at: number): RootNode {
    const root = new RootNode(this, at);
    if (at === DOCUMENT) root['x-mode'] = this.#tape.mode;
    else root.parent = this.parentOf(at);
    return root;
  }

  #element(at: number): HtmlElement {
    const tape = this.#tape;
    return new HtmlElement(this, at, tape.nameOf(at), NAMESPACES[tape.kindOf(at)], this.#isAsWritten(at));
  }

  #leaf(at: number, kind: number): DataNode {
    if (kind !== DOCTYPE) return new DataNode(kind === COMMENT ? 'comment' : 'text', this.#textOf(at, kind));
    const start = this.#tape.cells[at + START];
    const [name, publicId, systemId] = this.#tape.strings.slice(start, start + 3);
    return doctypeNode(name, publicId, systemId);
  }

  #textOf(at: number, kind: number): string {
    const start = this.#tape.cells[at + START];
    if (kind === STRING) return this.#tape.strings[start];
    if (kind === COMMENT) return literalText(this.#tape.strings[start]);
    const text = this.source.slice(start, this.#tape.cells[at + END]);
    return kind === RAW_TEXT ? literalText(text) : decodedText(text);
  }
}
