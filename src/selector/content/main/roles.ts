import { setOf } from '../../tree/names.js';
import { attributeOf, childNodes, type Element } from '../../tree/nodes.js';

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
const NAMING_ATTRIBUTES = ['role', 'itemprop', 'data-testid'];
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
/** An `<aside>` that belongs to the text around it. */
const NOTE = /note|callout|admonition|warning|caution|\btip\b/i;
const SECTION =
  /^section\s*$|^(?:div|section) (?:section\s*$|(?:ref)?sect\d)|\s(?:admonition|note|tip|warning|caution|footnotes?|references?|reflist)(?:\s|$)/;
const COMMENTS = /[\s_-]comment(?:s|list)?(?![a-z])(?!s-(?:open|closed))/i;
const PANEL = /\btabs?\b|panel|accordion|collaps|answer|faq|toggle|expand/i;
const CLUTTER = /edit-?section|headerlink|(?:jump|skip)-?link|sr-only|visually-?hidden|screen-?reader/i;
const PERMALINK_SIGN = /^\s*(?:[¶#§\u200B]|🔗)\s*$/u;

/** All that the page's author calls an element: its tag, classes, id and role. */
export function labelOf(element: Element): string {
  const classes = attributeOf(element, 'class') ?? '';
  let label = `${element.name} ${classes}`;
  if (!LINK_TARGETS.has(element.name) && !/^(?:sect\d|section)$/.test(classes))
    label += ` ${attributeOf(element, 'id') ?? ''}`;
  for (const attribute of NAMING_ATTRIBUTES) {
    const value = attributeOf(element, attribute);
    if (value !== undefined) label += ` ${value}`;
  }
  return label;
}

/** The bits of `Within` that an element sets. */
export function kindsOf(element: Element, label: string): number {
  const { name } = element;
  let kinds = name === 'aside' && NOTE.test(label) ? Within.quote : (KINDS.get(name) ?? 0);
  if (SECTION.test(label)) kinds |= Within.section;
  kinds |= KINDS.get(attributeOf(element, 'role') ?? '') ?? 0;
  if (attributeOf(element, 'hidden') !== undefined || HIDING_STYLE.test(attributeOf(element, 'style') ?? '')) {
    kinds |= Within.hidden;
  }
  const href = name === 'a' ? attributeOf(element, 'href') : undefined;
  if (href !== undefined) return kinds | Within.link | (href.startsWith('#') ? Within.jump : 0);
  if (name === 'span' || name === 'body' || name === 'html') return kinds;
  return kinds | (COMMENTS.test(label) ? Within.comments : 0) | (PANEL.test(label) ? Within.panel : 0);
}

/** Whether an element within a line is no part of the line: an edit link, a permalink sign, a screen reader's cue. */
export function isClutter(element: Element, label: string, kinds: number): boolean {
  if (element.name !== 'a' && element.name !== 'span') return false;
  if (kinds & Within.hidden || CLUTTER.test(label)) return true;
  const children = childNodes(element);
  return (kinds & Within.jump) !== 0 && children.length === 1 && PERMALINK_SIGN.test(children[0].data ?? '');
}
