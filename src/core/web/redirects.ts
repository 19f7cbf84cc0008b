import { routeIn } from '../../base/plain-url.js';
import { PageError } from '../errors.js';
import type { Page } from '../page.js';
import { Request } from '../request.js';
import { type Address, type Origin, parseAddress, showUrl } from './address.js';
import { isPublicHeader } from './scope.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** The Location header of a redirect, as the server wrote it; undefined for any other answer. */
export function locationOf(page: Page): string | undefined {
  return REDIRECTS.has(page.getStatusCode()) ? page.getHeader('location') : undefined;
}

/** The request that a redirect asks for. Throws a `PageError` if it cannot or must not be sent. */
export function followRedirect(request: Request, status: number, location: string, maxRedirects: number): Request {
  const { href, origin } = request.address;
  const failure = (code: string, problem: string): PageError => new PageError(code, href, problem, { status });
  const target = targetOf(location, href);
  if (!target) {
    const shown = JSON.stringify(showUrl(location));
    throw failure('BAD_REDIRECT', `it redirects to ${shown}, which is not an http or https URL`);
  }
  if ((request.data.redirects?.length ?? 0) >= maxRedirects) {
    const problem = `it still redirects after ${maxRedirects} hops; site.setMaxRedirects raises the limit`;
    throw failure('TOO_MANY_REDIRECTS', problem);
  }
  const hop = nextHop(request, status, target);
  if (hop.data.body && origin.secure && !target.origin.secure) {
    const problem = `it asks for the request's body to be sent again without TLS, to ${showUrl(target.href)}`;
    throw failure('BAD_REDIRECT', problem);
  }
  const route = routeIn(location);
  return route ? hop.setUrl(target.href + route) : hop;
}

/** Where a Location header leads. Its raw bytes are escaped as they are, as browsers do, whatever their charset. */
export function targetOf(location: string, base: string): Address | undefined {
  const isBytes = !/[\u0100-\uffff]/.test(location);
  const escape = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`;
  return parseAddress(isBytes ? location.replace(/[\x80-\xff]/g, escape) : location, base);
}

/** The request that follows a redirect, by the rules of the fetch standard. A meta refresh has a 2xx status. */
export function nextHop(request: Request, status: number, target: Address): Request {
  const { data, address } = request;
  const method = request.getMethod();
  const becomesGet =
    status === 301 || status === 302 ? method === 'POST' : status !== 307 && status !== 308 && method !== 'HEAD';
  const isTrusted = staysWith(address.origin, target.origin);
  const { headers: _headers, cookies, method: _method, body, ...rest } = data;
  const hop = new Request({ ...rest, ...(cookies && isTrusted && { cookies }), ...(body && !becomesGet && { body }) });
  if (data.method && !becomesGet) hop.setMethod(method);
  for (const [name, value] of Object.entries(request.getHeaders())) {
    const describesBody = /^content-/i.test(name);
    if (describesBody ? !becomesGet : isTrusted || isPublicHeader(name.toLowerCase())) hop.addHeader(name, value);
  }
  const next = hop.copyAt(target);
  next.data.redirects = [...(data.redirects ?? []), { url: address.href, status }];
  next.data.first = data.first ?? data;
  if (data.attempts) next.data.attempts = data.attempts;
  next.key = request.key;
  next.revisit = request.revisit;
  return next;
}

/** The same origin, or its upgrade to https. */
function staysWith(from: Origin, to: Origin): boolean {
  return from.host === to.host && (to.secure || !from.secure);
}
