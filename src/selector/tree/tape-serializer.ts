import { escapeText } from 'entities/escape';
import { decodedText } from './characters.js';
import type { Node } from './nodes.js';
import { opening, VOID } from './serialize.js';
import { END, HTML_ELEMENT, LAST_CHILD, PARENT, PREVIOUS, ROOT, START, type Tape, TEXT } from './tape.js';

const NAME = '[a-z][a-z\\d_:-]*';
/** The look-ahead refuses a repeated name. */
const ATTRIBUTE = ` (${NAME})="[^"&>\\r\\0\\u00A0]*"(?![^>]* \\1=)`;
/** A start tag, short of its `>` or `/>`, and text that are written as they were read. The bounds keep the matcher's stack small. */
const UNCHANGED_TAG = new RegExp(`<${NAME}(?:${ATTRIBUTE}){0,20}(?= ?/?>)`, 'y');
const UNCHANGED_TEXT = /[^<>&\r\u00A0]*(?:&(?:amp|lt|gt|nbsp);[^<>&\r\u00A0]*){0,1000}/y;

/** Writes markup from the tape. Most of it is a stretch of the source, and only for the rest are nodes made. */
export class TapeSerializer {
  #markup = '';
  /** The stretch of the source that comes after `#markup`. */
  #from = 0;
  #to = 0;

  constructor(
    private readonly tape: Tape,
    private readonly nodeAt: (place: number) => Node,
  ) {}

  markupOf(root: number): string {
    const { tape } = this;
    const { cells } = tape;
    // A negative entry stands for an element's end tag.
    const pending = [root];
    while (pending.length > 0) {
      const node = pending.pop()!;
      if (node < 0) {
        this.#endTag(tape.nameOf(-node));
        continue;
      }
      const kind = tape.kindOf(node);
      if (kind > ROOT) {
        this.#leaf(node, kind);
        continue;
      }
      if (kind < ROOT) {
        this.#startTag(node, kind);
        if (kind === HTML_ELEMENT && cells[node + LAST_CHILD] === 0 && VOID.has(tape.nameOf(node))) continue;
        pending.push(-node);
      }
      for (let child = cells[node + LAST_CHILD]; child !== 0; child = cells[child + PREVIOUS]) pending.push(child);
    }
    this.#write('');
    return this.#markup;
  }

  #copy(from: number, to: number): void {
    if (from !== this.#to) {
      this.#write('');
      this.#from = from;
    }
    this.#to = to;
  }

  #write(markup: string): void {
    this.#markup += this.tape.source.slice(this.#from, this.#to) + markup;
    this.#from = this.#to;
  }

  #startTag(element: number, kind: number): void {
    const { source, cells, lists } = this.tape;
    const start = cells[element + START];
    const from = (UNCHANGED_TAG.lastIndex = start - this.tape.nameOf(element).length - 1);
    // An element that the parser has implied or cloned starts at the end of the source. SVG changes the case of names.
    if (kind !== HTML_ELEMENT || start === source.length || lists?.has(element) || !UNCHANGED_TAG.test(source))
      return this.#write(opening(this.nodeAt(element)));
    const end = UNCHANGED_TAG.lastIndex;
    if (source[end] === '>') return this.#copy(from, end + 1);
    this.#copy(from, end);
    this.#write('>');
  }

  #endTag(name: string): void {
    const { source } = this.tape;
    const at = this.#to;
    const close = at + name.length + '</'.length;
    let isNext = source[at] === '<' && source[at + 1] === '/' && source[close] === '>';
    for (let i = 0; isNext && i < name.length; i++) isNext = source.charCodeAt(at + 2 + i) === name.charCodeAt(i);
    if (isNext) this.#to = close + 1;
    else this.#write(`</${name}>`);
  }

  #leaf(node: number, kind: number): void {
    const { source, cells } = this.tape;
    if (kind !== TEXT) {
      const leaf = this.nodeAt(node);
      leaf.parent = this.nodeAt(cells[node + PARENT]);
      return this.#write(opening(leaf));
    }
    const from = (UNCHANGED_TEXT.lastIndex = cells[node + START]);
    const to = cells[node + END];
    UNCHANGED_TEXT.test(source);
    if (UNCHANGED_TEXT.lastIndex >= to) this.#copy(from, to);
    else this.#write(escapeText(decodedText(source.slice(from, to))));
  }
}
