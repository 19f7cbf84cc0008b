import { prefilterTags } from '../tree/names.js';
import type { Prefilter } from '../tree/nodes.js';
import { trimSpace } from '../tree/text.js';
import { attributeNameIn, type Expression, type LocationStep } from './syntax.js';

/** What all the matches of a step have, if it takes only elements. */
export function prefilterOf({ test, predicates }: LocationStep): Prefilter | undefined {
  if (test.kind !== 'name') return undefined;
  return {
    tags: test.name.includes('*') ? undefined : prefilterTags([test.name.toLowerCase()]),
    attributeText: predicates.map(requiredTextIn).find(Boolean),
  };
}

/** Text that an attribute must hold for the predicate to be true. */
function requiredTextIn(predicate: Expression): string | undefined {
  if (predicate.kind === 'call') {
    return /^contains$|-with$/.test(predicate.name) ? textSought(predicate.args[0], predicate.args[1]) : undefined;
  }
  if (predicate.kind !== 'binary') return undefined;
  const { operator, left, right } = predicate;
  if (operator === 'and') return requiredTextIn(left) || requiredTextIn(right);
  return operator === '=' ? textSought(left, right) : undefined;
}

function textSought(attribute: Expression, text: Expression): string | undefined {
  // The value of `@abs:href` is not written in the page.
  const isWritten = attributeNameIn(attribute)?.includes(':') === false;
  return isWritten && text.kind === 'constant' && typeof text.value === 'string' ? trimSpace(text.value) : undefined;
}
