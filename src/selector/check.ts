import { compileCss } from './css/compile-css.js';
import { compileJsonPath } from './json/json-path.js';
import { compileRegex } from './regex.js';
import { compileXPath } from './xpath/xsoup.js';

const COMPILERS = { css: compileCss, xpath: compileXPath, regex: compileRegex, jsonPath: compileJsonPath };

/** Throws the `SelectorError` that using this expression would, so that it can be found before any page is fetched. */
export function checkSelector(kind: keyof typeof COMPILERS, expression: string): void {
  COMPILERS[kind](expression);
}
