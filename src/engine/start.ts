import { MAX_URL_LENGTH, showUrl } from '../core/web/address.js';
import { badValue } from '../core/checks.js';
import { UsageError } from '../core/errors.js';
import { Request } from '../core/request.js';

/** A start request that has been checked. A bare URL waits as text, so that a list of millions stays small. */
export type Start = string | Request;

export function startsOf(urls: Iterable<string | Request>): Start[] {
  if (typeof urls === 'string') throw badValue('the URLs', 'a list', urls);
  return Array.from(urls, (url) => {
    if (url instanceof Request) return startOf(url);
    const request = startOf(new Request(url));
    return request.address.credentials ? request : request.getUrl();
  });
}

/** A copy of the request that is ready to queue. */
export function startOf(request: Request): Request {
  if (!(request instanceof Request)) throw badValue('a start request', 'a Request', request);
  if (request.address.href.length <= MAX_URL_LENGTH) return request.copyAt(request.address);
  throw new UsageError(`${showUrl(request.getUrl())} is longer than ${MAX_URL_LENGTH} characters`);
}

export function requestOf(start: Start): Request {
  return typeof start === 'string' ? new Request(start) : start;
}
