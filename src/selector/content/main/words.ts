// Words are known by a hash of their lower-case letters, so that reading a page makes no strings.

const OTHER = 0;
const LOWER = 1;
const UPPER = 2;
const DIGIT = 3;
/** A letter of a script that sets no spaces between words. It counts as a word, and as three letters. */
const DENSE = 4;
const STOP = 5;
const COMMA = 6;
const SPACE = 7;
const UNKNOWN = 8;

const MOST_NAMES = 64;

const KIND_TESTS: [kind: number, test: RegExp][] = [
  [DENSE, /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]/u],
  [UPPER, /\p{Lu}/u],
  [LOWER, /[\p{L}\p{M}]/u],
  [DIGIT, /\p{N}/u],
  [STOP, /\p{Sentence_Terminal}/u],
  [COMMA, /[\p{Terminal_Punctuation}]/u],
  [SPACE, /\s/],
];
const kinds = new Uint8Array(0x10000).fill(UNKNOWN);

function kindOf(code: number): number {
  const kind = kinds[code];
  return kind === UNKNOWN ? learnKind(code) : kind;
}

function learnKind(code: number): number {
  return (kinds[code] = KIND_TESTS.find(([, test]) => test.test(String.fromCharCode(code)))?.[0] ?? OTHER);
}

function isLetter(code: number): boolean {
  if (code < 128) return (code | 32) >= 97 && (code | 32) <= 122;
  return kindOf(code) === LOWER || kindOf(code) === UPPER;
}

export function isBlank(text: string): boolean {
  for (let i = 0; i < text.length; i++) if (kindOf(text.charCodeAt(i)) !== SPACE) return false;
  return true;
}

function asciiKindAt(text: string, at: number): number {
  const code = at < text.length ? text.charCodeAt(at) : 0;
  return code < 128 ? kindOf(code) : OTHER;
}

/** The hash of a word that goes on with this character. It stays a small integer. */
function extend(hash: number, code: number): number {
  return Math.imul(hash ^ (code | 32), 0x01000193) & 0x3fffffff;
}

export function hashOf(word: string): number {
  let hash = 0;
  for (let i = 0; i < word.length; i++) hash = extend(hash, word.charCodeAt(i));
  return hash;
}

/** The distinct words of two ASCII letters or more in a class name: `mainNav top-2` has `main`, `nav` and `top`. */
export function namesIn(label: string): number[] {
  const names: number[] = [];
  let hash = 0;
  let length = 0;
  for (let i = 0, before = OTHER, kind = OTHER; i <= label.length && names.length < MOST_NAMES; i++, before = kind) {
    kind = asciiKindAt(label, i);
    const startsWord = kind === UPPER && (before === LOWER || asciiKindAt(label, i + 1) === LOWER);
    const isInWord = kind === LOWER || kind === UPPER;
    if (!isInWord || startsWord) {
      if (length > 1 && !names.includes(hash)) names.push(hash);
      hash = length = 0;
    }
    if (!isInWord) continue;
    hash = extend(hash, label.charCodeAt(i));
    length++;
  }
  return names;
}

/** Numbers by the hashes of words. Most words are not in it, and a table of bytes says so sooner than a Map. */
export class WordTable {
  readonly #values: ReadonlyMap<number, number>;
  readonly #mayHave: Uint8Array;

  constructor(entries: Iterable<readonly [hash: number, value: number]>) {
    this.#values = new Map(entries);
    this.#mayHave = new Uint8Array(this.size > 50 ? 4096 : 512);
    for (const hash of this.#values.keys()) this.#mayHave[(hash >> 8) & (this.#mayHave.length - 1)] = 1;
  }

  get size(): number {
    return this.#values.size;
  }

  /** The sum of the values of these words. */
  sum(hashes: readonly number[]): number {
    const mayHave = this.#mayHave;
    const mask = mayHave.length - 1;
    let sum = 0;
    for (let i = 0; i < hashes.length; i++) {
      if (mayHave[(hashes[i] >> 8) & mask] === 1) sum += this.#values.get(hashes[i]) ?? 0;
    }
    return sum;
  }
}

/** Measures of a text, in any script. */
export class TextMeasures {
  /** Its length in letters and digits. */
  size = 0;
  digits = 0;
  /** Words that begin with a capital. */
  capitals = 0;
  /** Marks that end a sentence, and those that end a clause. */
  stops = 0;
  commas = 0;
  /** Other signs, such as `$`, `|` and `©`. */
  signs = 0;
  endsInStop = false;
  readonly words: number[] = [];

  add(text: string): this {
    const { length } = text;
    for (let i = 0; i < length;) {
      let code = text.charCodeAt(i++);
      if (code === 32) continue;
      const kind = kindOf(code);
      if (kind !== LOWER && kind !== UPPER) {
        if (kind !== SPACE) this.#addSign(kind, code);
        continue;
      }
      const start = i - 1;
      let hash = extend(0, code);
      for (; i < length && isLetter((code = text.charCodeAt(i))); i++) hash = extend(hash, code);
      this.words.push(hash);
      this.size += i - start;
      if (kind === UPPER) this.capitals++;
      this.endsInStop = false;
    }
    return this;
  }

  #addSign(kind: number, code: number): void {
    if (kind !== OTHER) this.endsInStop = kind === STOP;
    if (kind === DENSE) {
      this.words.push(extend(0, code));
      this.size += 3;
    } else if (kind === DIGIT) {
      this.digits++;
      this.size++;
    } else if (kind === STOP) this.stops++;
    else if (kind === COMMA) this.commas++;
    else this.signs++;
  }
}
