import { MAX_URL_LENGTH } from './address.js';

const HOST_NAME = /^(?:(?:[\p{L}\d-]+\.)+\p{L}{2,}|localhost|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]|$)/u;

export function startsAsUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

export function startsAsHostName(text: string): boolean {
  return HOST_NAME.test(text);
}

/** Text that was meant as a URL, as a message may show it: short, and without a password however it was written. */
export function quote(text: string): string {
  const safe = text.replace(/^((?:\w+:\/+)?[^:/]*:)(?!\/\/).*@/s, '$1***@');
  return `"${safe.length > 100 ? `${safe.slice(0, 100)}...` : safe}"`;
}

/** Why a text cannot be a start URL; undefined if it can. */
export function problemWithUrl(text: string): string | undefined {
  if (startsAsUrl(text)) {
    if (text.length > MAX_URL_LENGTH) return `${quote(text)} is longer than ${MAX_URL_LENGTH} characters`;
    return URL.parse(text) ? undefined : `${quote(text)} is not a valid URL`;
  }
  const guess = startsAsHostName(text) ? `; did you mean ${quote(`https://${text}`)}?` : '';
  return `${quote(text)} is not a URL to crawl: it must start with http:// or https://${guess}`;
}
