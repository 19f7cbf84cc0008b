import type { Source } from '../../source.js';
import type { Element } from '../../tree/nodes.js';
import { findElements } from '../../tree/walk.js';
import { type Box, outlineOf } from './outline.js';
import { prune } from './prune.js';

const BOILERPLATE = /^(?:nav|aside|footer|button|dialog)$/;

/** A copy of the page's main content, or undefined if the page has no text. */
export function mainContentOf(source: Source): Element | undefined {
  const [root] = findElements(source.root, () => true, 1);
  if (root === undefined) return undefined;
  const outline = outlineOf(root);
  const isMain = ({ element, to }: Box): boolean =>
    to > 0 && (element.name === 'main' || element.attribs.role === 'main');
  const main = outline.boxes.find(isMain) ?? outline.boxes[0];
  const kept = new Uint8Array(outline.blocks.length).fill(1, main.from, main.to);
  for (const { element, from, to } of outline.boxes) if (BOILERPLATE.test(element.name)) kept.fill(0, from, to);
  return prune(outline, kept);
}
