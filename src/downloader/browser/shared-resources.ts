import { LRUCache } from 'lru-cache';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';

const MAX_BYTES = 64 * 2 ** 20;
const ENTRY_BYTES = 2048;
const LASTING_STATUSES = new Set([200, 301, 308, 404, 410]);
/** These say how a resource is wanted, and not by whom. */
const IMPERSONAL = /^(?:accept.*|user-agent|referer|origin|sec-.*)$/;

/** One crawl's scripts and styles, so that each is fetched once. The least recently used make room. */
export class SharedResources {
  readonly #pages = new LRUCache<string, Page>({
    maxSize: MAX_BYTES,
    sizeCalculation: (page, key) => ENTRY_BYTES + 2 * key.length + page.getBytes().length,
  });
  readonly #loading = new Map<string, Promise<unknown>>();

  /** The kept response if it holds for this request, or else what `load` gives. */
  async get(request: Request, load: () => Promise<Page>): Promise<Page> {
    const key = `${request.data.startedPrivate} ${request.address.href}`;
    const first = this.#loading.get(key);
    if (first) await first;
    const kept = this.#pages.get(key);
    if (kept && variantOf(request, kept) === variantOf(kept.getRequest(), kept)) return kept;
    const loading = load().then((page) => {
      if (isShareable(page)) this.#pages.set(key, page);
      return page;
    });
    if (!first)
      this.#loading.set(
        key,
        loading.catch(() => {}).finally(() => this.#loading.delete(key)),
      );
    return loading;
  }
}

/** Whether a response is the same for every request of the crawl, so that a tab may keep its parsed form too. */
export function isSameForAll(page: Page): boolean {
  const isPlain = variedBy(page).every((name) => name === 'accept-encoding');
  return isPlain && isShareable(page) && isStatic(page) && !page.getRequest().getOutgoingHeaders().authorization;
}

function isShareable(page: Page): boolean {
  const { 'cache-control': control = '', 'set-cookie': cookies } = page.getHeaders();
  const status = page.getStatusCode();
  // HTML in place of a script is a login form or a challenge.
  if (!LASTING_STATUSES.has(status) || (status === 200 && /html/i.test(page.getHeader('content-type') ?? '')))
    return false;
  // A file server says no-cache so that a new version is noticed, and a program so that it is run each time.
  const forbids = page.getHeader('last-modified') ? /no-store|private/i : /no-store|no-cache|private/i;
  return !cookies && !forbids.test(String(control)) && !variedBy(page).includes('*');
}

/** Whether the server speaks of a response as of a file. Any other may have been made for the one who asked. */
function isStatic(page: Page): boolean {
  const { 'cache-control': control = '', 'last-modified': modified } = page.getHeaders();
  return modified !== undefined || /public|immutable|max-?age=0*[1-9]/i.test(String(control));
}

function variedBy(page: Page): string[] {
  return (
    String(page.getHeaders().vary ?? '')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []
  );
}

/** What a request sends that this response may depend on. */
function variantOf(request: Request, response: Page): string {
  const sent = request.getOutgoingHeaders();
  const personal = isStatic(response) ? ['authorization'] : Object.keys(sent).filter((name) => !IMPERSONAL.test(name));
  return JSON.stringify([...variedBy(response), ...personal.sort()].map((name) => [name, sent[name]]));
}
