import { html } from 'parse5';
import { FullRules } from './full-rules.js';
import { BODY, ELSEWHERE, HEAD, ONE_FORMAT } from './nesting.js';
import type { Tag } from './tags.js';
import { DOCUMENT, type Tape } from './tape.js';
import { TapeAdapter } from './tree-adapter.js';

/** The last token of the frame that has come. */
const Step = { none: 0, doctype: 1, html: 2, head: 3, headEnd: 4, body: 5, bodyEnd: 6, htmlEnd: 7 } as const;

/** The tag that is due after each step. */
const START_AFTER: Record<number, string> = { [Step.doctype]: 'html', [Step.html]: 'head', [Step.headEnd]: 'body' };
const END_AFTER: Record<number, string> = { [Step.head]: 'head', [Step.body]: 'body', [Step.bodyEnd]: 'html' };

/**
 * Builds a page's frame for as long as that is `<!doctype html><html><head></head><body></body></html>`, so that a tidy
 * page never starts the full rules. Each method that is given a token says whether it was the one due.
 */
export class Frame {
  current = DOCUMENT;
  readonly #tape: Tape;
  readonly #adapter: TapeAdapter;
  #step: number = Step.none;
  #html = 0;
  #head = 0;

  constructor(tape: Tape) {
    this.#tape = tape;
    this.#adapter = new TapeAdapter(tape);
  }

  get context(): number {
    return this.#step === Step.head ? HEAD | ONE_FORMAT : this.#step === Step.body ? BODY | ONE_FORMAT : ELSEWHERE;
  }

  get depth(): number {
    return this.current === DOCUMENT ? 0 : this.current === this.#html ? 1 : 2;
  }

  /** Whether the end of the text would add no element. */
  get isWhole(): boolean {
    return this.#step >= Step.body;
  }

  doctype(markup: string): boolean {
    if (this.#step !== Step.none || !/^<!doctype html>$/i.test(markup)) return false;
    this.#adapter.setDocumentType(DOCUMENT, 'html', '', '');
    this.#adapter.setDocumentMode(DOCUMENT, html.DOCUMENT_MODE.NO_QUIRKS);
    return this.#advance();
  }

  startTag(tag: Tag, start: number): boolean {
    const step = this.#step;
    if (tag.name !== START_AFTER[step]) return false;
    const element = this.#adapter.createAt(tag, html.NS.HTML, start);
    this.#tape.append(this.current, element);
    this.current = element;
    if (step === Step.doctype) this.#html = element;
    if (step === Step.html) this.#head = element;
    return this.#advance();
  }

  /** The body stays open after its end tag. */
  endTag({ name }: Tag): boolean {
    const step = this.#step;
    if (name !== END_AFTER[step]) return false;
    if (step === Step.head) this.current = this.#html;
    return this.#advance();
  }

  /** White space is dropped before the head, and kept from there on. */
  text(text: string): boolean {
    if (!/^[ \t\n\f]+$/.test(text)) return false;
    if (this.#step >= Step.head) this.#adapter.insertText(this.current, text);
    return true;
  }

  /** The full rules, taken through the tokens so far. */
  toFullRules(url: string | undefined): FullRules {
    const tape = this.#tape;
    const step = this.#step;
    const rules = new FullRules(tape, url, step >= Step.doctype);
    if (step >= Step.html) rules.catchUpWith(this.#html);
    if (step >= Step.head) rules.catchUpWith(this.#head);
    if (step >= Step.headEnd) rules.endTag(tape.tagOf(this.#head));
    if (step >= Step.body) rules.catchUpWith(this.current);
    if (step >= Step.bodyEnd) rules.endTag(tape.tagOf(this.current));
    if (step >= Step.htmlEnd) rules.endTag(tape.tagOf(this.#html));
    return rules;
  }

  #advance(): true {
    this.#step++;
    return true;
  }
}
