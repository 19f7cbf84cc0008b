import type { Fields } from '../../core/result-items.js';

/** An item's fields in a form that can cross threads. */
export function packFields(fields: Fields): Fields {
  return mapValues(fields, flatten) as Fields;
}

export function unpackFields(fields: Fields): Fields {
  return mapValues(fields, revive) as Fields;
}

/** A class does not cross threads, so an object that knows its JSON form, such as a URL, crosses as that. */
function flatten(value: object): unknown {
  if (value instanceof Date || ArrayBuffer.isView(value)) return value;
  return 'toJSON' in value && typeof value.toJSON === 'function' ? (value.toJSON() as unknown) : undefined;
}

function revive(value: object): unknown {
  return value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : undefined;
}

/** Replaces each object for which `replace` returns something, within arrays and plain objects. */
function mapValues(value: unknown, replace: (value: object) => unknown, isTop = true): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const replaced = isTop ? undefined : replace(value);
  if (replaced !== undefined) return replaced;
  if (Array.isArray(value)) return value.map((child) => mapValues(child, replace, false));
  if (
    Object.getPrototypeOf(value) !== Object.prototype ||
    Object.values(value).every((child) => typeof child !== 'object')
  ) {
    return value;
  }
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, mapValues(child, replace, false)]));
}
