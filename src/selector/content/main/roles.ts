import { setOf } from '../../tree/names.js';
import { attributesOf, childNodes, type Element } from '../../tree/nodes.js';
import { namesIn, wordSet } from './words.js';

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
  /** A link whose address ends in a long name, as that of an article or a product does. */
  slug: 2_097_152,
  date: 4_194_304,
  /** A division of a document, or a note in it. */
  section: 8_388_608,
  /** A list that is named as a menu. */
  menu: 16_777_216,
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
    time: Within.date,
  }).flatMap(([names, kind]) => names.split(' ').map((name) => [name, kind] as const)),
);

/** The id of one of these is made from its text, so `related-functions` or `cookies` says nothing of its role. */
const LINK_TARGETS = setOf('h1 h2 h3 h4 h5 h6 dt a span section');
const TELLING_ATTRIBUTES = ['class', 'href', 'id', 'style', 'role', 'hidden', 'itemprop', 'data-testid'];
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
/** An `<aside>` that belongs to the text around it. */
const NOTE = /note|callout|admonition|warning|caution|\btip\b/i;
const SECTION_NAMES = wordSet(
  'section sect refsect admonition note tip warning caution footnote footnotes reference references reflist',
);
const SECTION =
  /^section\s*$|^(?:div|section) (?:section\s*$|(?:ref)?sect\d)|\s(?:admonition|note|tip|warning|caution|footnotes?|references?|reflist)(?:\s|$)/;
const FIGURE = /^div (?:figure|thumb|wp-caption)(?: |$)/;
const COMMENTS = wordSet('comment comments commentlist');
const PANELS = wordSet(`tab tabs tabpanel panel panels accordion collapse collapsed collapsible answer answers faq faqs
  toggle expand expandable expanded expander`);
const MENUS = wordSet('menu submenu nav navbar navigation');
const CLUTTER = /edit-?section|headerlink|(?:jump|skip)-?link|sr-only|visually-?hidden|screen-?reader/i;
const PERMALINK_SIGN = /^\s*(?:[¶#§\u200B]|🔗)\s*$/u;

/** All that the page's author calls an element: its tag, classes, id and ARIA role. Many elements share one. */
export interface Label {
  readonly text: string;
  /** Its number among the page's labels. */
  readonly index: number;
  /** The hashes of its words. */
  readonly names: readonly number[];
}

/** What an element is for, by its tag and attributes. */
export interface Role {
  readonly label: Label;
  /** The bits of `Within` that it sets. */
  readonly kinds: number;
  /** Whether it is within a line but no part of it: an edit link, a permalink sign, a screen reader's cue. */
  readonly isClutter: boolean;
}

function roleOfLabel(tag: string, text: string, index: number): Role {
  let kinds = tag === 'aside' && NOTE.test(text) ? Within.quote : (KINDS.get(tag) ?? 0);
  const isInline = tag === 'a' || tag === 'span';
  if (text === 'div para') kinds |= Within.paragraph;
  if (FIGURE.test(text)) kinds |= Within.figure;
  const names = namesIn(text);
  if (SECTION_NAMES.sum(names) > 0 && SECTION.test(text)) kinds |= Within.section;
  if (tag === 'ul' && MENUS.sum(names) > 0) kinds |= Within.menu;
  if (!isInline && tag !== 'body' && tag !== 'html') {
    if (COMMENTS.sum(names) > 0 && !/comments-(?:open|closed)/.test(text)) kinds |= Within.comments;
    if (PANELS.sum(names) > 0) kinds |= Within.panel;
  }
  return { label: { text, index, names }, kinds, isClutter: isInline && CLUTTER.test(text) };
}

function joined(first: string, second: string): string {
  return first === '' || second === '' ? first || second : `${first} ${second}`;
}

function kindsOfLink(href: string): number {
  if (href[0] === '#') return Within.link | Within.jump;
  return Within.link | (href.length - href.lastIndexOf('/', href.length - 2) > 25 ? Within.slug : 0);
}

function isPermalink(link: Element): boolean {
  const children = childNodes(link);
  return children.length === 1 && PERMALINK_SIGN.test(children[0].data ?? '');
}

/** Reads the roles of one page's elements, most of which share their labels. */
export class Roles {
  readonly labels: Label[] = [];
  /** By tag, and by the rest of the label. */
  readonly #known = new Map<string, Map<string, Role>>();

  of(element: Element): Role {
    const tag = element.name;
    const [classes = '', href, id = '', style, ariaRole = '', hidden, itemprop = '', testId = ''] = attributesOf(
      element,
      TELLING_ATTRIBUTES,
    );
    let kinds = ariaRole === '' ? 0 : (KINDS.get(ariaRole) ?? 0);
    if (href !== undefined && tag === 'a') kinds |= kindsOfLink(href);
    if (hidden !== undefined || (style !== undefined && HIDING_STYLE.test(style))) kinds |= Within.hidden;
    const isIdTelling = id !== '' && !LINK_TARGETS.has(tag) && !/^(?:sect\d|section)$/.test(classes);
    const others = joined(joined(ariaRole, itemprop), testId);
    const role = this.#ofLabel(tag, joined(joined(classes, isIdTelling ? id : ''), others));
    if (kinds === 0) return role;
    const isHiddenInLine = (kinds & Within.hidden) !== 0 && (tag === 'a' || tag === 'span');
    const isClutter = role.isClutter || isHiddenInLine || ((kinds & Within.jump) !== 0 && isPermalink(element));
    return { label: role.label, kinds: kinds | role.kinds, isClutter };
  }

  #ofLabel(tag: string, rest: string): Role {
    let roles = this.#known.get(tag);
    if (roles === undefined) this.#known.set(tag, (roles = new Map()));
    let role = roles.get(rest);
    if (role === undefined) {
      roles.set(rest, (role = roleOfLabel(tag, joined(tag, rest), this.labels.length)));
      this.labels.push(role.label);
    }
    return role;
  }
}
