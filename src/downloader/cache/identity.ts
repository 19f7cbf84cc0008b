import { hash } from 'node:crypto';
import type { ResponseHeaders } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import { isPublicHeader } from '../../core/web/scope.js';
import { addedCredentials } from './credentials.js';
import { loginsOf } from './logins.js';

/**
 * Who a request is made as: the Site's credentials and language, those that middleware adds, and the crawl's logins.
 * Empty for an anonymous one. The values of the jar's cookies are left out, since they change from run to run for one and the same visitor.
 */
export function identityOf(request: Request, task: Task): unknown[] {
  const { headers, cookies } = task.getSite().settings;
  const { account, firstBytes } = request.transfer ?? {};
  // The password of a start URL reaches the other pages of its origin as a header.
  const { authorization = headers.authorization } = request.siteHeaders;
  const given = Object.entries({ ...headers, authorization }).filter(
    ([name, value]) => value && (name === 'accept-language' || (!isPublicHeader(name) && name !== 'referer')),
  );
  // A named account stays the same while its tokens change.
  const logins =
    firstBytes === undefined ? (account ?? [...loginsOf(request, task), ...addedCredentials(request)]) : [];
  return [
    ...given.map(([name, value]) => `${name}: ${value}`).sort(),
    ...cookies.map(({ domain = '', name, value }) => `${domain} ${name}=${value}`).sort(),
  ].concat(logins);
}

/** A hash of what the request sends in the headers that a response's `Vary` names, those of middleware included. */
export function variantOf(request: Request, { vary = '' }: ResponseHeaders = {}): string {
  const outgoing = request.getOutgoingHeaders();
  const sent: Record<string, unknown> = {
    ...outgoing,
    // The stored body is decoded, credentials are part of the identity, and a new version is the same agent.
    'accept-encoding': undefined,
    authorization: undefined,
    cookie: undefined,
    'user-agent': outgoing['user-agent']?.replace(/[\d.]+/g, ''),
  };
  const names =
    String(vary)
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  return hash('sha256', JSON.stringify(names.map((name) => sent[name])));
}
