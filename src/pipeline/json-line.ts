import type { Fields } from '../core/result-items.js';
import { SilklineError } from '../base/errors.js';
import { Selectable } from '../selector/index.js';

const MAX_NESTING = 500;

/**
 * An item as one line of JSON, with no line end. Nothing is dropped or rounded: a bigint keeps its digits, a Date is
 * ISO 8601, bytes are Base64, a Map is an object, a Set is an array, undefined is null, and NaN and the infinities are
 * their names. What has no such form, like a function or a cycle, throws.
 */
export function toJsonLine(fields: Fields): string {
  for (const name in fields) {
    if (!isJsonScalar(fields[name])) return objectOf(Object.entries(fields), toJson);
  }
  return JSON.stringify(fields);
}

/** One field's value as JSON, by the rules of `toJsonLine`. */
export function toJson(value: unknown, field: string): string {
  return encode(value, field, 0);
}

/** One field's value for a cell that holds text: what JSON would put in quotes is bare. */
export function toText(value: unknown, field: string): string {
  if (typeof value === 'string') return value;
  const json = toJson(value, field);
  return json.startsWith('"') ? (JSON.parse(json) as string) : json;
}

/** The error that fails a page for what one of its fields holds. */
export function badField(field: string, problem: string): SilklineError {
  return new SilklineError('BAD_ITEM', `field ${JSON.stringify(field)} ${problem}`);
}

function isJsonScalar(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || value === null || Number.isFinite(value);
}

function objectOf(entries: [string, unknown][], encodeValue: (value: unknown, name: string) => string): string {
  return `{${entries.map(([name, value]) => `${JSON.stringify(name)}:${encodeValue(value, name)}`).join()}}`;
}

function encode(value: unknown, field: string, nesting: number): string {
  if (isJsonScalar(value)) return JSON.stringify(value);
  if (value === undefined) return 'null';
  if (typeof value === 'number') return `"${value}"`;
  if (typeof value === 'bigint') return String(value);
  if (nesting >= MAX_NESTING) throw badField(field, `holds a cycle, or more than ${MAX_NESTING} levels`);
  const inner = (child: unknown): string => encode(child, field, nesting + 1);
  if (Array.isArray(value) || value instanceof Set) return `[${Array.from(value, inner).join()}]`;
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? '"Invalid Date"' : `"${value.toISOString()}"`;
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`;
  if (value instanceof Selectable) return inner(value.get());
  if (value instanceof Map) {
    const entries = [...value];
    return entries.every(([key]) => typeof key === 'string') ? objectOf(entries, inner) : inner(entries);
  }
  const object = value as { toJSON?: unknown };
  if (typeof object.toJSON === 'function') return inner(object.toJSON());
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind === 'Object') return objectOf(Object.entries(object), inner);
  const advice = kind === 'Promise' ? 'await it' : 'put text, numbers, dates, arrays or objects';
  throw badField(field, `holds a value of type ${kind}, which cannot be stored; ${advice}`);
}
