import { readFileSync, statSync } from 'node:fs';
import { blaming } from '../checks.js';
import { UsageError } from '../errors.js';
import { charsetOf, decode } from './charset.js';

/** A cookie of a cookies.txt. */
export interface SavedCookie {
  domain: string;
  name: string;
  value: string;
  saved: {
    /** Whether subdomains go without it. */
    hostOnly: boolean;
    path: string;
    secure: boolean;
    /** Milliseconds since the epoch; 0 for a session cookie. */
    expires: number;
    /** When the file was written. */
    at: number;
  };
}

// An editor may have turned the tabs into spaces. A cookie with no value may lack the last one.
const LINE =
  /^(?:#HttpOnly_)?\.?([^\s/:#]+|\[[\da-f:]+\]|[\da-f]*:[\da-f:]*:[\da-f]+)(?::\d+)?\s+(TRUE|FALSE)\s+(\/[^\t]*?)\s+(TRUE|FALSE)\s+(?:(-?\d+(?:\.\d+)?)\s|\t)\s*([^\s;=]+)(?:[ \t]+([^\p{Cc};]*))?$/iu;

/** The unexpired cookies in a file of the Netscape format. No message shows a line, since it holds a secret. */
export function readCookiesTxt(file: string): SavedCookie[] {
  const bytes = blaming(file, () => readFileSync(file));
  const at = statSync(file).mtimeMs;
  const text = decode(bytes, charsetOf(bytes, 'text/plain; charset=utf-8', undefined, 'utf-8'));
  if (/^\s*[[{]\s*["{\]]/.test(text))
    throw new UsageError(`${file} is JSON; export the cookies in the Netscape format`);
  const cookies = text.split(/\r\n?|\n/).flatMap((written, index): SavedCookie | [] => {
    const line = written.trim();
    if (line === '' || (line.startsWith('#') && !line.startsWith('#HttpOnly_'))) return [];
    const [, host, subdomains, path, secure, seconds = '0', name, value = ''] = LINE.exec(line) ?? [];
    if (!host) {
      const fields = 'a domain, TRUE or FALSE, a path, TRUE or FALSE, an expiry time, a name and a value';
      throw new UsageError(`${file}, line ${index + 1}: a line of a cookies.txt has ${fields}, with tabs between them`);
    }
    const domain = (/^[^[].*:/.test(host) ? `[${host}]` : host).toLowerCase();
    const expires = Math.max(0, Number(seconds) * 1000);
    const saved = { hostOnly: /false/i.test(subdomains), path, secure: /true/i.test(secure), expires, at };
    return { domain, name: asHeaderBytes(name), value: asHeaderBytes(value), saved };
  });
  if (cookies.length === 0) throw new UsageError(`${file} holds no cookie`);
  const live = cookies.filter(({ saved }) => !hasExpired(saved));
  if (live.length === 0) throw new UsageError(`every cookie in ${file} has expired; log in and save it again`);
  // Browsers send the cookie with the longer path first.
  return live.sort((a, b) => b.saved.path.length - a.saved.path.length);
}

/** Whether a browser would send a saved cookie to a URL that is within its domain. */
export function goesTo(domain: string, saved: SavedCookie['saved'], url: URL): boolean {
  const { hostOnly, path, secure } = saved;
  const isOnPath = url.pathname === path || url.pathname.startsWith(path.endsWith('/') ? path : `${path}/`);
  return (
    isOnPath && (!hostOnly || url.hostname === domain) && (!secure || url.protocol === 'https:') && !hasExpired(saved)
  );
}

function hasExpired({ expires }: SavedCookie['saved']): boolean {
  return expires > 0 && expires < Date.now();
}

function asHeaderBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}
