/** What has been read of a date. */
interface Parts {
  year: number;
  /** From 1. */
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  millisecond: number;
  /** Minutes ahead of UTC, if the text says. */
  offset?: number;
  /** 0 or 12, with a 12-hour clock. */
  halfDay?: number;
}

/** What one run of a pattern letter matches, and what the match says. */
type Token = [source: string, read?: (text: string) => Partial<Parts>];

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const MONTH_NAME = `sept|${MONTHS.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join('|')}`;
const NUMBERS = new Map(Object.entries({ M: 'month', d: 'day', H: 'hour', m: 'minute', s: 'second' }));
const DAY = 86_400_000;

/** ISO 8601, the same with a space or slashes, and the dates of RSS and HTTP: the forms that have one reading. */
const UNAMBIGUOUS = [
  ...["yyyy-MM-dd'T'", 'yyyy-MM-dd ', 'yyyy/MM/dd '].flatMap((date) =>
    ['HH:mm', 'HH:mm:ss', 'HH:mm:ss.S'].flatMap((time) => [date + time, `${date}${time}X`]),
  ),
  'yyyy-MM-dd',
  'yyyy/MM/dd',
  'EEE, d MMM yyyy HH:mm:ss X',
];

function readOffset(text: string): Partial<Parts> {
  const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
  return { offset: (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) };
}

/** A number that touches another must have all its digits, or it is unclear where it ends. */
function tokenOf(run: string, touchesNumber: boolean): Token {
  const digits = touchesNumber ? `\\d{${run.length}}` : '\\d{1,2}';
  if (run.startsWith('MMM')) {
    return [MONTH_NAME, (text) => ({ month: MONTHS.findIndex((name) => name.startsWith(text.toLowerCase())) + 1 })];
  }
  const part = NUMBERS.get(run[0]);
  if (part) return [digits, (text) => ({ [part]: Number(text) })];
  if (run === 'yy') return ['\\d\\d', (text) => ({ year: Number(text) + (Number(text) < 69 ? 2000 : 1900) })];
  if (run[0] === 'y') return ['\\d{4}', (text) => ({ year: Number(text) })];
  if (run[0] === 'h') return [`1[0-2]|0${touchesNumber ? '' : '?'}[1-9]`, (text) => ({ hour: Number(text) % 12 })];
  if (run[0] === 'a') return ['[ap]m', (text) => ({ halfDay: /p/i.test(text) ? 12 : 0 })];
  if (run[0] === 'S') return ['\\d{1,9}', (text) => ({ millisecond: Number(text.padEnd(3, '0').slice(0, 3)) })];
  if (run[0] === 'E') return ['(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*'];
  if (/[XZz]/.test(run)) return [' ?(?:Z|GMT|UTC?|(?:GMT|UTC)?[+-](?:0\\d|1[0-4])(?::?[0-5]\\d)?)', readOffset];
  throw new Error(`the date pattern letter ${run[0]} is not supported; put plain text in single quotes`);
}

function compilePattern(pattern: string): (text: string) => Parts | undefined {
  const pieces = pattern.match(/([a-zA-Z])\1*|'[^']*'|\s+|./gsu) ?? [];
  const has = (letter: string): boolean => pieces.some((piece) => piece[0] === letter);
  if (!has('y')) throw new Error(`the date pattern "${pattern}" has no year; use a formatter that supplies one`);
  if (has('h') !== has('a')) throw new Error(`the date pattern "${pattern}" needs h together with a, or else H`);
  const isNumber = (piece = ''): boolean => /^(?:[ydHhmsS]+|MM?)$/.test(piece);
  const readers: Token[1][] = [];
  const sources = pieces.map((piece, index) => {
    if (/^\s/.test(piece)) return '\\s+';
    if (!/^[a-z]/i.test(piece)) return (piece.replace(/^'(.*)'$/s, '$1') || "'").replace(/[^\w\s]/g, '\\$&');
    const [source, read] = tokenOf(piece, isNumber(pieces[index - 1]) || isNumber(pieces[index + 1]));
    readers.push(read);
    return `(${source})`;
  });
  const regex = new RegExp(`^${sources.join('')}$`, 'i');
  return (text) => {
    const match = regex.exec(text);
    if (!match) return undefined;
    const parts: Parts = { year: 0, month: 1, day: 1, hour: 0, minute: 0, second: 0, millisecond: 0 };
    for (const [index, read] of readers.entries()) Object.assign(parts, read?.(match[index + 1]));
    return parts;
  };
}

/** The time that a clock in UTC would mean by these parts; undefined for a day such as 30 February. */
function clockTime({ year, month, day, hour, minute, second, millisecond, halfDay = 0 }: Parts): number | undefined {
  const date = new Date(Date.UTC(year, month - 1, day, hour + halfDay, minute, second, millisecond));
  const exists = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return exists && minute < 60 && second < 60 ? date.getTime() : undefined;
}

/** Turns a zone's clock time into an instant. A time that the clocks pass twice is the first of the two. */
function compileZone(timeZone: string): (clock: number) => number | undefined {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (time: number): number => (readOffset(format.format(time)).offset ?? 0) * 60_000;
  return (clock) =>
    [clock - offsetAt(clock - DAY), clock - offsetAt(clock + DAY)].find((time) => time + offsetAt(time) === clock);
}

/** Reads dates by the first of Java's `SimpleDateFormat` patterns that fits. With none, it reads unambiguous forms. */
export function compileDates(patterns: readonly string[], timeZone?: string): (text: string) => Date {
  const parsers = (patterns.length > 0 ? patterns : UNAMBIGUOUS).map(compilePattern);
  const inZone = timeZone === undefined ? (clock: number): number => clock : compileZone(timeZone);
  return (text) => {
    for (const parse of parsers) {
      const parts = parse(text);
      const clock = parts && clockTime(parts);
      if (clock === undefined) continue;
      const time = parts?.offset === undefined ? inZone(clock) : clock - parts.offset * 60_000;
      if (time !== undefined) return new Date(time);
    }
    throw new Error(
      patterns.length > 0
        ? `it is not a date of the form ${patterns.join(' or ')}`
        : "it is not an ISO 8601 date; give its pattern, as in @Formatter('dd/MM/yyyy')",
    );
  };
}
