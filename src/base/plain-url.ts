const MAY_CHANGE = /[^\w./~=&?+,:@-]|\/\./;

/**
 * Whether the URL parser is sure to keep a path and query as they are: no escape, dot segment or fragment. It says
 * nothing of a scheme or host that comes before them. Most links are like this, and parsing one takes far longer.
 */
export function isPlainUrl(text: string): boolean {
  return !MAY_CHANGE.test(text);
}

/** Whether a URL is plainly absolute, so that it needs no base. */
export function isAbsolute(url: string): boolean {
  return /^https?:\/\//.test(url);
}

/** The scheme, host and port of an http or https URL, as they are written; '' if no path follows them. */
export function originIn(url: string): string {
  return url.substring(0, url.indexOf('/', 'https://'.length));
}

/** A URL's fragment if it is a route of a script-built site, such as `#/cart` or `#!cart`; otherwise ''. */
export function routeIn(url: string): string {
  const hash = url.indexOf('#');
  return hash >= 0 && (url[hash + 1] === '/' || (url[hash + 1] === '!' && url.length > hash + 2))
    ? url.slice(hash)
    : '';
}

export function withoutFragment(url: string): string {
  const hash = url.indexOf('#');
  return hash < 0 ? url : url.slice(0, hash);
}
