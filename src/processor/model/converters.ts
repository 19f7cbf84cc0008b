import { compileDates } from './date-pattern.js';
import type { Format } from './declarations.js';

/** Turns a match into a field's value. It throws the reason if it cannot. */
export type Converter = (text: string) => unknown;

const ADVICE = 'narrow the selector, or convert it with @Formatter({ formatter })';

function toNumber(text: string): number {
  const number = Number(text);
  if (!/^[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) || !Number.isFinite(number)) {
    throw new Error(`it is not a plain number; ${ADVICE}`);
  }
  if (!Number.isSafeInteger(number) && !/[.e]/i.test(text)) {
    throw new Error('a number would lose its last digits; make the field a bigint or a string');
  }
  return number;
}

function toBigInt(text: string): bigint {
  if (/^[+-]?\d+$/.test(text)) return BigInt(text);
  throw new Error(`it is not a plain whole number; ${ADVICE}`);
}

function toBoolean(text: string): boolean {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  throw new Error(`it is neither true nor false; ${ADVICE}`);
}

const BUILT_IN = new Map<unknown, Converter>([
  [Number, toNumber],
  [BigInt, toBigInt],
  [Boolean, toBoolean],
]);

/** The converter for a type. Undefined for a string, which is kept exactly as it was matched. */
export function converterFor(type: unknown, format: Format | undefined): Converter | undefined {
  const { patterns = [], formatter, timeZone } = format ?? {};
  if (formatter) {
    const instance = new formatter();
    if (typeof instance.format !== 'function') throw new Error('its formatter must be a class with a format method');
    instance.initParam?.(patterns);
    return (text) => instance.format(text);
  }
  if (type === Date) return compileDates(patterns, timeZone);
  const convert = BUILT_IN.get(type);
  if (!convert && type !== String) {
    throw new Error(
      'its type is not known to be a string, number, boolean, bigint or Date; annotate it as just one of them and ' +
        'compile with "emitDecoratorMetadata", or add @Formatter({ subClazz }) or @Formatter({ formatter })',
    );
  }
  if (patterns.length > 0 || timeZone !== undefined) {
    throw new Error('the patterns and timeZone of @Formatter are for dates; any other type needs a formatter');
  }
  return convert;
}
