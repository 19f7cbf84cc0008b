// Crawled text must render as that text. Only what a GitHub-flavoured parser could misread is escaped, since people and
// models read the Markdown as it is. What surrounds a text is unknown here, so at its ends the worst is assumed.

const SYNTAX = [
  /[`[\]]/,
  /\\(?![\p{L}\p{N}]| .)/u,
  /(?<! )[*~]|[*~](?! )/,
  /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u,
  /<(?! )/,
  /&(?=#?\w+;)/,
];
/** What turns a bare URL or address into a link. Escapes and markup next to one would become part of that link. */
const AUTOLINK = [/(?<=https?):(?=\/\/)/, /(?<=www)\./, /(?<! )@(?=[\w-]*(?:\.|$))/];

const anyOf = (patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'giu');
const IN_LINK = anyOf(SYNTAX);
const IN_TEXT = anyOf([...SYNTAX, ...AUTOLINK]);
/** Most texts have none of this, and it is far quicker to look for. */
const MAY_BE_SYNTAX = /[`[\]\\*~_<&@]|:\/|[wW]\./;

/** A heading, quotation, list item, rule, or the line under a heading or a table's head. */
const BLOCK_START = /^(?:(?=>|(?:#{1,6}|[-+])(?: |$)|[-=:|][-=:|\s]*$)|\d{1,9}(?=[.)](?: |$)))/;

/** Escapes text that has no line ends. */
export function escapeText(text: string, isInLink: boolean): string {
  return MAY_BE_SYNTAX.test(text) ? text.replace(isInLink ? IN_LINK : IN_TEXT, '\\$&') : text;
}

/** Escapes what would begin a block, in escaped text that begins a line. */
export function escapeLineStart(text: string): string {
  return text.replace(BLOCK_START, '$&\\');
}

/** A URL as it may stand between the round brackets of a link. */
export function escapeUrl(url: string): string {
  if (!/[^!-%'*-;=?-[\]-~]/.test(url)) return url;
  const isBalanced = /^[^()]*\([^()]*\)[^()]*$/.test(url);
  return url
    .replace(/[^!-;=?-~\u0080-\uFFFF]/g, encodeURIComponent)
    .replace(isBalanced ? /\\|&(?=#?\w+;)/g : /[\\()]|&(?=#?\w+;)/g, '\\$&');
}

/** At least `least` backticks, and more than the code has in a row. */
export function fenceFor(code: string, least: number): string {
  let length = least;
  if (code.includes('`')) for (const [run] of code.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return '`'.repeat(length);
}

/** Code that has no line ends. A parser takes one space off each end, if both have one. */
export function codeSpan(code: string): string {
  const fence = fenceFor(code, 1);
  const isPadded = fence.length > 1 || (code.startsWith(' ') && code.endsWith(' ') && /[^ ]/.test(code));
  return isPadded ? `${fence} ${code} ${fence}` : fence + code + fence;
}
