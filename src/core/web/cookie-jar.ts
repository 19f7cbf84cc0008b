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
  /** Cookies that were undone, and what each had replaced. */
  readonly #undone = new WeakMap<Tough.Cookie, Tough.Cookie | undefined>();

  /** The Cookie header for a URL; empty if there is none. */
  headerFor(url: string): string {
    return this.#loaded?.jar.getCookieStringSync(keepingEscapes(url)) ?? '';
  }

  /**
   * Takes the Set-Cookie lines of an answer from `url`. One that a browser would refuse is ignored.
   * Returns a function that undoes them, apart from cookies that a later answer has set again.
   */
  store(url: string, lines: readonly string[]): () => void {
    const { tough, jar } = this.#load();
    const replaced: [cookie: Tough.Cookie, earlier: Tough.Cookie | undefined][] = [];
    for (const line of lines) {
      // tough-cookie would trim the byte A0, with which many UTF-8 characters end.
      const parsed =
        line.length <= MAX_COOKIE_LENGTH && tough.parse(line.replaceAll('\xa0', '\ue0a0'), { loose: true });
      if (!parsed) continue;
      for (const part of ['key', 'value'] as const) parsed[part] = parsed[part].replaceAll('\ue0a0', '\xa0');
      const cookie = jar.setCookieSync(parsed, keepingEscapes(url), { ignoreError: true });
      if (!cookie) continue;
      // tough-cookie counts Max-Age from the last use, so a cookie in use would never expire.
      if (cookie.maxAge !== null) {
        cookie.expires = new Date(Math.min(Math.max(cookie.expiryTime() ?? 0, 0), Date.UTC(9999, 0)));
        cookie.maxAge = null;
      }
      replaced.unshift([cookie, this.#current(cookie)]);
      this.#change(identityOf(cookie), cookie);
    }
    return () => replaced.forEach(([cookie, earlier]) => this.#undo(cookie, earlier));
  }

  /** Every cookie in the jar. */
  all(): Tough.Cookie[] {
    return [...this.#domains.values()].flatMap((cookies) => [...cookies.values()]).filter((cookie) => cookie.TTL() > 0);
  }

  /** Removes one of the cookies that `all()` gave. */
  delete(cookie: Tough.Cookie): void {
    this.#change(identityOf(cookie), undefined);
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
      const cookie = json === null ? undefined : this.#load().tough.Cookie.fromJSON(json);
      if (!cookie) this.#remove(identity);
      else if (!cookie.pathIsDefault || !/[^!-~]/.test(cookie.path ?? '')) this.#keep(identity, cookie);
      else {
        // Format 1 stored a path that came from the URL with its escapes decoded.
        cookie.path = encodeURI(cookie.path ?? '');
        this.#changes.set(identity, null);
        this.#change(identityOf(cookie), cookie);
      }
    }
  }

  #current(cookie: Tough.Cookie): Tough.Cookie | undefined {
    return this.#domains.get(cookie.domain ?? '')?.get(identityOf(cookie));
  }

  #undo(cookie: Tough.Cookie, earlier: Tough.Cookie | undefined): void {
    this.#undone.set(cookie, earlier);
    if ((this.#current(cookie) ?? cookie) !== cookie) return;
    while (earlier && this.#undone.has(earlier)) earlier = this.#undone.get(earlier);
    this.#change(identityOf(cookie), earlier);
  }

  #change(identity: string, cookie: Tough.Cookie | undefined): void {
    const isLive = cookie !== undefined && cookie.TTL() > 0;
    if (isLive) this.#keep(identity, cookie);
    else this.#remove(identity);
    this.#changes.set(identity, isLive ? JSON.stringify(cookie) : null);
  }

  #keep(identity: string, cookie: Tough.Cookie): void {
    this.#load().jar.store.putCookie(cookie, () => {});
    const domain = cookie.domain ?? '';
    const cookies = this.#domains.get(domain) ?? new Map<string, Tough.Cookie>();
    this.#domains.set(domain, cookies);
    cookies.delete(identity);
    cookies.set(identity, cookie);
    if (cookies.size <= MAX_COOKIES_A_DOMAIN) return;
    const [oldest] = cookies.keys();
    this.#change(oldest, undefined);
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

function identityOf({ domain, path, key }: Tough.Cookie): string {
  return JSON.stringify([domain, path, key]);
}

/** tough-cookie decodes a URL's path before it compares it with a cookie's, and browsers do not. */
function keepingEscapes(url: string): string {
  return url.replaceAll('%', '%25');
}
