import {
  FatalError,
  type FormOptions,
  formRequest,
  type Page,
  PageError,
  type Request,
  type Task,
} from '../../core/index.js';
import type * as Tldts from 'tldts';
import { onFirstUse } from '../../base/on-first-use.js';

const tldts = onFirstUse<typeof Tldts>('tldts');

export type Origin = Request['address']['origin'];

const MOST_FORM_FETCHES = 3;

/** Whether two origins have one owner: one registered domain or, for an address or a bare name, one host and port. */
export function isSameSite(a: Origin, b: Origin): boolean {
  const siteOf = ({ hostname, host }: Origin): string =>
    tldts().getDomain(hostname, { allowPrivateDomains: true }) ?? host;
  return a.host === b.host || siteOf(a) === siteOf(b);
}

/** Whether an answer says only that the server cannot answer now. */
export function isTransient(page: Page): boolean {
  const status = page.getStatusCode();
  return status >= 500 || status === 429 || status === 408;
}

/** Fetches a page that the login depends on. A passing fault of the server is thrown. */
export async function fetchOrThrow(request: Request, task: Task): Promise<Page> {
  const subject = `${request.getUrl()}, which the login needs`;
  const page = await task.fetch(request).catch((cause: unknown) => {
    if (!(cause instanceof PageError)) throw cause;
    const { code, url, problem, retryable } = cause;
    throw new PageError(code, url, `${subject}: ${problem}`, { retryable, unsent: true, cause });
  });
  if (!isTransient(page)) return page;
  const status = page.getStatusCode();
  const problem = `${subject}, answered ${status}`;
  throw new PageError(`HTTP_${status}`, request.address.href, problem, { status, retryable: true, unsent: true });
}

/** The form that a site's users log in with. */
export class LoginForm {
  constructor(
    readonly request: Request,
    private readonly options: FormOptions,
  ) {}

  /** The form's token is tied to the cookies that asked for it, so it is fetched again if another worker has changed them. */
  async fetch(task: Task): Promise<Page> {
    const cookies = (): string => task.getCookies().headerFor(this.request.address.href);
    for (let fetches = 1; ; fetches++) {
      const before = cookies();
      const page = await fetchOrThrow(this.request, task);
      const maySetCookies = page.getHeader('set-cookie') !== undefined || page.getRedirects().length > 0;
      if (maySetCookies || cookies() === before || fetches === MOST_FORM_FETCHES) return page;
    }
  }

  /** Whether a page asks for the password. */
  isOn(page: Page): boolean {
    const names = Object.keys(this.options.fields ?? {});
    const asked = page.isHtml() ? page.getHtml().css('input[type=password i]', 'name').all() : [];
    return asked.some((name) => names.includes(name));
  }

  /** The filled-in form. Throws a `FatalError` if there is none, or if it would take the fields off the login's site. */
  filledIn(page: Page): Request {
    let filled: Request;
    try {
      filled = formRequest(page, this.options);
    } catch (cause) {
      const status = page.getStatusCode();
      throw this.failure(`${status >= 400 ? `it answered ${status}; ` : ''}${(cause as Error).message}`, cause);
    }
    const [home, to] = [this.request.address.origin, filled.address.origin];
    if (!isSameSite(home, to)) throw this.failure(`its form would send the fields to another site, ${to.href}`);
    if (home.secure && !to.secure) throw this.failure('its form would send the fields without TLS');
    return filled;
  }

  failure(problem: string, cause?: unknown): FatalError {
    return new FatalError('LOGIN_FAILED', `cannot log in at ${this.request.address.href}: ${problem}`, {
      cause,
    });
  }
}
