import { inspect } from 'node:util';
import { labelToName } from '@exodus/bytes/encoding.js';
import { messageOf } from '../base/errors.js';
import { UsageError } from './errors.js';

/** The longest delay that a timer can hold, about 24 days. */
export const LONGEST_WAIT = 2 ** 31 - 1;

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** The error for a value that is not what `name` takes. */
export function badValue(name: string, wanted: string, value: unknown): UsageError {
  return new UsageError(`${name} must be ${wanted}, not ${inspect(value, { depth: 0, breakLength: Infinity })}`);
}

export function checkInteger(name: string, value: unknown, least: number, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  throw badValue(name, `a whole number ${range}`, value);
}

export function checkNumber(name: string, value: unknown): number {
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  throw badValue(name, 'a finite number', value);
}

export function checkTime(name: string, value: unknown, least = 0): number {
  if (typeof value === 'number' && value >= least && value <= LONGEST_WAIT) return value;
  throw badValue(name, `a number of milliseconds from ${least} to ${LONGEST_WAIT}`, value);
}

export function checkCharset(label: string): string {
  if (labelToName(label)) return label;
  throw badValue('a charset', 'a name such as utf-8, gbk or windows-1252', label);
}

/** Refuses what would end a header early or add another. The value may be a secret, so it is never shown. */
export function checkHeader(name: string, value: string): void {
  if (!HEADER_NAME.test(name)) throw badValue('a header name', 'letters, digits and hyphens', name);
  if (typeof value !== 'string' || !HEADER_VALUE.test(value)) {
    throw new UsageError(`the value of header ${name} must be one line of Latin-1 text; percent-encode the rest`);
  }
}

export function checkCookie(name: string, value: string): void {
  if (!/^[^\s;=]+$/.test(name)) throw badValue('a cookie name', 'text without spaces, ";" or "="', name);
  checkHeader('Cookie', `${name}=${value}`);
  if (typeof value !== 'string' || value.includes(';')) {
    throw new UsageError(`the value of cookie ${name} must be text without ";"; percent-encode it`);
  }
}

/** Refuses a misspelt option, which would otherwise be ignored. */
export function checkOptionNames(owner: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new UsageError(`${owner} has no option "${unknown}"; it takes ${known.join(', ')}`);
}

/** Catches the usual slip of passing a class where an instance is wanted. */
export function having<T>(component: T, name: string, method: keyof T & string): T {
  if (typeof component?.[method] === 'function') return component;
  throw badValue(name, `an object with a ${method} method`, component);
}

/** Puts a setting's name before whatever `use` finds wrong with its value. */
export function blaming<T>(setting: string, use: () => T): T {
  try {
    return use();
  } catch (cause) {
    throw new UsageError(`${setting}: ${messageOf(cause)}`, { cause });
  }
}
