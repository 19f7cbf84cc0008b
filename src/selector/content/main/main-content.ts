import type { Source } from '../../source.js';
import type { Element } from '../../tree/nodes.js';
import { chooseBlocks } from './choose.js';
import { Model } from './model.js';
import { prune } from './prune.js';
import { readPage } from './read-page.js';
import { WEIGHTS } from './weights.js';

let model: Model | undefined;

/** A copy of the page's main content, or undefined if the page has no text. */
export function mainContentOf(source: Source): Element | undefined {
  const page = readPage(source, source.copyOfRoot());
  if (page === undefined) return undefined;
  const chances = (model ??= new Model(WEIGHTS)).judge(page.layout);
  return prune(page.outline, chooseBlocks(page.layout, chances));
}
