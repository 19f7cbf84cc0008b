// Xsoup lets the value in a test of an attribute go unquoted, and has the operators `^=`, `$=` and `*=`.

const ATTRIBUTE = String.raw`(?<attribute>@[\p{L}_][\p{L}\p{N}_.:-]*)`;
const END = String.raw`(?=\s*[\])]|\s+(?:and|or)[\s(@])`;
/** A value that starts at `.` or `..`, or has an axis, a call or an attribute, is meant as an expression. */
const UNQUOTED = String.raw`(?!\.\.?[\s/\])]|\s)(?:(?!::)[^"'@()[\]])+?`;
const VALUE = String.raw`(?:(?<quoted>"[^"]*"|'[^']*')|(?<unquoted>${UNQUOTED}))`;
const COMPARISON = new RegExp(String.raw`${ATTRIBUTE}\s*(?<operator>[!~^$*]?=)\s*${VALUE}${END}`, 'uy');
const CALL = new RegExp(
  String.raw`(?<operator>contains|starts-with|ends-with)\(\s*${ATTRIBUTE}\s*,\s*${VALUE}\s*\)${END}`,
  'uy',
);
const FUNCTION_OF: Record<string, string> = { '^=': 'starts-with', '$=': 'ends-with', '*=': 'contains' };

/**
 * The test that begins at `index`, rewritten in standard XPath, and where it ends. An unquoted value is text. Where it
 * is an expression too, as `name` is in `[@id=name]`, the test also holds if it does by the standard.
 */
export function xsoupTestAt(
  text: string,
  index: number,
  isExpression: (value: string) => boolean,
): { standard: string; end: number } | undefined {
  COMPARISON.lastIndex = CALL.lastIndex = index;
  const match = COMPARISON.exec(text) ?? CALL.exec(text);
  if (match === null) return undefined;
  const { attribute, operator, quoted, unquoted } = match.groups!;
  if (quoted !== undefined && !(operator in FUNCTION_OF)) return undefined;
  const name = FUNCTION_OF[operator] ?? (operator.endsWith('=') ? undefined : operator);
  const value = quoted ?? `'${unquoted}'`;
  let standard = name === undefined ? `${attribute}${operator}${value}` : `${name}(${attribute}, ${value})`;
  if (unquoted !== undefined && isExpression(unquoted)) {
    if (operator === '=') standard += ` or ${attribute}=${unquoted}`;
    else if (operator === '!=') standard += ` and not(${attribute}=${unquoted})`;
    else if (name === operator) standard += ` or string(${unquoted}) and ${name}(${attribute}, ${unquoted})`;
  }
  return { standard, end: index + match[0].length };
}
