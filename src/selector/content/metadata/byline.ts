import { attributeOf, childNodes } from '../../tree/nodes.js';
import { findDate, readDate } from './dates.js';
import { type Declared, lineOf } from './declared.js';
import { type Nearby, shortText } from './visible.js';

const PUBLISHED_METAS =
  `article:published_time datepublished og:article:published_time og:published_time article:published
  citation_publication_date citation_date dc.date.issued dcterms.issued dcterms.created dc.date.created dc.date dcterms.date
  pubdate publishdate publish_date publish-date published_time published_date publication_date published_at published parsely-pub-date
  sailthru.date datecreated date`.split(/\s+/);
const AUTHOR_METAS = [
  'author',
  'article:author',
  'citation_author',
  'dc.creator',
  'dcterms.creator',
  'parsely-author',
  'byl',
];
const DATE_LABEL = /date|time|publish|posted|byline|meta|created/i;
const CHANGED = /updated|modified|reviewed/i;
const OTHER_DATE = /edited|joined|member since|registered|expires|ends|valid|deliver/i;
const DATE_IN_PATH = /\/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?:[/-]|$)/;
const AUTHOR_LABEL = /author|byline|username/i;
const BY =
  /^(?:(?:written|posted|published|words|story) by|by|author|von|par|por|作者|著者|بقلم)(?:\s*[:：]\s*|\s+|$)/i;
const NOT_A_NAME = /\d{4}|[:?!]|^(?:about|authors?|sign|log|get|view|follow)\b|\bposts?\b/i;
const LONGEST_LINE = 120;

function ownLine({ element }: Nearby): string | undefined {
  return lineOf(
    childNodes(element)
      .map((child) => (child.type === 'text' && child.data!.length < 1000 ? child.data : ' '))
      .join(''),
  );
}

/** The dates that are shown near the headline, and whether each is said to be that of a change. */
function* shownDates(nearby: Nearby[], language: string | undefined): Generator<{ date: string; isChange: boolean }> {
  for (const [place, near] of nearby.entries()) {
    const { element, label, isClose } = near;
    const value =
      attributeOf(element, 'datetime') ?? (/datePublished/.test(label) ? attributeOf(element, 'content') : undefined);
    const line = ownLine(near) ?? '';
    if (value === undefined && (line.length > LONGEST_LINE || !/\p{Nd}/u.test(line))) continue;
    const date = (value && readDate(value.trim(), language)) || findDate(line, language);
    if (date === undefined) continue;
    const around = shortText(element.parent as Nearby['element']) ?? '';
    const lead = around.slice(0, Math.max(0, around.indexOf(line))).slice(-20) + line.slice(0, 25);
    const isLabelled =
      value !== undefined ||
      DATE_LABEL.test(label) ||
      DATE_LABEL.test(nearby[place - 1]?.label ?? '') ||
      /publish|posted/i.test(lead);
    if (OTHER_DATE.test(lead) || !(isLabelled || (isClose && line.length < 60))) continue;
    const isChange = (CHANGED.test(lead) || CHANGED.test(label)) && !/publish/i.test(label + line);
    if (isClose || !isChange) yield { date, isChange };
  }
}

/** The declared date of publication, or the one shown, or the one in the URL, or last the byline's "Updated" date. */
export function findPublished(
  declared: Declared,
  nearby: () => Nearby[],
  url: string | undefined,
  language: string | undefined,
): string | undefined {
  const firstDate = (values: string[]): string | undefined =>
    values.map((value) => readDate(value, language)).find(Boolean);
  const stated = firstDate([
    ...declared.property('datePublished'),
    ...declared.metas(...PUBLISHED_METAS),
    ...declared.property('dateCreated'),
  ]);
  if (stated !== undefined) return stated;
  let changed: string | undefined;
  for (const { date, isChange } of shownDates(nearby(), language)) {
    if (!isChange) return date;
    changed ??= date;
  }
  return (
    firstDate([
      DATE_IN_PATH.exec(url ?? '')
        ?.slice(1)
        .join('-') ?? '',
    ]) ?? changed
  );
}

/** A byline's names, or undefined if it is an address or a sentence. */
function namesIn(byline: string | undefined): string | undefined {
  const names = byline
    ?.slice(0, 1000)
    .replace(BY, '')
    .split(/ ?[|•·]| [–—-] | on (?=\w+ \d|\d)| (?:published|updated|posted)\b/i)[0]
    .replace(/[ ,]$/, '');
  return names && names.length <= LONGEST_LINE && !/^https?:|^\/|^\P{L}*$/u.test(names) ? names : undefined;
}

export function findAuthor(declared: Declared, nearby: () => Nearby[]): string | undefined {
  const stated =
    [...new Set(declared.property('author').flatMap((name) => namesIn(name) ?? []))].join(', ') ||
    declared
      .metas(...AUTHOR_METAS)
      .map(namesIn)
      .find(Boolean);
  if (stated) return stated;
  for (const near of nearby()) {
    const { element, label, isClose } = near;
    const isProfile = element.name === 'a' && /\/authors?\/./.test(attributeOf(element, 'href') ?? '');
    const isSigned = isClose && BY.test(ownLine(near) ?? '');
    if (!isProfile && !isSigned && !AUTHOR_LABEL.test(label)) continue;
    const names = namesIn(shortText(element));
    if (names === undefined || names.split(' ').length > 5 || NOT_A_NAME.test(names)) continue;
    // "By signing up" is a sentence.
    if (!/^\p{Ll}\S* /u.test(names)) return names;
  }
  return undefined;
}
