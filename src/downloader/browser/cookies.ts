import type { BrowserContext, Cookie } from 'playwright-core';
import { getDomain } from 'tldts';
import type { Page } from '../../core/page.js';
import type { Task } from '../../core/task.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import { isWithin } from '../../core/web/scope.js';

type NewCookie = Parameters<BrowserContext['addCookies']>[0][number];

/** Lends a browser context the cookies of one page's site, and finds out what became of them. Other sites' stay out. */
export class CookieLoan {
  readonly #site: string;
  readonly #jar: CookieJar | undefined;
  #lent: Cookie[] = [];
  /** Each undoes a cookie that went straight to the jar. */
  readonly undoers: (() => void)[] = [];

  constructor(
    private readonly page: Page,
    private readonly task: Task,
  ) {
    const { hostname } = page.getRequest().address.origin;
    this.#site = getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
    this.#jar = task.getSite().settings.disableCookieManagement ? undefined : task.getCookies();
  }

  async lend(context: BrowserContext): Promise<void> {
    const request = this.page.getRequest();
    const known = this.#known().filter(({ domain = '' }) => isWithin(domain.replace(/^\./, ''), this.#site));
    const pairs = new Set(known.map(({ name, value }) => `${name}=${value}`));
    // The request's own cookies, and the Site's that have no domain, are known only from the header.
    const fromHeader = (request.getOutgoingHeaders().cookie ?? '').split(/[ \t]*;[ \t]*/).flatMap((pair) => {
      const [, name, value] = /^([^=]+)=(.*)/.exec(pair) ?? [];
      return name && !pairs.has(pair) ? { name, value, url: `${request.address.origin.href}/` } : [];
    });
    const cookies = [...known, ...fromHeader].map((cookie) => ({
      ...cookie,
      name: textOf(cookie.name),
      value: textOf(cookie.value),
    }));
    if (cookies.length === 0) return;
    // One at a time, since one that Chromium refuses would take the others with it.
    await Promise.allSettled(cookies.map((cookie) => context.addCookies([cookie])));
    this.#lent = await context.cookies();
  }

  /**
   * The changes, as Set-Cookie lines for the page's answer. Those of the site's other hosts go straight to the jar, as
   * do those of the `visited` hosts, to which the tab itself went.
   */
  async takeBack(context: BrowserContext, visited: readonly string[]): Promise<string[]> {
    const { hostname } = this.page.getRequest().address.origin;
    const present = await context.cookies();
    const unchanged = new Set(this.#lent.map(lineOf));
    const identities = new Set(present.map(identityOf));
    const gone = this.#lent
      .filter((cookie) => !identities.has(identityOf(cookie)))
      .map((cookie) => ({ ...cookie, expires: 0 }));
    const lines: string[] = [];
    for (const cookie of [...gone, ...present]) {
      const line = lineOf(cookie);
      const domain = cookie.domain.replace(/^\./, '');
      const goesTo = (host: string): boolean => (cookie.domain === domain ? domain === host : isWithin(host, domain));
      if (unchanged.has(line)) continue;
      if (goesTo(hostname)) lines.push(line);
      else if (this.#jar && (isWithin(domain, this.#site) || visited.some(goesTo)))
        this.undoers.push(this.#jar.store(`https://${domain}/`, [line]));
    }
    return lines;
  }

  /** The cookies of a cookies.txt, and then the jar's, which replace them. */
  #known(): NewCookie[] {
    const scoped = (domain: string | null, hostOnly: boolean | null): string => `${hostOnly ? '' : '.'}${domain}`;
    const saved = this.task.getSite().settings.cookies.flatMap(({ domain = '', name, value, saved }) => {
      if (!saved || (saved.expires > 0 && saved.expires < Date.now())) return [];
      return { name, value, domain: scoped(domain, saved.hostOnly), path: saved.path, secure: saved.secure };
    });
    const stored = (this.#jar?.all() ?? []).map(({ key, value, domain, hostOnly, path, secure, httpOnly }) => {
      return { name: key, value, domain: scoped(domain, hostOnly), path: path ?? '/', secure, httpOnly };
    });
    return [...saved, ...stored];
  }
}

/** A header is bytes, which Node reads as Latin-1 and Chromium as UTF-8. */
export function bytesOf(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function textOf(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

function identityOf({ domain, path, name }: Cookie): string {
  return `${domain} ${path} ${name}`;
}

function lineOf({ name, value, domain, path, expires, secure, httpOnly }: Cookie): string {
  const attributes = [
    `Path=${path}`,
    domain.startsWith('.') && `Domain=${domain}`,
    expires >= 0 && `Expires=${new Date(expires * 1000).toUTCString()}`,
    secure && 'Secure',
    httpOnly && 'HttpOnly',
  ];
  return bytesOf([`${name}=${value}`, ...attributes.filter(Boolean)].join('; '));
}
