import { setMaxListeners } from 'node:events';
import type { Request as TabRequest, Route } from 'playwright-core';
import { type Address, parseAddress } from '../../core/web/address.js';
import type { Downloader } from '../../core/contracts.js';
import type { Page } from '../../core/page.js';
import { HttpRequestBody } from '../../core/request-body.js';
import { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import { locationOf, nextHop, targetOf } from '../../core/web/redirects.js';

/** They change nothing in the document. */
const NOT_LOADED = new Set(['image', 'media', 'font']);
/** As in browsers. */
const MAX_PARALLEL = 6;
const MAX_LOADS = 1000;
const FOR_THE_DOCUMENT = /^(?:accept|cookie|host|content-.*|if-.*)$/;
/** Bodies are handed over whole and decompressed. */
const FOR_THE_WIRE = new Set(['content-encoding', 'content-length', 'transfer-encoding']);

/**
 * Answers all of one tab's requests through the HTTP downloader, so that its proxies, trusted certificates, limits and
 * private-address guard hold in the browser too.
 */
export class TabNetwork {
  /** Resolves to the URL, if the page sends the tab elsewhere. */
  readonly departure: Promise<string>;
  #depart!: (url: string) => void;
  #hasArrived = false;
  #loads = 0;
  readonly #closing = new AbortController();
  /** By origin. `active` includes those that wait. */
  readonly #lanes = new Map<string, { active: number; waiting: (() => void)[] }>();

  constructor(
    private readonly document: Page,
    private readonly http: Downloader,
    private readonly task: Task,
  ) {
    setMaxListeners(0, this.#closing.signal);
    this.departure = new Promise((resolve) => (this.#depart = resolve));
  }

  readonly handle = (route: Route): Promise<void> => this.#answer(route).catch(() => route.abort().catch(() => {}));

  /** Gives up what is still loading, such as a long poll. */
  close(): void {
    this.#closing.abort();
  }

  async #answer(route: Route): Promise<void> {
    const asked = route.request();
    const address = parseAddress(asked.url());
    if (asked.isNavigationRequest() && !asked.frame().parentFrame()) return this.#navigate(route, asked);
    if (!address || NOT_LOADED.has(asked.resourceType()) || ++this.#loads > MAX_LOADS) return route.abort();
    const request = await this.#requestFor(asked, address);
    const { page, cookies } = await this.#inTurn(address.origin.href, () => this.#load(request));
    return route.fulfill({ status: page.getStatusCode(), headers: headersOf(page, cookies), body: page.getBytes() });
  }

  async #navigate(route: Route, asked: TabRequest): Promise<void> {
    if (this.#hasArrived) {
      if (asked.method() === 'GET' && !(await asked.frame().page().opener())) this.#depart(asked.url());
      // A browser stays where it is on a 204.
      return route.fulfill({ status: 204 });
    }
    this.#hasArrived = true;
    const { document } = this;
    const { 'content-disposition': _, ...headers } = headersOf(document, cookiesOf(document));
    const type = /xhtml/i.test(headers['content-type'] ?? '') ? 'application/xhtml+xml' : 'text/html';
    return route.fulfill({
      headers,
      contentType: `${type}; charset=${document.getCharset()}`,
      body: document.getBytes(),
    });
  }

  async #requestFor(asked: TabRequest, address: Address): Promise<Request> {
    const parent = this.document.getRequest();
    // A public page's scripts may not read an intranet, even in a crawl that began there.
    const startedPrivate = this.document.init.privateAddress ?? false;
    const inherited = Object.entries(parent.getOutgoingHeaders()).filter(([name]) => {
      if (name === 'user-agent' || name.startsWith('accept-')) return true;
      return address.origin.href === parent.address.origin.href && !FOR_THE_DOCUMENT.test(name);
    });
    const { 'accept-encoding': _, ...own } = await asked.allHeaders();
    const headers = { ...Object.fromEntries(inherited), ...own };
    const request = new Request({
      url: address.href,
      extras: {},
      binary: true,
      method: asked.method(),
      headers,
      startedPrivate,
    });
    const body = asked.postDataBuffer();
    return body
      ? request.setRequestBody(HttpRequestBody.custom(body, own['content-type'] ?? 'application/octet-stream'))
      : request;
  }

  /** Redirects are followed here, since Playwright would let the browser follow them unseen. */
  async #load(first: Request): Promise<{ page: Page; cookies: string[] }> {
    const { signal } = this.#closing;
    const cookies: string[] = [];
    for (let request = first, hops = 0; !signal.aborted && hops <= this.task.getSite().settings.maxRedirects; hops++) {
      request.transfer = { signal };
      const page = await this.http.download(request, this.task);
      if (request.address.origin.hostname === first.address.origin.hostname) cookies.push(...cookiesOf(page));
      const location = locationOf(page);
      const target = location !== undefined && targetOf(location, request.address.href);
      if (!target) {
        if (page.getStatusCode() >= 300 && page.getStatusCode() < 400) break;
        return { page, cookies };
      }
      request = nextHop(request, page.getStatusCode(), target);
    }
    throw new Error('not loaded');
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

export function cookiesOf(page: Page): string[] {
  return [page.getHeaders()['set-cookie'] ?? []].flat();
}

function headersOf(page: Page, cookies: string[]): Record<string, string> {
  const kept = Object.entries(page.getHeaders()).filter(([name]) => !FOR_THE_WIRE.has(name) && name !== 'set-cookie');
  const headers = Object.fromEntries(kept.map(([name, value]) => [name, [value].flat().join(', ')]));
  return cookies.length > 0 ? { ...headers, 'set-cookie': cookies.join('\n') } : headers;
}
