import type { AttributeSelector, Selector, TagSelector } from 'css-what';
import { prefilterTags } from '../tree/names.js';
import type { Prefilter } from '../tree/nodes.js';
import { requiredTextIn, qualifiedName } from './attribute-test.js';

/** What every match of a list of selectors has, by the last compound of each. */
export function prefilterOf(compounds: Selector[][]): Prefilter {
  const tags = compounds.map((tokens) => ofType<TagSelector>(tokens, 'tag').find(({ namespace }) => namespace !== '*'));
  const texts = compounds.length === 1 ? ofType<AttributeSelector>(compounds[0], 'attribute').map(requiredTextIn) : [];
  return {
    tags: tags.every((tag) => tag !== undefined)
      ? prefilterTags(tags.map((tag) => qualifiedName(tag).lower))
      : undefined,
    attributeText: texts.find(Boolean),
  };
}

function ofType<Token extends Selector>(tokens: Selector[], type: `${Token['type']}`): Token[] {
  return tokens.filter((token): token is Token => (token.type as string) === type);
}
