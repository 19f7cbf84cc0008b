import { checkOptionNames } from '../core/checks.js';
import type { Page } from '../core/page.js';
import { checkSelector } from '../selector/check.js';
import { compileUrlPattern, type UrlPattern } from './url-pattern.js';

/** Which of a page's links to follow. A pattern is looked for anywhere in the absolute URL, less its fragment. */
export interface LinkRulesOptions {
  /** A link must match one of these. With none, every link is allowed. */
  allow?: UrlPattern | readonly UrlPattern[];
  /** A link that matches one of these is left out, even if it is allowed. */
  deny?: UrlPattern | readonly UrlPattern[];
  /** A CSS selector: only links within its elements count. */
  region?: string;
  /** Leaves out links whose path ends like an image, sound, video, archive, font, program or office file. Default: true. */
  skipBinary?: boolean;
}

const BINARY_EXTENSIONS = new Set(
  [
    'avif bmp eps gif heic ico jpeg jpg png psd svg tif tiff webp',
    'aac aiff flac m4a mid mp3 oga ogg opus wav wma',
    '3gp avi flv m4v mkv mov mp4 mpeg mpg ogv swf webm wmv',
    '7z bz2 gz iso jar rar tar tgz whl xz zip zst',
    'eot otf ttf woff woff2',
    'apk bin deb dll dmg exe msi rpm wasm',
    'doc docx epub odp ods odt pdf ppt pptx xls xlsx',
  ].flatMap((kind) => kind.split(' ')),
);
const LONGEST_EXTENSION = 5;

/** The URL's extension in lower case, if it is that of a file which is no page. */
export function binaryExtensionOf(url: string): string | undefined {
  const query = url.indexOf('?');
  const end = query < 0 ? url.length : query;
  const start = url.lastIndexOf('.', end) + 1;
  const extension = end - start <= LONGEST_EXTENSION ? url.slice(start, end).toLowerCase() : '';
  return BINARY_EXTENSIONS.has(extension) ? extension : undefined;
}

/** Picks the links to follow from a page: `page.addTargetRequests(rules.linksOf(page))`. */
export class LinkRules {
  readonly #allow: RegExp[];
  readonly #deny: RegExp[];
  readonly #region: string | undefined;
  readonly #skipBinary: boolean;

  constructor(options: LinkRulesOptions = {}) {
    checkOptionNames('LinkRules', options, ['allow', 'deny', 'region', 'skipBinary']);
    const { allow = [], deny = [], region, skipBinary = true } = options;
    if (region !== undefined) checkSelector('css', region);
    this.#allow = [allow].flat().map(compileUrlPattern);
    this.#deny = [deny].flat().map(compileUrlPattern);
    this.#region = region;
    this.#skipBinary = skipBinary;
  }

  /** The http and https links that pass, without fragments, each once and in order. A page that is not HTML has none. */
  linksOf(page: Page): string[] {
    if (!page.isHtml()) return [];
    const html = page.getHtml();
    return (this.#region === undefined ? html : html.css(this.#region))
      .linkTargets()
      .filter((url) => this.#passes(url));
  }

  #passes(url: string): boolean {
    if (this.#skipBinary && binaryExtensionOf(url)) return false;
    const isFound = (pattern: RegExp): boolean => pattern.test(url);
    return (this.#allow.length === 0 || this.#allow.some(isFound)) && !this.#deny.some(isFound);
  }
}
