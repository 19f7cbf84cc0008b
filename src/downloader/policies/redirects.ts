import { type Address, type Origin, parseAddress, showUrl } from '../../core/address.js';
import { PageError } from '../../core/errors.js';
import type { Outcome, Policy, PolicyContext } from '../../core/outcome.js';
import { Request } from '../../core/request.js';
import { isPublicHeader } from './headers.js';

/** Turns a redirect into the same request at a new URL, which goes through the queue like any other. */
export class RedirectPolicy implements Policy {
  constructor(private readonly context: PolicyContext) {}

  after(request: Request, outcome: Outcome): Outcome {
    if (outcome.kind !== 'redirect') return outcome;
    const { answer, location } = outcome;
    const { href, origin } = request.address;
    const { maxRedirects } = this.context.task.getSite().settings;
    const failed = (code: string, problem: string): Outcome => {
      return { kind: 'failed', error: new PageError(code, href, problem, { status: answer.status }), answer };
    };
    const target = targetOf(location, href);
    if (!target)
      return failed(
        'BAD_REDIRECT',
        `it redirects to ${JSON.stringify(showUrl(location))}, which is not an http or https URL`,
      );
    const refusal = this.context.scope.refusal(origin, target, request.data);
    if (refusal)
      return { kind: 'skipped', reason: refusal, detail: `${href} redirects to ${showUrl(target.href)}`, answer };
    if ((request.data.redirects?.length ?? 0) >= maxRedirects) {
      return failed(
        'TOO_MANY_REDIRECTS',
        `it still redirects after ${maxRedirects} hops; site.setMaxRedirects raises the limit`,
      );
    }
    const hop = nextHop(request, answer.status, target);
    if (hop.data.body && origin.secure && !target.origin.secure) {
      return failed(
        'BAD_REDIRECT',
        `it asks for the request's body to be sent again without TLS, to ${showUrl(target.href)}`,
      );
    }
    return { kind: 'later', request: hop, delay: 0, counter: 'redirects', answer };
  }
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
