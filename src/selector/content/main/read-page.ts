import { decodeHTMLStrict } from 'entities/decode';
import { escapeText } from 'entities/escape';
import { Source } from '../../source.js';
import type { Node } from '../../tree/nodes.js';
import { textContent } from '../../tree/text.js';
import { findElements } from '../../tree/walk.js';
import { Declared, titleTagOf } from '../metadata/declared.js';
import { elementsNamed, objectsIn, readJsonLd } from '../structured-data.js';
import { Layout, proseSize, type Summary } from './layout.js';
import { type Outline, outlineOf } from './outline.js';
import { TextMeasures, WordTable } from './words.js';

/** A page with less text than this may be an empty frame for its scripts to fill. */
const SPARSE = 1000;
/** A `<noscript>` with less text than this only asks for scripts to be turned on. */
const NOTICE = 250;
/** So much of a title or a description is read. */
const SUMMARY = 4000;

function outlineOfDocument(root: Node, { url }: Source): Outline | undefined {
  const [element] = findElements(root, () => true, 1);
  if (element === undefined) return undefined;
  // A site's frame is a third of most pages, and matters only where there is little else.
  const outline = outlineOf(element, url, true);
  if (!outline.isCropped || sizeOf(outline) >= SPARSE) return outline;
  const whole = outlineOf(element, url, false);
  const proseOf = ({ blocks }: Outline): number => blocks.reduce((sum, block) => sum + proseSize(block), 0);
  return outline.blocks.length === 0 || proseOf(whole) > 2 * proseOf(outline) + 100 ? whole : outline;
}

function sizeOf(outline: Outline | undefined): number {
  return outline?.blocks.reduce((sum, { size }) => sum + size, 0) ?? 0;
}

function noscriptMarkup(root: Node): string {
  return elementsNamed(root, 'noscript').map(textContent).join('');
}

/** The article that a page has in its JSON-LD. Some sites write its body as markup, and others as lines of text. */
function declaredMarkup(root: Node): string {
  const things = readJsonLd(root).flatMap((thing) => [thing, ...objectsIn(thing['@graph'])]);
  const { articleBody, headline } = things.find((thing) => typeof thing.articleBody === 'string') ?? {};
  if (typeof articleBody !== 'string') return '';
  const plain = (text: string): string => escapeText(decodeHTMLStrict(text));
  const body = /<\/p>|<br ?\/?>/i.test(articleBody) ? articleBody : `<p>${plain(articleBody).replace(/\n+/g, '<p>')}`;
  return `<article>${typeof headline === 'string' ? `<h1>${plain(headline)}</h1>` : ''}${body}`;
}

/** The outline of the page or, if its text is nearly all in `<noscript>` or in JSON-LD, of that. */
function visibleOutline(source: Source, root: Node): Outline | undefined {
  const outline = outlineOfDocument(root, source);
  const size = sizeOf(outline);
  if (size >= SPARSE) return outline;
  for (const markupOf of [noscriptMarkup, declaredMarkup]) {
    const markup = markupOf(source.root);
    if (markup.length < NOTICE) continue;
    const other = outlineOfDocument(Source.ofFragment(markup, source).copyOfRoot(), source);
    if (sizeOf(other) > Math.max(NOTICE, 2 * size)) return other;
  }
  return outline;
}

function wordsOf(text = ''): WordTable {
  return new WordTable(new TextMeasures().add(text.slice(0, SUMMARY)).words.map((word) => [word, 1]));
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
