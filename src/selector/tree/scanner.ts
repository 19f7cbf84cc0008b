import { decodeHTML } from 'entities/decode';
import { findTagEnd, isSpace, normalName } from './attributes.js';
import type { Node } from './nodes.js';
import { type Tag, TAG_AT, tagNamed, TRIE } from './tags.js';
import { type Content, TreeBuilder } from './tree-builder.js';

const BANG = 33;
const SLASH = 47;
const LESS = 60;
const GREATER = 62;
const QUESTION = 63;

const COMMENT_END = /--!?>/g;
const SCRIPT_MARK = /<!--|-->|<\/?script[\t\n\f />]/gi;
const RAW_END = /<\/([a-z]+)[\t\n\f />]/gi;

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

/** The standard's tokenizer, jumping between delimiters with `indexOf`. Each reading method returns where it ended. */
class Scanner {
  readonly #source: string;
  /** The source with NUL replaced, as it is everywhere but in ordinary text. */
  readonly #clean: string;
  readonly #hasNull: boolean;
  readonly #builder: TreeBuilder;
  /** The next `&` at or after the text last read. */
  #ampersand = -1;

  constructor(source: string, builder: TreeBuilder) {
    this.#source = source;
    this.#hasNull = source.includes('\0');
    this.#clean = this.#hasNull ? source.replaceAll('\0', '\uFFFD') : source;
    this.#builder = builder;
  }

  run(): void {
    const source = this.#source;
    const { length } = source;
    let text = 0;
    let at = 0;
    while (at < length) {
      const open = source.charCodeAt(at) === LESS ? at : source.indexOf('<', at);
      if (open < 0 || open + 1 >= length) break;
      const code = source.charCodeAt(open + 1);
      const isStart = isLetter(code);
      if (!isStart && (code === SLASH ? open + 2 >= length : code !== BANG && code !== QUESTION)) {
        at = open + 1;
        continue;
      }
      if (open > text) this.#text(text, open);
      if (isStart) at = this.#tag(open + 1, true);
      else if (code === SLASH && isLetter(source.charCodeAt(open + 2))) at = this.#tag(open + 2, false);
      else at = this.#declaration(open);
      text = at;
    }
    if (text < length) this.#text(text, length);
    this.#builder.end();
  }

  #find(needle: string, from: number): number {
    const at = this.#source.indexOf(needle, from);
    return at < 0 ? this.#source.length : at;
  }

  #text(from: number, to: number): void {
    if (this.#ampersand < from) this.#ampersand = this.#find('&', from);
    const text = this.#source.slice(from, to);
    this.#builder.text(this.#ampersand < to ? decodeHTML(text) : text, this.#hasNull);
  }

  #tag(from: number, isStart: boolean): number {
    const source = this.#clean;
    const { length } = source;
    let state = 1;
    let code = 0;
    let at = from;
    for (; at < length; at++) {
      code = source.charCodeAt(at);
      if (code <= GREATER && (code === GREATER || code === SLASH || isSpace(code))) break;
      state = code < 128 ? TRIE[(state << 7) | code] : 0;
    }
    const close = code === GREATER ? at : findTagEnd(source, at);
    if (close >= length) return length;
    const tag = TAG_AT[state] ?? tagNamed(normalName(source.slice(from, at)));
    if (!isStart) {
      this.#builder.endTag(tag);
      return close + 1;
    }
    const content = this.#builder.startTag(tag, source, at);
    return content === 'markup' ? close + 1 : this.#content(tag, content, close + 1);
  }

  #content(tag: Tag, content: Content, from: number): number {
    const source = this.#clean;
    if (content === 'plain') {
      this.#builder.text(source.slice(from), false);
      return source.length;
    }
    const end = content === 'script' ? findScriptEnd(source, from) : findRawEnd(source, from, tag.name);
    const text = source.slice(from, end);
    this.#builder.rawText(content === 'escapable' ? decodeHTML(text) : text);
    return end;
  }

  /** Reads what begins `<!`, `<?`, or `</` and no name. */
  #declaration(open: number): number {
    const source = this.#clean;
    if (source.startsWith('<!--', open)) return this.#comment(open + 4);
    if (source.startsWith('</>', open)) return open + 3;
    if (this.#builder.allowsCdata && source.startsWith('<![CDATA[', open)) {
      const end = this.#find(']]>', open + 9);
      this.#builder.text(this.#source.slice(open + 9, end), this.#hasNull);
      return end + 3;
    }
    const close = this.#find('>', open);
    if (/^<!doctype/i.test(source.slice(open, open + 9))) this.#builder.doctype(source.slice(open, close + 1));
    else this.#builder.comment(source.slice(source[open + 1] === '?' ? open + 1 : open + 2, close));
    return close + 1;
  }

  #comment(from: number): number {
    const source = this.#clean;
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
  const builder = new TreeBuilder(text.length, url);
  new Scanner(text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text, builder).run();
  return builder.document;
}
