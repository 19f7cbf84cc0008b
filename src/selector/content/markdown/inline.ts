import type { Node } from '../../tree/nodes.js';
import { collapseSpace } from '../../tree/text.js';
import { delimit, type Emphasis, type Piece } from './emphasis.js';
import { codeSpan, escapeLineStart, escapeText, escapeUrl } from './escape.js';
import type { LengthLimit } from './length-limit.js';

/** What goes around some text: emphasis, which has a choice of delimiters, or else fixed markup. */
export type Style = { delimiters: readonly string[] } | { open: string; close: string };

export const STRONG: Style = { delimiters: ['**'] };
export const EMPHASIS: Style = { delimiters: ['_', '*'] };
export const DELETED: Style = { delimiters: ['~~'] };

/** For what Markdown has no syntax for. Each call gives a new style, so that two in a row stay apart. */
export function tagStyle(name: 'sup' | 'sub' | 'ins'): Style {
  return { open: `<${name}>`, close: `</${name}>` };
}

export function linkStyle(url: string): Style {
  return { open: '[', close: `](${escapeUrl(url)})` };
}

function opens(style: Style, markup: string): boolean {
  return 'open' in style && style.open === markup;
}

/** Styles nested deeper than this are left out. */
const MAX_STYLES = 8;

/** What is due before the next text, weakest first. */
const Gap = { none: 0, space: 1, lineBreak: 2 } as const;

function isSpace(code: number, isCode: boolean): boolean {
  return code <= 32 || (code === 0xa0 && !isCode);
}

/**
 * Writes the content of paragraphs, headings and cells. Styles and gaps are written only when text follows, so no style
 * is empty or has a space at its edge, and one that spans several blocks is written in each.
 */
export class InlineWriter {
  /** The element that makes the text code, if there is one. */
  code: Node | undefined;
  readonly #limit: LengthLimit;
  readonly #isCell: boolean;
  #pieces: Piece[] = [];
  #emphases: Emphasis[] = [];
  /** The styles of the next text, and those of the last with the index of the piece that opens each. */
  readonly #styles: Style[] = [];
  readonly #written: { style: Style; start: number }[] = [];
  #isRestyled = false;
  #lastCode: Node | undefined;
  #gap: number = Gap.none;

  constructor(limit: LengthLimit, isCell: boolean) {
    this.#limit = limit;
    this.#isCell = isCell;
  }

  get isEmpty(): boolean {
    return this.#pieces.length === 0;
  }

  get endsInBreak(): boolean {
    return this.#gap === Gap.lineBreak;
  }

  /** Begins a style, unless it cannot be used here. If it has begun, `popStyle` ends it. */
  pushStyle(style: Style): boolean {
    const styles = this.#styles;
    if ('delimiters' in style && (this.code !== undefined || styles.includes(style))) return false;
    if (opens(style, '[') ? this.#isInLink() : styles.length >= MAX_STYLES) return false;
    styles.push(style);
    return (this.#isRestyled = true);
  }

  popStyle(): void {
    this.#styles.pop();
    this.#isRestyled = true;
  }

  space(): void {
    this.#gap ||= Gap.space;
  }

  lineBreak(): void {
    this.#gap = Gap.lineBreak;
  }

  text(text: string): void {
    const isCode = this.code !== undefined;
    let start = 0;
    let end = text.length;
    while (start < end && isSpace(text.charCodeAt(start), isCode)) start++;
    while (end > start && isSpace(text.charCodeAt(end - 1), isCode)) end--;
    if (start > 0) this.space();
    if (start === end) return;
    this.#beforeContent();
    this.#add(isCode ? 'code' : 'text', text.slice(start, end));
    if (end < text.length) this.space();
  }

  image(url: string, description: string): void {
    this.#beforeContent();
    this.#add('markup', `![${escapeText(collapseSpace(description).trim(), true)}](${escapeUrl(url)})`);
  }

  /** A reference to a footnote is raised and linked already, so it takes no styles. */
  footnote(label: string): void {
    const styles = this.#styles.splice(0);
    this.#isRestyled = true;
    this.#beforeContent();
    this.#add('markup', `[^${label}]`);
    this.#styles.push(...styles);
    this.#isRestyled = true;
  }

  /** Ends the block, and gives its Markdown. */
  take(): string {
    this.#gap = Gap.none;
    if (this.isEmpty) return '';
    this.#closeStyles(0);
    this.#isRestyled = true;
    for (const emphasis of this.#emphases) delimit(this.#pieces, emphasis);
    const markdown = this.#join();
    this.#pieces = [];
    this.#emphases = [];
    return markdown;
  }

  #isInLink(): boolean {
    return this.#styles.some((style) => opens(style, '['));
  }

  #add(kind: Piece['kind'], text: string): void {
    const pieces = this.#pieces;
    const last = pieces.length > 0 ? pieces[pieces.length - 1] : undefined;
    if (kind === 'markup') this.#limit.spend(text.length);
    // An empty text is the place beside a delimiter, which `delimit` fills.
    if ((kind === 'text' || kind === 'code') && last?.kind === kind && last.text !== '' && text !== '')
      last.text += text;
    else pieces.push({ kind, text });
  }

  /** Writes the ends of the last styles, the gap, and the starts of the new styles. */
  #beforeContent(): void {
    const styles = this.#styles;
    const written = this.#written;
    let kept = written.length;
    if (this.#isRestyled) {
      for (kept = 0; kept < written.length && written[kept].style === styles[kept];) kept++;
      this.#closeStyles(kept);
      this.#isRestyled = false;
    }
    if (this.#gap !== Gap.none && !this.isEmpty) {
      const isWithinCode =
        this.code !== undefined &&
        this.code === this.#lastCode &&
        kept === styles.length &&
        this.#pieces.at(-1)!.kind === 'code';
      if (this.#gap === Gap.lineBreak) this.#add('break', this.#isCell ? '<br>' : '  \n');
      else this.#add(isWithinCode ? 'code' : 'text', ' ');
    }
    this.#gap = Gap.none;
    this.#lastCode = this.code;
    for (; kept < styles.length; kept++) {
      const style = styles[kept];
      if ('open' in style) this.#add('markup', style.open);
      else this.#pieces.push({ kind: 'text', text: '' }, { kind: 'delimiter', text: '' });
      written.push({ style, start: this.#pieces.length - 1 });
    }
  }

  #closeStyles(kept: number): void {
    const pieces = this.#pieces;
    while (this.#written.length > kept) {
      const { style, start } = this.#written.pop()!;
      if ('delimiters' in style) {
        this.#emphases.push({ start, end: pieces.length, delimiters: style.delimiters });
        pieces.push({ kind: 'delimiter', text: '' }, { kind: 'text', text: '' });
        continue;
      }
      const { kind, text } = pieces[start + 1];
      const isOwnUrl =
        kind === 'text' &&
        pieces.length === start + 2 &&
        style.close.length === text.length + '[()'.length &&
        style.close === `](${text})`;
      if (isOwnUrl && /^https?:[^|\\]*$/.test(text)) pieces.splice(start, 2, { kind: 'markup', text: `<${text}>` });
      else this.#add('markup', style.close);
    }
  }

  /** Pieces of one kind are escaped as one, since their text may join into syntax. */
  #join(): string {
    const pieces = this.#pieces;
    let markdown = '';
    let isInLink = false;
    let previous = '\n';
    for (let at = 0; at < pieces.length;) {
      const kind = pieces[at].kind;
      let { text } = pieces[at++];
      if (text === '') continue;
      if (kind === 'text' || kind === 'code') {
        for (; at < pieces.length && (pieces[at].kind === kind || pieces[at].text === ''); at++)
          text += pieces[at].text;
        const next = at < pieces.length ? pieces[at].text : '';
        markdown += kind === 'code' ? this.#codeOf(text, isInLink) : this.#textOf(text, isInLink, previous, next);
      } else {
        if (kind === 'markup') isInLink = text === '[' || (isInLink && !text.startsWith(']('));
        markdown += text;
      }
      previous = kind === 'text' || kind === 'code' ? '' : text;
    }
    return markdown;
  }

  #textOf(text: string, isInLink: boolean, previous: string, next: string): string {
    let escaped = escapeText(collapseSpace(text), isInLink);
    // These would make an image of a link, a footnote of a link, and a link or a definition of a footnote.
    if (next.startsWith('[') && escaped.endsWith('!')) escaped = `${escaped.slice(0, -1)}\\!`;
    if (previous === '[' ? escaped[0] === '^' : previous.startsWith('[^') && /^[(:]/.test(escaped))
      return `\\${escaped}`;
    return previous.endsWith('\n') && !this.#isCell ? escapeLineStart(escaped) : escaped;
  }

  #codeOf(text: string, isInLink: boolean): string {
    const code = /[^!-~]/.test(text) ? text.replace(/[ \t\n\f\r]+/g, ' ').replaceAll('\u00A0', ' ') : text;
    // Cells and link definitions are found before code is, and code has no escapes.
    const wouldBreakOut = (this.#isCell && code.includes('\\|')) || (isInLink && code.includes(']:'));
    return wouldBreakOut ? `<code>${escapeText(code, false)}</code>` : codeSpan(code);
  }
}
