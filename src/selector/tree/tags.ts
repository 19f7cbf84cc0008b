import { html } from 'parse5';
import { setOf } from './names.js';
import {
  ANCHOR,
  BODY,
  BUTTON,
  DEFINITION,
  FORM,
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
  SELECT,
  SVG,
  TABLE,
  TEXT_ONLY,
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
  /** What the tag is within an `<svg>`, if that differs. */
  readonly inSvg: Tag | undefined;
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
const SHAPE: Rule = { modes: SVG, isSvg: true };
const LABEL: Rule = { ...SHAPE, unless: UNSETTLED, adds: TEXT_ONLY };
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
    form: { modes: BODY, unless: PARAGRAPH | FORM, adds: FORM },
    select: { ...INLINE, adds: SELECT },
    option: { modes: SELECT, adds: TEXT_ONLY },
    iframe: { modes: BODY, content: 'raw' },
    table: { ...BLOCK, adds: TABLE },
    'tbody tfoot thead': { modes: TABLE, adds: SECTION },
    tr: { modes: SECTION, adds: ROW },
    'td th': { modes: ROW, adds: BODY | ONE_FORMAT },
    source: { modes: BODY, isVoid: true },
    'base link meta': { modes: BODY | HEAD, isVoid: true },
    title: { modes: BODY | HEAD, content: 'escapable' },
    'noscript style': { modes: BODY | HEAD, content: 'raw' },
    script: { modes: BODY | HEAD, content: 'script' },
    svg: { modes: BODY | SVG, unless: UNSETTLED, adds: SVG, isSvg: true },
    'circle clippath defs ellipse g line mask path polygon polyline rect stop symbol text use': INLINE,
  }).flatMap(([names, rule]) => [...setOf(names)].map((name) => [name, rule] as const)),
);

/** These, and the tags that HTML does not know, are SVG's own within an `<svg>`. */
const RULES_IN_SVG = new Map(Object.entries({ a: SHAPE, image: SHAPE, style: SHAPE, desc: LABEL, title: LABEL }));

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
  // parse5 knows `foreignObject` only by that spelling.
  const isUnknown = id === html.TAG_ID.UNKNOWN && name !== 'foreignobject';
  const ruleInSvg = isUnknown ? SHAPE : RULES_IN_SVG.get(name);
  const rule = RULES.get(name) ?? (isUnknown ? INLINE : FULL_RULES);
  return tagOf(name, number, rule, ruleInSvg && tagOf(name, number, ruleInSvg));
}

function tagOf(name: string, number: number, rule: Rule, inSvg?: Tag): Tag {
  const id = html.getTagID(name);
  const { modes, unless = 0, adds = 0, content = 'markup', isVoid = false, isSvg = false } = rule;
  const replaced = (adds & ~ONE_FORMAT) | (adds & MODES ? MODES : 0);
  const keeps = ~(hiddenBy(name, id) | replaced);
  return { name, number, id, blockedBy: (MODES & ~modes) | unless, keeps, adds, content, isVoid, isSvg, inSvg };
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
