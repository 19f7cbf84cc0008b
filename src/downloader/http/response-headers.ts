import type { ResponseHeaders } from '../../core/page.js';
import { withoutTrailingBlanks } from '../../core/web/latin1.js';

const REMEMBERED = 64;

/** The names and values of the last answer, as they came and as they were read. A server's answers mostly repeat them. */
const lastRaw: string[] = [];
const lastRead: string[] = [];

/** Reads undici's list of names and values. Values are Latin-1, as in Node's own client, so that no byte is lost. */
export function headersOf(raw: Buffer[]): ResponseHeaders {
  const headers: Record<string, string | string[]> = {};
  for (let i = 0; i < raw.length; i += 2) {
    const name = read(raw, i);
    const value = read(raw, i + 1);
    const earlier = Object.hasOwn(headers, name) ? headers[name] : undefined;
    if (Array.isArray(earlier)) earlier.push(value);
    else headers[name] = earlier === undefined ? value : [earlier, value];
  }
  return headers;
}

function read(raw: Buffer[], index: number): string {
  const place = index % REMEMBERED;
  if (place === lastRaw.length || !spells(raw[index], lastRaw[place])) {
    const text = (lastRaw[place] = raw[index].toString('latin1'));
    lastRead[place] = index % 2 === 0 ? text.toLowerCase() : withoutTrailingBlanks(text);
  }
  return lastRead[place];
}

function spells(bytes: Buffer, text: string): boolean {
  if (bytes.length !== text.length) return false;
  for (let i = 0; i < text.length; i++) if (bytes[i] !== text.charCodeAt(i)) return false;
  return true;
}
