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
const CURRENCY = 8;
const UNKNOWN = 9;

const MOST_NAMES = 64;

const KIND_TESTS: [kind: number, test: RegExp][] = [
  [DENSE, /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]/u],
  [UPPER, /\p{Lu}/u],
  [LOWER, /[\p{L}\p{M}]/u],
  [DIGIT, /\p{N}/u],
  [STOP, /\p{Sentence_Terminal}/u],
  [COMMA, /[\p{Terminal_Punctuation}]/u],
  [SPACE, /\s/],
  [CURRENCY, /\p{Sc}/u],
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
  if (code < 128) return isSmall(code | 32);
  return kindOf(code) === LOWER || kindOf(code) === UPPER;
}

export function isBlank(text: string): boolean {
  for (let i = 0; i < text.length; i++) if (kindOf(text.charCodeAt(i)) !== SPACE) return false;
  return true;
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

function codeAt(text: string, at: number): number {
  return at < text.length ? text.charCodeAt(at) : 0;
}

function isSmall(code: number): boolean {
  return code >= 97 && code <= 122;
}

/** The distinct words of two ASCII letters or more in a class name: `mainNav top-2` has `main`, `nav` and `top`. */
export function namesIn(label: string): number[] {
  const names: number[] = [];
  for (let i = 0; i < label.length && names.length < MOST_NAMES;) {
    const start = i;
    let hash = 0;
    let code = label.charCodeAt(i);
    // Of several capitals, the last begins the next word if small letters follow.
    for (; code >= 65 && code <= 90 && (i === start || !isSmall(codeAt(label, i + 1))); code = codeAt(label, ++i))
      hash = extend(hash, code);
    for (; isSmall(code); code = codeAt(label, ++i)) hash = extend(hash, code);
    if (i === start) i++;
    else if (i > start + 1 && !names.includes(hash)) names.push(hash);
  }
  return names;
}

/** Numbers by the hashes of words, in a sparse hash table, which is several times as quick as a Map. */
export class WordTable {
  readonly size: number;
  /** Pairs of a hash and its value. A value of 0 marks a free slot. */
  readonly #slots: Float64Array;

  constructor(entries: Iterable<readonly [hash: number, value: number]>) {
    const values = new Map(entries);
    this.size = values.size;
    this.#slots = new Float64Array(2 ** Math.ceil(Math.log2(16 * this.size + 2)));
    for (const [hash, value] of values) {
      const at = this.#slotOf(hash);
      this.#slots[at] = hash;
      this.#slots[at + 1] = value;
    }
  }

  /** The sum of the values of these words. */
  sum(hashes: readonly number[]): number {
    let sum = 0;
    for (let i = 0; i < hashes.length; i++) sum += this.#slots[this.#slotOf(hashes[i]) + 1];
    return sum;
  }

  #slotOf(hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    let at = (hash ^ (hash >> 13)) & mask;
    while (slots[at + 1] !== 0 && slots[at] !== hash) at = (at + 2) & mask;
    return at;
  }
}

/** A table in which each of these words counts 1. */
export function wordSet(words: string): WordTable {
  return new WordTable(words.split(/\s+/).map((word) => [hashOf(word), 1]));
}

/** Measures of a text, in any script. */
export class TextMeasures {
  /** Its length in letters and digits. */
  size = 0;
  digits = 0;
  digitsHash = 0;
  /** Words that begin with a capital. */
  capitals = 0;
  /** Marks that end a sentence, and those that end a clause. */
  stops = 0;
  commas = 0;
  /** Other signs, such as `$`, `|` and `©`. */
  signs = 0;
  hasCurrency = false;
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
    if (kind === CURRENCY) this.hasCurrency = true;
    if (kind !== OTHER) this.endsInStop = kind === STOP;
    if (kind === DENSE) {
      this.words.push(extend(0, code));
      this.size += 3;
    } else if (kind === DIGIT) {
      this.digits++;
      this.digitsHash = extend(this.digitsHash, code);
      this.size++;
    } else if (kind === STOP) this.stops++;
    else if (kind === COMMA) this.commas++;
    else this.signs++;
  }
}
