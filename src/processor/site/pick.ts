import { checkSelector } from '../../selector/check.js';
import type { Selectable } from '../../selector/selectable.js';

/** Selects text from a page: an element's text, an attribute's value, or what an XPath expression computes. */
export type Pick = (html: Selectable) => Selectable;

/** Compiles `SELECTOR[@attr]` or an XPath expression, as the command line takes them. */
export function compilePick(kind: 'css' | 'xpath', expression: string): Pick {
  if (kind === 'xpath') {
    checkSelector('xpath', expression);
    return (html) => html.xpath(expression).allText();
  }
  const [, selector = expression, attribute = 'allText'] = /^(.*[^\\])@([\w:.-]+)$/s.exec(expression) ?? [];
  checkSelector('css', selector);
  return (html) => html.css(selector, attribute);
}
