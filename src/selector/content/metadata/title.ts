import { childNodes, type Element, type Node } from '../../tree/nodes.js';
import { findElements } from '../../tree/walk.js';
import { TextMeasures } from '../main/words.js';
import { elementsNamed } from '../structured-data.js';
import { type Declared, titleTagOf } from './declared.js';
import { shortText } from './visible.js';

const SEPARATOR = /\s+(?:[-–—·•»«/~]|::|--)\s+|\s*[|｜]\s*|(?<=\p{sc=Han})[_-](?=\p{sc=Han})/gu;
const MOST_HEADINGS = 30;
const MOST_PIECES = 30;
const LONGEST_TITLE = 500;
/** The likeness at which a heading and a title say the same. */
const ALIKE = 0.5;

function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}

/** The share of the words of `text` that `other` has too. */
function shareIn(text: string, other: string): number {
  const { words } = new TextMeasures().add(text);
  const known = new Set(new TextMeasures().add(other).words);
  return words.filter((word) => known.has(word)).length / (words.length || 1);
}

/** Tells whether a text is the site's name, as the page declares it or as its host spells it. */
function siteTest(declared: Declared, url: string | undefined): (text: string) => boolean {
  const host = url !== undefined && URL.canParse(url) ? new URL(url).hostname.replace(/^www\./, '') : '';
  const names = [
    ...declared.metas('og:site_name', 'application-name'),
    ...declared.property('publisher'),
    host,
    ...host.split('.').slice(0, -1),
  ];
  const known = new Set(names.map(lettersOf));
  return (text) => known.has(lettersOf(text));
}

/** A title without the site's name. If it `isSuffixed`, as a tab's title is, its last part is taken for that name. */
function withoutSite(title: string, isSite: (text: string) => boolean, isSuffixed: boolean): string {
  const cuts = [...title.matchAll(SEPARATOR)];
  if (cuts.length === 0) return title;
  const parts = title.split(SEPARATOR);
  const named = parts.findLastIndex(isSite);
  if (named > 0) return title.slice(0, cuts[named - 1].index);
  if (named === 0) return title.slice(cuts[0].index + cuts[0][0].length) || title;
  return (isSuffixed && title.slice(0, cuts.at(-1)!.index)) || title;
}

/** A title, and each of its parts that is long enough to be the page's name and not a section's or a label. */
function readingsOf(title: string): string[] {
  return [title, ...title.split(SEPARATOR).filter((part, i) => i === 0 || 2 * part.length > title.length)];
}

/** What follows a bar in a title is a section or a slogan, unless a mere word comes before it. */
function beforeBar(title: string): string {
  const [first] = title.split(/ ?[|｜]/);
  return first.includes(' ') ? first : title;
}

interface Headline {
  readonly element: Element;
  readonly text: string;
  /** From 0 to 1: how like it is to one of the declared titles. */
  readonly likeness: number;
}

/** The `<h1>` that is most like the declared titles, or else an `<h2>` or `<h3>` that is nearly one of them. */
function findHeadline(root: Node, titles: string[], isSite: (text: string) => boolean): Headline | undefined {
  const readings = titles.flatMap(readingsOf);
  const bestOf = (...names: string[]): Headline | undefined =>
    elementsNamed(root, ...names)
      .slice(0, MOST_HEADINGS)
      .flatMap((element) => {
        const text = shortText(element);
        if (text === undefined || text.length > LONGEST_TITLE || (titles.length > 0 && isSite(text))) return [];
        const likeness = Math.max(0, ...readings.map((title) => (shareIn(text, title) + shareIn(title, text)) / 2));
        return { element, text, likeness };
      })
      .sort((a, b) => b.likeness - a.likeness)[0];
  const first = bestOf('h1');
  const second = first !== undefined && first.likeness >= ALIKE ? undefined : bestOf('h2', 'h3');
  return second !== undefined && second.likeness > 0.9 ? second : first;
}

/** The letters of each text and element within a heading. */
function piecesOf(element: Element): string[] {
  return findElements(element, () => true, MOST_PIECES)
    .flatMap((inner) => [shortText(inner), ...childNodes(inner).map(({ data }) => data)])
    .map((text) => lettersOf(text ?? ''));
}

/** The headline is the title as its author wrote it, unless it is a slogan or has a badge or subtitle run into it. */
function choose({ element, text, likeness }: Headline, titles: string[]): string {
  const shown = lettersOf(text);
  if (titles.some((title) => [title, ...title.split(SEPARATOR)].some((part) => lettersOf(part) === shown))) return text;
  const pieces = piecesOf(element);
  const within = titles.find((title) => pieces.includes(lettersOf(title)) && title.length > 0.3 * text.length);
  return within ?? (likeness >= ALIKE || titles.length === 0 ? text : beforeBar(titles[0]));
}

/** The page's title, and the heading that shows it if there is one. */
export function findTitle(
  root: Node,
  declared: Declared,
  url: string | undefined,
): { title?: string; headline?: Element } {
  const isSite = siteTest(declared, url);
  const tabTitle = titleTagOf(root);
  const stated = [...declared.metas('og:title', 'twitter:title'), ...declared.property('headline'), tabTitle].flatMap(
    (title) => (title === undefined ? [] : withoutSite(title.slice(0, LONGEST_TITLE), isSite, title === tabTitle)),
  );
  const titles = stated.filter((title) => !isSite(title));
  const headline = findHeadline(root, titles, isSite);
  if (headline === undefined) return { title: titles.length > 0 ? beforeBar(titles[0]) : stated[0] };
  // A lone tab title that opens with the site's name is often the same on every page.
  const isSiteWide =
    stated.length === 1 &&
    tabTitle !== undefined &&
    isSite(tabTitle.split(SEPARATOR)[0]) &&
    headline.text.split(' ').length > 2;
  const title = isSiteWide && headline.likeness < ALIKE ? headline.text : choose(headline, titles);
  return { title: withoutSite(title, isSite, false), headline: headline.element };
}
