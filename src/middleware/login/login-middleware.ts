import {
  type FormOptions,
  type MaybePromise,
  type Middleware,
  type Next,
  type Page,
  PageError,
  Request,
  RetryLaterError,
  SkipError,
  type Task,
} from '../../core/index.js';
import { badValue, checkOptionNames } from '../../core/checks.js';
import { checkSelector } from '../../selector/index.js';
import { LoginForm } from './login-form.js';
import { Session } from './session.js';
import { SharedLock } from './shared-lock.js';

/** A page that has ended the session this often, with nothing else in flight, is itself the cause. */
const MOST_SESSIONS_A_PAGE = 2;

/** Settings for `LoginMiddleware`. */
export interface LoginOptions {
  /** The page that has the form. */
  url: string;
  /** The values to fill in, by the controls' names. The form's hidden fields are sent too. */
  fields: NonNullable<FormOptions['fields']>;
  /** A CSS selector for the form. Default: the first that has the most of `fields`. */
  selector?: string;
  /** Whether an answer was given to a visitor who is logged in. Default: no 401, and HTML has the logout link. */
  isLoggedIn?: (page: Page) => MaybePromise<boolean>;
}

interface CrawlLogin {
  session: Session;
  /** Nothing is in flight during a login, since a late answer's cookies would replace the new session's. */
  lock: SharedLock;
  /** The requests whose answers were in doubt, by key, and how many sessions each has ended since. */
  doubted: Map<string, number>;
}

/** Logs in through a form before a site's first page, and again whenever the session has ended. */
export class LoginMiddleware implements Middleware {
  readonly #form: LoginForm;
  readonly #isLoggedIn: LoginOptions['isLoggedIn'];
  readonly #account: string;
  readonly #crawls = new WeakMap<Task, CrawlLogin>();

  constructor(options: LoginOptions) {
    checkOptionNames('LoginMiddleware', options, ['url', 'fields', 'selector', 'isLoggedIn']);
    const { url, fields, selector, isLoggedIn } = options;
    if (Object.keys(fields ?? {}).length === 0) throw badValue("the login's fields", 'names and values', {});
    const missing = Object.keys(fields).find((name) => fields[name] === undefined);
    if (missing) throw badValue(`the login field ${missing}`, 'a value', undefined);
    if (selector !== undefined) checkSelector('css', selector);
    const request = new Request(url);
    this.#form = new LoginForm(request, { fields, selector });
    this.#isLoggedIn = isLoggedIn;
    this.#account = JSON.stringify([request.address.href, fields]);
  }

  open(task: Task): void {
    task.carriesLogin = true;
    const session = new Session(this.#form, this.#isLoggedIn, task);
    this.#crawls.set(task, { session, lock: new SharedLock(), doubted: new Map() });
  }

  async intercept(request: Request, next: Next, task: Task): Promise<Page> {
    const login = this.#crawls.get(task) as CrawlLogin;
    const { session, lock, doubted } = login;
    if (request.transfer?.isSide) return next(request);
    if (request.transfer) request.transfer.account = this.#account;
    if (session.needsFirstLogin) {
      await lock.alone(async () => (session.needsFirstLogin ? session.logIn() : undefined));
      if (!session.isOffline && task.getSite().getSleepTime() > 0) throw again();
    }
    if (session.isOffline || !session.covers(request.address.origin)) return next(request);
    const { href } = request.address;
    if (session.isEndedBy(href)) throw new SkipError('logout', `${href} would end the login`);
    return doubted.has(request.key)
      ? lock.alone(() => fetchAlone(request, next, login))
      : fetchAmongOthers(request, next, login, task);
  }
}

async function fetchAmongOthers(request: Request, next: Next, login: CrawlLogin, task: Task): Promise<Page> {
  const { session, lock, doubted } = login;
  const cookies = (): string => task.getCookies().headerFor(request.address.href);
  const page = await lock.shared(async () => {
    const sentWith = cookies();
    const answer = await next(request);
    if (!(await session.looksLoggedOut(answer))) return (session.noteLoggedIn(answer), answer);
    // A session that is alive with other cookies, be they rotated or another worker's, does not vouch for this answer.
    return (await session.isAlive().catch(() => false)) && cookies() === sentWith ? answer : undefined;
  });
  if (page) return page;
  doubted.set(request.key, 0);
  throw again();
}

/** With nothing else in flight, what the site says of the session holds for this very answer. */
async function fetchAlone(request: Request, next: Next, { session, doubted }: CrawlLogin): Promise<Page> {
  const ended = doubted.get(request.key) ?? 0;
  const page = await next(request);
  // With no page to ask for, an answer that a new login has not changed stands.
  if (!(await session.looksLoggedOut(page)) || ((await session.isAlive()) ?? ended > 0)) {
    if (page.getStatusCode() < 300 || page.getStatusCode() >= 400) doubted.delete(request.key);
    return page;
  }
  await session.logIn();
  if (ended < MOST_SESSIONS_A_PAGE) {
    doubted.set(request.key, ended + 1);
    throw again();
  }
  doubted.delete(request.key);
  throw new PageError('LOGGED_OUT', request.address.href, 'the session ends each time that this page is asked for');
}

function again(): RetryLaterError {
  return new RetryLaterError('the session may have ended', { delay: 0, spendsRetry: false });
}
