import { withoutFragment } from '../base/plain-url.js';
import { type Address, parseAddress, showUrl, withRoute } from './web/address.js';
import { badValue, checkCharset, checkCookie, checkHeader, checkNumber } from './checks.js';
import { UsageError } from './errors.js';
import type { BrowserRequestData } from './rendering.js';
import { HttpRequestBody } from './request-body.js';
import type { RequestData } from './request-data.js';
import { publicHeadersOf } from './web/scope.js';

const NONE: Readonly<Record<string, string>> = Object.freeze({});
const IDEMPOTENT_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);

/** What holds for one download of a request. */
export interface Transfer {
  /** What comes after this many bytes is left unread, and is no error. */
  firstBytes?: number;
  /** Aborting it gives the download up. */
  signal?: AbortSignal;
  /** For `task.fetch`, in place of the Site's limit. */
  maxRedirects?: number;
  /** Set by `task.fetch`. */
  isSide?: boolean;
  /** Names the login that the request is made under, so that a cache keeps one account's pages from another. */
  account?: string;
  /** The request as it was before any middleware changed it. */
  queued?: Request;
}

/** A URL to fetch, how to fetch it, and the extras that travel with it to the processor. Setters chain. */
export class Request {
  /** The request as plain data. `new Request(data)` turns it back. */
  readonly data: RequestData;
  /** The fingerprint under which a scheduler holds this request. It stays the same across redirects. */
  key = '';
  /** Set by the scheduler on a page that is fetched again for its links. */
  revisit = false;
  /** What the Site and the cookie jar add to this attempt, under lower-case names. It is never stored. */
  siteHeaders = NONE;
  /** A clone shares it. It is never stored. */
  transfer: Transfer | undefined;
  #address: Address | undefined;

  constructor(url: string | RequestData = '', address?: Address) {
    if (typeof url !== 'string' && typeof url?.url !== 'string') throw badValue("a request's URL", 'a string', url);
    this.data = typeof url === 'string' ? { url, extras: {} } : url;
    this.#address = address;
  }

  /** The parsed URL. Throws unless it is absolute, and http or https. */
  get address(): Address {
    this.#address ??= parseAddress(this.data.url);
    if (this.#address) return this.data.routed ? withRoute(this.#address, this.data.url) : this.#address;
    throw new UsageError(
      `"${showUrl(this.data.url)}" is not a URL to crawl: it must be whole, and start with http:// or https://`,
    );
  }

  /** An independent copy at the same point of its life: key, attempts, redirects and outgoing headers included. */
  clone(): Request {
    const copy = new Request({ ...this.data, extras: { ...this.data.extras } }, this.#address);
    copy.key = this.key;
    copy.revisit = this.revisit;
    copy.siteHeaders = this.siteHeaders;
    copy.transfer = this.transfer;
    return copy;
  }

  /**
   * An independent copy that is ready to queue: its URL is `address`, and credentials have moved into a header.
   * @internal
   */
  copyAt(address: Address): Request {
    const { attempts: _a, redirects: _r, first: _f, url, ...rest } = this.data;
    const fragment = url.includes('#') ? url.slice(url.indexOf('#')) : '';
    const href = fragment ? withoutFragment(address.href) : address.href;
    const parsed = href === address.href ? address : undefined;
    const copy = new Request({ url: href + fragment, ...rest, extras: { ...rest.extras } }, parsed);
    return address.credentials ? copy.addHeader('Authorization', address.credentials) : copy;
  }

  /** @internal The request as a server should get it: this one, or a clone whose address has no route. */
  withoutRoute(): Request {
    if (!this.data.routed) return this;
    const copy = this.clone();
    delete copy.data.routed;
    return copy;
  }

  /** The URL as it was given or, after a redirect, that of the latest hop. */
  getUrl(): string {
    return this.data.url;
  }

  /** On another origin, the request loses what the Site and the cookie jar had added for the first. */
  setUrl(url: string): this {
    if (this.siteHeaders !== NONE && parseAddress(url)?.origin.href !== parseAddress(this.data.url)?.origin.href) {
      this.siteHeaders = publicHeadersOf(this.siteHeaders);
    }
    this.data.url = url;
    this.#address = undefined;
    return this;
  }

  /** Default: GET, or POST for a request with a body. */
  getMethod(): string {
    return this.data.method ?? (this.data.body ? 'POST' : 'GET');
  }

  /** The HTTP method, in any case. Default: GET, or POST for a request with a body. */
  setMethod(method: string): this {
    if (!/^[a-z-]+$/i.test(method)) throw badValue('a method', 'a word such as GET or POST', method);
    this.data.method = method.toUpperCase();
    return this;
  }

  /** Whether sending the request twice does no harm. Default: true unless the method is POST or PATCH, or is unknown. */
  isIdempotent(): boolean {
    return this.data.idempotent ?? IDEMPOTENT_METHODS.has(this.getMethod());
  }

  /** With true, this POST may be sent again after a failure that the server may have acted on. */
  setIdempotent(idempotent: boolean): this {
    this.data.idempotent = idempotent;
    return this;
  }

  /** The body that is sent, or null if there is none. */
  getRequestBody(): HttpRequestBody | null {
    const { body } = this.data;
    return body ? HttpRequestBody.custom(Buffer.from(body.base64, 'base64'), body.contentType) : null;
  }

  /** Sends a body, such as `HttpRequestBody.json(value)`. The method becomes POST unless one is set. */
  setRequestBody(body: HttpRequestBody): this {
    if (!(body instanceof HttpRequestBody)) throw badValue('a request body', 'an HttpRequestBody', body);
    this.data.body = { contentType: body.getContentType(), base64: body.getBody().toString('base64') };
    return this;
  }

  /** The priority that was set, or 0. */
  getPriority(): number {
    return this.data.priority ?? 0;
  }

  /** Higher goes first. Any finite number; default 0. */
  setPriority(priority: number): this {
    this.data.priority = checkNumber('priority', priority);
    return this;
  }

  /** The charset given to `setCharset`, or null. For the one that a page is read in, see `page.getCharset()`. */
  getCharset(): string | null {
    return this.data.charset ?? null;
  }

  /** Reads this page in `charset`, whatever it says of itself. */
  setCharset(charset: string): this {
    this.data.charset = checkCharset(charset);
    return this;
  }

  /** Whether `setBinaryContent(true)` or `saveTo` was called. */
  isBinaryContent(): boolean {
    return this.data.binary ?? false;
  }

  /** Marks the answer as bytes: it is neither searched for a meta refresh nor rendered in a browser. */
  setBinaryContent(binary: boolean): this {
    this.data.binary = binary;
    return this;
  }

  /** Streams the answer into a file under `directory` instead of memory. See `page.getFile()`. */
  saveTo(directory: string): this {
    this.data.saveTo = directory;
    return this.setBinaryContent(true);
  }

  /** The name given to `setDownloader`, or null for the spider's default downloader. */
  getDownloader(): string | null {
    return this.data.downloader ?? null;
  }

  /** Names the downloader for this request: `'browser'`, or a name given to `spider.addDownloader`. */
  setDownloader(name: string): this {
    if (typeof name !== 'string')
      throw badValue("a request's downloader", 'a name given to spider.addDownloader', name);
    this.data.downloader = name;
    return this;
  }

  /** In a browser, waits until the CSS selector matches before the page is read. */
  setWaitFor(selector: string): this {
    (this.data as BrowserRequestData).waitFor = selector;
    return this;
  }

  /** Undefined for an extra that was never put. */
  getExtra<T = unknown>(name: string): T {
    return (Object.hasOwn(this.data.extras, name) ? this.data.extras[name] : undefined) as T;
  }

  /** Carries a value to the processor of this page. A stored crawl takes only what JSON keeps as it is. */
  putExtra(name: string, value: unknown): this {
    return this.setExtras({ [name]: value });
  }

  /** Every extra by name, `depth` included. */
  getExtras(): Readonly<Record<string, unknown>> {
    return this.data.extras;
  }

  /** Merges a copy of `extras` into the request's own. */
  setExtras(extras: Readonly<Record<string, unknown>> | ReadonlyMap<string, unknown>): this {
    this.data.extras = { ...this.data.extras, ...(extras instanceof Map ? Object.fromEntries(extras) : extras) };
    return this;
  }

  /** The same number as `getExtra('depth')`. Every request has one once a scheduler has accepted it. */
  getDepth(): number {
    return this.data.extras.depth as number;
  }

  /** Counts this link from `startDepth` again. */
  resetDepth(): this {
    this.data.depthRule = 'reset';
    return this;
  }

  /** Keeps this link on its parent's level, as for the next page of a list. */
  keepDepth(): this {
    this.data.depthRule = 'keep';
    return this;
  }

  /** The headers given to `addHeader`. For all that are sent, see `getOutgoingHeaders`. */
  getHeaders(): Readonly<Record<string, string>> {
    return this.data.headers ?? NONE;
  }

  /** A header for this request, and for its redirects to the same host and port. It overrides the Site's. */
  addHeader(name: string, value: string): this {
    checkHeader(name, value);
    this.data.headers = { ...this.data.headers, [name]: value };
    return this;
  }

  /** The cookies given to `addCookie`, without the Site's and the jar's. */
  getCookies(): Readonly<Record<string, string>> {
    return this.data.cookies ?? NONE;
  }

  /** A cookie for this request, and for its redirects to the same host and port. */
  addCookie(name: string, value: string): this {
    checkCookie(name, value);
    this.data.cookies = { ...this.data.cookies, [name]: value };
    return this;
  }

  /** Every header that a downloader should send, under lower-case names: the Site's, the jar's and the request's. */
  getOutgoingHeaders(): Readonly<Record<string, string>> {
    const { headers, cookies, body } = this.data;
    if (!headers && !cookies && !body) return this.siteHeaders;
    const outgoing = { ...this.siteHeaders };
    if (body) outgoing['content-type'] = body.contentType;
    for (const [name, value] of Object.entries(headers ?? NONE)) outgoing[name.toLowerCase()] = value;
    const own = Object.entries(cookies ?? NONE).map(([name, value]) => `${name}=${value}`);
    const cookie = joinCookies([own.join('; '), outgoing.cookie, this.siteHeaders.cookie]);
    return cookie ? { ...outgoing, cookie } : outgoing;
  }
}

/** Joins Cookie header values. A name that an earlier value has is left out of the later ones. */
export function joinCookies(values: readonly (string | undefined)[]): string {
  const nameOf = (pair: string): string => pair.split('=', 1)[0];
  const pairs: string[] = [];
  for (const value of values) {
    const taken = new Set(pairs.map(nameOf));
    pairs.push(...(value ?? '').split(/[ \t]*;[ \t]*/).filter((pair) => pair && !taken.has(nameOf(pair))));
  }
  return pairs.join('; ');
}
