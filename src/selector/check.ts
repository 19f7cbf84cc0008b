import { compileCss } from './css/compile-css.js';
import { compileRegex } from './regex.js';

const COMPILERS = { css: compileCss, regex: compileRegex };

/** Throws the `SelectorError` that using this expression would, so that it can be found before any page is fetched. */
export function checkSelector(kind: keyof typeof COMPILERS, expression: string): void {
  COMPILERS[kind](expression);
}
