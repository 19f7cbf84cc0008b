import { randomUUID } from 'node:crypto';
import { messageOf, SilklineError } from '../../base/errors.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAYBE_UNSAFE = /(?:^|[\s:,[-])\d{16}/;

/** Marks the strings that stand in for large integers. No page can guess it. */
let mark: string | undefined;

function parseExactly(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!MAYBE_UNSAFE.test(text)) return value;
  const prefix = (mark ??= randomUUID());
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${prefix}${token}"` : token,
  );
  return JSON.parse(marked, (_, part: unknown) =>
    typeof part === 'string' && part.startsWith(prefix) ? BigInt(part.slice(prefix.length)) : part,
  );
}

/** Parses JSON, with a bigint for each integer that a number would round. */
export function parseJson(text: string): unknown {
  try {
    return parseExactly(text.startsWith('\uFEFF') ? text.slice(1) : text);
  } catch (cause) {
    const reason = messageOf(cause).replace(/\s+/g, ' ');
    throw new SilklineError('BAD_JSON', `The text is not JSON (${reason}); for JSONP, call removePadding first`, {
      cause,
    });
  }
}

/** The inverse of `parseJson`. */
export function stringifyJson(value: unknown): string {
  const prefix = (mark ??= randomUUID());
  const text = JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? `${prefix}${part}` : part));
  return text.includes(prefix) ? text.replace(new RegExp(`"${prefix}(-?\\d+)"`, 'g'), '$1') : text;
}
