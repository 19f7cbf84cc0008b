import type { Page } from '../../core/page.js';
import { checkSelector } from '../../selector/check.js';
import { PlainText } from '../../selector/plain-text.js';
import type { Selectable } from '../../selector/selectable.js';
import type { Extraction, SelectorStep } from './declarations.js';

/** The selections that an extraction makes, in order. `region` is the match of the class's own `@ExtractBy`. */
export type Finder = (page: Page, region?: Selectable) => Selectable[];

function compileStep({ type, expression, attribute }: SelectorStep): (from: Selectable) => Selectable {
  checkSelector(type, expression);
  return type === 'css' ? (from) => from.css(expression, attribute) : (from) => from[type](expression);
}

function sourceOf({ source }: Extraction, { type }: SelectorStep): (page: Page, region?: Selectable) => Selectable {
  if (source === 'url') return (page) => page.getUrl();
  const whole = (page: Page): Selectable => (type === 'jsonPath' ? page.getJson() : page.getHtml());
  if (source === 'rawText' && type === 'regex') return (page) => new PlainText(page.getRawText());
  return source === 'rawText' || source === 'rawHtml' ? whole : (page, region) => region ?? whole(page);
}

/** Checks an extraction's selectors, and settles all that does not depend on the page. */
export function compileExtraction(extraction: Extraction): Finder {
  const chains = extraction.op === 'or' ? extraction.steps.map((step) => [step]) : [extraction.steps];
  const finders = chains.map((chain) => {
    const source = sourceOf(extraction, chain[0]);
    const steps = chain.map(compileStep);
    return (page: Page, region?: Selectable): Selectable =>
      steps.reduce((from, step) => step(from), source(page, region));
  });
  return (page, region) => finders.map((find) => find(page, region));
}
