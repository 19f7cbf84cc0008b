import { originIn } from '../../../base/plain-url.js';

/** Whether to take a parameter, with its name and value as they are written, off a URL. */
export type ParameterTest = (name: string, value: string) => boolean;

const TRACKING =
  /^(?:utm_\w+|(?:pk|mtm)_(?:campaign|source|medium|kwd|keyword|content|cid)|(?:g|d|fb|y|tt|tw)clid|msclkid|[gw]braid|gclsrc|gad_source|srsltid|mc_[ce]id|_g[al]|_hsenc|_hsmi|__hs(?:tc|sc|fp)|mkt_tok|igshid)$/i;
const SESSION = /^(?:jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid|cgisessid)$/i;
/** Some sites name a session so, and others a story or a talk. */
const PERHAPS_SESSION =
  /[?&;](s|sid|sess|sess_?id|session|session[_-]?(?:id|key|token))=((?=[a-z-]*\d)[\w-]{16,})(?=&|;|$)/i;
/** ASP.NET keeps a session without cookies in a path segment. */
const SESSION_SEGMENT = /\/\((?:[A-Z]\([\w-]{16,}\))+\)(?=\/)/;
const MAY_VARY = /[?;%(]/;

/** A URL without the parameters, in its query or after a semicolon in its path, that `isDropped` picks. */
export function withoutParameters(url: string, isDropped: ParameterTest): string {
  const mark = url.indexOf('?');
  const keeps = (pair: string): boolean => {
    const [name] = pair.split('=', 1);
    return !isDropped(name, pair.slice(name.length + 1));
  };
  const path = (mark < 0 ? url : url.slice(0, mark)).replace(/;([^;/]*)/g, (all, pair: string) =>
    pair.includes('=') && !keeps(pair) ? '' : all,
  );
  if (mark < 0) return path;
  // Each pair keeps the separator before it. Older servers use semicolons.
  const pairs = `&${url.slice(mark + 1)}`.split(/(?=&|;[\w-]{1,40}=)/).filter((pair) => keeps(pair.slice(1)));
  return pairs.length === 0 ? path : `${path}?${pairs.join('').slice(1)}`;
}

/** The usual spelling of a URL: no session, tracking or empty parameter, and no escape that is not needed. */
export function usualSpelling(url: string): string {
  if (!MAY_VARY.test(url)) return url;
  const unescaped = url.replace(/%(?:2[de]|3\d|[46][1-9a-f]|[57][\da]|5f|7e)/gi, decodeURIComponent);
  return withoutParameters(
    unescaped.replace(SESSION_SEGMENT, ''),
    (name, value) => name + value === '' || TRACKING.test(name) || SESSION.test(name),
  );
}

/**
 * One page's links in their usual spelling. A parameter such as `sid` counts as a session only if most links within the
 * site carry it, and it is not what tells them apart.
 */
export function respell(links: readonly string[], origin: string): string[] {
  const spelled = links.map(usualSpelling);
  const carriers = spelled.filter((url) => url.includes('=') && PERHAPS_SESSION.test(url));
  if (carriers.length < 2) return spelled;
  const [, session] = PERHAPS_SESSION.exec(carriers[0])!;
  const bare = (url: string): string => withoutParameters(url, (name, value) => name === session && value.length >= 16);
  const isSession =
    carriers.length * 2 > spelled.filter((url) => originIn(url) === origin).length &&
    new Set(carriers.map(bare)).size * 3 > carriers.length * 2;
  return isSession ? spelled.map(bare) : spelled;
}
