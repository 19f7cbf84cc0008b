import { attributesOf, type Element } from '../../tree/nodes.js';
import { findDate, readDate } from './dates.js';
import type { Declared } from './declared.js';
import { type Nearby, ownLine, shortText, type Surroundings } from './visible.js';

const PUBLISHED_METAS =
  `article:published_time datepublished og:article:published_time og:published_time article:published
  citation_publication_date citation_date dc.date.issued dcterms.issued dcterms.created dc.date.created dc.date dcterms.date
  pubdate publishdate publish_date publish-date published_time published_date publication_date published_at published parsely-pub-date
  sailthru.date datecreated date`.split(/\s+/);
const DATE_LABEL = /date|datum|time|publish|posted|byline|meta|created|author|submitted/i;
const CHANGED = /updated|modified|reviewed/i;
const OTHER_DATE = /edited|joined|member since|registered|founded|expires|ends|valid|deliver/i;
const DATE_IN_PATH = /\/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?:[/-]|$)/;
const LONGEST_LINE = 120;
/** Only a date among this many elements after the headline may overrule a declared one. */
const BYLINE = 15;
/** Dates that are closer than this may be one moment in two time zones. */
const TWO_DAYS = 2 * 86_400_000;

interface ShownDate {
  readonly date: string;
  /** Whether it is said to be that of a change. */
  readonly isChange: boolean;
  /** Whether it is no part of a sentence. */
  readonly isAlone: boolean;
}

/** The dates that are shown near the headline. */
function* shownDates(nearby: Iterable<Nearby>, language: string | undefined): Generator<ShownDate> {
  let previous = '';
  for (const { element, label, isClose } of nearby) {
    const labelBefore = previous;
    previous = label;
    const [time, content, title] = attributesOf(element, ['datetime', 'content', 'title']);
    const value = time ?? (/published|dateCreated/i.test(label) ? (content ?? title) : undefined);
    const line = ownLine(element);
    if (value === undefined && (line.length > LONGEST_LINE || !/\p{Nd}{4}/u.test(line))) continue;
    const date = (value && readDate(value.trim(), language)) || findDate(line, language);
    if (date === undefined) continue;
    const around = shortText(element.parent as Element) ?? '';
    const lead = around.slice(0, Math.max(0, around.indexOf(line))).slice(-20) + line.slice(0, 25);
    const isLabelled =
      value !== undefined || DATE_LABEL.test(label) || DATE_LABEL.test(labelBefore) || /publish|posted/i.test(lead);
    if (OTHER_DATE.test(lead + label) || !(isLabelled || (isClose && line.length < 60))) continue;
    const isChange = (CHANGED.test(lead) || CHANGED.test(label)) && !/publish/i.test(label + line);
    if (isClose || !isChange) yield { date, isChange, isAlone: line.length < 30 && around.length < LONGEST_LINE };
  }
}

/** The declared date of publication, or the one shown, or the one in the URL, or last the byline's "Updated" date. */
export function findPublished(
  declared: Declared,
  nearby: Surroundings,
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
  if (stated !== undefined) {
    // Some software declares the day on which the site was last built, while the byline keeps the true one.
    const [shown] = shownDates(nearby.close.slice(0, BYLINE), language);
    const isEarlier =
      shown?.isAlone && Date.parse(stated.slice(0, 10)) - Date.parse(shown.date.slice(0, 10)) >= TWO_DAYS;
    return isEarlier ? shown.date : stated;
  }
  let changed: string | undefined;
  for (const { date, isChange } of shownDates(nearby.all(), language)) {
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
