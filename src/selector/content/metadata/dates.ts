// any-date-parser would add methods to the global Date, and reads "3 days ago" by today's clock and no Arabic digits.
import { compileOnce } from '../../compile-once.js';

const ISO =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?(?![\d:]| ?[ap]m))?/i;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:$|T|\d{4}(?:\d\d)?$)/;
const SECONDS = /^1\d{9}(?:\d{3})?$/;
const YEAR_FIRST = /(?<![\d.])(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)/;
const YEAR_LAST = /(?<![\d.])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)/;
const DAY_MONTH =
  /(?<!\d)(\d\d?)(?:st|nd|rd|th|er|º|\.)?[ -](?:de |of )?([\p{L}\p{M}]{3,15})\.?[,،]?[ -](?:de )?(\d{4})(?!\d)/gu;
const MONTH_DAY = /(?<!\p{L})(\p{L}{3,15})\.? (\d\d?)(?:st|nd|rd|th)?(?:, ?| )(\d{4})(?!\d)/gu;
const ARABIC_DIGIT = /[\u0660-\u0669\u06F0-\u06F9]/g;

/** The numbers of the months by their lower-case names, in English and in one more language. */
const monthsIn = compileOnce('language', (language) => {
  const months = new Map([['sept', 9]]);
  for (const locale of ['en', language]) {
    // Many languages inflect the month's name when it has a day.
    for (const options of [{ month: 'long' }, { month: 'short' }, { month: 'long', day: 'numeric' }] as const) {
      const format = new Intl.DateTimeFormat(locale, { ...options, calendar: 'gregory', timeZone: 'UTC' });
      for (let month = 1; month <= 12; month++) {
        const name = format.formatToParts(Date.UTC(2000, month - 1, 15)).find(({ type }) => type === 'month');
        if (name !== undefined) months.set(name.value.toLowerCase().replace(/\.$/, ''), month);
      }
    }
  }
  return months;
});

function dayOf(year: number | string, month: number | string | undefined, day: number | string): string | undefined {
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  const isReal = date.getUTCMonth() + 1 === Number(month) && date.getUTCDate() === Number(day);
  // Software writes the years 1 and 9999, and the first day of 1970, where it has no date.
  return isReal && Number(year) > 1000 && Number(year) < 2200 && date.getTime() !== 0
    ? date.toISOString().slice(0, 10)
    : undefined;
}

function offsetOf(zone = ''): string {
  if (!/\d/.test(zone)) return zone && 'Z';
  return `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
}

/** The first date written in a text, as `2024-03-05`. */
export function findDate(written: string, language = 'en'): string | undefined {
  const text = written.normalize('NFKC').replace(ARABIC_DIGIT, (digit) => String(digit.charCodeAt(0) % 16));
  if (!/\d{4}/.test(text)) return undefined;
  const monthOf = (name: string): number | undefined =>
    monthsIn(language.split('-')[0].toLowerCase()).get(name.toLowerCase());
  const found: [at: number, date: string | undefined][] = [];
  for (const { index, 1: day, 2: month, 3: year } of text.matchAll(DAY_MONTH))
    found.push([index, dayOf(year, monthOf(month), day)]);
  for (const { index, 1: month, 2: day, 3: year } of text.matchAll(MONTH_DAY))
    found.push([index, dayOf(year, monthOf(month), day)]);
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst !== null) found.push([yearFirst.index, dayOf(yearFirst[1], yearFirst[2], yearFirst[3])]);
  const yearLast = YEAR_LAST.exec(text);
  if (yearLast !== null) {
    const [, first, separator, second, year] = yearLast;
    const [american, other] = [dayOf(year, first, second), dayOf(year, second, first)];
    found.push([
      yearLast.index,
      separator !== '.' && /^en(?:-US)?$/i.test(language) ? (american ?? other) : (other ?? american),
    ]);
  }
  return found.sort(([a], [b]) => a - b).find(([, date]) => date !== undefined)?.[1];
}

/** A value that is meant as a date, in ISO 8601. A time in that form is kept, in its own offset. */
export function readDate(value: string, language?: string): string | undefined {
  if (SECONDS.test(value)) return new Date(Number(value.slice(0, 10)) * 1000).toISOString().replace('.000', '');
  const parts = ISO.exec(value) ?? COMPACT.exec(value);
  if (parts === null) return findDate(value, language);
  const [, year, month, day, hour, minute, second = '00', zone] = parts;
  const date = dayOf(year, month, day);
  const hasTime = Number(hour) < 24 && Number(minute) < 60 && Number(second) < 60;
  return date && hasTime ? `${date}T${hour.padStart(2, '0')}:${minute}:${second}${offsetOf(zone)}` : date;
}
