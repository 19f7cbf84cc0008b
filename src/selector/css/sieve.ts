import type { AttributeSelector, Selector, TagSelector } from 'css-what';
import { sieveTags } from '../tree/names.js';
import type { Sieve } from '../tree/nodes.js';
import { mentionIn, qualifiedName } from './attribute-test.js';

/** What every match of a list of selectors has, by the last compound of each. */
export function sieveOf(compounds: Selector[][]): Sieve {
  const tags = compounds.map((tokens) => ofType<TagSelector>(tokens, 'tag').find(({ namespace }) => namespace !== '*'));
  const mentions = compounds.length === 1 ? ofType<AttributeSelector>(compounds[0], 'attribute').map(mentionIn) : [];
  return {
    tags: tags.every((tag) => tag !== undefined) ? sieveTags(tags.map((tag) => qualifiedName(tag).lower)) : undefined,
    mention: mentions.find(Boolean),
  };
}

function ofType<Token extends Selector>(tokens: Selector[], type: `${Token['type']}`): Token[] {
  return tokens.filter((token): token is Token => (token.type as string) === type);
}
