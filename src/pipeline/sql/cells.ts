import { parseJson } from '../../selector/json/exact-json.js';
import { badField, toJson, toText } from '../json-line.js';
import type { Column, Dialect, Kind } from './dialects/dialect.js';

/** A nested value, as JSON. */
export class Nested {
  constructor(readonly json: string) {}
}

/** A field's value as it was when it was staged. */
export type Cell = null | string | number | boolean | bigint | Date | Buffer | Nested;

export function cellOf(value: unknown, field: string): Cell {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return value;
  if (value == null) return null;
  if (value instanceof Date && value.getUTCFullYear() >= 1000 && value.getUTCFullYear() <= 9999) return new Date(value);
  if (value instanceof Uint8Array) return Buffer.from(value);
  const json = toJson(value, field);
  return /^[[{]/.test(json) ? new Nested(json) : (JSON.parse(json) as Cell);
}

export function jsonOf(cell: Cell, field: string): string {
  return cell instanceof Nested ? cell.json : toJson(cell, field);
}

export function textOf(cell: Cell): string {
  return cell instanceof Nested ? cell.json : toText(cell, '');
}

/** The kind of column that holds both `cell` and what a column of this kind holds. */
export function widened(kind: Kind, cell: Cell, dialect: Dialect): Kind {
  if (cell === null || kind === 'text' || kind === 'json' || kind === 'bytes') return kind;
  const own = kindOf(cell, dialect);
  if (kind === 'empty' || kind === own) return own;
  const isWhole = (typeof cell === 'number' || typeof cell === 'bigint') && Number.isSafeInteger(Number(cell));
  return isWhole && (kind === 'number' || kind === 'integer') ? kind : 'text';
}

function kindOf(cell: NonNullable<Cell>, dialect: Dialect): Kind {
  if (typeof cell === 'number') return Number.isFinite(cell) || dialect.hasNaN ? 'number' : 'text';
  if (typeof cell === 'bigint') return BigInt.asIntN(64, cell) === cell ? 'integer' : 'text';
  if (typeof cell === 'string') return 'text';
  if (typeof cell === 'boolean') return 'boolean';
  return cell instanceof Date ? 'time' : cell instanceof Nested ? 'json' : 'bytes';
}

/** What to send for a cell. Throws where the database would round it without a word. */
export function valueFor(cell: Cell, { name, kind, roundsIntegers }: Column, dialect: Dialect): unknown {
  if (cell === null) return null;
  if (kind === 'text') return dialect.text(typeof cell === 'string' ? cell : textOf(cell));
  if (roundsIntegers && hasHugeInteger(jsonOf(cell, name)))
    throw badField(name, 'holds an integer that is too large for its JSON column; put it as a string');
  if (kind === 'json') return dialect.json(jsonOf(cell, name));
  if (kind === 'bytes') return Buffer.isBuffer(cell) ? cell : Buffer.from(textOf(cell));
  if (cell instanceof Nested)
    return kind === 'array' ? JSON.parse(dialect.json(cell.json), refuseRounded(name)) : cell.json;
  if (wouldRound(cell, kind))
    throw badField(name, `holds ${textOf(cell)}, which its column would round; change the column's type`);
  return typeof cell === 'string' ? dialect.text(cell) : cell;
}

function wouldRound(cell: Cell, kind: Kind): boolean {
  if (kind === 'number') return typeof cell === 'bigint' && !Number.isSafeInteger(Number(cell));
  if (kind !== 'integer') return false;
  if (typeof cell === 'bigint') return cell < -(2n ** 63n) || cell >= 2n ** 64n;
  return (typeof cell === 'number' || typeof cell === 'string') && Math.abs(Number(cell) % 1) > 0;
}

/** Whether JSON has an integer that neither 64 bits nor a double would keep. */
function hasHugeInteger(json: string): boolean {
  if (!/\d{19}/.test(json)) return false;
  const isHuge = (part: unknown): boolean =>
    typeof part === 'bigint'
      ? String(Number(part)) !== String(part) && wouldRound(part, 'integer')
      : typeof part === 'object' && part !== null && Object.values(part).some(isHuge);
  return isHuge(parseJson(json));
}

function refuseRounded(field: string): (key: string, value: unknown) => unknown {
  return (_, value) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
    throw badField(field, 'holds an integer that is too large for an array; put it as a string');
  };
}
