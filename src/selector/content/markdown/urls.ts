import type { Source } from '../../source.js';
import { attributeOf, type Element, isElement, type Node } from '../../tree/nodes.js';
import { parseHtml } from '../../tree/parser/scanner.js';
import { textContent } from '../../tree/text.js';
import { findElements } from '../../tree/walk.js';

/** The names of the attributes that may hold an image's address, the likeliest first. Each lazy loader has its own. */
const SOURCES = [
  /^data-(?:src|original|lazy|actualsrc)$|(?:lazy|delay).*(?:src|url)$/,
  /^data-srcset$|(?:lazy|delay).*srcset$/,
  /^src$/,
  /srcset$/,
  /^data-(?:.*src.*|image)$/,
];
/** A URL, which may hold commas, and its width or density. */
const CANDIDATE = /[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s+([\d.]*)[^,]*)?/gy;

/** The absolute form of a URL, unless it is malformed, or runs or holds its content in place of leading to it. */
export function safeUrl(href: string, source: Source): string | undefined {
  const url = source.resolve(href);
  if (!url) return undefined;
  // With no base URL, a malformed one comes back as written, and a browser ignores control characters in a scheme.
  return url.startsWith('http') || !/^(?:javascript|vbscript|data|blob|about):/i.test(url.replace(/[^!-~]/g, ''))
    ? url
    : undefined;
}

function largestIn(sourceSet: string): string | undefined {
  let largest: { url: string; size: number } | undefined;
  for (const [, url, descriptor] of sourceSet.matchAll(CANDIDATE)) {
    const size = Number(descriptor) || 1;
    if (largest === undefined || size > largest.size) largest = { url, size };
  }
  return largest?.url;
}

function adjacentElement(node: Node, side: 'prev' | 'next'): Element | undefined {
  const sibling = node[side]?.type === 'text' ? node[side][side] : node[side];
  return sibling && isElement(sibling) ? sibling : undefined;
}

/** The addresses that an image may have, the most likely first. */
function* candidatesOf(image: Element): Generator<string | undefined> {
  const { attributes } = image;
  const isPixel = attributes.filter(({ name, value }) => value === '1' && /^(?:width|height)$/.test(name)).length === 2;
  for (const pattern of SOURCES) {
    for (const { name, value } of attributes) {
      if (!pattern.test(name)) continue;
      // Some such attributes are flags.
      if (name === 'src' ? !isPixel : /[./]/.test(value)) yield name.endsWith('srcset') ? largestIn(value) : value;
    }
  }
  const before = adjacentElement(image, 'prev');
  if (before?.name === 'source')
    yield largestIn(attributeOf(before, 'data-srcset') ?? attributeOf(before, 'srcset') ?? '');
  const after = adjacentElement(image, 'next');
  if (after?.name !== 'noscript' || isPixel) return;
  const [fallback] = findElements(parseHtml(textContent(after), undefined), ({ name }) => name === 'img', 1);
  yield fallback && attributeOf(fallback, 'src');
}

/** The URL of the picture that an `<img>` shows in the end, and not of its placeholder. */
export function imageUrl(image: Element, source: Source): string | undefined {
  for (const candidate of candidatesOf(image)) {
    const url = candidate?.trim() ? safeUrl(candidate, source) : undefined;
    if (url !== undefined) return url;
  }
  return undefined;
}
