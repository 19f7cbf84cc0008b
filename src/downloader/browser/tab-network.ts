import { setMaxListeners } from 'node:events';
import type { Downloader } from '../../core/contracts.js';
import { PageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { CapturedResponse } from '../../core/rendering.js';
import { HttpRequestBody } from '../../core/request-body.js';
import { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import { type Address, parseAddress } from '../../core/web/address.js';
import { locationOf } from '../../core/web/redirects.js';
import { bytesOf } from './cookies.js';
import type { CrawlMemory } from './crawl-memory.js';
import { isSameForAll } from './shared-resources.js';
import type { PausedRequest, Responder, TabResponse } from './tabs.js';

// The kinds of resource, as the DevTools protocol names them.
/** These change nothing in the document, or never end. */
const NOT_LOADED = new Set([
  'Image',
  'Media',
  'Font',
  'Manifest',
  'TextTrack',
  'Prefetch',
  'CSPViolationReport',
  'EventSource',
]);
/** These are parts of the page, and not subject to robots.txt. A worker's script is `Other`. */
const PARTS = new Set(['Script', 'Stylesheet', 'Other']);
const CALLS = new Set(['XHR', 'Fetch']);

/** As in browsers. */
const MAX_PARALLEL = 6;
export const MAX_LOADS = 1000;
const FOR_THE_DOCUMENT = /^(?:accept|cookie|host|range|referer|origin|content-.*|if-.*)$/;
/** Bodies are handed over whole and decompressed, and nothing is saved as a file. */
const NOT_FOR_THE_TAB = new Set(['content-encoding', 'content-length', 'transfer-encoding', 'content-disposition']);

/** What a tab's network works with. */
export interface NetworkParts {
  /** The page as it came over HTTP. */
  document: Page;
  http: Downloader;
  task: Task;
  memory: CrawlMemory;
}

/**
 * Answers all requests of one page through the HTTP downloader, so that its proxies, trusted certificates, limits and
 * private-address guard hold in the browser too. The browser follows redirects, and each hop comes here.
 */
export class TabNetwork {
  /** What becomes of a GET that would replace the document. A form that is posted is followed, unless this is `stay`. */
  onNavigation: 'redirect' | 'follow' | 'stay' = 'redirect';
  /** Resolves if the page ends as something other than markup: the URL that it redirects to, or a response that is not HTML. Rejects if the tab cannot go where it is sent. */
  readonly departure: Promise<string | Page>;
  /** The documents that the tab has shown, first to last. */
  readonly documents: Page[] = [];
  /** What crossed the network, the first document aside. */
  bytes = 0;
  lastActiveAt = 0;
  /** The latest call that failed in a way that may pass. */
  failedCall: Request | undefined;
  #depart!: (outcome: string | Page) => void;
  #fail!: (error: unknown) => void;
  #loads = 0;
  #capturedBytes = 0;
  /** By the number of the load, so with gaps. */
  readonly #captured: CapturedResponse[] = [];
  readonly #loading = new Set<Request>();
  #onAnswer: (() => void) | undefined;
  readonly #closing = new AbortController();
  /** By origin. `active` includes those that wait. */
  readonly #lanes = new Map<string, { active: number; waiting: (() => void)[] }>();

  constructor(private readonly parts: NetworkParts) {
    setMaxListeners(0, this.#closing.signal);
    this.departure = new Promise((resolve, reject) => ([this.#depart, this.#fail] = [resolve, reject]));
  }

  /** The requests that the page is waiting for. */
  get loading(): Request[] {
    return [...this.#loading];
  }

  get responses(): CapturedResponse[] {
    return this.#captured.filter(Boolean);
  }

  /** Whether a request was refused because the page has made too many. */
  get isExhausted(): boolean {
    return this.#loads > MAX_LOADS;
  }

  /** Resolves when a request ends, or after `time`. */
  async nextAnswer(time: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => (timer = setTimeout((this.#onAnswer = resolve), time)));
    clearTimeout(timer);
  }

  /** Takes the requests in flight for long polls, which nobody waits for. */
  stopWaiting(): void {
    this.#loading.clear();
  }

  /** Gives up what is still loading. */
  close(): void {
    this.#closing.abort();
  }

  readonly respond: Responder = async (paused, isNavigation) => {
    if (isNavigation) return this.#navigate(paused);
    const { resourceType, request } = paused;
    // The tab's icon has no kind of its own.
    if (NOT_LOADED.has(resourceType) || (resourceType === 'Other' && request.headers.Accept?.startsWith('image/')))
      return undefined;
    const page = await this.#load(paused);
    if (!page || !PARTS.has(resourceType)) return page && responseOf(page);
    return responseOf(page, { 'cache-control': isSameForAll(page) ? 'max-age=86400' : 'no-store' });
  };

  async #navigate(paused: PausedRequest): Promise<TabResponse> {
    // A browser stays where it is on a 204.
    const stay = { status: 204 };
    const { url, urlFragment = '', method } = paused.request;
    if (this.documents.length === 0) return { ...this.#show(this.parts.document), status: 200 };
    if (this.onNavigation === 'stay') return stay;
    if (this.onNavigation === 'redirect' && method === 'GET') return (this.#depart(url + urlFragment), stay);
    const page = await this.#load(paused).catch(this.#fail);
    if (!page || page.getStatusCode() === 204) return stay;
    if (locationOf(page) !== undefined) return (this.documents.push(page), responseOf(page));
    if (page.isHtml() && page.getBytes().length > 0) return this.#show(page);
    this.#depart(page);
    return stay;
  }

  #show(document: Page): TabResponse {
    this.documents.push(document);
    const type = /xhtml/i.test(document.getHeader('content-type') ?? '') ? 'application/xhtml+xml' : 'text/html';
    return responseOf(document, { 'content-type': `${type}; charset=${document.getCharset()}` });
  }

  async #load(paused: PausedRequest): Promise<Page | undefined> {
    const { task, memory } = this.parts;
    const { resourceType } = paused;
    const address = parseAddress(paused.request.url);
    const number = ++this.#loads;
    if (!address || this.isExhausted) return undefined;
    const request = this.#requestFor(paused, address);
    const download = (): Promise<Page> =>
      this.#inTurn(address.origin.href, () => this.#download(request, resourceType));
    if (resourceType !== 'Ping') this.#loading.add(request);
    try {
      if (PARTS.has(resourceType) && request.getMethod() === 'GET')
        return await memory.resources.get(request, download);
      if (!(await task.robotsAllow(request))) {
        const url = address.href.split('?', 1)[0];
        const page = this.parts.document.getRequest().address.href;
        const message = `${url} was held back from ${page}, since robots.txt disallows it or cannot be read; the page may lack what it would add`;
        memory.warnOnce(url, message, { url: page, reason: 'robots' });
        return undefined;
      }
      if (!CALLS.has(resourceType) || request.getMethod() === 'OPTIONS') return await download();
      const page = await download();
      if (locationOf(page) === undefined) this.#capture(number, request, page);
      return page;
    } finally {
      if (this.#loading.delete(request)) this.lastActiveAt = performance.now();
      this.#onAnswer?.();
    }
  }

  async #download(request: Request, kind: string): Promise<Page> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    try {
      const page = await this.parts.http.download(request, this.parts.task);
      const status = page.getStatusCode();
      this.bytes += bytesReceivedFor(page);
      if (status === 429 || status >= 500) this.#noteFailure(request, kind, `the server answered ${status}`);
      return page;
    } catch (error) {
      if (error instanceof PageError && !signal.aborted) this.#noteFailure(request, kind, error.problem);
      throw error;
    }
  }

  /** Other origins' failures get no warning, since most are those of advertisements and trackers. */
  #noteFailure(request: Request, kind: string, problem: string): void {
    if (CALLS.has(kind)) this.failedCall = request;
    const { href, origin } = this.parts.document.getRequest().address;
    if (request.address.origin.href !== origin.href || (!CALLS.has(kind) && kind !== 'Script')) return;
    const url = request.address.href.split('?', 1)[0];
    this.parts.memory.warnOnce(`failure of ${url}`, `${href} could not load ${url}: ${problem}`, { url: href });
  }

  #capture(number: number, { data: { url, method, body: sent } }: Request, page: Page): void {
    const { document, task, memory } = this.parts;
    const { maxPageSize } = task.getSite().settings;
    const { 'set-cookie': _, ...headers } = page.getHeaders();
    const body = page.getBytes();
    const size = body.length + (sent?.base64.length ?? 0);
    if (this.#capturedBytes + size > maxPageSize) {
      const { href } = document.getRequest().address;
      const message = `${href}: getResponses() lacks those beyond ${maxPageSize} bytes; site.setMaxPageSize raises the limit`;
      return memory.warnOnce(`responses of ${href}`, message, { url: href });
    }
    this.#capturedBytes += size;
    this.#captured[number] = { request: { url, method, body: sent }, status: page.getStatusCode(), headers, body };
  }

  #requestFor({ request: asked }: PausedRequest, address: Address): Request {
    const { document } = this.parts;
    const parent = document.getRequest();
    // A public page's scripts may not read an intranet, even in a crawl that began there.
    const startedPrivate = [document, ...this.documents].every(({ init }) => init.privateAddress);
    const inherited = Object.entries(parent.getOutgoingHeaders()).filter(([name]) => {
      if (name === 'user-agent' || name.startsWith('accept-')) return true;
      return address.origin.href === parent.address.origin.href && !FOR_THE_DOCUMENT.test(name);
    });
    const own = Object.entries(asked.headers)
      .map(([name, value]) => [name.toLowerCase(), bytesOf(value)])
      .filter(([name]) => name !== 'accept-encoding');
    const headers = Object.fromEntries([...inherited, ...own]) as Record<string, string>;
    const { method, postDataEntries } = asked;
    const { downloader } = parent.data;
    const request = new Request({
      url: address.href,
      extras: {},
      binary: true,
      method,
      headers,
      downloader,
      startedPrivate,
    });
    request.transfer = { signal: this.#closing.signal, account: parent.transfer?.account };
    if (!postDataEntries) return request;
    const body = Buffer.concat(postDataEntries.map(({ bytes = '' }) => Buffer.from(bytes, 'base64')));
    return request.setRequestBody(HttpRequestBody.custom(body, headers['content-type'] ?? 'application/octet-stream'));
  }

  async #inTurn<T>(origin: string, load: () => Promise<T>): Promise<T> {
    const lane = this.#lanes.get(origin) ?? { active: 0, waiting: [] };
    this.#lanes.set(origin, lane);
    if (++lane.active > MAX_PARALLEL) await new Promise<void>((resolve) => lane.waiting.push(resolve));
    try {
      return await load();
    } finally {
      lane.active--;
      lane.waiting.shift()?.();
    }
  }
}

/** The bytes of a page's body that crossed the network. */
export function bytesReceivedFor(page: Page): number {
  const { received } = page.init;
  return received === null ? 0 : (received?.bytes ?? page.getBytes().length);
}

function responseOf(page: Page, changes: Record<string, string> = {}): TabResponse {
  const headers = Object.entries({ ...page.getHeaders(), ...changes })
    .filter(([name]) => !NOT_FOR_THE_TAB.has(name))
    .flatMap(([name, values = []]) => [values].flat().map((value): [string, string] => [name, value]));
  return { status: page.getStatusCode(), headers, body: page.getBytes() };
}
