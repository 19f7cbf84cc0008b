import { hash } from 'node:crypto';
import { badValue } from '../core/checks.js';
import type { Request } from '../core/request.js';
import { detachPlain } from '../base/detach.js';
import type { SchedulerOptions } from './options.js';

/** Gives a request's key: 96 bits of SHA-256, as 24 hex digits. Stored crawls depend on every detail of it. */
export type Fingerprinter = (request: Request) => string;

export function fingerprinterOf({ fingerprint }: SchedulerOptions): Fingerprinter {
  if (!fingerprint) return defaultFingerprint;
  return (request) => {
    const text = fingerprint(request);
    if (typeof text !== 'string') throw badValue('the result of fingerprint', 'a string', text);
    return digest(text);
  };
}

/**
 * The key of the page that a polled request has ended on: its final URL's, except that a request
 * which began as anything but a GET keeps its own.
 */
export function finalKeyOf(request: Request, fingerprint: Fingerprinter): string {
  const { first } = request.data;
  return !first || first.body || (first.method ?? 'GET') !== 'GET' ? request.key : fingerprint(request);
}

/** The key under which a page's identity is remembered, among the keys of pages. */
export function identityKeyOf(identity: string | undefined): string | undefined {
  return identity === undefined ? undefined : digest(`identity ${identity}`);
}

function digest(text: string): string {
  return detachPlain(hash('sha256', text).slice(0, 24));
}

function defaultFingerprint(request: Request): string {
  const { address, data } = request;
  const method = request.getMethod();
  if (method === 'GET' && !data.body) return (address.fingerprint ??= digest(`GET ${canonical(address.href)} `));
  return digest(`${method} ${canonical(address.href)} ${data.body?.base64 ?? ''}`);
}

/** Escapes in upper case, and query pairs sorted by name. Pairs of one name keep their order, which servers read. */
function canonical(href: string): string {
  const url = href.includes('%') ? href.replace(/%[\da-f]{2}/gi, (escape) => escape.toUpperCase()) : href;
  const query = url.indexOf('?') + 1;
  if (query === 0 || !url.includes('&', query)) return url;
  const pairs = url
    .slice(query)
    .split('&')
    .map((pair) => ({ pair, name: pair.split('=', 1)[0] }));
  pairs.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  return url.slice(0, query) + pairs.map(({ pair }) => pair).join('&');
}
