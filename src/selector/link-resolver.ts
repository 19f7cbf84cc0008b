import { detach } from './detach.js';
import { onFirstUse } from './on-first-use.js';

type PercentEncode = (encoding: string, input: string, percentEncodeSet: string) => string;

const encodings = onFirstUse<unknown>('@exodus/bytes/encoding.js');
const whatwg = onFirstUse<{ percentEncodeAfterEncoding: PercentEncode }>('@exodus/bytes/whatwg.js');

/** Characters that the shared cache may hold before it starts again. */
const CAPACITY = 2_000_000;
const ENTRY_OVERHEAD = 50;
/** Holds what the URL parser would escape or strip in a fragment. */
const UNSAFE_FRAGMENT = /[^!#-;=?-_a-~]/;
/** Begins with a path or a host, so it resolves alike from every page of a directory. */
const NAMES_A_PATH = /^(?![a-z][a-z\d+.\-\t\n\r]*:(?!\/\/))[\w./%~-]/i;
/** A path that the URL parser would append as it is: to the directory or, if it starts with a slash, to the origin. */
const PLAIN_PATH = /^\/?(?:[\w~-][\w.~-]*(?:\/|$))+$/;

/** Resolved links by directory and then by href. Every string in it is detached. */
const directories = new Map<string, Map<string, string | null>>();
let cached = 0;

/** The absolute form of `href`, or null. Node 20's `URL.canParse` misjudges Latin-1 text once it is optimised. */
export function absoluteUrl(href: string, base: string | undefined): string | null {
  try {
    return new URL(href, base).href;
  } catch {
    return null;
  }
}

function cacheOf(directory: string): Map<string, string | null> {
  if (cached > CAPACITY) {
    directories.clear();
    cached = 0;
  }
  let cache = directories.get(directory);
  if (cache === undefined) {
    directories.set(directory, (cache = new Map()));
    cached += directory.length + ENTRY_OVERHEAD * 4;
  }
  return cache;
}

/** Resolves the links of one page as a browser does, parsing each distinct one once. */
export class LinkResolver {
  /** The base URL without its fragment. */
  readonly #base: string | undefined;
  /** The base up to its last slash; '' unless it is an http or https URL. */
  readonly #directory: string = '';
  readonly #known: Map<string, string | null> | undefined;
  readonly #queryCharset: string | undefined;

  constructor(base: string | undefined, charset: string | undefined) {
    this.#base = base === undefined ? undefined : absoluteUrl(base, undefined)?.split('#', 1)[0];
    this.#queryCharset = charset === undefined || /^(utf|replacement)/i.test(charset) ? undefined : charset;
    if (this.#base === undefined || !/^https?:/.test(this.#base)) return;
    const path = this.#base.split('?', 1)[0];
    this.#directory = path.slice(0, path.lastIndexOf('/') + 1);
    this.#known = cacheOf(this.#directory);
  }

  /** The absolute URL, or null if `href` is malformed. With no base URL, a relative one comes back as it is. */
  resolve(href: string): string | null {
    if (this.#base === undefined) return absoluteUrl(href, undefined) ?? href.trim();
    if (this.#known === undefined) return absoluteUrl(href, this.#base);
    const hash = href.indexOf('#');
    if (hash < 0) return this.#resolveTarget(href);
    const fragment = href.slice(hash);
    // Spaces before the `#` would be trimmed if they came last.
    if (UNSAFE_FRAGMENT.test(fragment) || (hash > 0 && href.charCodeAt(hash - 1) <= 32)) return this.#parse(href);
    const target = this.#resolveTarget(href.slice(0, hash));
    return target === null ? null : target + fragment;
  }

  /** The same without the fragment. Most results are shared strings, which cost nothing to hash again. */
  target(href: string): string | null {
    const hash = href.indexOf('#');
    if (this.#known === undefined || (hash > 0 && href.charCodeAt(hash - 1) <= 32))
      return this.resolve(href)?.split('#', 1)[0] ?? null;
    return this.#resolveTarget(hash < 0 ? href : href.slice(0, hash));
  }

  #resolveTarget(href: string): string | null {
    if (href === '') return this.#base!;
    const known = this.#known!.get(href);
    if (known !== undefined) return known;
    const isShared = NAMES_A_PATH.test(href) && (this.#queryCharset === undefined || !href.includes('?'));
    if (!isShared || cached > CAPACITY * 2) return this.#parse(href);
    const copy = detach(href);
    const url = copy.length < 1000 && PLAIN_PATH.test(copy) ? this.#startOf(copy) + copy : this.#parse(copy);
    this.#known!.set(copy, url);
    cached += copy.length + (url?.length ?? 0) + ENTRY_OVERHEAD;
    return url;
  }

  #startOf(path: string): string {
    return path[0] === '/' ? this.#directory.slice(0, this.#directory.indexOf('/', 8)) : this.#directory;
  }

  #parse(href: string): string | null {
    const charset = this.#queryCharset;
    const url = absoluteUrl(href, this.#base);
    if (charset === undefined || !url?.startsWith('http')) return url;
    // A browser sends a query in the page's own encoding.
    const encode = (text: string): string => {
      encodings();
      return whatwg().percentEncodeAfterEncoding(charset, text, ' "#\'<>');
    };
    const encoded = href.replace(
      /^([^?#]*\?)([^#]*)/,
      (_, path: string, query: string) => path + query.replace(/[\u0080-\uFFFF]+/g, encode),
    );
    return encoded === href ? url : absoluteUrl(encoded, this.#base);
  }
}
