import type * as Tldts from 'tldts';
import { onFirstUse } from '../../base/on-first-use.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import type { Entry } from './cache-store.js';
import { digest, loginsOf, RECORD_HOST } from './logins.js';

const tldts = onFirstUse<typeof Tldts>('tldts');

const SESSION_COOKIE = /sess|sid|auth|token|jwt|user|log(?:in|ged)|account|identity|remember/i;
const MAX_SESSIONS = 50;

/** Cookies that a request was given, which may or may not have logged the crawl in. */
export interface Session {
  /** A hash of the request that began it. */
  source: string;
  /** A hash of the cookies. */
  cookies: string;
  /** Whether an ordinary linked page began it. Which of several such pages comes first is chance. */
  isIncidental: boolean;
}

/** For each jar, the hashes of the requests made with it. */
const asked = new WeakMap<CookieJar, Set<number>>();

/**
 * The sessions that one request is made in. A site gives a session to a user and to a passer-by in the same way, and
 * with new values in each run, so a session is known by the request that began it. Like logins, they are kept in the jar.
 */
export class Sessions {
  readonly #jar: CookieJar;
  readonly #asked: Set<number>;
  readonly #source: string;
  /** `run` is the run that had stored the response which began the session. */
  readonly #held: (Session & { run: string })[];

  constructor(
    private readonly request: Request,
    private readonly task: Task,
  ) {
    const { data, address } = request.transfer?.queued ?? request;
    this.#jar = task.getCookies();
    this.#source = digest([data.redirects?.[0].url ?? address.href, data.body, data.headers]).slice(0, 12);
    this.#asked = (asked.get(this.#jar) ?? new Set<number>()).add(parseInt(this.#source, 16));
    asked.set(this.#jar, this.#asked);
    this.#held = (request.siteHeaders.cookie ? this.#records() : []).map((record) => {
      const [source, cookies, run, mark] = record.split('.');
      return { source, cookies, run, isIncidental: mark === 'i' };
    });
  }

  /** What an entry that is written now records. */
  get stamp(): Pick<Entry, 'run' | 'sessions'> {
    return {
      run: digest(this.task.getRun().id).slice(0, 12),
      sessions: this.#held.map(({ run: _run, ...rest }) => rest),
    };
  }

  /** Whether the entry was stored in these sessions. Requests run side by side, so one may begin a little earlier or later. */
  mayUse({ run, sessions = [], response }: Entry, mode: string): boolean {
    const isExact = mode === 'revalidate' && /cookie/i.test(String(response.headers?.vary));
    const isSame = (a: Session, b: Session): boolean => a.source === b.source && (!isExact || a.cookies === b.cookies);
    const isDue = ({ source, isIncidental }: Session): boolean =>
      !isExact && (this.#asked.has(parseInt(source, 16)) || (isIncidental && mode === 'offline'));
    return (
      sessions.every((stored) => this.#held.some((held) => isSame(held, stored)) || isDue(stored)) &&
      this.#held.every((held) => sessions.some((stored) => isSame(held, stored)) || (!isExact && held.run === run))
    );
  }

  /** Records a session if this page begins one. `stored` is the request's earlier entry. */
  note(page: Page, stored: Entry | undefined): void {
    const { request } = this;
    const { isSide, account, firstBytes, queued = request } = request.transfer ?? {};
    const pairs = [page.getHeaders()['set-cookie'] ?? []].flat().map((line) => line.split(';', 1)[0]);
    if (pairs.length === 0 || account || firstBytes !== undefined) return;
    const { pathname, search } = new URL(queued.data.redirects?.[0].url ?? queued.address.href);
    // Nobody is named by a site's front page, or by a page that its sitemap lists.
    if ((pathname + search === '/' && !queued.data.body && !queued.data.headers) || queued.getExtra('lastmod')) return;
    const records = this.#records();
    const isRedirect = [302, 303, 307].includes(page.getStatusCode());
    const isDeliberate = isRedirect || isSide || !queued.data.referrer;
    // Many sites renew a cookie with every response, so a new value counts only once, and not after a login.
    const countsRenewals = isDeliberate && records.length + loginsOf(request, this.task).length === 0;
    const sent = `; ${request.siteHeaders.cookie}`;
    const given = pairs.filter((pair) => {
      const [name] = pair.split('=', 1);
      if (/[cx]srf/i.test(name) || sent.includes(countsRenewals ? `; ${pair}` : `; ${name}=`)) return false;
      return SESSION_COOKIE.test(name) || isRedirect || isSide || (isDeliberate && search !== '');
    });
    if (given.length === 0 || records.length >= MAX_SESSIONS) return;
    const record = [this.#source, digest(given).slice(0, 12), stored?.run ?? this.stamp.run, isDeliberate ? '' : 'i'];
    this.#store([...records, record.join('.')]);
  }

  /** Call it after a login whose credentials are known, since those tell the accounts apart. */
  clear(): void {
    this.#store([]);
  }

  #records(): string[] {
    return this.#jar.headerFor(this.#recordUrl).split('-').slice(1);
  }

  #store(records: string[]): void {
    this.#jar.store(this.#recordUrl, [['sessions=', ...records].join('-')]);
  }

  /** One for all the hosts that can share a cookie. */
  get #recordUrl(): string {
    const { hostname } = this.request.address.origin;
    return `https://${digest(tldts().getDomain(hostname, { allowPrivateDomains: true }) ?? hostname)}.${RECORD_HOST}/`;
  }
}
