import { endianness } from 'node:os';
import { findTagEnd, normalName } from '../attributes.js';
import { decodedText, literalText, withNewlines } from '../characters.js';
import type { Node } from '../nodes.js';
import { type Content, type Tag, TAG_AT, TRIE } from '../tags.js';
import { TapeReader } from '../tape-reader.js';
import { Tape } from '../tape.js';
import { TreeBuilder } from './tree-builder.js';

const SPACE = 32;
const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;
const SLASH = 47;
const LESS = 60;
const EQUALS = 61;
const GREATER = 62;

const TOKEN_START = /<(?:[a-z!?]|\/.)/gis;
const NAME_REST = /[^\t\n\f\r />]*/y;
const COMMENT_END = /--!?>/g;
const SCRIPT_MARK = /<!--|-->|<\/?script[\t\n\f\r />]/gi;
/** The marks that matter before a `<!--`. These two are found twice as fast. */
const FIRST_SCRIPT_MARK = /<!--|<\/script[\t\n\f\r />]/gi;
const RAW_END = /<\/([a-z]+)[\t\n\f\r />]/gi;

/** The scanner reads the source through a window of this length, so that long scripts and styles are never copied. */
const WINDOW = 8192;
/** It looks this far past the window's end, where it finds NULs. */
const PADDING = 3;
const IS_BIG_ENDIAN = endianness() === 'BE';

/** The UTF-16 code units in the window. V8 reads an array several times as fast as a string. */
const codes = new Uint16Array(WINDOW + PADDING);
const bytes = Buffer.from(codes.buffer);

function fillWindow(source: string, from: number): void {
  const length = bytes.write(source.slice(from, from + WINDOW), 'utf16le');
  if (IS_BIG_ENDIAN) bytes.subarray(0, length).swap16();
  for (let i = 0; i < PADDING; i++) codes[length / 2 + i] = 0;
}

/**
 * Where in the window a tag's `>` is, if all its values are quoted and follow their names closely; otherwise -1. The
 * window begins at `base` in the source.
 */
function findPlainTagEnd(source: string, base: number, from: number): number {
  for (let at = from; ; at++) {
    let code = codes[at];
    while (code > GREATER) code = codes[++at];
    if (code === GREATER) return at;
    if (code === 0) return -1;
    if (code === EQUALS) {
      const quote = codes[at + 1];
      if ((quote !== DOUBLE_QUOTE && quote !== SINGLE_QUOTE) || codes[at - 1] <= SLASH) return -1;
      at = source.indexOf(quote === DOUBLE_QUOTE ? '"' : "'", base + at + 2) - base;
      if (at < 0 || at >= WINDOW) return -1;
    }
  }
}

function isLetter(code: number): boolean {
  return (code | 32) >= 97 && (code | 32) <= 122;
}

/** True of the letters and digits, and of no character that ends a name or lies outside the trie. */
function isNamePart(code: number): boolean {
  return code > GREATER ? code < 128 : code > SLASH && code < LESS;
}

function findNameEnd(source: string, from: number): number {
  NAME_REST.lastIndex = from;
  NAME_REST.test(source);
  return NAME_REST.lastIndex;
}

/** Where a script ends. Between `<!--` and `-->`, a `<script>` hides the next `</script>`. */
function findScriptEnd(source: string, from: number): number {
  let state: 'plain' | 'escaped' | 'hidden' = 'plain';
  for (let at = from; ;) {
    const marks: RegExp = state === 'plain' ? FIRST_SCRIPT_MARK : SCRIPT_MARK;
    marks.lastIndex = at;
    const mark = marks.exec(source);
    if (mark === null) return source.length;
    at = marks.lastIndex;
    const kind = mark[0][1];
    if (kind === '-') state = 'plain';
    else if (kind === '!') {
      if (state === 'plain') state = 'escaped';
      at -= 2;
    } else if (kind === '/') {
      if (state !== 'hidden') return mark.index;
      state = 'escaped';
    } else if (state === 'escaped') state = 'hidden';
  }
}

function findRawEnd(source: string, from: number, name: string): number {
  RAW_END.lastIndex = from;
  for (let end = RAW_END.exec(source); end !== null; end = RAW_END.exec(source)) {
    if (end[1].toLowerCase() === name) return end.index;
  }
  return source.length;
}

/** The standard's tokenizer, reduced to finding where tokens lie. Each reading method returns where it ended. */
class Scanner {
  readonly #tape: Tape;
  readonly #source: string;
  readonly #builder: TreeBuilder;

  constructor(tape: Tape) {
    this.#tape = tape;
    this.#source = tape.source;
    this.#builder = new TreeBuilder(tape);
  }

  run(): void {
    const source = this.#source;
    for (let at = 0, base = -WINDOW; at < source.length;) {
      if (at - base > WINDOW / 2) fillWindow(source, (base = at));
      const end = this.#textsAndTags(base, at);
      // Where the window cut a token short, the loop goes on in a new one.
      at = end - base > WINDOW / 2 ? end : this.#textAndOther(end);
    }
    this.#builder.end();
  }

  /**
   * Reads on for as long as plain text and tags take turns in the window, which begins at `base`. Nearly all of a page
   * goes through this one loop.
   */
  #textsAndTags(base: number, start: number): number {
    const builder = this.#builder;
    const source = this.#source;
    const { length } = source;
    for (let from = start; ;) {
      let open = from - base;
      if (open >= WINDOW || from >= length) return from;
      let code = 0;
      while ((code = codes[open]) !== LESS && code !== 0) open++;
      const isEnd = codes[open + 1] === SLASH;
      const name = isEnd ? open + 2 : open + 1;
      if (code === 0 || !isLetter(codes[name])) return from;
      if (base + open > from) builder.text(from, base + open);

      let at = name;
      let state = 1;
      for (; isNamePart((code = codes[at])); at++) state = TRIE[(state << 7) | code];
      let tag = TAG_AT[state];
      let close = code === GREATER ? at : code === SPACE ? findPlainTagEnd(source, base, at) : -1;
      at += base;
      if (close < 0 || tag === undefined) {
        const known = at;
        at = findNameEnd(source, known);
        if ((close = findTagEnd(source, at)) >= length) return length;
        if (tag === undefined || at > known) tag = this.#tape.tagNamed(normalName(source.slice(base + name, at)));
      } else close += base;

      from = close + 1;
      if (isEnd) builder.endTag(tag);
      else {
        const content = builder.startTag(tag, at, close);
        if (content !== 'markup') from = this.#content(tag, content, from);
      }
    }
  }

  /** Reads text that holds a NUL or a bare `<`, that no tag follows, or that runs past the window. */
  #textAndOther(from: number): number {
    const source = this.#source;
    if (from === source.length) return from;
    TOKEN_START.lastIndex = from;
    const open = TOKEN_START.exec(source)?.index ?? source.length;
    // `</>` is no token, so the text on both sides of it is one run.
    const isNothing = source.startsWith('</>', open);
    const text = source.slice(from, open);
    if (isNothing || text.includes('\0')) this.#builder.textInFull(decodedText(text));
    else if (open > from) this.#builder.text(from, open);
    if (isNothing) return open + 3;
    const isTag = isLetter(source.charCodeAt(source[open + 1] === '/' ? open + 2 : open + 1));
    return isTag || open === source.length ? open : this.#declaration(open);
  }

  #content(tag: Tag, content: Content, from: number): number {
    const source = this.#source;
    if (content === 'preformatted') return this.#builder.dropLineEnd(from);
    if (content === 'plain') {
      this.#builder.textInFull(literalText(source.slice(from)));
      return source.length;
    }
    const end = content === 'script' ? findScriptEnd(source, from) : findRawEnd(source, from, tag.name);
    this.#builder.rawText(from, end, content === 'escapable');
    return end;
  }

  /** Reads what begins `<!`, `<?`, or `</` and no name. */
  #declaration(open: number): number {
    const source = this.#source;
    if (source.startsWith('<!--', open)) return this.#comment(open + 4);
    if (this.#builder.allowsCdata && source.startsWith('<![CDATA[', open)) {
      const end = this.#tape.indexOf(']]>', open + 9);
      this.#builder.textInFull(withNewlines(source.slice(open + 9, end)));
      return end + 3;
    }
    const close = this.#tape.indexOf('>', open);
    if (/^<!doctype/i.test(source.slice(open, open + 9))) this.#builder.doctype(source.slice(open, close + 1));
    else this.#builder.comment(source.slice(source[open + 1] === '?' ? open + 1 : open + 2, close));
    return close + 1;
  }

  #comment(from: number): number {
    const source = this.#source;
    if (source.startsWith('>', from) || source.startsWith('->', from)) {
      this.#builder.comment('');
      return source.indexOf('>', from) + 1;
    }
    COMMENT_END.lastIndex = from;
    const end = COMMENT_END.exec(source);
    this.#builder.comment(end ? source.slice(from, end.index) : source.slice(from).replace(/(--!|--?)$/, ''));
    return end ? end.index + end[0].length : source.length;
  }
}

/** The tree that a browser, or `cheerio.load`, builds from `text`. `url` names the page in errors. */
export function parseHtml(text: string, url: string | undefined): Node {
  const tape = new Tape(text, url);
  new Scanner(tape).run();
  return new TapeReader(tape).document;
}
