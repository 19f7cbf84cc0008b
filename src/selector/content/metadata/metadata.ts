import { detach } from '../../../base/detach.js';
import type { Source } from '../../source.js';
import { hasWord } from '../../tree/names.js';
import { attributeOf, type Node } from '../../tree/nodes.js';
import { elementsNamed } from '../structured-data.js';
import { findAuthor } from './author.js';
import { Declared, lineOf } from './declared.js';
import { findPublished } from './published.js';
import { findTitle, siteTest } from './title.js';
import { Surroundings } from './visible.js';

/** What a page says of itself. Whatever it does not say is null. */
export interface Metadata {
  /** The page's own title, without the site's name. */
  title: string | null;
  /** The names of its authors, joined by commas. */
  author: string | null;
  /** When it was first published, in ISO 8601: `2024-03-05`, with the time and offset if the page gives them. */
  published: string | null;
  /** Its summary, as written for search engines. */
  description: string | null;
  /** A language tag, such as `en` or `pt-BR`. */
  language: string | null;
  /** The absolute URL that it names as its own. */
  canonical: string | null;
  /** The absolute URL of the picture that stands for it. */
  image: string | null;
}

function languageOf(root: Node, declared: Declared): string | undefined {
  const [html] = elementsNamed(root, 'html');
  return [
    html && (attributeOf(html, 'lang') ?? attributeOf(html, 'xml:lang')),
    ...declared.metas('content-language', 'og:locale', 'dc.language', 'language'),
    ...declared.property('inLanguage'),
  ]
    .map((tag) => /^[a-z]{2,3}(?:[-_][a-z\d]{1,8})*(?=$|,)/i.exec(lineOf(tag) ?? '')?.[0].replaceAll('_', '-'))
    .find(Boolean);
}

function linksOf(root: Node, relation: string): string[] {
  return elementsNamed(root, 'link')
    .filter((link) => hasWord(attributeOf(link, 'rel')?.toLowerCase() ?? '', relation))
    .flatMap((link) => lineOf(attributeOf(link, 'href')) ?? []);
}

export function metadataOf(source: Source): Metadata {
  const { root } = source;
  const declared = new Declared(root);
  const webUrl = (hrefs: string[]): string | null | undefined =>
    hrefs.map((href) => source.resolve(href)).find((url) => /^https?:/.test(url ?? ''));
  const own = (value: string | null | undefined): string | null => (value ? detach(value) : null);
  const language = languageOf(root, declared);
  const isSite = siteTest(root, declared, source.baseUrl);
  const { title, headline } = findTitle(root, declared, isSite);
  const nearby = new Surroundings(root, headline);
  return {
    title: own(title),
    author: own(findAuthor(declared, nearby, isSite)),
    published: own(findPublished(declared, nearby, source.baseUrl, language)),
    description: own(
      declared.metas('description', 'og:description', 'twitter:description')[0] ?? declared.property('description')[0],
    ),
    language: own(language),
    canonical: own(webUrl([...linksOf(root, 'canonical'), ...declared.metas('og:url')])),
    image: own(
      webUrl([
        ...declared.metas('og:image', 'og:image:url', 'og:image:secure_url', 'twitter:image', 'twitter:image:src'),
        ...declared.property('image', 'url'),
        ...linksOf(root, 'image_src'),
      ]),
    ),
  };
}
