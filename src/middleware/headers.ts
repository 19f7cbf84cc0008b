import type { Middleware, Next } from '../core/contracts.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { Site } from '../core/site.js';
import { publicHeadersOf, type Scope } from '../core/web/scope.js';

/** Gives each attempt those of the Site's headers that are meant for its host. */
export class HeaderMiddleware implements Middleware {
  readonly #home: Request['siteHeaders'];
  readonly #abroad: Request['siteHeaders'];

  constructor(
    { settings: { userAgent, useGzip, headers } }: Site,
    private readonly scope: Scope,
  ) {
    const all: Record<string, string> = {
      'user-agent': userAgent,
      accept: 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8',
      'accept-encoding': useGzip ? 'gzip, deflate, br' : 'identity',
      ...headers,
    };
    // Headers that were copied from a browser ask for a coding that Node 20 cannot read.
    all['accept-encoding'] = all['accept-encoding'].replace(/,\s*zstd[^,]*|^zstd[^,]*,?\s*/i, '');
    this.#home = Object.freeze(all);
    this.#abroad = Object.freeze(publicHeadersOf(all));
  }

  intercept(request: Request, next: Next): Promise<Page> {
    const { origin } = request.address;
    const headers = this.scope.isHome(origin) ? this.#home : this.#abroad;
    const authorization = this.scope.credentialsFor(origin);
    request.siteHeaders = authorization ? { ...headers, authorization } : headers;
    return next(request);
  }
}
