import type { Page } from '../page.js';
import { Request } from '../request.js';
import { type Address, type Origin, parseAddress } from './address.js';
import { isPublicHeader } from './scope.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** The Location header of a redirect, as the server wrote it; undefined for any other answer. */
export function locationOf(page: Page): string | undefined {
  return REDIRECTS.has(page.getStatusCode()) ? page.getHeader('location') : undefined;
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
  next.key = request.key;
  next.revisit = request.revisit;
  return next;
}

/** The same origin, or its upgrade to https. */
function staysWith(from: Origin, to: Origin): boolean {
  return from.host === to.host && (to.secure || !from.secure);
}
