import { Source } from '../../source.js';
import type { Node } from '../../tree/nodes.js';
import { textContent } from '../../tree/text.js';
import { findElements } from '../../tree/walk.js';
import { Declared, titleTagOf } from '../metadata/declared.js';
import { elementsNamed } from '../structured-data.js';
import { Layout, type Summary } from './layout.js';
import { type Outline, outlineOf } from './outline.js';
import { TextMeasures, WordTable } from './words.js';

/** A page with less text than this may be an empty frame for its scripts to fill. */
const SPARSE = 1000;
/** A `<noscript>` with less text than this only asks for scripts to be turned on. */
const NOTICE = 250;

function outlineOfDocument(root: Node, { url }: Source): Outline | undefined {
  const [element] = findElements(root, () => true, 1);
  return element && outlineOf(element, url);
}

function sizeOf(outline: Outline | undefined): number {
  return outline?.blocks.reduce((sum, { size }) => sum + size, 0) ?? 0;
}

/** The outline of the page or, if its text is nearly all in `<noscript>`, of that. */
function visibleOutline(source: Source, root: Node): Outline | undefined {
  const outline = outlineOfDocument(root, source);
  const size = sizeOf(outline);
  const fallback = size < SPARSE ? elementsNamed(source.root, 'noscript').map(textContent).join('') : '';
  if (fallback.length < NOTICE) return outline;
  const unscripted = outlineOfDocument(Source.ofFragment(fallback, source).copyOfRoot(), source);
  return sizeOf(unscripted) > Math.max(NOTICE, 2 * size) ? unscripted : outline;
}

function wordsOf(text = ''): WordTable {
  return new WordTable(new TextMeasures().add(text).words.map((word) => [word, 1]));
}

function summaryOf(root: Node): Summary {
  const declared = new Declared(root);
  const types = [...declared.types, ...declared.metas('og:type')].join();
  return {
    title: wordsOf(titleTagOf(root)),
    description: wordsOf(
      [...declared.metas('description', 'og:description'), ...declared.property('description')].join(),
    ),
    isDiscussion: /Discussion|QAPage/.test(types),
    isList: /Collection|ItemList|group/.test(types),
    isProduct: /product/i.test(types),
    isArticle: /article|BlogPosting/i.test(types),
  };
}

/** A page's outline and layout, or undefined if it has no text. `root` is its tree or a copy of that. */
export function readPage(source: Source, root: Node): { outline: Outline; layout: Layout } | undefined {
  const outline = visibleOutline(source, root);
  if (!outline?.blocks.length) return undefined;
  return { outline, layout: new Layout(outline, summaryOf(source.root)) };
}
