import { html } from 'parse5';
import { doctypeOf } from './doctype.js';
import { FullRules } from './full-rules.js';
import { BODY, ELSEWHERE, HEAD, ONE_FORMAT } from '../nesting.js';
import type { Tag } from '../tags.js';
import { DOCUMENT, type Tape } from '../tape.js';
import { TapeAdapter } from './tree-adapter.js';

/** The last token of the skeleton that has come. */
const Stage = { none: 0, doctype: 1, html: 2, head: 3, headEnd: 4, body: 5, bodyEnd: 6, htmlEnd: 7 } as const;

/** The tag that is due after each stage. */
const START_AFTER: Record<number, string> = { [Stage.doctype]: 'html', [Stage.html]: 'head', [Stage.headEnd]: 'body' };
const END_AFTER: Record<number, string> = { [Stage.head]: 'head', [Stage.body]: 'body', [Stage.bodyEnd]: 'html' };

/**
 * Builds a page's skeleton for as long as that is a doctype and `<html><head></head><body></body></html>`, so that a tidy
 * page never starts the full rules. Each method that is given a token says whether it was the one due.
 */
export class Skeleton {
  current = DOCUMENT;
  readonly #tape: Tape;
  readonly #adapter: TapeAdapter;
  #stage: number = Stage.none;
  #html = 0;
  #head = 0;

  constructor(tape: Tape) {
    this.#tape = tape;
    this.#adapter = new TapeAdapter(tape);
  }

  get context(): number {
    return this.#stage === Stage.head ? HEAD | ONE_FORMAT : this.#stage === Stage.body ? BODY | ONE_FORMAT : ELSEWHERE;
  }

  get depth(): number {
    return this.current === DOCUMENT ? 0 : this.current === this.#html ? 1 : 2;
  }

  /** Whether the end of the text would add no element. */
  get isWhole(): boolean {
    return this.#stage >= Stage.body;
  }

  /** Where a comment goes. */
  get commentParent(): number {
    return this.#stage === Stage.htmlEnd ? DOCUMENT : this.#stage === Stage.bodyEnd ? this.#html : this.current;
  }

  doctype(markup: string): boolean {
    if (this.#stage !== Stage.none) return false;
    const { name, publicId, systemId, mode } = doctypeOf(markup);
    this.#adapter.setDocumentType(DOCUMENT, name, publicId, systemId);
    this.#adapter.setDocumentMode(DOCUMENT, mode);
    return this.#advance();
  }

  startTag(tag: Tag, start: number): boolean {
    const stage = this.#stage;
    if (tag.name !== START_AFTER[stage]) return false;
    const element = this.#adapter.createAt(tag, html.NS.HTML, start);
    this.#tape.append(this.current, element);
    this.current = element;
    if (stage === Stage.doctype) this.#html = element;
    if (stage === Stage.html) this.#head = element;
    return this.#advance();
  }

  /** The body stays open after its end tag. */
  endTag({ name }: Tag): boolean {
    const stage = this.#stage;
    if (name !== END_AFTER[stage]) return false;
    if (stage === Stage.head) this.current = this.#html;
    return this.#advance();
  }

  /** White space is dropped before the head, and kept from there on. */
  text(text: string): boolean {
    if (/[^ \t\n\f]/.test(text)) return false;
    if (this.#stage >= Stage.head && text !== '') this.#adapter.insertText(this.current, text);
    return true;
  }

  /** The full rules, taken through the tokens so far. */
  toFullRules(): FullRules {
    const tape = this.#tape;
    const stage = this.#stage;
    const rules = new FullRules(tape, stage >= Stage.doctype);
    if (stage >= Stage.html) rules.catchUpWith(this.#html);
    if (stage >= Stage.head) rules.catchUpWith(this.#head);
    if (stage >= Stage.headEnd) rules.endTag(tape.tagOf(this.#head));
    if (stage >= Stage.body) rules.catchUpWith(this.current);
    if (stage >= Stage.bodyEnd) rules.endTag(tape.tagOf(this.current));
    if (stage >= Stage.htmlEnd) rules.endTag(tape.tagOf(this.#html));
    return rules;
  }

  #advance(): true {
    this.#stage++;
    return true;
  }
}
