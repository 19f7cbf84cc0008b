import { unescape } from 'node:querystring';
import type { Page } from '../page.js';
import type { Request } from '../request.js';
import type { Site } from '../site.js';
import { isPublicHeader } from './scope.js';

const WORDS = [
  '(?:log|sign)[ _-]?(?:me[ _-]?)?(?:out|off)|end[ _-]?session',
  'abmelden|abmeldung|ausloggen|uitloggen|afmelden|logga[ _-]ut|logg[ _-]ut|log[ _-]ud|wyloguj(?: się)?|odhl[aá]sit(?: se)?',
  '(?:se[ _-])?d[eé]connecter|d[eé]connexion|cerrar[ _-]?sesi[oó]n|desconectar|salir|sair|esci|disconnetti|çıkış(?: yap)?',
  'выйти|выход|退出(?:登录)?|注销|登出|ログアウト|サインアウト|로그아웃|تسجيل الخروج',
].join('|');
/** A part of a URL that is the word, with at most one more: `logout`, `UserLogout`, `sign_out_all`, `do-logout`. */
const IN_URL = new RegExp(
  `[/?&=;:.](?:(?:[a-z]+[_-]|user|do|my|account|member|customer|auth|sso)?(?:${WORDS})|(?:${WORDS})[_-]?[a-z]+)(?:$|[/?&=;.])|/sessions?/(?:destroy|delete|end)\\b`,
  'i',
);
/** "Log out", "Sign out (admin)", "Log out »"; not "How to log out". */
const IN_LABEL = new RegExp(`^[^\\p{L}]*(?:${WORDS})(?: now| \\S+@\\S+)?[^\\p{L}]*(?:[([].*)?$`, 'iu');

/** The path of a login page. The group matches if the path goes on. */
export const LOGIN_PATH = /(?:log[-_]?[io]n|sign[-_]?in(?!g)|\b(?:o?auth|authenticate|session|sso)s?\b)(\/.)?/i;

/** Whether the user gave the Site or the request a cookie, or a header that may stand for one. */
export function hasCredentials(site: Site | undefined, request: Request): boolean {
  const { headers = {}, cookies = [] } = site?.settings ?? {};
  const names = Object.keys({ ...headers, ...request.getHeaders() }).map((name) => name.toLowerCase());
  const isSecret = (name: string): boolean => !isPublicHeader(name) && name !== 'referer';
  return cookies.length > 0 || request.data.cookies !== undefined || names.some(isSecret);
}

/** Whether a URL reads like one that ends a login. */
export function isLogoutUrl(url: string): boolean {
  return IN_URL.test(unescape(url.slice(url.indexOf('/', 'https://'.length))));
}

/** Where the page's links that are labelled as a logout lead, whatever their URLs say. */
export function labelledLogouts(page: Page): Set<string> {
  const anchors = page.isHtml() ? page.getHtml().css('a[href]').nodes() : [];
  const logouts = anchors.filter((anchor) => {
    const labels = anchor.xpath('//@title | //@aria-label | //@alt').all();
    return [anchor.allText().toString(), ...labels].some((label) => IN_LABEL.test(label));
  });
  // A link that a script acts on leads to the page itself.
  const own = page.getRequest().address.href;
  return new Set(logouts.flatMap((anchor) => anchor.linkTargets()).filter((url) => url !== own));
}
