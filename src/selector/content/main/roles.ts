import { setOf } from '../../tree/names.js';
import { childNodes, type Element } from '../../tree/nodes.js';
import { namesIn } from './words.js';

/** The kinds of element that a box may be or lie in, each as a bit. */
export const Within = {
  main: 1,
  article: 2,
  navigation: 4,
  header: 8,
  footer: 16,
  aside: 32,
  form: 64,
  button: 128,
  item: 256,
  table: 512,
  figure: 1024,
  code: 2048,
  heading: 4096,
  paragraph: 8192,
  emphasis: 16_384,
  quote: 32_768,
  hidden: 65_536,
  link: 131_072,
  /** A link to a place in the same page. */
  jump: 262_144,
  comments: 524_288,
  /** A tab or a fold, which the reader can open. */
  panel: 1_048_576,
  /** A division of a document, or a note in it. */
  section: 2_097_152,
} as const;

/** By tag name and by ARIA role. */
const KINDS = new Map(
  Object.entries({
    main: Within.main,
    article: Within.article,
    'nav navigation menu menubar search': Within.navigation,
    'header banner': Within.header,
    'footer contentinfo': Within.footer,
    'aside complementary dialog alertdialog': Within.aside,
    form: Within.form,
    'button label': Within.button,
    'li dd dt': Within.item,
    table: Within.table,
    'figure math': Within.figure,
    'pre code': Within.code,
    'h1 h2 h3 h4 h5 h6 summary': Within.heading,
    p: Within.paragraph,
    'em i small': Within.emphasis,
    blockquote: Within.quote,
  }).flatMap(([names, kind]) => names.split(' ').map((name) => [name, kind] as const)),
);

/** The id of one of these is made from its text, so `related-functions` or `cookies` says nothing of its role. */
const LINK_TARGETS = setOf('h1 h2 h3 h4 h5 h6 dt a span section');
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
/** An `<aside>` that belongs to the text around it. */
const NOTE = /note|callout|admonition|warning|caution|\btip\b/i;
const SECTION =
  /^section\s*$|^(?:div|section) (?:section\s*$|(?:ref)?sect\d)|\s(?:admonition|note|tip|warning|caution|footnotes?|references?|reflist)(?:\s|$)/;
const COMMENTS = /[\s_-]comment(?:s|list)?(?![a-z])(?!s-(?:open|closed))/i;
const PANEL = /\btabs?\b|panel|accordion|collaps|answer|faq|toggle|expand/i;
const CLUTTER = /edit-?section|headerlink|(?:jump|skip)-?link|sr-only|visually-?hidden|screen-?reader/i;
const PERMALINK_SIGN = /^\s*(?:[¶#§\u200B]|🔗)\s*$/u;

/** What an element is for, by its tag and attributes. */
export interface Role {
  /** All that the page's author calls it: its tag, classes, id and ARIA role. */
  readonly label: string;
  /** The hashes of the words in the label. */
  readonly names: readonly number[];
  /** The bits of `Within` that it sets. */
  readonly kinds: number;
  /** Whether it is within a line but no part of it: an edit link, a permalink sign, a screen reader's cue. */
  readonly isClutter: boolean;
}

function roleOfLabel(tag: string, label: string): Role {
  let kinds = tag === 'aside' && NOTE.test(label) ? Within.quote : (KINDS.get(tag) ?? 0);
  const isInline = tag === 'a' || tag === 'span';
  if (SECTION.test(label)) kinds |= Within.section;
  if (!isInline && tag !== 'body' && tag !== 'html') {
    kinds |= (COMMENTS.test(label) ? Within.comments : 0) | (PANEL.test(label) ? Within.panel : 0);
  }
  return { label, names: namesIn(label), kinds, isClutter: isInline && CLUTTER.test(label) };
}

function isPermalink(link: Element): boolean {
  const children = childNodes(link);
  return children.length === 1 && PERMALINK_SIGN.test(children[0].data ?? '');
}

/** Reads the roles of one page's elements, most of which share their labels. */
export class Roles {
  readonly #byLabel = new Map<string, Role>();

  of(element: Element): Role {
    const tag = element.name;
    let [classes, id, others] = ['', '', ''];
    let kinds = 0;
    for (const { name, value } of element.attributes) {
      if (name === 'class') classes = ` ${value}`;
      else if (name === 'id') id = ` ${value}`;
      else if (name === 'href' && tag === 'a') kinds |= Within.link | (value.startsWith('#') ? Within.jump : 0);
      else if (name === 'hidden' || (name === 'style' && HIDING_STYLE.test(value))) kinds |= Within.hidden;
      else if (name === 'role' || name === 'itemprop' || name === 'data-testid') {
        others += ` ${value}`;
        if (name === 'role') kinds |= KINDS.get(value) ?? 0;
      }
    }
    if (id !== '' && (LINK_TARGETS.has(tag) || /^ (?:sect\d|section)$/.test(classes))) id = '';
    const label = tag + classes + id + others;
    let role = this.#byLabel.get(label);
    if (role === undefined) this.#byLabel.set(label, (role = roleOfLabel(tag, label)));
    if (kinds === 0) return role;
    const isHiddenInLine = (kinds & Within.hidden) !== 0 && (tag === 'a' || tag === 'span');
    const isClutter = role.isClutter || isHiddenInLine || ((kinds & Within.jump) !== 0 && isPermalink(element));
    return { label, names: role.names, kinds: kinds | role.kinds, isClutter };
  }
}
