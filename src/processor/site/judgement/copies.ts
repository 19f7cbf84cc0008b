import { hash } from 'node:crypto';
import type { Page } from '../../../core/page.js';
import type { Fields } from '../../../core/result-items.js';
import { parseAddress } from '../../../core/web/address.js';
import { linksInHeader } from '../links/find-links.js';
import { usualSpelling } from '../links/spelling.js';

/** The URL that a page says is its own, if any. It need not be an http one. */
export function canonicalOf(page: Page): string | undefined {
  const tag = page.isHtml() ? page.getHtml().css('link[rel~=canonical i]', 'abs:href').get() : null;
  return tag ? (parseAddress(tag)?.href ?? tag) : linksInHeader(page, ['canonical'])[0];
}

/** What the addresses of one page have in common, though only its content can show that they are one. */
export function placeOf(url: string): string {
  return usualSpelling(url.replace(/#!?\/$/, ''))
    .replace(/^https?:\/\/(?:www\.)?/, '')
    .replace(/^([^?]*?)\/(?:(?:index|default)\.(?:html?|php|aspx?))?(?=\?|$)/i, '$1');
}

/** What a page shares with its copies: its canonical URL, and the fields that were asked for or else its text. */
export function identityOf(page: Page, rows: readonly Fields[], fieldNames: readonly string[]): string | undefined {
  if (!page.isHtml()) return undefined;
  const hasFields = rows.some((row) => fieldNames.some((name) => [row[name]].flat().some(isValue)));
  const content = hasFields ? hash('sha256', JSON.stringify(rows), 'base64') : page.getHtml().textHash();
  return content === null ? undefined : `${content} ${placeOf(canonicalOf(page) ?? page.getRequest().address.href)}`;
}

function isValue(value: unknown): boolean {
  return value !== null && value !== '';
}

/** The `placeOf` the canonical URL in an identity. */
export function placeIn(identity: string): string {
  return identity.slice(identity.indexOf(' ') + 1);
}
