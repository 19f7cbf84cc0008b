import { compileOnce } from './compile-once.js';
import { SelectorError } from './errors.js';
import { compileJavaPattern } from './java-pattern.js';

/** A global regular expression, and how many groups it has. */
export interface Pattern {
  regex: RegExp;
  groups: number;
}

function patternOf(regex: RegExp): Pattern {
  return { regex, groups: new RegExp(`|${regex.source}`, regex.flags).exec('')!.length - 1 };
}

/** Compiles a pattern in which case matters and `.` stops at a line end. */
export function compileExact(pattern: string): Pattern {
  return patternOf(compileJavaPattern(pattern, ''));
}

const KIND = 'regular expression';
const exact = compileOnce(KIND, compileExact);
const lenient = compileOnce(KIND, (pattern) => {
  if (pattern === '') throw new Error('it is empty');
  return patternOf(compileJavaPattern(pattern, 'is'));
});
/** A global copy of a caller's RegExp, whose `lastIndex` must stay as it is. */
const copied = compileOnce(KIND, (written) => {
  const end = written.lastIndexOf('/');
  return patternOf(new RegExp(written.slice(1, end), `${written.slice(end + 1).replace('g', '')}g`));
});

export function checkGroup({ groups }: Pattern, group: number, written: string | RegExp): void {
  if (!Number.isInteger(group) || group < 0 || group > groups) {
    throw new SelectorError(`The regular expression "${String(written)}" has no group ${group}; use 0 to ${groups}`);
  }
}

/** The given group of the first `limit` matches in which it takes part. */
export function findGroups({ regex }: Pattern, group: number, text: string, limit: number): string[] {
  const found: string[] = [];
  regex.lastIndex = 0;
  for (let match = regex.exec(text); match !== null; match = regex.exec(text)) {
    if (match[group] !== undefined && found.push(match[group]) >= limit) break;
    if (match[0] === '') regex.lastIndex += (text.codePointAt(regex.lastIndex) ?? 0) > 0xffff ? 2 : 1;
  }
  return found;
}

export function isFound({ regex }: Pattern, text: string): boolean {
  return text.search(regex) >= 0;
}

/** The step behind `Selectable.regex`. */
export function compileRegex(written: string | RegExp, group?: number): (text: string, limit: number) => string[] {
  const pattern = written instanceof RegExp ? copied(String(written)) : lenient(written);
  const wanted = group ?? Math.min(pattern.groups, 1);
  checkGroup(pattern, wanted, written);
  return (text, limit) => findGroups(pattern, wanted, text, limit);
}

/** The step behind `Selectable.replace`. Java's `$0`, `${name}` and `\$` work beside JavaScript's forms. */
export function compileReplace(written: string | RegExp, replacement: string): (text: string) => string {
  const { regex } = written instanceof RegExp ? copied(String(written)) : exact(written);
  const template = replacement.replace(/\\([\\$])|\$\$|\$0|\$\{(\w+)\}/g, (form, escaped?: string, name?: string) => {
    if (name !== undefined) return `$<${name}>`;
    if (escaped === '\\') return escaped;
    return form === '$0' ? '$&' : '$$';
  });
  return (text) => text.replace(regex, template);
}
