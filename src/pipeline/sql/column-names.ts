import { hash } from 'node:crypto';
import type { Dialect } from './dialects/dialect.js';

/** Short enough, in UTF-8 and with its hash, for every database. */
const STEM_LENGTH = 18;

/**
 * The column for each of an item's fields. That is the field's own name, or an existing column that differs from it only
 * in case. A name that the database cannot take, or that is spoken for, is shortened and given a hash of itself.
 */
export function columnNamesFor(
  fields: readonly string[],
  existing: ReadonlyMap<string, unknown>,
  reserved: readonly string[],
  dialect: Dialect,
): string[] {
  const isExact = (field: string): boolean => existing.has(field) && !reserved.includes(field);
  if (fields.every(isExact)) return [...fields];
  const byLowerCase = new Map(Array.from(existing.keys(), (name) => [name.toLowerCase(), name]));
  const taken = new Set([...reserved, ...fields.filter(isExact)].map((name) => name.toLowerCase()));
  return fields.map((field) => {
    if (isExact(field)) return field;
    const lower = field.toLowerCase();
    const hashed = hashedName(field);
    const isStorable = /^[^\0\p{Cs}]+$/u.test(field) && dialect.takesName(field);
    if (!isStorable || taken.has(lower) || existing.has(hashed)) return hashed;
    taken.add(lower);
    return byLowerCase.get(lower) ?? field;
  });
}

function hashedName(field: string): string {
  const stem = field.replace(/[^\p{L}\p{N}]|[^\0-\uffff]/gu, '_').slice(0, STEM_LENGTH);
  return `${stem}_${hash('sha256', JSON.stringify(field)).slice(0, 8)}`;
}
