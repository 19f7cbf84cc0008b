import { END, HTML_ELEMENT, LAST_CHILD, RAW_TEXT, START, type Tape, TEXT } from './tape.js';

const NAME = '[a-z][a-z\\d-]*';
/** The look-ahead refuses a repeated name. */
const ATTRIBUTE = ` (${NAME})="[^"&>\\0\\u00A0]*"(?![^>]* \\1=)`;
/** A title's text is not markup, SVG changes the case of names, and a `<pre>` drops its first line end. */
const START_TAG = `<(?!title|svg|pre[^>]*>\\n)${NAME}(?:${ATTRIBUTE}){0,12}>`;
/** Tokens that are written out just as they were read. The bounds keep the matcher's own stack small. */
const UNCHANGED = new RegExp(`(?:[^<>&\\0\\u00A0]+|</${NAME}>|${START_TAG}|&(?:amp|lt|gt|nbsp);){1,1000}`, 'y');

/** An element's end is not looked for through more last children than this. */
const DEEPEST = 64;

/** Finds the elements whose markup is a stretch of the source, so that it need not be put together from their nodes. */
export class Verbatim {
  /** The last token found that would change. Each of its ancestors is asked about in turn. */
  #changeAt = -1;

  constructor(private readonly tape: Tape) {}

  markupOf(element: number): string | undefined {
    const { tape } = this;
    const from = tape.cells[element + START] - tape.tagOf(element).name.length - 1;
    const to = this.#endOf(element);
    if (to > tape.source.length || (from <= this.#changeAt && this.#changeAt < to)) return undefined;
    const markup = tape.source.slice(from, to);
    for (let at = (UNCHANGED.lastIndex = 0); at < markup.length; at = UNCHANGED.lastIndex) {
      if (UNCHANGED.test(markup)) continue;
      this.#changeAt = from + at;
      return undefined;
    }
    return markup;
  }

  /**
   * Where the element ends if its end tags have nothing but their names; Infinity if that is not known. An element that
   * the full rules never saw was closed by its own end tag, and holds no token but its descendants'.
   */
  #endOf(element: number): number {
    const { cells } = this.tape;
    let endTags = 0;
    for (let node = element, depth = 0; depth < DEEPEST; node = cells[node + LAST_CHILD], depth++) {
      const kind = this.tape.kindOf(node);
      if (kind === TEXT || kind === RAW_TEXT) return cells[node + END] + endTags;
      if (kind !== HTML_ELEMENT || cells[node + END] < 0) break;
      const { name, isVoid } = this.tape.tagOf(node);
      if (!isVoid) endTags += name.length + '</>'.length;
      if (cells[node + LAST_CHILD] === 0) return cells[node + END] + 1 + endTags;
    }
    return Infinity;
  }
}
