import { checkSelector } from '../../selector/check.js';
import type { Selectable } from '../../selector/selectable.js';

/** Selects from a page, or from a part of one. */
export type Pick = (html: Selectable) => Selectable;

/**
 * Compiles `SELECTOR[@attr]` or an XPath expression, as the command line takes them. The result is text: an element's,
 * an attribute's value, or what the expression computes. A bare `@attr` reads the element that is picked from.
 */
export function compilePick(kind: 'css' | 'xpath', expression: string): Pick {
  if (kind === 'xpath') {
    checkSelector('xpath', expression);
    return (html) => html.xpath(expression).allText();
  }
  const [, written = expression, attribute = 'allText'] = /^(.*[^\\]|)@([\w:.-]+)$/s.exec(expression) ?? [];
  const selector = written || ':scope';
  checkSelector('css', selector);
  if (attribute.toLowerCase() === 'markdown') return (html) => html.css(selector).markdown();
  return (html) => html.css(selector, attribute);
}

/** Compiles a selector of elements. No CSS selector starts with a slash or a bracket, so one that does is XPath. */
export function compileMatch(selector: string): Pick {
  const kind = /^\s*[/(]/.test(selector) ? 'xpath' : 'css';
  checkSelector(kind, selector);
  return (html) => html[kind](selector);
}
