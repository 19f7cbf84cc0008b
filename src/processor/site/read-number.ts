/** Digits with what may stand between them. A space joins only a group of exactly three. */
const NUMERAL = /(?:(?<![\p{L}.,])[.,])?\d+(?:[.,'’]\d+|[ \u00a0\u2009\u202f]\d{3}(?!\d))*/gu;
/** A whole part in groups of three, or of two in India, with one separator throughout. */
const GROUPED = /^[1-9]\d{0,2}(\D)(?:\d{3}(?:\1\d{3})*|(?:\d\d\1)+\d{3})$/;
/** "1,234" and "1.234" are a thousand in one country and a little over one in the next. */
const EITHER = /^[1-9]\d{0,2}[.,]\d{3}$/;
/** Where prices begin with these signs, a comma before three digits marks thousands. */
const COMMA_CURRENCY = /[$£¥￥₹₩]\s?$/;
/** A minus that touches the number or its currency, and is no hyphen. */
const MINUS = /(?:^|[^\p{L}\d])[-−–](?:[A-Z]{0,3}\p{Sc}\s?)?$|\b[A-Z]{0,3}\p{Sc}[-−]$/u;
const MULTIPLIER =
  /^(?:\s?(?:[kKMB]|bn|mn|[Mm]io|[Mm]rd|thousand|[mb]illion\p{L}*|lakhs?|crores?)(?!\p{L})|\s?[千万萬億亿¼-¾⅐-⅞])/u;
/** Fullwidth, Arabic, Persian and Devanagari digits. Each run starts at a multiple of 16, except the last. */
const OTHER_DIGIT = /[０-９٠-٩۰-۹०-९]/g;

/**
 * The one number in a text such as "Price: $1,016.50" or "1.016,50 €". Undefined if the text has no digit, and NaN if it
 * could mean more than one number.
 */
export function readNumber(written: string): number | undefined {
  const text = written
    .replace(OTHER_DIGIT, (digit) => String((digit.charCodeAt(0) - (/[०-९]/.test(digit) ? 6 : 0)) % 16))
    .replace(/[，٬]/g, ',')
    .replace(/[．٫]/g, '.');
  const [match, second] = text.matchAll(NUMERAL);
  if (!match) return undefined;
  const [numeral] = match;
  const before = text.slice(Math.max(0, match.index - 8), match.index);
  const after = text.slice(match.index + numeral.length);
  // Accountants put a loss in brackets, and shops an old price.
  const isBracketed = /\(\p{Sc}$/u.test(before) && after.startsWith(')');
  if (second || isBracketed || MULTIPLIER.test(after)) return NaN;
  if (EITHER.test(numeral) && !(numeral.includes(',') && COMMA_CURRENCY.test(before))) return NaN;
  const size = sizeOf(numeral);
  return size > 0 && MINUS.test(before) ? -size : size;
}

function sizeOf(numeral: string): number {
  const point = GROUPED.test(numeral) ? -1 : Math.max(numeral.lastIndexOf('.'), numeral.lastIndexOf(','));
  const whole = point < 0 ? numeral : numeral.slice(0, point);
  const isWellFormed = /^\d*$/.test(whole) || (GROUPED.test(whole) && (point < 0 || !whole.includes(numeral[point])));
  const size = Number(`${whole.replace(/\D/g, '')}.${point < 0 ? '' : numeral.slice(point + 1)}`);
  return isWellFormed && size <= Number.MAX_SAFE_INTEGER ? size : NaN;
}
