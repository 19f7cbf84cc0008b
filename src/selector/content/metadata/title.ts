import { attributeOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { findElements } from '../../tree/walk.js';
import { TextMeasures } from '../main/words.js';
import { elementsNamed } from '../structured-data.js';
import { type Declared, titleTagOf } from './declared.js';
import { shortText } from './visible.js';

const SEPARATOR = /\s+(?:[-–—·•»«/~]|::|--)\s+|\s*[|｜│]\s*|(?<=[\p{sc=Han}！？）》”]) ?[_-](?=\p{sc=Han})/gu;
const HOME = /^(?:(?:https?:)?\/\/(?:www\.)?([^/]+)\/?|\/)$/;
const MOST_HEADINGS = 30;
const MOST_PIECES = 30;
const LONGEST_TITLE = 500;
/** The likeness at which a heading and a title say the same. */
const ALIKE = 0.5;

export type SiteTest = (text: string) => boolean;

function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}

function headingsOf(root: Node, ...names: string[]): Element[] {
  return elementsNamed(root, ...names).slice(0, MOST_HEADINGS);
}

/** The share of the words of `text` that `other` has too. */
function shareIn(text: string, other: string): number {
  const { words } = new TextMeasures().add(text);
  const known = new Set(new TextMeasures().add(other).words);
  return words.filter((word) => known.has(word)).length / (words.length || 1);
}

/** From 0 to 1. A word or two out of a long title is a section's name, and not like it. */
function likenessOf(heading: string, title: string): number {
  const covered = shareIn(title, heading);
  return covered < 0.1 ? 0 : (covered + shareIn(heading, title)) / 2;
}

/** Whether all of a heading is a link to the site's home page. */
function isLogo(heading: Element, host: string): boolean {
  return [heading.parent!, ...childNodes(heading).slice(0, MOST_PIECES)].some((link) => {
    const home = isElement(link) && HOME.exec(attributeOf(link, 'href') ?? '');
    return home && (home[1] ?? host) === host && shortText(link) === shortText(heading);
  });
}

/** Tells whether a text is the site's name, as the page declares it, its logo shows it or its host spells it. */
export function siteTest(root: Node, declared: Declared, url: string | undefined): SiteTest {
  const host = url !== undefined && URL.canParse(url) ? new URL(url).hostname.replace(/^www\./, '') : '';
  const names = [
    ...declared.metas('og:site_name', 'application-name'),
    ...declared.property('publisher'),
    ...headingsOf(root, 'h1').flatMap((heading) => (isLogo(heading, host) && shortText(heading)) || []),
    host,
    ...host.split('.').slice(0, -1),
  ];
  const known = new Set(names.map(lettersOf));
  return (text) => known.has(lettersOf(text));
}

/** A title without the site's name. If it `isSuffixed`, as a tab's title is, its last part is taken for that name. */
function withoutSite(title: string, isSite: SiteTest, isSuffixed: boolean): string {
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
  const [first] = title.split(/ ?(?:[|｜│]|_(?=\p{sc=Han}))/u);
  return / |\p{sc=Han}.{5}/u.test(first) ? first : title;
}

interface Headline {
  readonly element: Element;
  readonly text: string;
  /** From 0 to 1: how like it is to one of the declared titles. */
  readonly likeness: number;
}

/** The `<h1>` that is most like the declared titles, or else a lesser heading that is nearly one of them. */
function findHeadline(root: Node, titles: string[], isSite: SiteTest): Headline | undefined {
  const readings = titles.flatMap(readingsOf);
  const bestOf = (...names: string[]): Headline | undefined =>
    headingsOf(root, ...names)
      .flatMap((element) => {
        const text = shortText(element);
        if (text === undefined || text.length > LONGEST_TITLE || (titles.length > 0 && isSite(text))) return [];
        const likeness = Math.max(0, ...readings.map((title) => likenessOf(text, title)));
        return { element, text, likeness };
      })
      .sort((a, b) => b.likeness - a.likeness)[0];
  const first = bestOf('h1');
  const second = first !== undefined && first.likeness >= ALIKE ? undefined : bestOf('h2', 'h3', 'h4');
  return second !== undefined && second.likeness > 0.9 ? second : first;
}

/** The letters of each text and element within a heading. */
function piecesOf(element: Element): string[] {
  return findElements(element, () => true, MOST_PIECES)
    .flatMap((inner) => [shortText(inner), ...childNodes(inner).map(({ data }) => data)])
    .map((text) => lettersOf(text ?? ''));
}

/** The headline is the title as its author wrote it, unless it is a slogan or has a badge or subtitle run into it. */
function choose({ element, text, likeness }: Headline, titles: string[], isTrusted: boolean): string {
  const shown = lettersOf(text);
  if (titles.some((title) => [title, ...title.split(SEPARATOR)].some((part) => lettersOf(part) === shown))) return text;
  const pieces = piecesOf(element);
  const within = titles.find((title) => pieces.includes(lettersOf(title)) && title.length > 0.3 * text.length);
  return within ?? (isTrusted || likeness >= ALIKE || titles.length === 0 ? text : beforeBar(titles[0]));
}

/** The page's title, and the heading that shows it if there is one. */
export function findTitle(root: Node, declared: Declared, isSite: SiteTest): { title?: string; headline?: Element } {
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
  // A dated article's only `<h1>` is its headline, even if search engines are given other words.
  const isOnly = declared.metas('article:published_time').length > 0 && headingsOf(root, 'h1').length === 1;
  const title = choose(headline, titles, isSiteWide || (isOnly && headline.text.split(' ').length > 3));
  return { title: withoutSite(title, isSite, false), headline: headline.element };
}
