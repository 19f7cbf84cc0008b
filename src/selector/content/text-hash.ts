import type { Source } from '../source.js';
import { RootNode } from '../tree/nodes.js';
import { TapeReader } from '../tree/tape-reader.js';
import {
  CELLS,
  DOCUMENT,
  END,
  KIND,
  KIND_BITS,
  LABEL,
  PARENT,
  ROOT,
  START,
  STRING,
  type Tape,
  TEXT,
} from '../tree/tape.js';
import { allText } from '../tree/text.js';

const SPACE = 32;
const SCRATCH_BYTES = 1 << 22;

/** 64 bits, in two lanes that mix differently. It tells pages apart, and is no defence against one made to collide. */
const lanes = new Int32Array(2);
let scratch: Buffer | undefined;

/** A hash of a document's text, or null if it has none. HTML is read from the tape, since making its nodes takes ten times as long. */
export function textHashOf({ root }: Source): string | null {
  lanes.fill(0);
  if (root instanceof RootNode && root.tree instanceof TapeReader) addTape(root.tree.tape);
  else addString(allText(root));
  return lanes[0] === 0 && lanes[1] === 0 ? null : Buffer.from(lanes.buffer).toString('hex');
}

function addTape(tape: Tape): void {
  const { cells, source, strings } = tape;
  const script = tape.findTag('script')!.number;
  const style = tape.findTag('style')!.number;
  // V8 reads a buffer several times as fast as a string.
  const bytes =
    source.length * 2 > SCRATCH_BYTES ? Buffer.alloc(source.length * 2) : (scratch ??= Buffer.alloc(SCRATCH_BYTES));
  const codes = codesOf(source, bytes);
  let lastCode = 0;
  for (let at = DOCUMENT; at < cells.length; at += CELLS) {
    const label = cells[at + LABEL];
    const kind = label & KIND;
    if (kind < TEXT) {
      if (kind < ROOT && (label >> KIND_BITS === script || label >> KIND_BITS === style)) lastCode = at;
    } else if (cells[at + PARENT] !== lastCode) {
      if (kind === STRING) addString(strings[cells[at + START]]);
      else add(codes, cells[at + START] * 2, cells[at + END] * 2);
    }
  }
}

function addString(text: string): void {
  add(codesOf(text, Buffer.allocUnsafe(text.length * 2)), 0, text.length * 2);
}

function codesOf(text: string, bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.write(text, 'utf16le'));
}

/** Adds a run of text without the space around it. Its length goes in too, so that "1", "23" is not "12", "3". */
function add(codes: DataView, from: number, to: number): void {
  while (from < to && codes.getUint16(from, true) <= SPACE) from += 2;
  while (to > from && codes.getUint16(to - 2, true) <= SPACE) to -= 2;
  if (from === to) return;
  let low = lanes[0] ^ (to - from);
  let high = lanes[1];
  for (let at = from; at < to; at += 4) {
    const pair = at + 2 < to ? codes.getInt32(at, true) : codes.getUint16(at, true);
    low = Math.imul(((low << 13) | (low >>> 19)) ^ pair, 0x9e3779b1);
    high = Math.imul(((high << 17) | (high >>> 15)) + pair, 0x85ebca6b);
  }
  lanes[0] = low;
  lanes[1] = high;
}
