import type { Request } from '../../core/request.js';
import { isPublicHeader } from '../../core/web/scope.js';
import { fieldsOf } from './logins.js';

/** Names of headers and fields that are new for each request, however many the one account sends. */
const ONE_TIME_NAME =
  /signature|hmac|nonce|timestamp|expires|[cx]srf|idempoten|trace|correlation|re?q(?:uest)?[-_]?id|cache[-_]?bust|sha256|md5|(?:content|body|payload)[-_]?hash|^_$|(?:^|[-_])(?:sig|sign|signed|mac|ts|time|date|digest|checksum|rand|random)$/i;
const ABOUT_THE_CLIENT = /^(?:referer|origin|priority|pragma|cache-control|x-forwarded-for|sec-.*|if-.*)$/;
const SIGNING_SCHEME = /hmac|^(?:mac$|sig|aws|sharedkey)/i;
const ONE_TIME_CLAIM = /^(?:iat|exp|nbf|jti|nonce)$/;

/** What middleware has added to a request's headers, URL and body that may say whose request it is. */
export function addedCredentials(request: Request): string[] {
  const { queued = request } = request.transfer ?? {};
  if (queued === request) return [];
  const own = new Set(partsOf(queued));
  return partsOf(request).filter((part) => !own.has(part));
}

function partsOf(request: Request): string[] {
  const { address, data } = request;
  const headers = Object.entries({
    ...data.headers,
    ...(address.credentials && { authorization: address.credentials }),
  })
    .map(([name, value]) => [name.toLowerCase(), value])
    .filter(([name]) => name === 'accept-language' || !(isPublicHeader(name) || ABOUT_THE_CLIENT.test(name)));
  return [
    ...headers,
    ...Object.entries(data.cookies ?? {}),
    ...new URL(address.href).searchParams,
    ...fieldsOf(request),
  ]
    .filter(([name, value]) => !ONE_TIME_NAME.test(name) && !isTheTime(Number(value)))
    .map(([name, value]) => `${name}: ${lastingPartOf(name, String(value))}`)
    .sort();
}

/** Whether a number is the present time to within a day, in seconds or milliseconds. */
function isTheTime(value: number): boolean {
  return [value, value * 1000].some((time) => Math.abs(time - Date.now()) < 86_400_000);
}

/** A signed Authorization header names its key beside the signature, and a JSON Web Token its subject. */
function lastingPartOf(name: string, value: string): string {
  const claims = /^(?:\w+ )?eyJ[\w-]*\.([\w-]+)\.[\w-]*$/.exec(value)?.[1];
  if (claims) return lastingClaimsOf(claims) ?? value;
  if (/credential$/i.test(name)) return value.replace(/\/\d{8}\/.*aws4_request$/, '');
  const [, scheme, rest] = (name === 'authorization' && /^(\S+) (.*)/.exec(value)) || [];
  if (!scheme || /^(?:basic|bearer)$/i.test(scheme)) return value;
  if (!/^[\w-]+=[^=]/.test(rest)) return SIGNING_SCHEME.test(scheme) ? rest.slice(0, rest.indexOf(':') + 1) : value;
  return rest
    .split(',')
    .map((parameter) => [parameter.split('=', 1)[0].trim(), parameter])
    .filter(([key]) => !ONE_TIME_NAME.test(key) && !/^(?:uri|nc|response|created)$/i.test(key))
    .map(([key, parameter]) => lastingPartOf(key, parameter))
    .join();
}

function lastingClaimsOf(encoded: string): string | undefined {
  try {
    const claims = JSON.parse(Buffer.from(encoded, 'base64url').toString()) as { sub?: unknown };
    return claims.sub
      ? JSON.stringify(Object.entries(claims).filter(([name]) => !ONE_TIME_CLAIM.test(name)))
      : undefined;
  } catch {
    return undefined;
  }
}
