// A context is one number that says what is open at some point of a document, as far as that decides whether the
// standard does any more with the next tag than to append an element.

/** The insertion mode. Each context has exactly one. In `ELSEWHERE`, nothing takes a short cut. */
export const BODY = 1 << 3;
export const HEAD = 1 << 4;
export const TABLE = 1 << 5;
export const SECTION = 1 << 6;
export const ROW = 1 << 7;
export const SVG = 1 << 8;
export const ELSEWHERE = 1 << 9;
export const SELECT = 1 << 17;
/** In an `<option>` or SVG's `<title>`, where text takes a short cut and no start tag does. */
export const TEXT_ONLY = 1 << 18;
export const MODES = BODY | HEAD | TABLE | SECTION | ROW | SVG | ELSEWHERE | SELECT | TEXT_ONLY;

/** Open elements that some start tags would close. A flag that is set without need costs only speed. */
export const PARAGRAPH = 1 << 10;
export const LIST_ITEM = 1 << 11;
export const DEFINITION = 1 << 12;
export const BUTTON = 1 << 13;
export const HEADING = 1 << 14;
export const CLOSABLE = PARAGRAPH | LIST_ITEM | DEFINITION | BUTTON | HEADING;

/** A `<form>` has had no end tag, so another is ignored. */
export const FORM = 1 << 19;

/** The lowest bits count the active formatting elements, plus one. After three, the standard may drop a repeat. */
export const ONE_FORMAT = 1;
export const THREE_FORMATS = 4;
/** One of them is an `<a>`. */
export const ANCHOR = 1 << 15;
/** One of them waits to be reopened. */
export const UNSETTLED = 1 << 16;
export const FORMATTING = 7 | ANCHOR | UNSETTLED;

/** How a tag takes part in contexts. */
export interface Nesting {
  /** A context with any of these bits calls for the standard's full rules. */
  readonly blockedBy: number;
  readonly keeps: number;
  readonly adds: number;
}

/** The context inside an element. */
export function contextWithin(outer: number, tag: Nesting): number {
  return (outer & tag.keeps) + tag.adds;
}
