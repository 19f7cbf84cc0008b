import { decodeHTMLAttribute } from 'entities/decode';
import { literalText } from './characters.js';

export interface Attribute {
  name: string;
  value: string;
  namespace?: string;
  prefix?: string;
}

const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;
const SLASH = 47;
const EQUALS = 61;
const GREATER = 62;

/** Up to this many names are quicker to compare than to hash. */
const FEW = 16;

/** Where the parts of the attribute last passed by `advance` lie. Shared, so that reading one allocates nothing. */
const span = { name: 0, nameEnd: 0, value: 0, valueEnd: 0 };

/** Whether a character of the source is white space to HTML. */
export function isSpace(code: number): boolean {
  return code <= 32 && (code === 32 || code === 10 || code === 9 || code === 13 || code === 12);
}

/** A tag or attribute name as the standard stores it. */
export function normalName(name: string): string {
  if (!/[A-Z\0]/.test(name)) return name;
  return literalText(name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()));
}

/** Passes one attribute and returns the position after it. If the tag has no more, returns `~position` of its end. */
function advance(source: string, from: number): number {
  const length = source.length;
  let at = from;
  let code = 0;
  while (at < length && (isSpace((code = source.charCodeAt(at))) || code === SLASH)) at++;
  if (at >= length || code === GREATER) return ~at;

  span.name = at++;
  for (; at < length; at++) {
    code = source.charCodeAt(at);
    if (code <= GREATER && (code === EQUALS || code === GREATER || code === SLASH || isSpace(code))) break;
  }
  span.nameEnd = span.value = span.valueEnd = at;
  while (at < length && isSpace((code = source.charCodeAt(at)))) at++;
  if (at >= length || code !== EQUALS) return at;

  at++;
  while (at < length && isSpace((code = source.charCodeAt(at)))) at++;
  if (code === DOUBLE_QUOTE || code === SINGLE_QUOTE) {
    const close = source.indexOf(code === DOUBLE_QUOTE ? '"' : "'", at + 1);
    span.value = at + 1;
    span.valueEnd = close < 0 ? length : close;
    return close < 0 ? length : close + 1;
  }
  span.value = at;
  while (at < length && (code = source.charCodeAt(at)) !== GREATER && !isSpace(code)) at++;
  return (span.valueEnd = at);
}

function passedValue(source: string): string {
  const value = source.slice(span.value, span.valueEnd);
  return /[&\r\0]/.test(value) ? decodeHTMLAttribute(literalText(value)) : value;
}

function passedNameIs(source: string, name: string): boolean {
  if (span.nameEnd - span.name !== name.length) return false;
  for (let i = 0; i < name.length; i++) {
    const code = source.charCodeAt(span.name + i);
    if ((code >= 65 && code <= 90 ? code + 32 : code) !== name.charCodeAt(i)) return false;
  }
  return true;
}

/** The position of the `>` of the tag whose attributes begin at `from`, or the source's length if it has none. */
export function findTagEnd(source: string, from: number): number {
  let at = from;
  while (at >= 0) at = advance(source, at);
  return ~at;
}

/** Whether the tag whose attributes begin at `from` ends in a `/>` that is no part of a value. */
export function isSelfClosing(source: string, from: number): boolean {
  let last = from;
  let at = from;
  while ((at = advance(source, at)) >= 0) last = at;
  return ~at > last && source.charCodeAt(~at - 1) === SLASH;
}

/** The value of one attribute, read without building the others. */
export function findAttribute(source: string, from: number, name: string): string | undefined {
  for (let at = advance(source, from); at >= 0; at = advance(source, at)) {
    if (passedNameIs(source, name)) return passedValue(source);
  }
  return undefined;
}

/** The value of each of several attributes, read in one pass and without building the others. */
export function findAttributes(source: string, from: number, names: readonly string[]): (string | undefined)[] {
  const values = names.map((): string | undefined => undefined);
  for (let at = advance(source, from); at >= 0; at = advance(source, at)) {
    let i = 0;
    while (i < names.length && !passedNameIs(source, names[i])) i++;
    if (i < names.length) values[i] ??= passedValue(source);
  }
  return values;
}

/** Every attribute of the tag. Of two with one name, the first counts. */
export function readAttributes(source: string, from: number): Attribute[] {
  const attributes: Attribute[] = [];
  let names: Set<string> | undefined;
  for (let at = advance(source, from); at >= 0; at = advance(source, at)) {
    const name = normalName(source.slice(span.name, span.nameEnd));
    if (attributes.length === FEW) names ??= new Set(attributes.map((attribute) => attribute.name));
    if (names ? names.has(name) : attributes.some((other) => other.name === name)) continue;
    names?.add(name);
    attributes.push({ name, value: passedValue(source) });
  }
  return attributes;
}
