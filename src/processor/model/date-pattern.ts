import type * as Luxon from 'luxon';
import { onFirstUse } from '../../base/on-first-use.js';

const luxon = onFirstUse<typeof Luxon>('luxon');

/** ISO 8601, the same with a space or slashes, and the dates of RSS and HTTP: the forms that have one reading. */
const UNAMBIGUOUS = [
  'yyyy-MM-dd',
  ...['HH:mm:ss', 'HH:mm:ss.S', 'HH:mm'].flatMap((time) => [`yyyy-MM-dd ${time}X`, `yyyy-MM-dd ${time}`]),
  'EEE, d MMM yyyy HH:mm:ss X',
];

/** Java's letters take more spellings than luxon's, so these parts of a text are first brought to one spelling. */
const SPELLINGS: [token: RegExp, written: RegExp, spelling: string][] = [
  [
    /^MMM/,
    /(jan)uary|(feb)ruary|(mar)ch|(apr)il|(ju[nl])[ey]|(aug)ust|(sep)t(?:ember)?|(oct|nov|dec)(?:o|em)ber/i,
    '$1$2$3$4$5$6$7$8',
  ],
  [/^E/, /(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*/i, 'Mon'],
  [/^ ?[XZz]/, / ?(?:GMT|UTC?)(?=[+-])| (?=[+-]\d\d)/i, ''],
  [/^ ?[XZz]/, / ?(?<![a-z])(?:Z|GMT|UTC?)\b/i, '+00'],
];

/** Luxon's token for a run of one Java letter. A number that touches another must have all its digits. */
function tokenOf(run: string, touchesNumber: boolean): string {
  if (/^ ?[XZz]/.test(run)) return 'ZZ';
  if (!/^[a-z]/i.test(run)) return run;
  if (run.startsWith('MMM')) return 'MMM';
  if (/^[MdHhms]/.test(run)) return touchesNumber ? run.slice(0, 2) : run[0];
  const token = { y: run === 'yy' ? run : 'yyyy', a: 'a', S: 'u', E: "'Mon'" }[run[0]];
  if (token) return token;
  throw new Error(`the date pattern letter ${run[0]} is not supported; put plain text in single quotes`);
}

function compilePattern(pattern: string, timeZone: string): (text: string) => Date | undefined {
  const pieces: string[] = pattern.replace(/\s+/g, ' ').match(/ ?([XZz])\1*|([a-zA-Z])\2*|'[^']*'|./gu) ?? [];
  const has = (letter: string): boolean => pieces.some((piece) => piece[0] === letter);
  if (!has('y')) throw new Error(`the date pattern "${pattern}" has no year; use a formatter that supplies one`);
  if (has('h') !== has('a')) throw new Error(`the date pattern "${pattern}" needs h together with a, or else H`);
  const isNumber = (piece = ''): boolean => /^(?:[ydHhmsS]+|MM?)$/.test(piece);
  const tokens = pieces.map((piece, at) => tokenOf(piece, isNumber(pieces[at - 1]) || isNumber(pieces[at + 1])));
  const formats = new Set([tokens.join(''), tokens.map((token) => (token === 'ZZ' ? 'ZZZ' : token)).join('')]);
  const spellings = SPELLINGS.filter(([token]) => pieces.some((piece) => token.test(piece)));
  const { DateTime } = luxon();
  return (written) => {
    const text = spellings.reduce((so, [, from, to]) => so.replace(from, to), written.replace(/\s+/g, ' '));
    for (const format of formats) {
      const { result, zone } = DateTime.fromFormatExplain(text, format, { locale: 'en-US' });
      if (result?.year === undefined) continue;
      // Luxon's two-digit years end at 2060, and its setting for that is shared with the user's program.
      const year = Number(result.year);
      if (year > 1960 && year < 1969 && !text.includes(String(year))) result.year = year + 100;
      const date = DateTime.fromObject(result, { zone: zone ?? timeZone });
      // Luxon takes any offset, and moves a time that does not exist.
      if (!date.isValid || year < 100 || Math.abs(date.offset) >= 15 * 60 || date.hour !== (result.hour ?? date.hour))
        continue;
      // A time that the clocks pass twice is the first of the two.
      return DateTime.min(date, ...date.getPossibleOffsets()).toJSDate();
    }
    return undefined;
  };
}

/** Reads dates by the first of Java's `SimpleDateFormat` patterns that fits. With none, it reads unambiguous forms. */
export function compileDates(patterns: readonly string[], timeZone = 'utc'): (text: string) => Date {
  if (!luxon().Info.normalizeZone(timeZone).isValid) throw new Error(`"${timeZone}" is not an IANA time zone`);
  const parsers = (patterns.length > 0 ? patterns : UNAMBIGUOUS).map((pattern) => compilePattern(pattern, timeZone));
  return (written) => {
    const text =
      patterns.length > 0 ? written : written.replace(/^(\d{4})\/(\d+)\//, '$1-$2-').replace(/(?<=\d)T/i, ' ');
    for (const parse of parsers) {
      const date = parse(text);
      if (date) return date;
    }
    throw new Error(
      patterns.length > 0
        ? `it is not a date of the form ${patterns.join(' or ')}`
        : "it is not an ISO 8601 date; give its pattern, as in @Formatter('dd/MM/yyyy')",
    );
  };
}
