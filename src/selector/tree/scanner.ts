import { endianness } from 'node:os';
import { findTagEnd, isSpace, normalName } from './attributes.js';
import { decodedText, withoutNull } from './characters.js';
import type { Node } from './nodes.js';
import { type Content, type Tag, TAG_AT, TRIE } from './tags.js';
import { TapeReader } from './tape-reader.js';
import { Tape } from './tape.js';
import { TreeBuilder } from './tree-builder.js';

const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;
const SLASH = 47;
const LESS = 60;
const EQUALS = 61;
const GREATER = 62;

const TOKEN_START = /<(?:[a-z!?]|\/.)/gis;
const COMMENT_END = /--!?>/g;
const SCRIPT_MARK = /<!--|-->|<\/?script[\t\n\f />]/gi;
const RAW_END = /<\/([a-z]+)[\t\n\f />]/gi;

/** The scanner looks this far past the end, where it finds NULs. */
const PADDING = 3;
const SCRATCH_LENGTH = 1 << 20;
const IS_BIG_ENDIAN = endianness() === 'BE';

function roomFor(length: number): { codes: Uint16Array; bytes: Buffer } {
  const codes = new Uint16Array(length + PADDING);
  return { codes, bytes: Buffer.from(codes.buffer) };
}

/** Holds the page in hand, unless that is larger. */
const scratch = roomFor(SCRATCH_LENGTH);

/** The text's UTF-16 code units. V8 reads an array several times as fast as a string. */
function codesOf(text: string): Uint16Array {
  const { length } = text;
  const { codes, bytes } = length <= SCRATCH_LENGTH ? scratch : roomFor(length);
  bytes.write(text, 'utf16le');
  if (IS_BIG_ENDIAN) bytes.subarray(0, length * 2).swap16();
  for (let i = 0; i < PADDING; i++) codes[length + i] = 0;
  return codes;
}

/** The position of a tag's `>`, if all its values are quoted and follow their names closely; otherwise -1. */
function findPlainTagEnd(codes: Uint16Array, from: number): number {
  for (let at = from; ; at++) {
    let code = codes[at];
    if (code === GREATER) return at;
    if (code === EQUALS) {
      const quote = codes[at + 1];
      if ((quote !== DOUBLE_QUOTE && quote !== SINGLE_QUOTE) || codes[at - 1] <= SLASH) return -1;
      at += 2;
      while ((code = codes[at]) !== quote && code !== 0) at++;
    }
    if (code === 0) return -1;
  }
}

function isLetter(code: number): boolean {
  return (code | 32) >= 97 && (code | 32) <= 122;
}

/** Where a script ends. Between `<!--` and `-->`, a `<script>` hides the next `</script>`. */
function findScriptEnd(source: string, from: number): number {
  let state: 'plain' | 'escaped' | 'hidden' = 'plain';
  SCRIPT_MARK.lastIndex = from;
  for (let mark = SCRIPT_MARK.exec(source); mark !== null; mark = SCRIPT_MARK.exec(source)) {
    const kind = mark[0][1];
    if (kind === '-') state = 'plain';
    else if (kind === '!') {
      if (state === 'plain') state = 'escaped';
      SCRIPT_MARK.lastIndex -= 2;
    } else if (kind === '/') {
      if (state !== 'hidden') return mark.index;
      state = 'escaped';
    } else if (state === 'escaped') state = 'hidden';
  }
  return source.length;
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

  constructor(tape: Tape, url: string | undefined) {
    this.#tape = tape;
    this.#source = tape.source;
    this.#builder = new TreeBuilder(tape, url);
  }

  run(): void {
    const codes = codesOf(this.#source);
    for (let at = 0; at < this.#source.length;) at = this.#textAndToken(codes, at);
    this.#builder.end();
  }

  #textAndToken(codes: Uint16Array, from: number): number {
    let open = from;
    let code = 0;
    while ((code = codes[open]) !== LESS && code !== 0) open++;
    const isEnd = codes[open + 1] === SLASH;
    const name = isEnd ? open + 2 : open + 1;
    if (code === 0 || !isLetter(codes[name])) return this.#textAndOther(codes, from);
    if (open > from) this.#builder.text(from, open);
    return this.#tag(codes, name, isEnd);
  }

  /** Reads text that holds a NUL or a bare `<`, or that no tag follows. */
  #textAndOther(codes: Uint16Array, from: number): number {
    const source = this.#source;
    TOKEN_START.lastIndex = from;
    const open = TOKEN_START.exec(source)?.index ?? source.length;
    // `</>` is no token, so the text on both sides of it is one run.
    const isNothing = source.startsWith('</>', open);
    const text = source.slice(from, open);
    if (isNothing || text.includes('\0')) this.#builder.textInFull(decodedText(text));
    else if (open > from) this.#builder.text(from, open);
    if (isNothing) return open + 3;
    const isTag = isLetter(codes[codes[open + 1] === SLASH ? open + 2 : open + 1]);
    return isTag || open === source.length ? open : this.#declaration(open);
  }

  #tag(codes: Uint16Array, from: number, isEnd: boolean): number {
    const { length } = this.#source;
    let state = 1;
    let code = 0;
    let at = from;
    for (; at < length; at++) {
      code = codes[at];
      if (code <= GREATER && (code === GREATER || code === SLASH || isSpace(code))) break;
      state = code < 128 ? TRIE[(state << 7) | code] : 0;
    }
    let close = code === GREATER ? at : findPlainTagEnd(codes, at);
    if (close < 0 && (close = findTagEnd(this.#source, at)) >= length) return length;
    const tag = TAG_AT[state] ?? this.#tape.tagNamed(normalName(this.#source.slice(from, at)));
    if (isEnd) {
      this.#builder.endTag(tag);
      return close + 1;
    }
    const content = this.#builder.startTag(tag, at, close);
    return content === 'markup' ? close + 1 : this.#content(tag, content, close + 1);
  }

  #content(tag: Tag, content: Content, from: number): number {
    const source = this.#source;
    if (content === 'plain') {
      this.#builder.textInFull(withoutNull(source.slice(from)));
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
      this.#builder.textInFull(source.slice(open + 9, end));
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
  const tape = new Tape(text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text);
  new Scanner(tape, url).run();
  return new TapeReader(tape).document;
}
