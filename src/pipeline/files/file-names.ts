import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import type { PageRef } from '../../core/result-items.js';

/** Safe in every file system. Upper case is not, where case is ignored. */
const SAFE_NAME = /^[a-z\d_](?:[a-z\d_.-]{0,98}[a-z\d_])?$/;
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/;
/** A folder with such a name could meet the file of another page. */
const LIKE_A_FILE = /\.(?:md|json|draft)$/;
/** With a folder's own path, a name has to fit the 260 characters of Windows. */
const LONGEST_PATH = 160;
const LONGEST_PART = 48;

/** The key itself if it is a safe name; else what is safe of it, and a hash that keeps it apart from every other. */
export function nameOfKey(text: string): string {
  if (isSafe(text)) return text;
  return `${text.replace(/[^\w-]+|^-/g, '_').slice(0, 60)}~${hash('sha256', JSON.stringify(text)).slice(0, 16)}`;
}

/**
 * A relative path, with no extension, that follows the page's URL and that no other page has. If it cannot spell the
 * URL exactly, it ends in `~` and the start of the page's key.
 */
export function pathOfPage({ url, key }: PageRef): string {
  const { protocol, hostname, port, pathname, search } = new URL(url);
  const folders = pathname.split('/').slice(1);
  const last = folders.pop() as string;
  const portPart = protocol === 'http:' ? `+${port || 80}` : port && `+s${port}`;
  const site = (isSafe(hostname) ? hostname : readable(hostname)) + portPart;
  const isPlain = (folder: string): boolean => isSafe(folder) && !LIKE_A_FILE.test(folder);
  const parents = [site, ...folders.map((folder) => (isPlain(folder) ? folder : readable(folder)))];
  const exact = [...parents, last || 'index'].join('/');
  const isExact = isSafe(hostname) && folders.every(isPlain) && (last === '' || (isSafe(last) && last !== 'index'));
  // A POST, or a custom fingerprint, makes several pages of one URL.
  const isOnlyPage = !url.includes('?') && hash('sha256', `GET ${url} `).startsWith(key);
  if (isExact && isOnlyPage && exact.length <= LONGEST_PATH) return exact;
  const name = `${readable((last || 'index') + search)}~${key.slice(0, 16)}`;
  let length = name.length;
  return [...parents.filter((part, index) => (length += part.length + 1) <= LONGEST_PATH || index === 0), name].join(
    '/',
  );
}

function isSafe(name: string): boolean {
  return SAFE_NAME.test(name) && !WINDOWS_DEVICE.test(name);
}

/** The letters and digits of a part of a URL, in lower case. Different parts may give the same. */
function readable(part: string): string {
  const words = unescape(part)
    .toLowerCase()
    .normalize()
    .replace(/[^\p{L}\p{Nd}\p{M}_-]+|^-/gu, '_');
  const name = Array.from(words).slice(0, LONGEST_PART).join('');
  return name === '' || WINDOWS_DEVICE.test(name) ? `${name}_` : name;
}
