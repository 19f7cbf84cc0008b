import { html } from 'parse5';
import { setOf } from './names.js';
import {
  ANCHOR,
  BODY,
  BUTTON,
  DEFINITION,
  FORMATTING,
  HEAD,
  HEADING,
  LIST_ITEM,
  MODES,
  type Nesting,
  ONE_FORMAT,
  PARAGRAPH,
  ROW,
  SECTION,
  SVG,
  TABLE,
  THREE_FORMATS,
  UNSETTLED,
} from './nesting.js';

/** How the text after a start tag is to be read. */
export type Content = 'markup' | 'preformatted' | 'escapable' | 'raw' | 'script' | 'plain';

export interface Tag extends Nesting {
  /** In lower case. */
  readonly name: string;
  /** Its place in `COMMON_TAGS`, or after them in its own document's list. */
  readonly number: number;
  readonly id: html.TAG_ID;
  /** These three hold where the tag is not blocked. */
  readonly content: Content;
  readonly isVoid: boolean;
  readonly isSvg: boolean;
}

/** In these `modes`, and `unless` one of those flags is set, all that the start tag does is to append an element. */
interface Rule {
  modes: number;
  unless?: number;
  adds?: number;
  content?: Content;
  isVoid?: boolean;
  isSvg?: boolean;
}

const INLINE: Rule = { modes: BODY, unless: UNSETTLED };
const BLOCK: Rule = { modes: BODY, unless: PARAGRAPH };
const FULL_RULES: Rule = { modes: 0 };

const RULES = new Map(
  Object.entries<Rule>({
    'span sub sup var label abbr acronym bdi cite dfn ins del kbd mark picture q samp time video': INLINE,
    'br img input wbr': { ...INLINE, isVoid: true },
    button: { modes: BODY, unless: UNSETTLED | BUTTON, adds: BUTTON },
    a: { modes: BODY, unless: UNSETTLED | THREE_FORMATS | ANCHOR, adds: ONE_FORMAT | ANCHOR },
    'b big code em font i s small strike strong tt u': {
      modes: BODY,
      unless: UNSETTLED | THREE_FORMATS,
      adds: ONE_FORMAT,
    },
    'address article aside blockquote center details dialog dir div dl fieldset figcaption figure': BLOCK,
    'footer header hgroup main menu nav ol search section summary ul': BLOCK,
    pre: { ...BLOCK, content: 'preformatted' },
    hr: { ...BLOCK, isVoid: true },
    p: { ...BLOCK, adds: PARAGRAPH },
    li: { modes: BODY, unless: PARAGRAPH | LIST_ITEM, adds: LIST_ITEM },
    'dd dt': { modes: BODY, unless: PARAGRAPH | DEFINITION, adds: DEFINITION },
    'h1 h2 h3 h4 h5 h6': { modes: BODY, unless: PARAGRAPH | HEADING, adds: HEADING },
    table: { ...BLOCK, adds: TABLE },
    'tbody tfoot thead': { modes: TABLE, adds: SECTION },
    tr: { modes: SECTION, adds: ROW },
    'td th': { modes: ROW, adds: BODY | ONE_FORMAT },
    source: { modes: BODY, isVoid: true },
    'link meta': { modes: BODY | HEAD, isVoid: true },
    title: { modes: BODY | HEAD, content: 'escapable' },
    'noscript style': { modes: BODY | HEAD, content: 'raw' },
    script: { modes: BODY | HEAD, content: 'script' },
    svg: { modes: BODY | SVG, unless: UNSETTLED, adds: SVG, isSvg: true },
    'circle defs ellipse g line path polygon polyline rect stop symbol use': { modes: SVG, isSvg: true },
  }).flatMap(([names, rule]) => [...setOf(names)].map((name) => [name, rule] as const)),
);

const SCOPES = setOf('applet caption html marquee object table td template th');
/** The special elements that a list item looks past for an open one. A form may leave the stack before its children. */
const POROUS = setOf('address div form p');

/** What an element hides from the tags inside it. */
function hiddenBy(name: string, id: html.TAG_ID): number {
  const isSpecial = html.SPECIAL_ELEMENTS[html.NS.HTML].has(id) && !POROUS.has(name);
  return (
    HEADING |
    (isSpecial ? LIST_ITEM | DEFINITION : 0) |
    (SCOPES.has(name) || name === 'button' ? PARAGRAPH | BUTTON : 0) |
    (name === 'td' || name === 'th' ? FORMATTING : 0)
  );
}

/** Describes the tag with this lower-case name. */
export function newTag(name: string, number: number): Tag {
  const id = html.getTagID(name);
  const rule = RULES.get(name) ?? (id === html.TAG_ID.UNKNOWN ? INLINE : FULL_RULES);
  const { modes, unless = 0, adds = 0, content = 'markup', isVoid = false, isSvg = false } = rule;
  const replaced = (adds & ~ONE_FORMAT) | (adds & MODES ? MODES : 0);
  const keeps = ~(hiddenBy(name, id) | replaced);
  return { name, number, id, blockedBy: (MODES & ~modes) | unless, keeps, adds, content, isVoid, isSvg };
}

/** The first has no name, so that 0 is the number of no element. */
export const COMMON_TAGS = [...new Set(['', ...Object.values<string>(html.TAG_NAMES), ...RULES.keys()])]
  .filter((name) => /^[a-z1-6]*$/.test(name))
  .map(newTag);

/**
 * A trie of the common names, which finds a tag with no substring and no hash. The state after an ASCII character is
 * `TRIE[(state << 7) | code]`. Names start in state 1, and state 0 is a dead end.
 */
export const TRIE = new Uint16Array(640 << 7);

/** The tag whose name ends in each state of the trie. */
export const TAG_AT: (Tag | undefined)[] = [undefined, undefined];

for (const tag of COMMON_TAGS) {
  let state = 1;
  for (const letter of tag.name) {
    const edge = (state << 7) | letter.charCodeAt(0);
    TRIE[edge] ||= TAG_AT.push(undefined) - 1;
    state = TRIE[(state << 7) | letter.toUpperCase().charCodeAt(0)] = TRIE[edge];
  }
  TAG_AT[state] = tag;
}
