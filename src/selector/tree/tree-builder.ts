// The only file that relies on parse5's internals, which is why its version is pinned.
import { html, Parser, Token, type TokenHandler, Tokenizer, TokenizerMode, type TreeAdapter } from 'parse5';
import { detach } from '../detach.js';
import { MAX_DEPTH, tooDeep } from './limits.js';
import { appendChild, appendText, type HtmlElement, type Node, XHTML } from './nodes.js';
import type { Tag } from './tags.js';
import { runsOf, TagToken } from './tokens.js';
import { NodeFactory, type Nodes } from './tree-adapter.js';

/** How the text after a start tag is to be read. */
export type Content = 'markup' | 'escapable' | 'raw' | 'script' | 'plain';

type Stack = Parser<Nodes>['openElements'];

const { TokenType } = Token;
const PARAGRAPH = html.TAG_ID.P;

// Values of parse5's InsertionMode and EntryType, which it does not export.
const IN_BODY = 6;
const IN_CELL = 14;
const ELEMENT_ENTRY = 1;

// The standard's error recovery is quadratic at worst, in time and in elements. These bound both.
const SPARE_STEPS = 400_000_000;
const SPARE_ELEMENTS = 500_000;
const DEEP = 128;

/** Most block tags ask this, and parse5 would search its whole stack when no `<p>` is open. */
function hasParagraphInScope(this: Stack, id: html.TAG_ID): boolean {
  const { handler } = this as unknown as { handler: TreeBuilder };
  return handler.mayHaveParagraph && (Object.getPrototypeOf(this) as Stack).hasInButtonScope.call(this, id);
}

let lastDoctype: { markup: string; token: Token.DoctypeToken } | undefined;

/** A doctype is intricate, so parse5's own tokenizer reads it. A site's pages mostly share one. */
function doctypeOf(markup: string): Token.DoctypeToken {
  if (lastDoctype?.markup !== markup) {
    const copy = detach(markup);
    const handler = {
      onDoctype: (token: Token.DoctypeToken): unknown => (lastDoctype = { markup: copy, token }),
      onEof: (): void => {},
    };
    new Tokenizer({}, handler as unknown as TokenHandler).write(copy, true);
  }
  return lastDoctype!.token;
}

/** parse5's tree builder, fed by the scanner. Well-nested content takes short cuts that give the same tree. */
export class TreeBuilder extends Parser<Nodes> {
  readonly #factory: NodeFactory;
  readonly #url: string | undefined;
  readonly #maxSteps: number;
  #elementsLeft: number;
  /** Never fewer than the `<p>` elements that are open. */
  #paragraphs = 0;
  /** Counts pushes and pops. */
  #changes = 0;
  /** End tags that did nothing while `within` was the current element. */
  #stray: { within: Node; names: Set<string> } | undefined;
  #endsPending = 0;

  constructor(length: number, url: string | undefined) {
    const factory = new NodeFactory();
    super({ treeAdapter: factory as unknown as TreeAdapter<Nodes> });
    this.#factory = factory;
    this.#url = url;
    this.#maxSteps = SPARE_STEPS + length * 20;
    this.#elementsLeft = SPARE_ELEMENTS + length / 2;
    // Not a closure: V8 allocates one that is assigned to a property in old space, whence it would pin the tree.
    this.openElements.hasInButtonScope = hasParagraphInScope;
  }

  get mayHaveParagraph(): boolean {
    return this.#paragraphs > 0;
  }

  get allowsCdata(): boolean {
    return this.tokenizer.inForeignNode;
  }

  /** Opens an element whose attributes begin at `start` in `source`. */
  startTag(tag: Tag, source: string, start: number): Content {
    const { role } = tag;
    const isPlain = role === 'inline' ? this.#isSettled() : role === 'block' && this.#paragraphs === 0;
    if (isPlain && this.#inBody()) {
      this.#open(tag, source, start);
      return 'markup';
    }
    const token = new TagToken(TokenType.START_TAG, tag, source, start);
    if (role === 'formatting' && this.#inBody() && this.#hasNoFormatting()) {
      const element = this.#open(tag, source, start);
      const { entries } = this.activeFormattingElements;
      const entry = { type: ELEMENT_ENTRY, element, token };
      if (entries.length === 0) entries.push(entry);
      else entries.unshift(entry);
      return 'markup';
    }
    this.#stray = undefined;
    this.#charge();
    this.skipNextNewLine = false;
    this._processStartTag(token);
    return this.#takeContent();
  }

  endTag(tag: Tag): void {
    const stack = this.openElements;
    const current = stack.current as HtmlElement;
    if (tag.role !== 'other' && this.#inBody() && current.name === tag.name) {
      if (tag.role !== 'formatting' || this.#dropEntryOf(current)) {
        this.skipNextNewLine = false;
        stack.pop();
        return;
      }
    }
    if (this.#stray?.within === current && this.#stray.names.has(tag.name) && this.#inBody()) return;
    const before = this.#changes - this.activeFormattingElements.entries.length;
    const wasInBody = this.#inBody();
    this.#charge();
    this.onEndTag(new TagToken(TokenType.END_TAG, tag, '', 0));
    const didNothing = wasInBody && before === this.#changes - this.activeFormattingElements.entries.length;
    if (!didNothing || stack.stackTop < DEEP || !this.#inBody()) this.#stray = undefined;
    else if (this.#stray?.within === current) this.#stray.names.add(tag.name);
    else this.#stray = { within: current, names: new Set([tag.name]) };
  }

  /** Adds text whose character references are decoded. */
  text(text: string, mayHoldNull: boolean): void {
    if (text === '') return;
    if (!mayHoldNull && !this.skipNextNewLine && !this.framesetOk && this.#inBody() && this.#isSettled()) {
      return appendText(this.openElements.current as Node, text);
    }
    this.#charge();
    for (const chars of runsOf(text)) {
      if (chars[0] === '\0') this.onNullCharacter({ type: TokenType.NULL_CHARACTER, chars, location: null });
      else if (!' \t\n\f'.includes(chars[0])) this.onCharacter({ type: TokenType.CHARACTER, chars, location: null });
      else this.onWhitespaceCharacter({ type: TokenType.WHITESPACE_CHARACTER, chars, location: null });
    }
  }

  /** Adds the content of the element just opened, which holds nothing but text. */
  rawText(text: string): void {
    const kept = this.skipNextNewLine && text.startsWith('\n') ? text.slice(1) : text;
    if (kept !== '') appendText(this.openElements.current as Node, kept);
  }

  comment(data: string): void {
    this.onComment({ type: TokenType.COMMENT, data, location: null });
  }

  doctype(markup: string): void {
    this.onDoctype(doctypeOf(markup));
  }

  end(): void {
    this.onEof({ type: TokenType.EOF, location: null });
    this.document.elements = this.#factory.elements;
  }

  /** parse5 calls this again, as its last act, for each open template: a loop takes the place of that recursion. */
  override onEof(token: Token.EOFToken): void {
    if (this.#endsPending++ > 0) return;
    for (; this.#endsPending > 0; this.#endsPending--) super.onEof(token);
  }

  override onItemPush(node: Node, id: number, isTop: boolean): void {
    if (this.openElements.stackTop >= MAX_DEPTH) throw tooDeep(this.#url);
    if (--this.#elementsLeft < 0) throw tooDeep(this.#url, 'reopens too many unclosed formatting elements');
    this.#changes++;
    if (id === PARAGRAPH) this.#paragraphs++;
    if (isTop && (this.currentNotInHTML || (node as HtmlElement).namespace !== XHTML)) this._setContextModes(node, id);
  }

  override onItemPop(node: Node, isTop: boolean): void {
    this.#changes++;
    if (node?.name === 'p') this.#paragraphs--;
    const { current, currentTagId } = this.openElements;
    if (isTop && (this.currentNotInHTML || (current as HtmlElement | undefined)?.namespace !== XHTML)) {
      this._setContextModes(current, currentTagId);
    }
  }

  override _appendElement(token: TagToken, namespace: html.NS): void {
    if (token.tagID === html.TAG_ID.BASE) this.document.noteBase();
    this._attachElementToTree(this.#create(token, namespace), null);
  }

  override _insertElement(token: TagToken, namespace: html.NS): void {
    const element = this.#create(token, namespace);
    this._attachElementToTree(element, null);
    this.openElements.push(element, token.tagID);
  }

  override _fosterParentElement(element: HtmlElement): void {
    this.#factory.elements = undefined;
    super._fosterParentElement(element);
  }

  override _reconstructActiveFormattingElements(): void {
    if (!this.#isSettled()) super._reconstructActiveFormattingElements();
  }

  /** Moves all children at once, where parse5 shifts the array for each. The recipient is always new and empty. */
  override _adoptNodes(donor: Node, recipient: Node): void {
    recipient.children = donor.children;
    donor.children = [];
    this.#factory.steps += recipient.children!.length;
    for (const child of recipient.children!) child.parent = recipient;
  }

  #create(token: TagToken, namespace: html.NS): HtmlElement {
    // Foreign elements have had their attribute names adjusted.
    if (namespace !== html.NS.HTML) return this.#factory.createElement(token.tagName, namespace, token.attrs);
    return this.#factory.createLazy(token.tagName, XHTML, token.source, token.start);
  }

  #open(tag: Tag, source: string, start: number): HtmlElement {
    const element = this.#factory.createLazy(tag.name, XHTML, source, start);
    this.skipNextNewLine = false;
    appendChild(this.openElements.current as Node, element);
    this.openElements.push(element, tag.id);
    return element;
  }

  /** Whether the "in body" rules apply, and new nodes go straight into the current element. */
  #inBody(): boolean {
    const mode: number = this.insertionMode;
    return (mode === IN_BODY || mode === IN_CELL) && !this.currentNotInHTML && this.openElements.tmplCount === 0;
  }

  #hasNoFormatting(): boolean {
    const { entries } = this.activeFormattingElements;
    return entries.length === 0 || !('element' in entries[0]);
  }

  /** Whether no formatting element waits to be reopened. */
  #isSettled(): boolean {
    const { entries } = this.activeFormattingElements;
    if (entries.length === 0 || !('element' in entries[0])) return true;
    const { element } = entries[0];
    const { items, stackTop } = this.openElements;
    let at = stackTop;
    while (at >= 0 && items[at] !== element) at--;
    this.#factory.steps += (stackTop - at) >> 3;
    if (stackTop - at > DEEP) this.#charge();
    return at >= 0;
  }

  #dropEntryOf(element: HtmlElement): boolean {
    const { entries } = this.activeFormattingElements;
    if (entries.length === 0 || !('element' in entries[0]) || entries[0].element !== element) return false;
    if (entries.length === 1) entries.pop();
    else entries.shift();
    return true;
  }

  /** Accounts for the searches of parse5's stacks that the factory does not see. */
  #charge(): void {
    this.#factory.steps += (this.openElements.stackTop + 1 + this.activeFormattingElements.entries.length) >> 4;
    if (this.#factory.steps > this.#maxSteps)
      throw tooDeep(this.#url, 'has too many misplaced tags under deep nesting');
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
