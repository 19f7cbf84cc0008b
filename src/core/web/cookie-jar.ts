import type * as Tough from 'tough-cookie';
import { onFirstUse } from '../../base/on-first-use.js';

const toughCookie = onFirstUse<typeof Tough>('tough-cookie');

/** Changed cookies by identity: the cookie as JSON, or null for one that is gone. */
export type CookieChanges = Map<string, string | null>;

/** Browsers keep about this much; more is ignored, so that a site cannot fill memory or its own request headers. */
const MAX_COOKIE_LENGTH = 4096;
const MAX_COOKIES_A_DOMAIN = 180;

/** The cookies that servers have set in one crawl. A durable scheduler stores and shares them. */
export class CookieJar {
  #loaded: { tough: typeof Tough; jar: Tough.CookieJar } | undefined;
  #changes: CookieChanges = new Map();
  /** The cookies of each domain by identity, least recently set first. */
  readonly #domains = new Map<string, Map<string, Tough.Cookie>>();

  /** The Cookie header for a URL; empty if there is none. */
  headerFor(url: string): string {
    return this.#loaded?.jar.getCookieStringSync(url) ?? '';
  }

  /** Takes the Set-Cookie lines of an answer from `url`. One that a browser would refuse is ignored. */
  store(url: string, lines: readonly string[]): void {
    const { jar } = this.#load();
    for (const line of lines) {
      const cookie = line.length > MAX_COOKIE_LENGTH ? undefined : jar.setCookieSync(line, url, { ignoreError: true });
      if (!cookie) continue;
      // tough-cookie counts Max-Age from the last use, so a cookie in use would never expire.
      if (cookie.maxAge !== null) {
        cookie.expires = new Date(Math.min(Math.max(cookie.expiryTime() ?? 0, 0), Date.UTC(9999, 0)));
        cookie.maxAge = null;
      }
      const identity = JSON.stringify([cookie.domain, cookie.path, cookie.key]);
      if (cookie.TTL() > 0) this.#keep(identity, cookie);
      else this.#remove(identity);
      this.#changes.set(identity, cookie.TTL() > 0 ? JSON.stringify(cookie) : null);
    }
  }

  /** Every cookie in the jar. */
  all(): Tough.Cookie[] {
    return [...this.#domains.values()].flatMap((cookies) => [...cookies.values()]).filter((cookie) => cookie.TTL() > 0);
  }

  /** What servers have changed since the last call. */
  takeChanges(): CookieChanges {
    const changes = this.#changes;
    this.#changes = new Map();
    return changes;
  }

  /** Loads changes that were stored earlier or made by another worker. A newer change of our own wins. */
  apply(changes: Iterable<readonly [string, string | null]>): void {
    for (const [identity, json] of changes) {
      if (this.#changes.has(identity)) continue;
      const { tough, jar } = this.#load();
      const cookie = json === null ? undefined : tough.Cookie.fromJSON(json);
      if (!cookie) this.#remove(identity);
      else {
        jar.store.putCookie(cookie, () => {});
        this.#keep(identity, cookie);
      }
    }
  }

  #keep(identity: string, cookie: Tough.Cookie): void {
    const domain = cookie.domain ?? '';
    const cookies = this.#domains.get(domain) ?? new Map<string, Tough.Cookie>();
    this.#domains.set(domain, cookies);
    cookies.delete(identity);
    cookies.set(identity, cookie);
    if (cookies.size <= MAX_COOKIES_A_DOMAIN) return;
    const [oldest] = cookies.keys();
    this.#remove(oldest);
    this.#changes.set(oldest, null);
  }

  #remove(identity: string): void {
    const [domain, path, name] = JSON.parse(identity) as string[];
    this.#load().jar.store.removeCookie(domain, path, name, () => {});
    this.#domains.get(domain)?.delete(identity);
  }

  #load(): { tough: typeof Tough; jar: Tough.CookieJar } {
    if (this.#loaded) return this.#loaded;
    const tough = toughCookie();
    return (this.#loaded = { tough, jar: new tough.CookieJar(undefined, { looseMode: true }) });
  }
}
