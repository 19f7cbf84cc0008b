import { showUrl } from '../core/web/address.js';
import { PageError } from '../core/errors.js';
import type { Outcome, Policy, PolicyContext } from './outcome.js';
import type { Request } from '../core/request.js';
import { nextHop, targetOf } from '../core/web/redirects.js';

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
