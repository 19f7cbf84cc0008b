import { MAX_URL_LENGTH } from '../../core/web/address.js';
import { badValue } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import { type FormFields, HttpRequestBody } from '../../core/request-body.js';
import { Request } from '../../core/request.js';

/**
 * Reads an entry of `<name>:start_urls` as scrapy-redis defines it: a bare URL, or JSON with `url`, `method` and `meta`,
 * whose other keys are form data. Throws if it is neither.
 */
export function startRequestOf(entry: string): Request {
  if (entry.includes('\uFFFD')) throw new UsageError('it is not UTF-8');
  const text = entry.trim();
  const request = text.startsWith('{') ? fromJson(text) : new Request(text);
  if (request.address.href.length <= MAX_URL_LENGTH) return request.copyAt(request.address);
  throw new UsageError(`its URL is longer than ${MAX_URL_LENGTH} characters`);
}

function fromJson(text: string): Request {
  const { url, method = 'GET', meta = {}, ...form } = parse(text);
  if (typeof url !== 'string') throw new UsageError('it has no "url" that is a string');
  if (typeof method !== 'string') throw badValue('its "method"', 'a string', method);
  if (typeof meta !== 'object' || Array.isArray(meta)) throw new UsageError('its "meta" is not an object');
  const request = new Request(url).setMethod(method).setExtras({ ...meta });
  const names = Object.keys(form);
  if (names.length === 0) return request;
  const nested = names.find((name) => [form[name]].flat().some((value) => typeof value === 'object'));
  if (nested) throw new UsageError(`its form field "${nested}" is not text, a number or a list of those`);
  const body = HttpRequestBody.form(form as FormFields);
  if (request.getMethod() !== 'GET') return request.setRequestBody(body);
  const target = URL.parse(url);
  if (!target) return request;
  target.search += (target.search ? '&' : '') + body.getBody().toString();
  return request.setUrl(target.href);
}

/** The parser's own message quotes the text, which may hold a password. */
function parse(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text) as Record<string, unknown>;
  } catch {
    throw new UsageError('it is not valid JSON');
  }
}
