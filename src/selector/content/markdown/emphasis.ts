// Whether `**`, `_` or `~~` means emphasis depends on the characters on both sides of it: see "flanking" in CommonMark.

/** A part of a paragraph. Text and code are not yet escaped. A delimiter is empty until it is chosen. */
export interface Piece {
  kind: 'text' | 'code' | 'markup' | 'delimiter' | 'break';
  text: string;
}

/** The indexes of the two pieces around emphasised ones, and the delimiters that may go there, best first. */
export interface Emphasis {
  start: number;
  end: number;
  delimiters: readonly string[];
}

// Parsers disagree on whether symbols and characters of two code units are punctuation. These hold for all of them.
const IS_BOUNDARY = /[ !-/:-@[-`{-~\p{P}]/u;
const MAY_BE_BOUNDARY = /[\s\p{P}\p{S}\p{Cs}]/u;

/** The index of the nearest piece with any text in one direction, which may be outside the list. */
function neighbour(pieces: Piece[], from: number, step: 1 | -1): number {
  let at = from + step;
  while (pieces[at]?.text === '') at += step;
  return at;
}

/** The character of a piece that is met first when going in the direction of `step`. */
function edgeOf(piece: Piece | undefined, step: 1 | -1): string {
  if (piece === undefined || piece.kind === 'break') return ' ';
  return piece.kind === 'code' ? '`' : piece.text.at(step === 1 ? 0 : -1)!;
}

/**
 * How many characters a delimiter at `at` must move `inward` to take effect, or -1 if it cannot. Between a letter
 * outside and punctuation inside it has none, so it moves past the punctuation: `**Note**:text`.
 */
function shiftFor(delimiter: string, pieces: Piece[], at: number, inward: 1 | -1): number {
  const outward = -inward as 1 | -1;
  const inner = pieces[neighbour(pieces, at, inward)];
  const outer: Piece | undefined = pieces[neighbour(pieces, at, outward)];
  const wouldJoin = (piece: Piece | undefined, step: 1 | -1): boolean =>
    piece?.kind === 'delimiter' && edgeOf(piece, step) === delimiter[0];
  if (wouldJoin(inner, inward) || wouldJoin(outer, outward)) return -1;
  const edge = edgeOf(inner, inward);
  if (IS_BOUNDARY.test(edgeOf(outer, outward)) && !/\s/.test(edge)) return 0;
  if (delimiter === '_') return -1;
  if (!MAY_BE_BOUNDARY.test(edge)) return 0;
  if (inner.kind !== 'text') return -1;
  for (let shift = 1; shift < inner.text.length; shift++) {
    if (!MAY_BE_BOUNDARY.test(inner.text.at(inward === 1 ? shift : -1 - shift)!)) return shift;
  }
  return -1;
}

/**
 * Chooses the delimiters of one emphasis, after those of any that it holds or follows. Where none would take effect,
 * the text goes without. Each delimiter has an empty text outside it, to take what it moves past.
 */
export function delimit(pieces: Piece[], { start, end, delimiters }: Emphasis): void {
  for (const delimiter of delimiters) {
    const opening = shiftFor(delimiter, pieces, start, 1);
    const closing = opening < 0 ? -1 : shiftFor(delimiter, pieces, end, -1);
    if (closing < 0) continue;
    if (opening > 0) {
      const first = pieces[neighbour(pieces, start, 1)];
      pieces[start - 1].text = first.text.slice(0, opening);
      first.text = first.text.slice(opening);
    }
    if (closing > 0) {
      const last = pieces[neighbour(pieces, end, -1)];
      pieces[end + 1].text = last.text.slice(-closing);
      last.text = last.text.slice(0, -closing);
    }
    pieces[start].text = pieces[end].text = delimiter;
    return;
  }
}
