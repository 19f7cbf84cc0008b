import { hash } from 'node:crypto';
import { labelToName } from '@exodus/bytes/encoding.js';
import type * as Whatwg from '@exodus/bytes/whatwg.js';
import { HttpRequestBody } from '../request-body.js';
import { onFirstUse } from '../../base/on-first-use.js';
import type { Entry } from './controls.js';

const whatwg = onFirstUse<typeof Whatwg>('@exodus/bytes/whatwg.js');

/** The printable characters that application/x-www-form-urlencoded escapes. */
const ESCAPED = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

/** The charset that a form is sent in: the first known one that it accepts, or else the page's. */
export function charsetOf(accepted: string | undefined, pageCharset: string): string {
  const labels = accepted === undefined ? [pageCharset] : accepted.split(/[\s,]+/);
  const name = labels.map((label) => labelToName(label)).find(Boolean) ?? 'UTF-8';
  return /^(?:utf|replacement)/i.test(name) ? 'UTF-8' : name;
}

function withCrlf(text: string): string {
  return text.replace(/\r\n?|\n/g, '\r\n');
}

/** As in a browser, a character that the charset lacks is sent as `&#N;`. */
function bytesOf(text: string, charset: string): Buffer {
  const escaped = whatwg().percentEncodeAfterEncoding(charset, text, '%');
  const bytes = escaped.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return Buffer.from(bytes, 'latin1');
}

export function urlEncoded(entries: readonly Entry[], charset: string): string {
  const escape = (text: string): string => whatwg().percentEncodeAfterEncoding(charset, withCrlf(text), ESCAPED, true);
  return entries.map(({ name, value }) => `${escape(name)}=${escape(value)}`).join('&');
}

function multipart(entries: readonly Entry[], charset: string): HttpRequestBody {
  // Not random, so that the same submission has the same fingerprint.
  const boundary = `----silkline${hash('sha256', JSON.stringify(entries)).slice(0, 32)}`;
  const parts = entries.map(({ name, value, isFile }) => {
    const quoted = withCrlf(name).replace(/["\r\n]/g, encodeURIComponent);
    const file = isFile ? '; filename=""\r\nContent-Type: application/octet-stream' : '';
    return `--${boundary}\r\nContent-Disposition: form-data; name="${quoted}"${file}\r\n\r\n${withCrlf(value)}\r\n`;
  });
  const body = bytesOf(`${parts.join('')}--${boundary}--\r\n`, charset);
  return HttpRequestBody.custom(body, `multipart/form-data; boundary=${boundary}`);
}

/** The body of a POST, for a form's `enctype`. */
export function bodyOf(entries: readonly Entry[], enctype: string | undefined, charset: string): HttpRequestBody {
  if (enctype === 'multipart/form-data') return multipart(entries, charset);
  if (enctype === 'text/plain') {
    const lines = entries.map(({ name, value }) => `${withCrlf(name)}=${withCrlf(value)}\r\n`);
    return HttpRequestBody.custom(bytesOf(lines.join(''), charset), enctype);
  }
  return HttpRequestBody.custom(urlEncoded(entries, charset), 'application/x-www-form-urlencoded');
}
