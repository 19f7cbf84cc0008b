import { blaming } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import { checkSelector } from '../../selector/check.js';
import type { Spider } from '../../spider.js';
import { refuse } from '../flag-checks.js';
import type { FetchFlags } from '../flags/fetching.js';

/** Applies `--cookies`, and `--login` with its flags. */
export async function applyLoginFlags(spider: Spider, flags: FetchFlags): Promise<void> {
  const { cookies, login: url, loginField = [], loggedIn } = flags;
  if (cookies) blaming('--cookies', () => spider.getSite().addCookiesFrom(cookies));
  if (!url) return refuse(flags, ['loginField', 'loggedIn'], 'needs --login');
  if (loginField.length === 0) throw new UsageError('--login needs the fields, as in --login-field user=ann');
  if (loggedIn) blaming('--logged-in', () => checkSelector('css', loggedIn));
  const fields = Object.fromEntries(loginField.map(fieldOf));
  const isLoggedIn = loggedIn
    ? (page: Page): boolean =>
        page.getStatusCode() !== 401 &&
        (!page.isHtml() || page.getRedirectTarget() !== null || page.getHtml().css(loggedIn).match())
    : undefined;
  const { LoginMiddleware } = await import('../../middleware/login/login-middleware.js');
  spider.addMiddleware(blaming('--login', () => new LoginMiddleware({ url, fields, isLoggedIn })));
}

/** A malformed field is not shown, since it may be a password. */
function fieldOf(written: string): [string, string] {
  const [, name, variable, given] = /^([^=]+)=(?:env:(\w+)$|(.*))/s.exec(written) ?? [];
  if (!name) throw new UsageError('--login-field must be a name, "=" and a value, as in password=env:PASSWORD');
  if (variable && !process.env[variable])
    throw new UsageError(`--login-field ${name}: the environment variable ${variable} is not set`);
  return [name, variable ? (process.env[variable] as string) : given];
}
