import { unescape } from 'node:querystring';
import { isAction, isView, shapeOf } from '../../../core/web/shape.js';

/**
 * How a link stands to the page that has it. A `view` is another face of that page, such as its history; a `sequel` is
 * the next page of a list, or one more of the same shape.
 */
export type LinkKind = 'view' | 'sequel' | 'other';

const PAGE_NUMBER = /[?&;/_-](?:page\w{0,6}|pg|p|start|offset|from|skip)[=/_-]?(\d+)|[?&](?:cursor|after|before)=/gi;

export function kindOf(url: string, referrer: string): LinkKind {
  const name = wordsOf(nameIn(referrer));
  const local = url.slice(url.indexOf('/', 'https://'.length));
  const turnsPage = Array.from(local.matchAll(PAGE_NUMBER)).some(([, number]) => ` ${number} ` !== name);
  if (turnsPage || shapeOf(url) === shapeOf(referrer)) return 'sequel';
  // /shoes/boot-1 and /shoes/reviews have the name of /shoes in them too, but may have content of their own.
  const isTool = /[?:]/.test(local) || local.split('/').some(isView);
  return isTool && name.trim() !== '' && wordsOf(local).includes(name) ? 'view' : 'other';
}

/** The part of a URL that says which thing it is about: its last parameter that is no action, or else its last segment. */
function nameIn(url: string): string {
  const { pathname, searchParams } = new URL(url);
  const value = [...searchParams].findLast(([name, value]) => value !== '' && !isAction(name))?.[1];
  const segments = pathname.replace(/(?:\/index)?\.[a-z]{2,5}$/i, '').split('/');
  return value ?? segments.findLast(Boolean) ?? '';
}

/** With a space around each word, so that Article_1 is found in Article+1 and not in Article_10. */
function wordsOf(text: string): string {
  return ` ${unescape(text)} `.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ' ');
}
