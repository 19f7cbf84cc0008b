import { STATUS_CODES } from 'node:http';
import { PageError, RetryLaterError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import { restarted } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import type { Site } from '../../core/site.js';
import { type Address, parseAddress, showUrl } from '../../core/web/address.js';
import { retryDelay } from '../../core/web/backoff.js';
import { nextHop } from '../../core/web/redirects.js';

/** With these a server says that it has not acted on the request. */
const NOT_ACTED_ON = new Set([408, 425, 429, 503]);
const WORTH_RETRYING = new Set([...NOT_ACTED_ON, 500, 502, 504, 520, 521, 522, 523, 524]);

/** A further attempt at a page. */
export interface Retry {
  request: Request;
  delay: number;
  isFree: boolean;
}

/** The failure that an answer is, if its status is neither for the processor nor a redirect. */
export function statusError(page: Page): PageError {
  const status = page.getStatusCode();
  const problem = `the server answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const options = { status, retryable: WORTH_RETRYING.has(status), unsent: NOT_ACTED_ON.has(status) };
  return new PageError(`HTTP_${status}`, page.getRequest().address.href, problem, options);
}

/** The next attempt after a failure, if there is to be one. A request that was only held back keeps its place in its redirects. */
export function retryOf(
  request: Request,
  error: PageError,
  { site, page, wasHeldBack }: { site: Site; page: Page | undefined; wasHeldBack: boolean },
): Retry | undefined {
  const asked = error.cause instanceof RetryLaterError ? error.cause : undefined;
  const isFree = asked?.spendsRetry === false;
  const failures = request.data.attempts ?? 0;
  if (!error.retryable || mayDoHarmTwice(request, error)) return undefined;
  if (!isFree && failures >= site.getRetryTimes()) return undefined;
  const again = isFree && wasHeldBack ? request : beforeRedirects(request);
  if (!isFree) again.data.attempts = failures + 1;
  // With no delay at all, a request that is always sent back would keep timers and signals from their turn.
  return { request: again, delay: Math.max(asked?.delay ?? retryDelay(site, failures, page), isFree ? 1 : 0), isFree };
}

/** A request's last failure, under the URL that was queued. */
export function finalError(request: Request, error: PageError): PageError {
  const queuedUrl = request.data.redirects?.[0].url ?? request.address.href;
  const isWithheld = error.retryable && mayDoHarmTwice(request, error);
  if (queuedUrl === error.url && !isWithheld) return error;
  const problem = [
    error.problem,
    // A middleware's changed URL is not shown, since it may hold a signature.
    queuedUrl === request.address.href ? '' : `, after a redirect to ${showUrl(request.address.href)}`,
    isWithheld ? `; a ${request.getMethod()} is sent again only after request.setIdempotent(true)` : '',
  ].join('');
  const { code, status, retryable, cause } = error;
  return new PageError(code, queuedUrl, problem, { status, retryable, cause });
}

function mayDoHarmTwice(request: Request, error: PageError): boolean {
  return !request.isIdempotent() && !error.unsent && !(error.cause instanceof RetryLaterError);
}

/** Where a retry begins: at the URL that was queued or, after a POST that was redirected, at its first GET. */
export function beforeRedirects(request: Request): Request {
  const { redirects = [], extras, startedPrivate, attempts } = request.data;
  if (redirects.length === 0) return request;
  let start = new Request({ ...restarted(request.data), extras, startedPrivate, attempts });
  start.key = request.key;
  start.revisit = request.revisit;
  for (let hop = 0; hop < redirects.length && !['GET', 'HEAD'].includes(start.getMethod()); hop++) {
    const target = parseAddress(redirects[hop + 1]?.url ?? request.address.href) as Address;
    start = nextHop(start, redirects[hop].status, target);
  }
  return start;
}
