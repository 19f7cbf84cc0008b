import { badValue, checkOptionNames } from '../core/checks.js';
import type { Downloader } from '../core/contracts.js';
import { PageError, UsageError } from '../core/errors.js';
import { Page } from '../core/page.js';
import type { BrowserRequestData } from '../core/rendering.js';
import { Request } from '../core/request.js';
import type { Stats } from '../core/stats.js';
import type { Task } from '../core/task.js';
import { nextHop } from '../core/web/redirects.js';
import { AxiosDownloader } from './axios-downloader.js';
import { CacheStore, type Entry } from './cache/cache-store.js';
import { conditionsFor, isUnchanged, updatedHeaders } from './cache/freshness.js';
import { identityOf, variantOf } from './cache/identity.js';
import { noteLogin } from './cache/logins.js';
import { Sessions } from './cache/sessions.js';
import { isPublicOnly } from './http/private-address.js';

const MODES = ['revalidate', 'replay', 'offline'] as const;
/** Besides 5xx, the statuses that say nothing lasting about a page. */
const NOT_STORED = [304, 408, 425, 429];

/** Settings for `CachingDownloader`. */
export interface CachingDownloaderOptions {
  /**
   * `revalidate` (the default) asks the server whether each stored page has changed, unless a sitemap's
   * `lastmod` shows that it has not. `replay` uses what is stored and
   * fetches the rest. `offline` uses what is stored and fails the rest.
   */
  mode?: (typeof MODES)[number];
  /** Fetches what the cache cannot answer. Default: an `AxiosDownloader`. */
  downloader?: Downloader;
}

/** Keeps responses in a folder, to replay a crawl with no network or to recrawl cheaply. Each account has its own. */
export class CachingDownloader implements Downloader {
  /** What fetches for it. */
  readonly downloader: Downloader;
  readonly #store: CacheStore;
  readonly #mode: (typeof MODES)[number];
  /** For each page that was returned: how to drop its entries, and the inner downloader's page if there was one. */
  readonly #returned = new WeakMap<Page, { keys: () => string[]; fetched: Page | undefined }>();
  /** The different requests that middleware has passed on in one attempt. */
  readonly #attempts = new WeakMap<object, string[]>();
  #cleaned: Promise<void> | undefined;
  #runStartedAt: number | undefined;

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
    const { queued = request, isSide, firstBytes } = request.transfer ?? {};
    this.#runStartedAt = task.getRun().startedAt;
    const sessions = new Sessions(request, task);
    if (isSide && firstBytes === undefined) return this.#downloadUncached(request, task, sessions);
    if (this.#mode !== 'offline') await (this.#cleaned ??= this.#store.removeParts());

    const { turn, isRepeat } = this.#turnOf(request);
    const rendering = this.renderingOf(request);
    // What robots.txt holds back from a page changes its markup.
    const identity = [
      ...identityOf(request, task),
      ...(rendering ? [rendering, task.getSite().settings.obeyRobots] : []),
    ];
    const key = this.#keyOf(queued, firstBytes, turn > 0 ? [...identity, turn] : identity);
    // No entry of format 1 was scrolled, pressed or acted on.
    const hasSteps = Object.entries(rendering ?? {}).some(([name, value]) => value && name !== 'waitFor');
    const oldKey = hasSteps ? key : this.#keyOf(queued, firstBytes, []);
    // A middleware that asks again was not content with the first response.
    const stored = isRepeat && this.#mode !== 'offline' ? undefined : await this.#find(request, task, key, oldKey);
    const isForAnyone = firstBytes !== undefined || (stored?.entry.run === undefined && this.#mode !== 'revalidate');
    const found = stored && (isForAnyone || sessions.mayUse(stored.entry, this.#mode)) ? stored : undefined;
    const { page, fetched, entry } = await this.#respond(request, task, found?.entry);
    if (entry) await this.#store.write(key, queued.address.href, { ...entry, ...sessions.stamp });
    const usedKey = entry ? key : found?.key;
    // The mark is never before this run's start, and always before that of a run which follows at once.
    const usedAt = Math.max(Date.now() - 1000, this.#runStartedAt);
    if (usedKey && this.#mode !== 'offline') await this.#store.markUsed(usedKey, usedAt);

    if (noteLogin(request, task, page)) sessions.clear();
    else sessions.note(page, stored?.entry);
    const keys = (): string[] => [
      usedKey ?? key,
      ...hopsTo(queued).map((hop) => this.#keyOf(hop, firstBytes, identity)),
    ];
    this.#returned.set(page, { keys, fetched });
    return page;
  }

  /** Drops the page's entry and those of its redirects, unless offline, and tells the downloader that fetched it. */
  async discard(page: Page, error: unknown): Promise<unknown> {
    const { keys, fetched } = this.#returned.get(page) ?? { keys: () => [], fetched: page };
    if (this.#mode !== 'offline') await Promise.all(keys().map((key) => this.#store.remove(key)));
    return fetched && this.downloader.discard?.(fetched, error);
  }

  /**
   * Removes the entries that the run which gave these `stats` did not use, in this process or before a resume, and
   * resolves to their number. It removes none unless the run finished, or if pages failed and most entries would go.
   */
  async prune(stats: Stats): Promise<number> {
    if (this.#mode === 'offline') throw new UsageError('an offline cache cannot be pruned');
    const since = this.#runStartedAt;
    if (since === undefined || stats.closeReason !== 'finished' || stats.pages === 0 || stats.alreadyComplete) return 0;
    if (stats.failed > 0 || stats.missed.length > 0) {
      const { unused, used } = await this.#store.unusedSince(since, false);
      if (unused > used) return 0;
    }
    return (await this.#store.unusedSince(since, true)).unused;
  }

  renderingOf(request: Request): Record<string, string | boolean | undefined> | undefined {
    return this.downloader.renderingOf?.(request);
  }

  async close(): Promise<void> {
    this.#cleaned = undefined;
    await this.downloader.close?.();
  }

  async #downloadUncached(request: Request, task: Task, sessions: Sessions): Promise<Page> {
    const page = this.#mode === 'offline' ? undefined : await this.downloader.download(request, task);
    if (noteLogin(request, task, page)) sessions.clear();
    else if (page) sessions.note(page, undefined);
    if (page) return page;
    throw new PageError('NOT_CACHED', request.address.href, 'a side request is never cached, and the cache is offline');
  }

  /** The entry that may stand for this request. */
  async #find(
    request: Request,
    task: Task,
    key: string,
    oldKey: string,
  ): Promise<{ key: string; entry: Entry } | undefined> {
    const url = request.address.href;
    const own = await this.#store.read(key, url);
    // Format 1 did not record whose an entry is. It is replayed to anyone, and confirmed only where that cannot matter.
    const entry =
      own ?? (key !== oldKey && this.#mode !== 'revalidate' ? await this.#store.read(oldKey, url) : undefined);
    if (!entry || (entry.response.privateAddress && isPublicOnly(request, task.getSite()))) return undefined;
    // Every account shares the entry of robots.txt, so none may get the session that came with it.
    const { 'set-cookie': _session, ...headers } = entry.response.headers ?? {};
    if (request.transfer?.firstBytes !== undefined) entry.response.headers = headers;
    const isOld = entry.varies === undefined;
    if (!isOld && (!own || entry.varies !== variantOf(request, headers))) return undefined;
    if (this.#mode === 'revalidate' && (isOld ? /\*|authorization|cookie/i : /\*/).test(String(headers?.vary)))
      return undefined;
    return { key: own ? key : oldKey, entry };
  }

  /** The page for a request, the inner downloader's page if it was asked, and the entry to write if there is a new one. */
  async #respond(
    request: Request,
    task: Task,
    stored: Entry | undefined,
  ): Promise<{ page: Page; fetched?: Page; entry?: Entry }> {
    const site = task.getSite();
    // No request has left, so the host is owed no gap.
    const replay = (response: Entry['response']): { page: Page } => ({
      page: new Page(request, { ...response, site, sentAt: -Infinity, fromCache: true, received: null }),
    });
    if (stored && this.#mode !== 'revalidate') return replay(stored.response);
    if (this.#mode === 'offline') {
      // With no network, no robots.txt can be offended.
      if (request.transfer?.firstBytes !== undefined) return replay({ status: 404 });
      throw new PageError('NOT_CACHED', request.address.href, 'it is not in the cache, and the cache is offline');
    }
    const reusable = request.getMethod() === 'GET' ? stored : undefined;
    // The cookies that came with the stored copy belong to an earlier session.
    const { 'set-cookie': _stale, ...storedHeaders } = reusable?.response.headers ?? {};
    if (reusable && isUnchanged(request, reusable)) return replay({ ...reusable.response, headers: storedHeaders });

    // What a page's scripts load may change while the page itself does not, so a rendered page has no validators.
    const conditions = reusable && !this.#renders(request) ? conditionsFor(reusable) : undefined;
    const confirmedAt = Date.now();
    const entryOf = (response: Entry['response']): Entry => ({
      response,
      confirmedAt,
      varies: variantOf(request, response.headers),
    });
    const fetched = await this.#fetch(request, task, conditions);
    const status = fetched.getStatusCode();
    if (!reusable || !conditions || status !== 304) {
      const entry = status < 500 && !NOT_STORED.includes(status) ? entryOf(fetched.init) : undefined;
      return { page: fetched, fetched, entry };
    }
    const { sentAt, privateAddress, proxy } = fetched.init;
    const confirmed = (headers: Entry['response']['headers']): Entry['response'] => ({
      ...reusable.response,
      privateAddress,
      headers: updatedHeaders(headers, fetched.getHeaders()),
    });
    const page = new Page(request, {
      ...confirmed(storedHeaders),
      site,
      sentAt,
      proxy,
      fromCache: true,
      received: { status, bytes: 0 },
    });
    return { page, fetched, entry: entryOf(confirmed(reusable.response.headers)) };
  }

  async #fetch(request: Request, task: Task, conditions: Record<string, string> | undefined): Promise<Page> {
    const { siteHeaders } = request;
    if (conditions) request.siteHeaders = { ...siteHeaders, ...conditions };
    try {
      return await this.downloader.download(request, task);
    } finally {
      request.siteHeaders = siteHeaders;
    }
  }

  /** A middleware may pass several requests on for one page. Each different one has its own entry, by its turn. */
  #turnOf(request: Request): { turn: number; isRepeat: boolean } {
    if (!request.transfer?.queued) return { turn: 0, isRepeat: false };
    const asked = this.#attempts.get(request.transfer) ?? [];
    this.#attempts.set(request.transfer, asked);
    const target = `${request.getMethod()} ${request.address.href} ${request.data.body?.base64}`;
    const isRepeat = asked.includes(target);
    return { turn: isRepeat ? asked.indexOf(target) : asked.push(target) - 1, isRepeat };
  }

  /**
   * A URL may answer differently once a redirect has led back to it, as when it sets a cookie, or after a form
   * was sent. And robots.txt is stored only in part when it is read for its rules. An anonymous key is that of format 1.
   */
  #keyOf(request: Request, firstBytes: number | undefined, identity: unknown[]): string {
    const { redirects = [], first, headers, cookies, waitFor, body, saveTo }: BrowserRequestData = request.data;
    const { href } = request.address;
    const visits = redirects.filter(({ url }) => url === href).length;
    const variant = [
      visits,
      first?.body !== undefined,
      headers,
      cookies,
      waitFor,
      this.#renders(request),
      firstBytes !== undefined,
    ];
    return JSON.stringify([request.getMethod(), href, body?.base64, saveTo, variant, ...identity]);
  }

  #renders(request: Request): boolean {
    return this.renderingOf(request) !== undefined;
  }
}

/** The requests whose redirects led to this one. */
function hopsTo({ data: { first, redirects = [] } }: Request): Request[] {
  if (!first) return [];
  const hops = [new Request(first)];
  for (const [index, { url }] of redirects.slice(1).entries()) {
    hops.push(nextHop(hops[index], redirects[index].status, new Request(url).address));
  }
  return hops;
}
