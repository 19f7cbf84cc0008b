// The only file that relies on parse5's internals, which is why its version is pinned.
import { html, Parser, Token, TokenizerMode, type TreeAdapter } from 'parse5';
import { MAX_DEPTH, tooDeep } from '../limits.js';
import {
  ANCHOR,
  BODY,
  CLOSABLE,
  contextWithin,
  ELSEWHERE,
  FORM,
  HEAD,
  ONE_FORMAT,
  PARAGRAPH,
  ROW,
  SECTION,
  SELECT,
  SVG,
  TABLE,
  THREE_FORMATS,
  UNSETTLED,
} from '../nesting.js';
import type { Content, Tag } from '../tags.js';
import { END, HTML_ELEMENT, START, SVG_ELEMENT, type Tape } from '../tape.js';
import { runsOf, TagToken } from './tokens.js';
import { type Nodes, TapeAdapter } from './tree-adapter.js';

type Stack = Parser<Nodes>['openElements'];

const { TokenType } = Token;
const { TAG_ID } = html;

// Values of parse5's InsertionMode, which it does not export.
const BEFORE_HTML = 1;
const IN_HEAD = 3;
const IN_BODY = 6;
const IN_TABLE = 8;
const IN_TABLE_BODY = 12;
const IN_ROW = 13;
const IN_CELL = 14;
const IN_SELECT = 15;

// The standard's error recovery is quadratic at worst, in time and in elements. These bound both.
const SPARE_STEPS = 400_000_000;
const SPARE_ELEMENTS = 500_000;
const DEEP = 128;

/** Most block tags ask this, and parse5 would search its whole stack when no `<p>` is open. */
function hasParagraphInScope(this: Stack, id: html.TAG_ID): boolean {
  const { handler } = this as unknown as { handler: FullRules };
  return handler.mayHaveParagraph && (Object.getPrototypeOf(this) as Stack).hasInButtonScope.call(this, id);
}

/** The standard's tree construction, which is parse5's, writing to a tape and kept within limits. */
export class FullRules extends Parser<Nodes> {
  readonly #tape: Tape;
  readonly #adapter: TapeAdapter;
  readonly #maxSteps: number;
  #elementsLeft: number;
  /** The element, already in the tree, that the start tag in hand is to open. */
  #existing = 0;
  /** Counts pushes and pops. */
  #changes = 0;
  /** End tags that did nothing while `within` was the current element. */
  #stray: { within: number | undefined; tags: Set<Tag> } | undefined;
  #endsPending = 0;

  constructor(tape: Tape, hasDoctype: boolean) {
    const adapter = new TapeAdapter(tape);
    super({ treeAdapter: adapter as unknown as TreeAdapter<Nodes> });
    this.#tape = tape;
    this.#adapter = adapter;
    if (hasDoctype) this.insertionMode = BEFORE_HTML;
    this.#maxSteps = SPARE_STEPS + tape.source.length * 20;
    this.#elementsLeft = SPARE_ELEMENTS + tape.source.length / 2;
    // Not a closure: V8 allocates one that is assigned to a property in old space, whence it would pin the page.
    this.openElements.hasInButtonScope = hasParagraphInScope;
  }

  get current(): number {
    return this.openElements.current ?? this.document;
  }

  get depth(): number {
    return this.openElements.stackTop + 1;
  }

  /** The context inside the current element. */
  get context(): number {
    const mode = this.#mode();
    if (mode === ELSEWHERE) return mode;
    return mode | this.#closableIn(this.current) | this.#formatting() | (this.formElement ? FORM : 0);
  }

  get mayHaveParagraph(): boolean {
    return (this.#closableIn(this.current) & PARAGRAPH) !== 0;
  }

  get allowsCdata(): boolean {
    return this.tokenizer.inForeignNode;
  }

  /** Opens an element whose attributes begin at `start` in the source. */
  startTag(tag: Tag, start: number): Content {
    this.#charge();
    this.#start(tag, start);
    return this.#takeContent();
  }

  /** Goes through the start tag of an element that a short cut has appended, and that is still open. */
  catchUpWith(element: number): void {
    this.#existing = element;
    this.#checkSteps();
    this.#start(this.#tape.tagOf(element), this.#tape.cells[element + START]);
    this.skipNextNewLine = false;
  }

  endTag(tag: Tag): void {
    const stack = this.openElements;
    const { current } = stack;
    const wasInBody = this.#inBody();
    this.skipNextNewLine = false;
    if (wasInBody && this.#stray?.within === current && this.#stray?.tags.has(tag)) return;
    const before = this.#changes - this.activeFormattingElements.entries.length;
    if (stack.currentTagId === tag.id) this.#checkSteps();
    else this.#charge();
    this.onEndTag(new TagToken(TokenType.END_TAG, tag, '', 0));
    const didNothing = wasInBody && before === this.#changes - this.activeFormattingElements.entries.length;
    if (!didNothing || stack.stackTop < DEEP || !this.#inBody()) this.#stray = undefined;
    else if (this.#stray?.within === current) this.#stray?.tags.add(tag);
    else this.#stray = { within: current, tags: new Set([tag]) };
  }

  /** Adds text whose character references are decoded. */
  text(text: string): void {
    if (text === '') return;
    this.#charge();
    for (const chars of runsOf(text, this.#inBody())) {
      if (chars[0] === '\0') this.onNullCharacter({ type: TokenType.NULL_CHARACTER, chars, location: null });
      else if (!' \t\n\f'.includes(chars[0])) this.onCharacter({ type: TokenType.CHARACTER, chars, location: null });
      else this.onWhitespaceCharacter({ type: TokenType.WHITESPACE_CHARACTER, chars, location: null });
    }
  }

  /** Adds the content of the element just opened, which holds nothing but text. */
  rawText(text: string): void {
    const kept = this.skipNextNewLine && text.startsWith('\n') ? text.slice(1) : text;
    if (kept !== '') this.#adapter.insertText(this.current, kept);
  }

  comment(data: string): void {
    this.onComment({ type: TokenType.COMMENT, data, location: null });
  }

  /** The skeleton has taken the only doctype that counts. Another does no more than end a run of text. */
  doctype(): void {
    this.onDoctype({ type: TokenType.DOCTYPE } as Token.DoctypeToken);
  }

  end(): void {
    this.onEof({ type: TokenType.EOF, location: null });
  }

  /** parse5 calls this again, as its last act, for each open template: a loop takes the place of that recursion. */
  override onEof(token: Token.EOFToken): void {
    if (this.#endsPending++ > 0) return;
    for (; this.#endsPending > 0; this.#endsPending--) super.onEof(token);
  }

  override onItemPush(node: number, id: number, isTop: boolean): void {
    const { items, stackTop } = this.openElements;
    if (stackTop >= MAX_DEPTH) throw tooDeep(this.#tape.url);
    if (--this.#elementsLeft < 0) throw tooDeep(this.#tape.url, 'reopens too many unclosed formatting elements');
    this.#changes++;
    if (!isTop) return;
    const tape = this.#tape;
    const isHtml = tape.kindOf(node) === HTML_ELEMENT;
    const outer = stackTop > 0 ? this.#closableIn(items[stackTop - 1]) : 0;
    tape.cells[node + END] = ~(isHtml ? contextWithin(outer, tape.tagOf(node)) & CLOSABLE : outer);
    if (this.currentNotInHTML || !isHtml) this._setContextModes(node, id);
  }

  override onItemPop(_node: number, isTop: boolean): void {
    const { current, currentTagId } = this.openElements;
    this.#changes++;
    if (isTop && (this.currentNotInHTML || this.#tape.kindOf(this.current) !== HTML_ELEMENT)) {
      this._setContextModes(current, currentTagId);
    }
  }

  override _appendElement(token: TagToken, namespace: html.NS): void {
    this.#attach(token, namespace);
  }

  override _insertElement(token: TagToken, namespace: html.NS): void {
    const element = this.#existing || this.#attach(token, namespace);
    this.#existing = 0;
    this.openElements.push(element, token.tagID);
  }

  override _fosterParentElement(element: number): void {
    this.#tape.isInOrder = false;
    super._fosterParentElement(element);
  }

  override _reconstructActiveFormattingElements(): void {
    if (!this.#isSettled()) super._reconstructActiveFormattingElements();
  }

  override _adoptNodes(donor: number, recipient: number): void {
    this.#adapter.moveChildren(donor, recipient);
  }

  #start(tag: Tag, start: number): void {
    this.#stray = undefined;
    this.skipNextNewLine = false;
    this._processStartTag(new TagToken(TokenType.START_TAG, tag, this.#tape.source, start));
  }

  #attach({ tag, tagID, start }: TagToken, namespace: html.NS): number {
    // The standard reads `<image>` as `<img>`.
    const element = this.#adapter.createAt(tagID === TAG_ID.IMG ? this.#tape.tagNamed('img') : tag, namespace, start);
    this._attachElementToTree(element, null);
    return element;
  }

  /** The insertion mode, if new nodes go straight into the current element and leave no other trace. */
  #mode(): number {
    const id = this.openElements.currentTagId;
    const mode: number = this.insertionMode;
    if (this.skipNextNewLine || id === TAG_ID.TEMPLATE) return ELSEWHERE;
    if (mode === IN_HEAD) return HEAD;
    if (this.framesetOk) return ELSEWHERE;
    if (this.#inBody()) return BODY;
    if (this.currentNotInHTML) {
      const isInSvg = this.allowsCdata && this.#tape.kindOf(this.current) === SVG_ELEMENT;
      return isInSvg && (mode === IN_BODY || mode === IN_CELL) ? SVG : ELSEWHERE;
    }
    if (mode === IN_SELECT) return id === TAG_ID.SELECT ? SELECT : ELSEWHERE;
    if (mode === IN_ROW) return id === TAG_ID.TR ? ROW : ELSEWHERE;
    if (mode === IN_TABLE) return id === TAG_ID.TABLE ? TABLE : ELSEWHERE;
    const isSection = id === TAG_ID.TBODY || id === TAG_ID.THEAD || id === TAG_ID.TFOOT;
    return mode === IN_TABLE_BODY && isSection ? SECTION : ELSEWHERE;
  }

  #inBody(): boolean {
    const mode: number = this.insertionMode;
    return (mode === IN_BODY || mode === IN_CELL) && !this.currentNotInHTML;
  }

  #closableIn(element: number): number {
    return ~this.#tape.cells[element + END] & CLOSABLE;
  }

  #formatting(): number {
    let flags = this.#isSettled() ? ONE_FORMAT : ONE_FORMAT | UNSETTLED;
    for (const entry of this.activeFormattingElements.entries) {
      if (flags & THREE_FORMATS || !('element' in entry)) break;
      flags = (flags + ONE_FORMAT) | (entry.token.tagID === TAG_ID.A ? ANCHOR : 0);
    }
    return flags;
  }

  /** Whether no formatting element waits to be reopened. */
  #isSettled(): boolean {
    const { entries } = this.activeFormattingElements;
    if (entries.length === 0 || !('element' in entries[0])) return true;
    const { element } = entries[0];
    const { items, stackTop } = this.openElements;
    let at = stackTop;
    while (at >= 0 && items[at] !== element) at--;
    this.#adapter.steps += (stackTop - at) >> 3;
    if (stackTop - at > DEEP) this.#charge();
    return at >= 0;
  }

  /** Accounts for the searches of parse5's stacks that the adapter does not see. */
  #charge(): void {
    this.#adapter.steps += (this.depth + this.activeFormattingElements.entries.length) >> 4;
    this.#checkSteps();
  }

  #checkSteps(): void {
    if (this.#adapter.steps > this.#maxSteps)
      throw tooDeep(this.#tape.url, 'has too many misplaced tags under deep nesting');
  }

  #takeContent(): Content {
    const { state } = this.tokenizer;
    if (state === TokenizerMode.DATA) return 'markup';
    this.tokenizer.state = TokenizerMode.DATA;
    if (state === TokenizerMode.RCDATA) return 'escapable';
    if (state === TokenizerMode.RAWTEXT) return 'raw';
    return state === TokenizerMode.SCRIPT_DATA ? 'script' : 'plain';
  }
}
