import { hash } from 'node:crypto';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import { LOGIN_PATH } from '../../core/web/logout.js';

/** The logins are kept in the jar, for a host that cannot exist, so that they are stored, shared and cleared with their sessions. */
export const RECORD_HOST = 'cache.silkline.invalid';
const RECORD_URL = `https://${RECORD_HOST}/`;
const MAX_LOGINS = 100;

const PASSWORD_FIELD = /passw(?:or)?d|pwd|(?:^|[^a-z])(?:pass|pw|secret)(?:$|[^a-z])/i;
const ONE_TIME_FIELD = /token|[cx]srf|nonce|viewstate|validation|form_build|captcha|otp|^(?:next|return|redirect)/i;

/** For a jar that has no record yet: the cookies that side requests were given, and the logins at the first page. */
const unrecorded = new WeakMap<CookieJar, { issued: Set<string>; logins?: string[] }>();

/** A hash for each login of the crawl, the latest last. Cookies that the user put into the jar count as one. */
export function loginsOf(request: Request, task: Task): string[] {
  const jar = task.getCookies();
  const record = jar.headerFor(RECORD_URL);
  if (record) return record.split('-').slice(1);
  const start = startOf(jar);
  if (start.logins) return start.logins;
  const given = jar.all().filter(({ key, domain }) => !start.issued.has(key) && !domain?.endsWith(RECORD_HOST));
  const logins = given.length > 0 ? [digest(given.map(({ key, value }) => `${key}=${value}`).sort())] : [];
  if (!request.transfer?.isSide) start.logins = logins;
  return logins;
}

/** Records a login if the request was one, and says whether it was. `page` is missing if the request was not sent. */
export function noteLogin(request: Request, task: Task, page?: Page): boolean {
  const jar = task.getCookies();
  const cookies = [page?.getHeaders()['set-cookie'] ?? []].flat();
  const login = loginIn(
    request.transfer?.queued ?? request,
    request.transfer?.isSide === true,
    cookies.length > 0 ? page : undefined,
  );
  if (request.transfer?.isSide) for (const line of cookies) startOf(jar).issued.add(line.split('=', 1)[0].trim());
  // Without a record, a resumed crawl would take the site's own cookies for the user's.
  const needsRecord = !request.transfer?.isSide && !jar.headerFor(RECORD_URL) && cookies.length + jar.all().length > 0;
  if (!login && !needsRecord) return false;
  const earlier = loginsOf(request, task).filter((other) => other !== login);
  const logins = (earlier.length < MAX_LOGINS ? earlier : [digest(earlier)]).concat(login ?? []);
  jar.store(RECORD_URL, [['logins=', ...logins].join('-')]);
  return login !== undefined;
}

/** A hash of the credentials in a request that sends a password, or that looks like a login and was given a cookie. */
function loginIn(request: Request, isSide: boolean, withCookie: Page | undefined): string | undefined {
  const { body, headers, referrer } = request.data;
  if (!body && (referrer || !withCookie)) return undefined;
  const { host, pathname, searchParams } = new URL(request.address.href);
  const fields = [...searchParams, ...fieldsOf(request)];
  if (fields.some(([name]) => PASSWORD_FIELD.test(name))) {
    return digest([host, pathname, headers, fields.filter(([name]) => !ONE_TIME_FIELD.test(name))]);
  }
  if (!withCookie) return undefined;
  const path = LOGIN_PATH.exec(pathname);
  const namesSomeone = fields.length > 0 || headers || path?.[1] || withCookie.getHeader('location');
  return (path ? namesSomeone : isSide && (body || headers)) ? digest([host, pathname, headers, fields]) : undefined;
}

/** The fields of a form or a JSON body. Any other body is one field. */
export function fieldsOf(request: Request): [string, unknown][] {
  const body = request.getRequestBody();
  if (!body) return [];
  const text = body.getBody().toString();
  if (body.getContentType().includes('urlencoded')) return [...new URLSearchParams(text)];
  const fields: [string, unknown][] = [];
  try {
    JSON.parse(text, (name, value: unknown) => void fields.push([name, typeof value === 'object' ? null : value]));
    return fields;
  } catch {
    return [['', text]];
  }
}

function startOf(jar: CookieJar): { issued: Set<string>; logins?: string[] } {
  const start = unrecorded.get(jar) ?? { issued: new Set<string>() };
  unrecorded.set(jar, start);
  return start;
}

export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32);
}
