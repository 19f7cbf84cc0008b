import type { Middleware, Next } from '../core/contracts.js';
import { BlockedError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import { joinCookies, type Request } from '../core/request.js';
import type { SiteSettings } from '../core/site.js';
import type { Task } from '../core/task.js';
import { goesTo } from '../core/web/cookies-txt.js';
import { isWithin, type Scope } from '../core/web/scope.js';

/** Gives each attempt the cookies that are meant for its URL, and keeps those that come back. */
export class CookieMiddleware implements Middleware {
  /** For each answer that set cookies, how to undo them. */
  readonly #undo = new WeakMap<Page, () => void>();

  constructor(private readonly scope: Scope) {}

  /** A cookies.txt that was saved anew replaces the cookies that a resumed crawl had stored before. */
  open(task: Task): void {
    const jar = task.getCookies();
    for (const cookie of jar.all()) {
      const setAt = cookie.lastAccessed instanceof Date ? cookie.lastAccessed.getTime() : 0;
      const isReplaced = task
        .getSite()
        .settings.cookies.some(
          ({ domain, name, saved }) => domain === cookie.domain && name === cookie.key && saved && saved.at > setAt,
        );
      if (isReplaced) jar.delete(cookie);
    }
  }

  async intercept(request: Request, next: Next, task: Task): Promise<Page> {
    const { settings } = task.getSite();
    const jar = settings.disableCookieManagement ? undefined : task.getCookies();
    const { href, origin } = request.address;
    // A clone that a middleware has sent to another origin gets none.
    if (origin.href === (request.transfer?.queued ?? request).address.origin.href) {
      const stored = jar?.headerFor(href);
      const given = this.#givenCookies(request, settings);
      if (stored || given || request.siteHeaders.cookie) {
        const { cookie: _, ...others } = request.siteHeaders;
        const cookie = joinCookies([stored, given]);
        request.siteHeaders = cookie ? { ...others, cookie } : others;
      }
    }
    const page = await next(request);
    const lines = page.getHeaders()['set-cookie'];
    if (jar && lines && !this.#undo.has(page)) this.#undo.set(page, jar.store(href, [lines].flat()));
    return page;
  }

  discard(page: Page, error: unknown): void {
    if (error instanceof BlockedError) this.#undo.get(page)?.();
  }

  /** The Site's cookies, and its Cookie header. */
  #givenCookies({ address: { href, origin }, data }: Request, { cookies, headers }: SiteSettings): string {
    if (cookies.length === 0 && !headers.cookie) return '';
    const isHome = this.scope.isHome(origin);
    const isDowngrade =
      !origin.secure &&
      !isHome &&
      (this.scope.isHome({ ...origin, secure: true }) || data.redirects?.some(({ url }) => url.startsWith('https:')));
    const pairs = cookies
      .filter(({ domain, saved }) => {
        if (!domain) return isHome;
        return isWithin(origin.hostname, domain) && (saved ? goesTo(domain, saved, new URL(href)) : !isDowngrade);
      })
      .map(({ name, value }) => `${name}=${value}`);
    return joinCookies([pairs.join('; '), isHome ? headers.cookie : undefined]);
  }
}
