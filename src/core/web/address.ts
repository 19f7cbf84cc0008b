import { unescape } from 'node:querystring';
import { CacheBudget } from '../../base/cache-budget.js';
import { detach, detachPlain } from '../../base/detach.js';
import { isAbsolute, isPlainUrl, originIn, routeIn } from '../../base/plain-url.js';

/** A longer URL is refused. Browsers and servers commonly stop at 8 KiB. */
export const MAX_URL_LENGTH = 16_384;

/** What the requests to one scheme, host and port have in common. */
export interface Origin {
  readonly href: string;
  /** The name and any port other than the default: the unit of politeness. */
  readonly host: string;
  readonly hostname: string;
  /** The host name without a leading `www.`. */
  readonly site: string;
  readonly secure: boolean;
}

/** An absolute http or https URL, parsed once and shared by every link to it. */
export interface Address {
  /** Without credentials, and without a fragment other than the route of a request that is `routed`. */
  readonly href: string;
  readonly origin: Origin;
  /** The Authorization value for a URL that was written as `user:password@host`. */
  readonly credentials: string | undefined;
  /** The fingerprint of a GET, once it has been worked out. */
  fingerprint: string | undefined;
}

const addresses = new Map<string, Address>();
const origins = new Map<string, Origin>();
const budget = new CacheBudget();

/** Parses a URL as a browser would. Undefined if it is malformed, or neither http nor https. */
export function parseAddress(url: string, base?: string): Address | undefined {
  if (!isAbsolute(url)) return parse(url, base);
  const hash = url.indexOf('#');
  // The "#" stays, since a space before it belongs to the URL and a space at the very end does not.
  const text = hash < 0 ? url : url.slice(0, url.charCodeAt(hash - 1) <= 0x20 ? hash + 1 : hash);
  let address = addresses.get(text);
  if (address !== undefined) budget.hit();
  else if ((address = onKnownOrigin(text) ?? parse(text))) {
    makeRoomFor(text);
    addresses.set(text === address.href ? address.href : detach(text), address);
  }
  return address;
}

/** The address with the route that `url` ends in, escaped as a browser escapes it. */
export function withRoute(address: Address, url: string): Address {
  const route = routeIn(url);
  return route ? { ...address, href: new URL(route, address.href).href, fingerprint: undefined } : address;
}

/** A URL as it may be shown in a message: short, and without its password. */
export function showUrl(url: string): string {
  const safe = url.replace(/^([^/]*\/\/[^/:]*:)[^/]*@/, '$1***@');
  return safe.length > 300 ? `${safe.slice(0, 300)}...` : safe;
}

function makeRoomFor(text: string): void {
  if (!budget.overflowsWith(text.length)) return;
  addresses.clear();
  origins.clear();
}

function onKnownOrigin(text: string): Address | undefined {
  const origin = isPlainUrl(text) ? origins.get(originIn(text)) : undefined;
  return origin && { href: detachPlain(text), origin, credentials: undefined, fingerprint: undefined };
}

function parse(text: string, base?: string): Address | undefined {
  const url = URL.parse(text, base);
  if (url === null || (url.protocol !== 'http:' && url.protocol !== 'https:')) return undefined;
  let credentials: string | undefined;
  if (url.username || url.password) {
    credentials = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`;
    url.username = url.password = '';
  }
  const { href } = url;
  const hash = href.indexOf('#');
  return { href: hash < 0 ? href : href.slice(0, hash), origin: originOf(url), credentials, fingerprint: undefined };
}

function originOf(url: URL): Origin {
  const href = originIn(url.href);
  let origin = origins.get(href);
  if (origin === undefined) {
    const { host, hostname, protocol } = url;
    const site = hostname.replace(/^www\.|\.$/g, '');
    origin = { href, host, hostname, site, secure: protocol === 'https:' };
    makeRoomFor(href);
    origins.set(href, origin);
  }
  return origin;
}
