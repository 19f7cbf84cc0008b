// Renders Markdown with a real GitHub-flavoured parser, and reads any HTML with cheerio, so that the two can be compared.
import { load } from 'cheerio';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';

/** Nothing is sanitised, so whatever the Markdown lets through shows. */
export function render(markdown: string): string {
  return micromark(markdown, {
    extensions: [gfm()],
    htmlExtensions: [gfmHtml()],
    allowDangerousHtml: true,
    allowDangerousProtocol: true,
  });
}

const APART =
  `address article aside audio blockquote body br button canvas caption center dd details dialog dir div dl dt
  fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr input legend li main marquee menu nav ol option p
  pre section select summary svg table td text textarea th tr ul video`.split(/\s+/);

function textOf(node, apart: string): string {
  if (node.type === 'text') return node.data;
  const text = (node.children ?? []).map((child) => textOf(child, apart)).join('');
  return APART.includes(node.name) ? apart + text + apart : text;
}

const wordsOf = (node): string[] => textOf(node, ' ').split(/\s+/).filter(Boolean);

/** The renderer percent-encodes more than the URL standard does. */
function plainUrl(href: string, base: string): string {
  try {
    return unescape(new URL(href, base).href);
  } catch {
    return '';
  }
}

/** What a reader finds in a page, once the elements that match `ignored` are gone. */
export function contentOf(html: string, base: string, ignored = 'head') {
  const $ = load(html);
  $(ignored).remove();
  const isShown = (element): boolean => wordsOf(element).length > 0;
  return {
    words: wordsOf($.root()[0]),
    links: [
      ...new Set(
        $('a[href]')
          .toArray()
          .filter(isShown)
          .map(({ attribs }) => plainUrl(attribs.href, base)),
      ),
    ],
    cells: $('td, th')
      .toArray()
      .filter(isShown)
      .map((cell) => wordsOf(cell).join(' ')),
    code: $('pre')
      .toArray()
      .filter(isShown)
      .map((pre) =>
        pre.children
          .map((child) => textOf(child, '\n'))
          .join('')
          .replaceAll('\u00A0', ' ')
          .replace(/\r\n?/g, '\n')
          .replace(/^\s*\n/, '')
          .trimEnd(),
      ),
    tags: new Set(
      $('body *')
        .toArray()
        .map(({ name }) => name),
    ),
  };
}
