import type { Source } from '../source.js';
import { RootNode } from '../tree/nodes.js';
import { TapeReader } from '../tree/tape-reader.js';
import { CELLS, DOCUMENT, END, KIND, KIND_BITS, LABEL, PARENT, START, STRING, type Tape, TEXT } from '../tree/tape.js';
import { allText } from '../tree/text.js';

/** 64 bits, in two lanes that mix differently. It tells pages apart, and is no defence against one made to collide. */
class TextHasher {
  isEmpty = true;
  #low = 0x811c9dc5 | 0;
  #high = 0x1b873593;

  /** Adds a run of text without the space around it. Its length goes in too, so that "1", "23" is not "12", "3". */
  add(text: string, from: number, to: number): void {
    while (from < to && text.charCodeAt(from) <= 32) from++;
    while (to > from && text.charCodeAt(to - 1) <= 32) to--;
    if (from === to) return;
    let low = this.#low ^ (to - from);
    let high = this.#high;
    for (let at = from; at < to; at += 2) {
      const pair = text.charCodeAt(at) | (at + 1 < to ? text.charCodeAt(at + 1) << 16 : 0);
      low = Math.imul(((low << 13) | (low >>> 19)) ^ pair, 0x9e3779b1);
      high = Math.imul(((high << 17) | (high >>> 15)) + low, 0x85ebca6b);
    }
    this.#low = low;
    this.#high = high;
    this.isEmpty = false;
  }

  toString(): string {
    return [this.#high, this.#low].map((lane) => (lane >>> 0).toString(16).padStart(8, '0')).join('');
  }
}

/** A hash of a document's text, or null if it has none. HTML is read from the tape, since making its nodes takes ten times as long. */
export function textHashOf({ root }: Source): string | null {
  const hasher = new TextHasher();
  if (root instanceof RootNode && root.tree instanceof TapeReader) addTexts(root.tree.tape, hasher);
  else {
    const text = allText(root);
    hasher.add(text, 0, text.length);
  }
  return hasher.isEmpty ? null : hasher.toString();
}

function addTexts(tape: Tape, hasher: TextHasher): void {
  const { cells, source, strings } = tape;
  const [script, style] = ['script', 'style'].map((name) => tape.findTag(name)?.number);
  for (let at = DOCUMENT; at < cells.length; at += CELLS) {
    const kind = cells[at + LABEL] & KIND;
    if (kind < TEXT) continue;
    const parent = cells[cells[at + PARENT] + LABEL] >> KIND_BITS;
    if (parent === script || parent === style) continue;
    const start = cells[at + START];
    if (kind === STRING) hasher.add(strings[start], 0, strings[start].length);
    else hasher.add(source, start, cells[at + END]);
  }
}
