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
  if (kinds[code] === UNKNOWN) {
    kinds[code] = KIND_TESTS.find(([, test]) => test.test(String.fromCharCode(code)))?.[0] ?? OTHER;
  }
  return kinds[code];
}

/** The hash of a word that goes on with this character. It stays a small integer, and is never 0. */
function extend(hash: number, code: number): number {
  return (Math.imul(hash ^ (code | 32), 0x01000193) & 0x3fffffff) | 0 || 1;
}

export function hashOf(word: string): number {
  let hash = 0;
  for (let i = 0; i < word.length; i++) hash = extend(hash, word.charCodeAt(i));
  return hash;
}

/** The words in class names and the like, in lower case: `mainNav top-2` has `main`, `nav` and `top`. */
export function namesIn(label: string): string[] {
  return label.match(/[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])/g)?.map((name) => name.toLowerCase()) ?? [];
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
    let hash = 0;
    for (let i = 0; i <= text.length; i++) {
      const code = i < text.length ? text.charCodeAt(i) : 32;
      const kind = kindOf(code);
      if (kind === LOWER || kind === UPPER) {
        if (hash === 0 && kind === UPPER) this.capitals++;
        hash = extend(hash, code);
        this.size++;
        this.endsInStop = false;
        continue;
      }
      if (hash !== 0) this.words.push(hash);
      hash = 0;
      if (kind !== SPACE) this.#addSign(kind, code);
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
