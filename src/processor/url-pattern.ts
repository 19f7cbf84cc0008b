import { compileOnce } from '../selector/compile-once.js';
import { compileExact } from '../selector/regex.js';

/** A regular expression for URLs. A string is compiled as written: case matters, and Java's spellings work. */
export type UrlPattern = string | RegExp;

const RUN = `[^"'#]*`;
/** An escape, a character class, a `*` with the plain text up to the next one, or a lone `.` or `*`. */
const WILDCARD_TOKEN = /\\.|\[(?:\\.|[^\\\]])*\]|\*([\w/.=&:%-]*)(?=\*)|[.*]/g;

/** Without the flags that make a RegExp remember where it stopped. */
function stateless({ source, flags }: RegExp): RegExp {
  return new RegExp(source, flags.replace(/[gy]/g, ''));
}

const compileText = compileOnce('URL pattern', (pattern) => stateless(compileExact(pattern).regex));

/** A RegExp that finds the pattern anywhere in a URL. */
export function compileUrlPattern(pattern: UrlPattern): RegExp {
  return pattern instanceof RegExp ? stateless(pattern) : compileText(pattern);
}

/** Compiles a regular expression in which `.` is literal, and `*` is any run without quotes or `#`. */
export const compileWildcard = compileOnce('URL pattern', (pattern) => {
  const source = pattern.replace(WILDCARD_TOKEN, (token, between: string | undefined, at: number) => {
    if (between === undefined) return token === '.' ? '\\.' : token === '*' ? RUN : token;
    // The first place that fits will do when another run follows. Trying the others is polynomial on a long link.
    return `(?=(?<run${at}>${RUN}?${between.replaceAll('.', '\\.')}))\\k<run${at}>`;
  });
  // A leading run would otherwise be tried again from every character of a link that does not match.
  return stateless(compileExact(pattern.startsWith('*') ? `^${source}` : source).regex);
});

/** A RegExp that matches only where `regex` covers the whole URL. */
export function anchored({ source, flags }: RegExp): RegExp {
  return new RegExp(`^(?:${source})$`, flags);
}

/** The part of each link in which a pattern is found, once for each such pattern. */
export function matchedParts(links: readonly string[], patterns: readonly RegExp[]): string[] {
  const parts: string[] = [];
  for (const link of links) {
    for (const pattern of patterns) {
      const match = pattern.exec(link);
      if (match) parts.push(match[0]);
    }
  }
  return parts;
}
