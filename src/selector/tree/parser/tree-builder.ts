import { isSelfClosing, isSpace } from '../attributes.js';
import { decodedText, literalText } from '../characters.js';
import { Skeleton } from './skeleton.js';
import type { FullRules } from './full-rules.js';
import { MAX_DEPTH } from '../limits.js';
import {
  BODY,
  contextWithin,
  ELSEWHERE,
  MODES,
  SECTION,
  SELECT,
  SVG,
  TABLE,
  TEXT_ONLY,
  UNSETTLED,
} from '../nesting.js';
import type { Content, Tag } from '../tags.js';
import {
  COMMENT,
  DOCUMENT,
  HTML_ELEMENT,
  KIND_BITS,
  LABEL,
  labelOf,
  PARENT,
  RAW_TEXT,
  STRING,
  SVG_ELEMENT,
  type Tape,
  TEXT,
} from '../tape.js';

/** What text needs the full rules for, unless it is white space. */
const BLOCKS_TEXT = (MODES & ~(BODY | SVG | SELECT | TEXT_ONLY)) | UNSETTLED;

/** The context around each element that the full rules have not seen. Shared, like a tape's scratch. */
const outerContexts = new Int32Array(MAX_DEPTH);

/**
 * Writes the scanner's tokens to a tape. For most tokens the standard does nothing but append a node or close the
 * current element, and that is done here. Any other goes to the skeleton or else to the full rules, which first catch up
 * with the elements that were opened without them.
 */
export class TreeBuilder {
  readonly #tape: Tape;
  readonly #skeleton: Skeleton;
  /** The full rules take over from the skeleton at the first token that it does not expect. */
  #rules: FullRules | undefined;
  #current = DOCUMENT;
  #context = ELSEWHERE;
  /** How many of the open elements the full rules have not seen, and how many more the depth limit allows. */
  #ahead = 0;
  #room = 0;

  constructor(tape: Tape) {
    this.#tape = tape;
    this.#skeleton = new Skeleton(tape);
  }

  get allowsCdata(): boolean {
    return this.#ahead > 0 ? (this.#context & SVG) !== 0 : this.#rules?.allowsCdata === true;
  }

  /** Opens an element whose attributes lie from `start` to `end` in the source. */
  startTag(written: Tag, start: number, end: number): Content {
    const tape = this.#tape;
    const context = this.#context;
    const tag = (context & SVG) === 0 ? written : (written.inSvg ?? written);
    if ((context & tag.blockedBy) !== 0 || this.#ahead >= this.#room) return this.#startBlocked(tag, start, end);
    const element = tape.create(labelOf(tag, tag.isSvg ? SVG_ELEMENT : HTML_ELEMENT), start, end);
    tape.append(this.#current, element);
    if (tag.isVoid || (tag.isSvg && tape.source[end - 1] === '/' && isSelfClosing(tape.source, start))) return 'markup';
    this.#current = element;
    this.#context = contextWithin(context, tag);
    outerContexts[this.#ahead++] = context;
    return tag.content;
  }

  endTag(tag: Tag): void {
    const { cells } = this.#tape;
    const element = this.#current;
    if (this.#ahead === 0 || cells[element + LABEL] >> KIND_BITS !== tag.number) return this.#endBlocked(tag);
    this.#current = cells[element + PARENT];
    this.#context = outerContexts[--this.#ahead];
  }

  /** Adds a stretch of the source that holds no NUL, and after which a token or the end comes. */
  text(from: number, to: number): void {
    if ((this.#context & BLOCKS_TEXT) !== 0 && !this.#isPlainSpace(from, to))
      return this.textInFull(decodedText(this.#tape.source.slice(from, to)));
    this.#tape.append(this.#current, this.#tape.create(TEXT, from, to));
  }

  /** Adds any text, its character references decoded. */
  textInFull(text: string): void {
    if (!this.#expecting?.text(text)) this.#catchUp().text(text);
    this.#follow();
  }

  /** Passes a line end that comes first in the `<pre>` just opened, and returns where to read on. */
  dropLineEnd(from: number): number {
    const { source } = this.#tape;
    if (source.startsWith('\r\n', from)) return from + 2;
    if (source[from] === '\n' || source[from] === '\r') return from + 1;
    if (source[from] === '&' || source.startsWith('</>', from)) {
      // The line end may be written as a character reference, or follow the empty tag.
      this.#catchUp().skipNextNewLine = true;
      this.#follow();
    }
    return from;
  }

  /** Adds the content of the element just opened, which holds nothing but text. */
  rawText(from: number, to: number, isEscapable: boolean): void {
    const tape = this.#tape;
    if (this.#ahead > 0 && !isEscapable) {
      if (to > from) tape.append(this.#current, tape.create(RAW_TEXT, from, to));
      return;
    }
    const raw = literalText(tape.source.slice(from, to));
    const text = isEscapable ? decodedText(raw) : raw;
    if (this.#ahead === 0) this.#fullRules.rawText(text);
    else if (text !== '') tape.append(this.#current, tape.createWith(STRING, text));
  }

  comment(data: string): void {
    const parent = this.#context === ELSEWHERE ? this.#expecting?.commentParent : this.#current;
    if (parent !== undefined) return this.#tape.append(parent, this.#tape.createWith(COMMENT, data));
    this.#fullRules.comment(data);
    this.#follow();
  }

  doctype(markup: string): void {
    if (!this.#expecting?.doctype(markup)) this.#catchUp().doctype();
    this.#follow();
  }

  end(): void {
    if (this.#rules !== undefined || !this.#skeleton.isWhole) this.#fullRules.end();
    this.#tape.close();
  }

  get #fullRules(): FullRules {
    return (this.#rules ??= this.#skeleton.toFullRules());
  }

  /** The skeleton, if the next token may be one of its own. */
  get #expecting(): Skeleton | undefined {
    return this.#rules === undefined && this.#ahead === 0 ? this.#skeleton : undefined;
  }

  #startBlocked(tag: Tag, start: number, end: number): Content {
    // Most tables leave out their `<tbody>`.
    if ((this.#context & TABLE) !== 0 && tag.name === 'tr' && this.#ahead < this.#room) {
      this.startTag(this.#tape.tagNamed('tbody'), this.#tape.source.length, -1);
      return this.startTag(tag, start, end);
    }
    const content = this.#expecting?.startTag(tag, start) ? 'markup' : this.#catchUp().startTag(tag, start);
    this.#follow();
    return content;
  }

  #endBlocked(tag: Tag): void {
    if ((this.#context & SECTION) !== 0 && tag.name === 'table' && this.#ahead > 0) {
      this.endTag(this.#tape.tagOf(this.#current));
      return this.endTag(tag);
    }
    if (!this.#expecting?.endTag(tag)) this.#catchUp().endTag(tag);
    this.#follow();
  }

  /** White space goes straight into a head or a table. */
  #isPlainSpace(from: number, to: number): boolean {
    if ((this.#context & (ELSEWHERE | BODY)) !== 0) return false;
    for (let at = from; at < to; at++) if (!isSpace(this.#tape.source.charCodeAt(at))) return false;
    return true;
  }

  #catchUp(): FullRules {
    const rules = this.#fullRules;
    const unseen: number[] = [];
    for (let element = this.#current; this.#ahead > 0; this.#ahead--) {
      unseen.push(element);
      element = this.#tape.cells[element + PARENT];
    }
    while (unseen.length > 0) rules.catchUpWith(unseen.pop()!);
    return rules;
  }

  /** Goes on from where the skeleton or the full rules have got to. */
  #follow(): void {
    const { current, context, depth } = this.#rules ?? this.#skeleton;
    this.#current = current;
    this.#context = context;
    this.#room = MAX_DEPTH - depth;
  }
}
