import type { Origin } from '../core/web/address.js';
import type { Outcome, Policy, PolicyContext } from '../engine/outcome.js';
import { joinCookies, type Request } from '../core/request.js';
import { isPublicHeader, isWithin } from '../core/web/scope.js';
import type { SiteSettings } from '../core/site.js';

type Headers = Readonly<Record<string, string>>;

/** Gives each attempt the Site's headers and the cookies that are meant for its host, and keeps those that come back. */
export class HeadersPolicy implements Policy {
  readonly #settings: SiteSettings;
  readonly #abroad: Headers;
  readonly #home: Headers;

  constructor(private readonly context: PolicyContext) {
    const { userAgent, useGzip, headers } = (this.#settings = context.task.getSite().settings);
    const all: Record<string, string> = {
      'user-agent': userAgent,
      accept: 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8',
      'accept-encoding': useGzip ? 'gzip, deflate, br' : 'identity',
      ...headers,
    };
    // Headers that were copied from a browser ask for a coding that Node 20 cannot read.
    all['accept-encoding'] = all['accept-encoding'].replace(/,\s*zstd[^,]*|^zstd[^,]*,?\s*/i, '');
    this.#home = Object.freeze(all);
    this.#abroad = Object.freeze(Object.fromEntries(Object.entries(all).filter(([name]) => isPublicHeader(name))));
  }

  before(request: Request): undefined {
    const { scope, task } = this.context;
    const { href, origin } = request.address;
    const isHome = scope.isHome(origin);
    let headers = isHome ? this.#home : this.#abroad;
    const authorization = scope.credentialsFor(origin);
    if (authorization) headers = { ...headers, authorization };
    const stored = this.#settings.disableCookieManagement ? '' : task.getCookies().headerFor(href);
    const given = this.#settings.cookies.length > 0 ? this.#siteCookies(request, isHome) : '';
    if (stored || given) headers = { ...headers, cookie: joinCookies([stored, given, headers.cookie]) };
    request.siteHeaders = headers;
  }

  after(request: Request, outcome: Outcome): Outcome {
    const lines = outcome.answer?.setCookies;
    if (lines && !this.#settings.disableCookieManagement)
      this.context.task.getCookies().store(request.address.href, lines);
    return outcome;
  }

  #siteCookies({ address: { origin }, data }: Request, isHome: boolean): string {
    const isDowngrade =
      !origin.secure &&
      !isHome &&
      (this.#isHomeIfSecure(origin) || data.redirects?.some(({ url }) => url.startsWith('https:')));
    return this.#settings.cookies
      .filter(({ domain }) => (domain ? isWithin(origin.hostname, domain) && !isDowngrade : isHome))
      .map(({ name, value }) => `${name}=${value}`)
      .join('; ');
  }

  #isHomeIfSecure(origin: Origin): boolean {
    return this.context.scope.isHome({ ...origin, secure: true });
  }
}
