import type { BrowserContext, Cookie } from 'playwright-core';
import { getDomain } from 'tldts';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import type { Page } from '../../core/page.js';
import { isWithin } from '../../core/web/scope.js';
import type { Task } from '../../core/task.js';

type NewCookie = Parameters<BrowserContext['addCookies']>[0][number];

/** Lends a browser context the cookies of one page's site, and finds out what became of them. Other sites' stay out. */
export class CookieLoan {
  readonly #site: string;
  readonly #jar: CookieJar | undefined;
  #lent: Cookie[] = [];

  constructor(
    private readonly context: BrowserContext,
    private readonly page: Page,
    task: Task,
  ) {
    const { hostname } = page.getRequest().address.origin;
    this.#site = getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
    this.#jar = task.getSite().settings.disableCookieManagement ? undefined : task.getCookies();
  }

  async lend(): Promise<void> {
    const request = this.page.getRequest();
    const stored = (this.#jar?.all() ?? []).filter(({ domain }) => isWithin(domain ?? '', this.#site));
    const cookies = stored.map(({ key, value, domain, hostOnly, path, secure, httpOnly }): NewCookie => {
      return { name: key, value, domain: `${hostOnly ? '' : '.'}${domain}`, path: path ?? '/', secure, httpOnly };
    });
    // The Site's and the request's own cookies, and on a worker thread the jar's too, are known only from the header.
    const fromJar = this.#jar?.headerFor(request.address.href).split('; ') ?? [];
    for (const pair of request.getOutgoingHeaders().cookie?.split(/\s*;\s*/) ?? []) {
      const [, name, value] = /^([^=]+)=(.*)/.exec(pair) ?? [];
      if (name && !fromJar.includes(pair)) cookies.push({ name, value, url: `${request.address.origin.href}/` });
    }
    // One at a time, since one that Chromium refuses would take the others with it.
    await Promise.allSettled(cookies.map((cookie) => this.context.addCookies([cookie])));
    this.#lent = await this.context.cookies();
  }

  /** The changes, as Set-Cookie lines for the page's answer. Those of the site's other hosts go straight to the jar. */
  async takeBack(): Promise<string[]> {
    const { hostname } = this.page.getRequest().address.origin;
    const present = await this.context.cookies();
    const unchanged = new Set(this.#lent.map(lineOf));
    const identities = new Set(present.map(identityOf));
    const gone = this.#lent
      .filter((cookie) => !identities.has(identityOf(cookie)))
      .map((cookie) => ({ ...cookie, expires: 0 }));
    const lines: string[] = [];
    for (const cookie of [...gone, ...present]) {
      const line = lineOf(cookie);
      const domain = cookie.domain.replace(/^\./, '');
      if (unchanged.has(line) || !isWithin(domain, this.#site)) continue;
      if (cookie.domain === domain ? domain === hostname : isWithin(hostname, domain)) lines.push(line);
      else this.#jar?.store(`https://${domain}/`, [line]);
    }
    return lines;
  }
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
  // Headers are bytes, read as Latin-1.
  return Buffer.from([`${name}=${value}`, ...attributes.filter(Boolean)].join('; ')).toString('latin1');
}
