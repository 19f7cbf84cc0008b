import { sieveTags } from '../tree/names.js';
import type { Sieve } from '../tree/nodes.js';
import { attributeNameIn, type Expression, type Step } from './syntax.js';

/** What all the matches of a step have, if it takes only elements. */
export function sieveOf({ test, predicates }: Step): Sieve | undefined {
  if (test.kind !== 'name') return undefined;
  return {
    tags: test.name.includes('*') ? undefined : sieveTags([test.name.toLowerCase()]),
    mention: predicates.map(mentionIn).find(Boolean),
  };
}

/** Text that an attribute must hold for the predicate to be true. */
function mentionIn(predicate: Expression): string | undefined {
  if (predicate.kind === 'call') {
    return /^contains$|-with$/.test(predicate.name) ? textSought(predicate.args[0], predicate.args[1]) : undefined;
  }
  if (predicate.kind !== 'binary') return undefined;
  const { operator, left, right } = predicate;
  if (operator === 'and') return mentionIn(left) || mentionIn(right);
  return operator === '=' ? textSought(left, right) : undefined;
}

function textSought(attribute: Expression, text: Expression): string | undefined {
  // The value of `@abs:href` is not written in the page.
  const isWritten = attributeNameIn(attribute)?.includes(':') === false;
  return isWritten && text.kind === 'constant' && typeof text.value === 'string' ? text.value : undefined;
}
