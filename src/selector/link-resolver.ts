import { CacheBudget } from '../base/cache-budget.js';
import { detach, detachPlain } from '../base/detach.js';
import { onFirstUse } from '../base/on-first-use.js';
import { isPlainUrl, originIn } from '../base/plain-url.js';

type PercentEncode = (encoding: string, input: string, percentEncodeSet: string) => string;

const encodings = onFirstUse<unknown>('@exodus/bytes/encoding.js');
const whatwg = onFirstUse<{ percentEncodeAfterEncoding: PercentEncode }>('@exodus/bytes/whatwg.js');

/** What an entry of the shared cache counts for, beyond its characters. */
const ENTRY_OVERHEAD = 50;
/** Holds what the URL parser would escape or strip in a fragment. */
const UNSAFE_FRAGMENT = /[^!#-;=?-_a-~]/;
/** Begins with a path or a host, so it resolves alike from every page of a directory. */
const NAMES_A_PATH = /^(?![a-z][a-z\d+.\-\t\n\r]*:(?!\/\/))[\w./%~-]/i;
/** Begins with a slash or a host, so it resolves alike from every page of an origin. */
const NAMES_A_ROOT = /^(?:\/|https?:\/\/)/;
/** If it is plain too, the URL parser appends it: to the directory or, if it starts with a slash, to the origin. */
const NAMES_NO_HOST = /^(?!\.|\/\/|[^/?]*:)/;

/** If it is plain too, the URL parser keeps it as it is: the host is in lower case, and is no address or Punycode. */
const NAMES_A_PLAIN_HOST = /^https?:\/\/(?:(?!xn--)[a-z\d-]+\.)*(?!xn--)[a-z][a-z\d-]*\//;

/** The links that resolve alike from every page of a directory. Every string in it is detached. */
interface Directory {
  /** Up to and with the last slash. */
  readonly href: string;
  readonly links: Map<string, string | null>;
}

const directories = new Map<string, Directory>();
const budget = new CacheBudget();

/** The absolute form of `href`, or null. Node 20's `URL.canParse` misjudges Latin-1 text once it is optimised. */
export function absoluteUrl(href: string, base: string | undefined): string | null {
  try {
    return new URL(href, base).href;
  } catch {
    return null;
  }
}

function makeRoomFor(characters: number): void {
  if (budget.overflowsWith(characters)) directories.clear();
}

function directoryAt(href: string): Directory {
  let directory = directories.get(href);
  if (directory === undefined) {
    makeRoomFor(href.length + ENTRY_OVERHEAD * 4);
    directory = { href: isPlainUrl(href) ? detachPlain(href) : detach(href), links: new Map() };
    directories.set(directory.href, directory);
  }
  return directory;
}

/** Resolves the links of one page as a browser does, parsing each distinct one once. */
export class LinkResolver {
  /** The base URL without its fragment. */
  readonly #base: string | undefined;
  /** The base's own directory, and its origin's top one. Undefined unless it is an http or https URL. */
  readonly #directory: Directory | undefined;
  readonly #root: Directory | undefined;
  readonly #queryCharset: string | undefined;
  #last = '';
  #lastTarget: string | null = null;

  constructor(base: string | undefined, charset: string | undefined) {
    this.#queryCharset = charset === undefined || /^(utf|replacement)/i.test(charset) ? undefined : charset;
    if (base === undefined) return;
    const known = isPlainUrl(base) ? directories.get(base.slice(0, originIn(base).length + 1)) : undefined;
    const href = (this.#base = known ? base : absoluteUrl(base, undefined)?.split('#', 1)[0]);
    if (href === undefined || !/^https?:/.test(href)) return;
    this.#root = known ?? directoryAt(`${originIn(href)}/`);
    const query = href.indexOf('?');
    const end = href.lastIndexOf('/', query < 0 ? href.length : query) + 1;
    this.#directory = end === this.#root.href.length ? this.#root : directoryAt(href.slice(0, end));
  }

  /** The absolute URL, or null if `href` is malformed. With no base URL, a relative one comes back as it is. */
  resolve(href: string): string | null {
    if (this.#base === undefined) return absoluteUrl(href, undefined) ?? href.trim();
    if (this.#root === undefined) return absoluteUrl(href, this.#base);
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
    if (this.#root === undefined || (hash > 0 && href.charCodeAt(hash - 1) <= 32))
      return this.resolve(href)?.split('#', 1)[0] ?? null;
    if (hash <= 0) return this.#resolveTarget(hash < 0 ? href : '');
    // Links to the parts of one page come in runs.
    if (hash !== this.#last.length || !href.startsWith(this.#last))
      this.#lastTarget = this.#resolveTarget((this.#last = href.slice(0, hash)));
    return this.#lastTarget;
  }

  #resolveTarget(href: string): string | null {
    if (href === '') return this.#base!;
    const isRooted = NAMES_A_ROOT.test(href);
    // Links to other origins are too various to repay a place in the cache.
    if (isRooted && href[0] !== '/' && !href.startsWith(this.#root!.href))
      return isPlainUrl(href) && NAMES_A_PLAIN_HOST.test(href) ? detachPlain(href) : this.#parse(href);
    const { href: start, links } = (isRooted ? this.#root : this.#directory)!;
    const known = links.get(href);
    if (known !== undefined) {
      budget.hit();
      return known;
    }
    const isShared = NAMES_A_PATH.test(href) && (this.#queryCharset === undefined || !href.includes('?'));
    if (!isShared) return this.#parse(href);
    const isPlain = isPlainUrl(href);
    const copy = isPlain ? detachPlain(href) : detach(href);
    let url: string | null = copy;
    if (isPlain && NAMES_NO_HOST.test(copy)) url = start + (copy[0] === '/' ? copy.slice(1) : copy);
    else if (!isPlain || !NAMES_A_PLAIN_HOST.test(copy)) url = this.#parse(copy);
    makeRoomFor(copy.length + (url?.length ?? 0) + ENTRY_OVERHEAD);
    links.set(copy, url);
    return url;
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
