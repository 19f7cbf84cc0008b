import type { CheerioAPI } from 'cheerio';
import { Html, Json, PlainText, Selectable } from '../selector/index.js';
import { charsetOf, decode } from './web/charset.js';
import { badValue } from './checks.js';
import { Links } from './web/links.js';
import type { Rendering } from './rendering.js';
import type { Redirect } from './request-data.js';
import { Request } from './request.js';
import { type ItemLabel, ResultItems } from './result-items.js';
import { locationOf, targetOf } from './web/redirects.js';
import type { Site } from './site.js';

/** Response headers under lower-case names. One that came several times is an array. */
export type ResponseHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** A download that `request.saveTo` streamed to disk. */
export interface SavedFile {
  /** The absolute path, under the directory that was given to `saveTo`. */
  path: string;
  /** The file's size. */
  bytes: number;
  /** The hash of the file's content, in hex. */
  sha256: string;
}

/** A link that a processor passed over, and why. */
export type SkippedLink = readonly [url: string, reason: string];

/** What a downloader received. */
export interface PageInit {
  /** Default: 200. */
  status?: number;
  /** The response's headers, under lower-case names. */
  headers?: ResponseHeaders;
  /** The bytes after decompression, or text that is decoded already. */
  body?: Uint8Array | string;
  /** Where the body was saved, if the request has `saveTo`. */
  file?: SavedFile;
  /** Supplies the charset settings. */
  site?: Site;
  /** When the request left, by `now()`: milliseconds since the epoch. The gap to the host's next request counts from then. */
  sentAt?: number;
  /** Whether the answer came from a loopback, private or link-local address. */
  privateAddress?: boolean;
  /** The proxy that the answer came through, without its password. */
  proxy?: string;
  /** Whether the body came from a cache. */
  fromCache?: boolean;
  /** The answer as it crossed the network, where that differs: a 304 behind a cached page, or null if nothing did. */
  received?: { status: number; bytes: number } | null;
  /** Present if a browser has run the page's scripts. */
  rendering?: Rendering;
}

/** One answer, and what a processor takes from it. It is decoded and parsed on first use. */
export class Page {
  readonly #request: Request;
  readonly #single: ResultItems;
  readonly #added: ResultItems[] = [];
  readonly #links: Links;
  #isHtml: boolean | undefined;
  #charset: string | undefined;
  #text: string | undefined;
  #html: Html | undefined;
  #json: Json | undefined;
  #responses: Page[] | undefined;
  #failure: Error | undefined;
  #identity: string | undefined;
  readonly #skippedLinks: SkippedLink[] = [];

  constructor(
    request: Request,
    /** What the downloader received. To change an answer, use `new Page(request, { ...page.init, body })`. */
    readonly init: Readonly<PageInit> = {},
  ) {
    this.#request = request;
    this.#single = new ResultItems(request);
    this.#links = new Links(
      request,
      () => (this.isHtml() ? this.getHtml().getBaseUrl() : null) ?? this.#url,
      init.rendering !== undefined,
    );
  }

  /** A page made from a string, to test a processor with no network. A bare URL is taken as a start page at depth 1. */
  static fromHtml(html: string, source: string | Request = 'http://localhost/'): Page {
    const request = typeof source === 'string' ? new Request(source) : source;
    const copy = request.copyAt(request.address);
    return new Page(copy.putExtra('depth', copy.getDepth() ?? 1), { body: html });
  }

  /** The request that this page answers, with its extras and depth. After a redirect it has the final URL. */
  getRequest(): Request {
    return this.#request;
  }

  /** The final URL, without a fragment other than the route of a page that the browser opened. */
  getUrl(): Selectable {
    return new PlainText(this.#url);
  }

  /** The hops that led here, first to last. */
  getRedirects(): readonly Redirect[] {
    return this.#request.data.redirects ?? [];
  }

  /** For an answer that is a redirect, as a middleware sees them, the http or https URL that it leads to; otherwise null. */
  getRedirectTarget(): string | null {
    const location = locationOf(this);
    return location === undefined ? null : (targetOf(location, this.#request.address.href)?.href ?? null);
  }

  /** Whether the page was processed before, and is back because a shorter path to it turned up. */
  isRevisit(): boolean {
    return this.#request.revisit;
  }

  /** Whether the body came from the cache, with or without the server's confirming it. */
  isFromCache(): boolean {
    return this.init.fromCache ?? false;
  }

  /** The HTTP status. A processor sees only those of `site.setAcceptStatCode`: by default, 200 to 299. */
  getStatusCode(): number {
    return this.init.status ?? 200;
  }

  /** The response's headers, under lower-case names. One that came several times is an array. */
  getHeaders(): ResponseHeaders {
    return this.init.headers ?? {};
  }

  /** One header by its lower-case name; the last value if it came several times. */
  getHeader(name: string): string | undefined {
    const value = this.init.headers?.[name];
    return Array.isArray(value) ? value.at(-1) : value;
  }

  /** Whether the answer is labelled as HTML, or not labelled at all. */
  isHtml(): boolean {
    return (this.#isHtml ??= /^\s*(?:$|text\/html|application\/xhtml)/i.test(this.getHeader('content-type') ?? ''));
  }

  /** The body, after decompression. */
  getBytes(): Buffer {
    const { body = '' } = this.init;
    return typeof body === 'string' ? Buffer.from(body) : Buffer.from(body.buffer, body.byteOffset, body.length);
  }

  /** Where `request.saveTo` put the body; null for any other request. */
  getFile(): SavedFile | null {
    return this.init.file ?? null;
  }

  /** The name of the charset that the text is read in. */
  getCharset(): string {
    const { body = '', site } = this.init;
    if (typeof body === 'string') return 'UTF-8';
    const forced = this.#request.data.charset ?? site?.settings.charset;
    const otherwise = site?.settings.defaultCharset;
    return (this.#charset ??= charsetOf(body, this.getHeader('content-type') ?? '', forced, otherwise));
  }

  /** The body as text, decoded in `getCharset()`. */
  getRawText(): string {
    const { body = '' } = this.init;
    return (this.#text ??= typeof body === 'string' ? body : decode(body, this.getCharset()));
  }

  /** The parsed page. An answer that is labelled as XML, or is plainly a feed or a sitemap, is parsed as XML. */
  getHtml(): Html {
    return (this.#html ??= new Html(this.getRawText(), this.#url, {
      xml: this.#isXml(),
      charset: this.getCharset(),
      routes: this.init.rendering !== undefined,
    }));
  }

  /** A cheerio instance over the tree that `getHtml()` uses. */
  get $(): CheerioAPI {
    return this.getHtml().getCheerio();
  }

  /** The body as JSON, for `jsonPath` and `toObject`. Those throw `BAD_JSON` if it is not JSON. */
  getJson(): Json {
    return (this.#json ??= new Json(this.getRawText()));
  }

  /** The answers to the page's own fetch and XHR calls, in the order of the calls. A page has some only with the browser. */
  getResponses(): Page[] {
    return (this.#responses ??= (this.init.rendering?.responses ?? []).map(
      ({ request, ...response }) =>
        new Page(new Request({ ...request, extras: { depth: this.#request.getDepth() } }), {
          ...response,
          fromCache: this.init.fromCache,
        }),
    ));
  }

  /** Fills the page's single item. */
  putField(name: string, value: unknown): void {
    this.#single.put(name, value);
  }

  /** The page's single item. */
  getResultItems(): ResultItems {
    return this.#single;
  }

  /** Adds one of several items. */
  addItem(fields: object, label?: ItemLabel): void {
    if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
      throw badValue('an item', 'an object of fields', fields);
    }
    this.#added.push(new ResultItems(this.#request, fields, label));
  }

  /** What the pipelines will get: the single item if it has a field, then the added ones; nothing once skipped. */
  getItems(): ResultItems[] {
    if (this.#single.isSkip()) return [];
    return Object.keys(this.#single.getAll()).length > 0 ? [this.#single, ...this.#added] : this.#added;
  }

  /** Keeps all of this page's items from the pipelines. Its links are still followed. */
  setSkip(skip: boolean): this {
    this.#single.setSkip(skip);
    return this;
  }

  /** Fails the page as a throw would, except that its links are still followed. The first error is kept. */
  fail(error: Error): void {
    this.#failure ??= error;
  }

  /** The error given to `fail`. */
  getFailure(): Error | undefined {
    return this.#failure;
  }

  /** Follows a link. A relative URL is resolved; null, or one that is neither http nor https, is ignored. */
  addTargetRequest(link: string | Request | Selectable | null | undefined): void {
    if (link instanceof Request) this.#links.addRequest(link);
    else if (link instanceof Selectable) this.addTargetRequest(link.get());
    else if (typeof link === 'string') this.#links.addUrl(link);
    else if (link != null) throw badValue('a link', 'a URL or a Request', link);
  }

  /** Follows each link. `priority` applies to those given as URLs. */
  addTargetRequests(links: Iterable<string | Request | null>, priority?: number): void {
    if (typeof links === 'string' || !links?.[Symbol.iterator]) {
      throw badValue('the argument of addTargetRequests', 'a list of links, such as links().all()', links);
    }
    for (const link of links) {
      if (typeof link === 'string') this.#links.addUrl(link, priority);
      else this.addTargetRequest(link);
    }
  }

  /** The links that have been added so far, with absolute URLs. */
  getTargetRequests(): Request[] {
    return this.#links.requests;
  }

  /** Counts a link that is passed over on purpose, in `stats.skipped` under `reason`. */
  skipLink(url: string, reason: string): void {
    if (typeof reason !== 'string' || reason === '') throw badValue('the reason for skipping a link', 'a word', reason);
    this.#skippedLinks.push([String(url), reason]);
  }

  /** The links given to `skipLink`. */
  getSkippedLinks(): readonly SkippedLink[] {
    return this.#skippedLinks;
  }

  /** Names the page's content. Of the pages with one name, only the first gives items; the links of all are followed. */
  setIdentity(key: string): this {
    if (typeof key !== 'string') throw badValue("a page's identity", 'a string', key);
    this.#identity = key;
    return this;
  }

  /** The name given to `setIdentity`. */
  getIdentity(): string | undefined {
    return this.#identity;
  }

  /**
   * Lets go of the text and the tree, which are made again if they are asked for. The promises of a download are old
   * by the time it ends, and V8 keeps whatever an old object points to, dead or not, until its next full collection.
   * @internal
   */
  release(): void {
    this.#text = this.#html = this.#json = this.#responses = undefined;
  }

  get #url(): string {
    return this.init.rendering?.url ?? this.#request.address.href;
  }

  #isXml(): boolean {
    if (/^\s*(?:text|application)\/(?!xhtml)(?:[\w.-]+\+)?xml\b/i.test(this.getHeader('content-type') ?? ''))
      return true;
    const start = this.getRawText().slice(0, 1024);
    return start.trimStart().startsWith('<?xml') && /<(?:rss|feed|urlset|sitemapindex|rdf:RDF)[\s>]/.test(start);
  }
}
