import { badValue, checkOptionNames } from '../core/checks.js';
import type { Downloader } from '../core/contracts.js';
import { PageError } from '../core/errors.js';
import { Page, type PageInit } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { AxiosDownloader } from './axios-downloader.js';
import { BrowserDownloader } from './browser-downloader.js';
import { CacheStore } from './cache/cache-store.js';
import { isPublicOnly } from './http/private-address.js';

const MODES = ['revalidate', 'replay', 'offline'] as const;

/** Settings for `CachingDownloader`. */
export interface CachingDownloaderOptions {
  /**
   * `revalidate` (the default) asks the server whether each stored page has changed. `replay` uses what is stored and
   * fetches the rest. `offline` uses what is stored and fails the rest.
   */
  mode?: (typeof MODES)[number];
  /** Fetches what the cache cannot answer. Default: an `AxiosDownloader`. */
  downloader?: Downloader;
}

/** Keeps answers in a folder, to replay a crawl with no network or to recrawl cheaply. */
export class CachingDownloader implements Downloader {
  /** What fetches for it. */
  readonly downloader: Downloader;
  readonly #store: CacheStore;
  readonly #mode: (typeof MODES)[number];

  constructor(directory: string, options: CachingDownloaderOptions = {}) {
    checkOptionNames('CachingDownloader', options, ['mode', 'downloader']);
    const { mode = 'revalidate', downloader = new AxiosDownloader() } = options;
    if (typeof directory !== 'string' || !directory) throw badValue("the cache's folder", 'a path', directory);
    if (!MODES.includes(mode)) throw badValue("the cache's mode", 'revalidate, replay or offline', mode);
    this.#store = new CacheStore(directory);
    this.#mode = mode;
    this.downloader = downloader;
  }

  async download(request: Request, task: Task): Promise<Page> {
    const url = request.address.href;
    const site = task.getSite();
    const path = this.#store.pathOf(request, this.#variantOf(request));
    let stored = await this.#store.read(path, url);
    if (stored?.privateAddress && isPublicOnly(request, site)) stored = undefined;
    // No request has left, so the host is owed no gap.
    const replayed = (init: PageInit): Page => new Page(request, { ...init, site, sentAt: -Infinity });
    if (stored && this.#mode !== 'revalidate') return replayed(stored);
    if (this.#mode === 'offline') {
      // With no network, no robots.txt can be offended.
      if (request.transfer?.firstBytes !== undefined) return replayed({ status: 404 });
      throw new PageError('NOT_CACHED', url, 'it is not in the cache, and the cache is offline');
    }
    const conditions = stored && this.#conditions(request, stored);
    if (conditions) request.siteHeaders = { ...request.siteHeaders, ...conditions };
    const page = await this.downloader.download(request, task);
    const status = page.getStatusCode();
    if (conditions && status === 304) {
      // The cookies that came with the stored copy are stale.
      const { 'set-cookie': cookies } = page.getHeaders();
      const { sentAt, privateAddress } = page.init;
      return new Page(request, {
        ...stored,
        headers: { ...stored?.headers, 'set-cookie': cookies },
        site,
        sentAt,
        privateAddress,
      });
    }
    if (status < 500 && ![304, 408, 425, 429].includes(status)) await this.#store.write(path, page);
    return page;
  }

  async close(): Promise<void> {
    await this.downloader.close?.();
  }

  /**
   * A URL may answer differently once a redirect has led back to it, as when it sets a cookie, or after a form
   * was sent, as for a login. And robots.txt is stored only in part when it is read for its rules.
   */
  #variantOf(request: Request): unknown {
    const { redirects = [], first, headers, cookies, waitFor } = request.data;
    const visits = redirects.filter(({ url }) => url === request.address.href).length;
    return [
      visits,
      first?.body !== undefined,
      headers,
      cookies,
      waitFor,
      this.#renders(request),
      request.transfer?.firstBytes !== undefined,
    ];
  }

  #renders(request: Request): boolean {
    return this.downloader instanceof BrowserDownloader && !request.isBinaryContent();
  }

  /** What a page's scripts load may change while the page itself does not, so a rendered page is always fetched. */
  #conditions(request: Request, { status = 200, headers = {} }: PageInit): Record<string, string> | undefined {
    const { etag, 'last-modified': modified } = headers;
    if (status !== 200 || request.getMethod() !== 'GET' || (!etag && !modified) || this.#renders(request))
      return undefined;
    return {
      ...(etag && { 'if-none-match': String(etag) }),
      ...(modified && { 'if-modified-since': String(modified) }),
    };
  }
}
