import {
  FatalError,
  isLogoutUrl,
  labelledLogouts,
  type MaybePromise,
  type Page,
  PageError,
  Request,
  type Task,
} from '../../core/index.js';
import { fetchOrThrow, isSameSite, isTransient, type LoginForm, type Origin } from './login-form.js';

/** How often in a row the form may be sent with no answer, or a server's error, before the crawl stops. */
const MOST_UNANSWERED = 3;

/** One crawl's session with a site: how it is begun, and how its end is told. */
export class Session {
  /** True until the first login has been made, or has proved needless. */
  needsFirstLogin = true;
  /** Set if the cache is offline, so that there is no site to log in to. */
  isOffline = false;
  #failure: FatalError | undefined;
  #unanswered = 0;
  /** The login page, where it was asked for and where it was found. */
  #loginPaths = new Set<string>();
  #landingOrigin: Origin | undefined;
  /** A page that shows whether the session is alive. */
  #witness: string | undefined;
  #logoutLinks = new Set<string>();
  #publicLinks = new Set<string>();

  constructor(
    private readonly form: LoginForm,
    private readonly isLoggedIn: ((page: Page) => MaybePromise<boolean>) | undefined,
    private readonly task: Task,
  ) {}

  covers(origin: Origin): boolean {
    return origin.host === this.#landingOrigin?.host || isSameSite(origin, this.form.request.address.origin);
  }

  isEndedBy(url: string): boolean {
    return isLogoutUrl(url) && this.#logoutLinks.has(withoutTokens(url));
  }

  /** A refusal is final, so that no account is locked. */
  async logIn(): Promise<void> {
    if (this.#failure) throw this.#failure;
    try {
      await this.#logIn();
    } catch (error) {
      if (error instanceof FatalError) this.#failure = error;
      if (!(error instanceof PageError && error.code === 'NOT_CACHED')) throw error;
      this.isOffline = true;
    }
    this.needsFirstLogin = false;
  }

  /** Whether an answer may have been given to a visitor who is not logged in. */
  async looksLoggedOut(page: Page): Promise<boolean> {
    if (isTransient(page)) return false;
    const target = page.getRedirectTarget();
    if (target && this.#loginPaths.has(pathOf(target))) return true;
    if (this.isLoggedIn) return !(await this.isLoggedIn(page));
    if (target) return false;
    if (page.getStatusCode() === 401) return true;
    if (!isMarkup(page)) return false;
    const links = logoutLinksOf(page);
    if (this.#logoutLinks.size > 0) return !links.some((link) => this.#logoutLinks.has(link));
    // Where the login led to a page with no logout link, the first page that has one stands in for it.
    this.#learnFrom(
      page,
      links.filter((link) => !this.#publicLinks.has(link)),
    );
    return this.#logoutLinks.size === 0 && this.form.isOn(page);
  }

  /** Notes a page that was given to the session, in case the login led to none that can be asked for again. */
  noteLoggedIn(page: Page): void {
    if (!this.#witness && isRepeatable(page) && isMarkup(page)) this.#witness = page.getRequest().address.href;
  }

  /** Asks the site whether the session is alive. Undefined if there is no page to ask for yet. */
  async isAlive(): Promise<boolean | undefined> {
    if (!this.#witness) return undefined;
    const page = await fetchOrThrow(new Request(this.#witness), this.task);
    const wasSentToLogin = page.getRedirects().length > 0 && this.form.isOn(page);
    return !wasSentToLogin && !(await this.looksLoggedOut(page));
  }

  async #logIn(): Promise<void> {
    const { form, task } = this;
    const loginPage = await form.fetch(task);
    const links = logoutLinksOf(loginPage);
    // A resumed crawl, or another worker, may have a session already, and some sites then show no form.
    const wasLoggedIn =
      !form.isOn(loginPage) &&
      (links.length > 0 || (this.isLoggedIn !== undefined && loginPage.getRedirects().length > 0)) &&
      ((await this.isLoggedIn?.(loginPage)) ?? true);
    const landing = wasLoggedIn ? loginPage : await this.#submit(form.filledIn(loginPage));
    const found = logoutLinksOf(landing);
    this.#publicLinks = new Set(wasLoggedIn ? [] : links);
    const fresh = found.filter((link) => !this.#publicLinks.has(link));
    await this.#checkAccepted(landing, fresh);
    this.#loginPaths = new Set(
      [form.request, ...(wasLoggedIn ? [] : [loginPage.getRequest()])].map(({ address }) => pathOf(address.href)),
    );
    this.#landingOrigin = landing.getRequest().address.origin;
    if (isRepeatable(landing) && this.#logoutLinks.size === 0) this.#witness = landing.getRequest().address.href;
    this.#learnFrom(landing, fresh.length > 0 ? fresh : found);
    task.getLogger().info(`logged in at ${form.request.address.href}`);
  }

  async #submit(filled: Request): Promise<Page> {
    const page = await this.task.fetch(filled).catch((error: unknown) => {
      if (error instanceof PageError) return error;
      throw error;
    });
    if (!(page instanceof PageError) && page.getStatusCode() < 500) {
      this.#unanswered = 0;
      return page;
    }
    // The error's own URL is left out, since a form that is sent by GET has the fields in it.
    const { code, problem, retryable } =
      page instanceof PageError
        ? page
        : {
            code: `HTTP_${page.getStatusCode()}`,
            problem: `the server answered ${page.getStatusCode()}`,
            retryable: true,
          };
    if (!retryable || ++this.#unanswered >= MOST_UNANSWERED) throw this.form.failure(problem);
    throw new PageError(code, this.form.request.address.href, `while logging in: ${problem}`, {
      retryable,
      unsent: true,
    });
  }

  async #checkAccepted(landing: Page, logoutLinks: readonly string[]): Promise<void> {
    const status = landing.getStatusCode();
    const refusal = (sign: string): FatalError =>
      this.form.failure(`the login was refused (${sign}), and is not tried again; check the fields`);
    if (this.isLoggedIn) {
      if (!(await this.isLoggedIn(landing))) throw refusal('the page after it fails isLoggedIn or --logged-in');
    } else if (logoutLinks.length === 0) {
      if (this.form.isOn(landing)) throw refusal('the form came back');
      if (status >= 400 && !isRepeatable(landing, 404)) throw refusal(`the server answered ${status}`);
    }
  }

  #learnFrom(page: Page, logoutLinks: readonly string[]): void {
    if (logoutLinks.length === 0) return;
    this.#logoutLinks = new Set(logoutLinks);
    if (isRepeatable(page)) this.#witness = page.getRequest().address.href;
  }
}

function isMarkup(page: Page): boolean {
  return page.isHtml() && page.getFile() === null && Boolean(page.init.body?.length);
}

/** Whether a page is the good answer to a plain GET. */
function isRepeatable(page: Page, status = 200): boolean {
  return page.getRequest().getMethod() === 'GET' && page.getStatusCode() === status;
}

function pathOf(href: string): string {
  return href.split('?', 1)[0];
}

/** The links and forms of a page that end a session, without the tokens in their paths and queries. */
function logoutLinksOf(page: Page): string[] {
  if (!isMarkup(page)) return [];
  const html = page.getHtml();
  const byUrl = [...html.links().all(), ...html.css('form[action]', 'abs:action').all()].filter(isLogoutUrl);
  return [...byUrl, ...labelledLogouts(page)].map(withoutTokens);
}

function withoutTokens(url: string): string {
  const { host, pathname, searchParams } = new URL(url);
  const actions = [...searchParams].filter(([name, value]) => isLogoutUrl(`http://host/?${name}=${value}`));
  return `${host}${pathname.replace(/[^/]*\d[^/]*/g, '')} ${actions.join(' ').replace(/\w*\d\w*/g, '')}`;
}
