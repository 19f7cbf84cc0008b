import { unescape } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { now } from '../../base/clock.js';
import type { Checkpoint } from '../../core/contracts.js';
import { FatalError } from '../../core/errors.js';
import { Page } from '../../core/page.js';
import { type RequestData, restarted } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import type { AcknowledgingScheduler } from '../../core/scheduling.js';
import type { Task } from '../../core/task.js';
import { type Address, parseAddress, showUrl } from '../../core/web/address.js';
import { isLogoutUrl, LOGIN_PATH } from '../../core/web/logout.js';
import type { Scope } from '../../core/web/scope.js';
import { Attempt, type Chain } from './chain.js';
import type { Committer } from '../commit/committer.js';
import { fetchAside } from './side-requests.js';

/** The checkpoint that keeps the page which was delivered last, so that a resumed crawl has one to ask for again. */
const LAST_PAGE = 'last-page';
/** The checkpoint that says that the crawl has stopped at a wall before. */
const MET_WALL = 'met-wall';
const TEMPORARY = new Set([302, 303, 307]);
const REDIRECTS_A_CHECK = 10;
/** Of hosts, and of targets. */
const MOST_REMEMBERED = 1000;
const CHALLENGE_PATH = /captcha|challenge/i;
const REMEDY = 'See to the cause (--login, --cookies or a LoginMiddleware)';

export interface WallParts {
  scheduler: AcknowledgingScheduler;
  chain: Chain;
  committer: Committer;
  scope: Scope;
  task: Task;
  threads: number;
}

/** A place that temporary redirects lead to. */
interface Target {
  /** A page that was delivered before the requests which have been led here since the last check. */
  earlierPage?: RequestData;
  /** Set if the last check got no answer, so that the next redirect brings another. */
  isInDoubt?: boolean;
  /** Whether it reads like a login or a challenge. Even one redirect there may have cut off the rest of a paged list. */
  isGate?: boolean;
  check?: Promise<void>;
}

/**
 * Notices when a site sends every page to one place, as it does once a login has expired. Many links of a healthy site
 * may lead to its login too, so the test is whether a page that was delivered earlier now leads there.
 */
export class Walls {
  /** Redirects from before this time may have led to a wall that is gone now. */
  readonly #staleBefore: number;
  /** The last two pages that each host delivered with no redirect, newest first. One of them may be the wall itself. */
  readonly #delivered = new LRUCache<string, RequestData[]>({ max: MOST_REMEMBERED });
  readonly #targets = new LRUCache<string, Target>({ max: MOST_REMEMBERED });
  /** What showed each wall. */
  readonly #found = new Map<string, string>();

  constructor(
    private readonly parts: WallParts,
    checkpoints: Readonly<Record<string, Checkpoint>>,
  ) {
    this.#staleBefore = checkpoints[MET_WALL] ? now() : 0;
    const kept = checkpoints[LAST_PAGE] as RequestData | undefined;
    if (kept) this.#delivered.set(new Request(kept).address.origin.host, [kept]);
  }

  /** Whether the request is the hop of a temporary redirect from a run that may have met a wall. */
  isStaleHop(request: Request): boolean {
    return isDiverted(request) && (request.data.redirectedAt ?? 0) < this.#staleBefore;
  }

  noteDelivered({ data, address }: Request): void {
    if (data.first || !isGet(data) || data.saveTo) return;
    const page = { ...data, extras: {} };
    const [last] = this.#delivered.get(address.origin.host) ?? [];
    this.#delivered.set(address.origin.host, last ? [page, last] : [page]);
    this.parts.committer.keep(LAST_PAGE, page);
  }

  /**
   * Notes where a request has ended, if a temporary redirect led there. `refused` is a last redirect that was not
   * followed. Resolves to the error that stops the crawl if that place is a wall.
   */
  check(request: Request, refused?: { status: number; address: Address }): Promise<FatalError | undefined> | undefined {
    if (!isDiverted(request, refused?.status)) return undefined;
    const first = new Request(restarted(request.data));
    const end = refused?.address ?? request.address;
    return placeOf(end) === placeOf(first.address) ? undefined : this.#note(request, first, end);
  }

  /** Once the queue has drained: checks the gates that too few redirects met for a check. Returns a sentence for each wall. */
  async checkGates(): Promise<string[]> {
    const gates = [...this.#targets].filter(([, { isGate, earlierPage }]) => isGate && earlierPage);
    while (gates.length > 0) {
      const some = gates.splice(0, this.parts.threads);
      await Promise.all(some.map(([place, target]) => this.#askAgain(target.earlierPage!, place, target)));
    }
    return Array.from(
      this.#found.values(),
      (sign) => `${sign}. ${REMEDY}, and crawl again, or resume with --retry-failed`,
    );
  }

  /** Queues the requests that met a wall again. Their acknowledgements must have been committed. */
  async requeue(): Promise<void> {
    for (const place of this.#found.keys()) await this.parts.scheduler.requeueRedirected?.(place);
  }

  async #note(request: Request, first: Request, end: Address): Promise<FatalError | undefined> {
    const place = placeOf(end);
    const target = this.#targets.get(place) ?? {};
    this.#targets.set(place, target);
    const delivered = this.#delivered.get(first.address.origin.host);
    target.earlierPage ??= delivered?.find((page) => placeOf(new Request(page).address) !== place);
    target.isGate ||= isGate(end, first.address);
    const count = (await this.parts.scheduler.noteRedirect?.(request, place, target.isGate)) ?? 0;
    const isDue = target.isInDoubt || (count > 0 && count % REDIRECTS_A_CHECK === 0);
    const page = isDue && !target.check && !this.#found.has(place) && (target.earlierPage ?? referrerOf(first));
    if (page) target.check = this.#askAgain(page, place, target).finally(() => (target.check = undefined));
    await target.check;
    const sign = this.#found.get(place);
    if (sign) return new FatalError('REDIRECT_WALL', `${sign}. Those pages are still queued. ${REMEDY}, and resume`);
    return undefined;
  }

  async #askAgain(page: RequestData, place: string, target: Target): Promise<void> {
    const { chain, scope, task } = this.parts;
    const request = new Request(restarted(page));
    const { origin } = request.address;
    const { sleepTime } = task.getSite().settings;
    task.delayHost(origin.host, { pause: 2 * sleepTime });
    await sleep(sleepTime);
    // Neither the wall itself nor another site is asked.
    const send = async (hop: Request): Promise<Page> => {
      const isOver = hop.data.first && (placeOf(hop.address) === place || scope.refusal(origin, hop.address, hop.data));
      return isOver ? new Page(hop) : chain.send(hop, new Attempt());
    };
    const answer = await fetchAside(request, task, send).catch((error: unknown) => {
      if (error instanceof FatalError) throw error;
    });
    const status = answer?.getStatusCode() ?? 500;
    target.isInDoubt = !target.isInDoubt && (status >= 500 || status === 429);
    if (!target.isInDoubt) target.earlierPage = undefined;
    const last = answer?.getRequest();
    if (!last || !isDiverted(last) || placeOf(last.address) !== place) return;
    this.#found.set(
      place,
      `page after page now redirects to ${showUrl(place)}, even ${showUrl(page.url)}, which was delivered earlier: ` +
        'a login may have expired, or the site may be blocking the crawl',
    );
    this.parts.committer.keep(MET_WALL, true);
  }
}

function isGet({ method = 'GET', body }: RequestData): boolean {
  return method === 'GET' && !body;
}

/** Whether a GET has met a temporary redirect. A form that is sent on to its result page is no news. */
function isDiverted({ data }: Request, lastStatus = 0): boolean {
  const isTemporary = TEMPORARY.has(lastStatus) || data.redirects?.some(({ status }) => TEMPORARY.has(status));
  return isTemporary === true && isGet(data.first ?? data);
}

/** A URL without its query, or the session that Java servers put in the path. */
function placeOf({ href }: Address): string {
  return href.split(/\?|;jsessionid=/i, 1)[0];
}

/** The page that linked to a request, if it is of the same origin. It serves a worker that has delivered nothing. */
function referrerOf({ data, address }: Request): RequestData | undefined {
  const referrer = parseAddress(data.referrer ?? '');
  return referrer?.origin.href === address.origin.href ? { ...data, url: referrer.href, saveTo: undefined } : undefined;
}

/** Whether a URL is named as a login or a challenge is, or has a parameter for the way back to the page that was asked for. */
function isGate(end: Address, first: Address): boolean {
  // A crawl that logs out when it is done has lost nothing.
  if (isLogoutUrl(first.href)) return false;
  const { pathname, search } = new URL(end.href);
  const asked = new URL(first.href).pathname;
  const leadsBack = asked !== '/' && unescape(search).includes(unescape(asked));
  return leadsBack || LOGIN_PATH.test(pathname) || CHALLENGE_PATH.test(pathname);
}
