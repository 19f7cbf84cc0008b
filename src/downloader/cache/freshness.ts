import type { ResponseHeaders } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Entry } from './cache-store.js';

const HOUR = 3_600_000;
/** A sitemap can be wrong, so its word holds for no longer than this. */
const TRUST_TIME = 7 * 24 * HOUR;
const LASTMOD = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?$/i;
/** These describe the stored body. Many servers send their defaults for them with a 304. */
const OF_THE_BODY = /^(?:content-(?:length|encoding|range|type)|transfer-encoding)$/;

/** Whether the sitemap's `lastmod` shows that the page has not changed since its stored copy was confirmed. */
export function isUnchanged(
  request: Request,
  { response: { status = 200, headers = {} }, confirmedAt = 0 }: Entry,
): boolean {
  const age = Date.now() - confirmedAt;
  if (![200, 301, 308].includes(status) || age < 0 || age >= TRUST_TIME) return false;
  // The server's clock may be behind ours, and a proxy may have held the copy for a while.
  const servedAt = Date.parse(String(headers.date)) || confirmedAt;
  const currentAt = Math.min(servedAt, confirmedAt - (Number(headers.age) || 0) * 1000);
  return latestTimeOf(request.getExtra('lastmod')) <= currentAt;
}

/** The end of the day, minute or second that a `lastmod` names, in the last zone on Earth if it has none. NaN if unusable. */
function latestTimeOf(lastmod: unknown): number {
  const [, day, minute, second, zone = '-12:00'] = (typeof lastmod === 'string' && LASTMOD.exec(lastmod)) || [];
  const start = Date.parse(`${day}T${minute ?? '00:00'}${second ?? ''}${zone}`);
  // Generators write the zero of their clock for a date that they do not know.
  if (start < 48 * HOUR) return NaN;
  // Midnight is how many of them write a bare date.
  const isDay = /^(?:00:00(?::00(?:\.0+)?)?)?$/.test((minute ?? '') + (second ?? ''));
  return start + (isDay ? 24 * HOUR : second ? 1000 : 60_000);
}

/** The headers that ask whether a stored response has changed; undefined if it has no validator. */
export function conditionsFor({ response: { status = 200, headers = {} } }: Entry): Record<string, string> | undefined {
  const { etag, 'last-modified': modified } = headers;
  if (status !== 200 || (!etag && !modified)) return undefined;
  return { ...(etag && { 'if-none-match': String(etag) }), ...(modified && { 'if-modified-since': String(modified) }) };
}

/** A stored response's headers after a 304 has confirmed it. */
export function updatedHeaders(stored: ResponseHeaders = {}, fresh: ResponseHeaders): ResponseHeaders {
  const { age: _age, date: _date, ...kept } = stored;
  return { ...kept, ...Object.fromEntries(Object.entries(fresh).filter(([name]) => !OF_THE_BODY.test(name))) };
}
