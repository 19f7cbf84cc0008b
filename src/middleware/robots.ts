import { LRUCache } from 'lru-cache';
import { now } from '../base/clock.js';
import type { MaybePromise } from '../core/contracts.js';
import { failureIn, PageError, SkipError } from '../core/errors.js';
import type { Answer, Outcome, Policy, PolicyContext } from '../engine/outcome.js';
import type { Page } from '../core/page.js';
import type { RequestData } from '../core/request-data.js';
import { Request } from '../core/request.js';
import { answerOf } from '../engine/step.js';
import type { HeadersPolicy } from './headers.js';
import { type HostPaces, UNLIMITED } from './host-paces.js';
import { nextHop, targetOf } from '../core/web/redirects.js';
import { LONGEST_PAUSE, retryDelay } from '../engine/retries.js';
import { RobotsRules } from './robots-rules.js';

// RFC 9309 asks for at least 500 KiB and five redirects, and for a copy to be kept no longer than a day.
const MAX_BYTES = 512 * 1024;
const MAX_HOPS = 5;
const RULES_LAST = 24 * 3_600_000;
/** How long a host's requests fail at once, before its robots.txt is tried again. */
const FAILURE_LASTS = 60_000;
const CACHE_BYTES = 32 * 2 ** 20;
const ENTRY_BYTES = 600;
/** For a request that was handed out before the scheduler learnt that its host is on hold. */
const STEP_ASIDE = 100;
const NO_RULES = new RobotsRules(Buffer.alloc(0), '');

/** What is known of one origin's robots.txt. */
type Knowledge =
  | { kind: 'rules'; rules: RobotsRules; until: number }
  /** Another downloader, such as one with a proxy, may fare better. */
  | { kind: 'unavailable'; error: PageError; downloader: string | undefined; until: number }
  /** Between two fetches. `hop` is where a redirect has led. */
  | { kind: 'unread'; failures: number; hop?: RequestData; until: number };

/**
 * Obeys robots.txt. The first request to an origin fetches the file, one hop or attempt for each turn that it is
 * given, so that politeness holds and nothing waits on a thread.
 */
export class RobotsPolicy implements Policy {
  readonly #known = new LRUCache<string, Knowledge>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (known) =>
      ENTRY_BYTES + (known.kind === 'rules' ? known.rules.size : known.kind === 'unavailable' ? 4 * ENTRY_BYTES : 0),
  });
  readonly #fetching = new Set<string>();

  constructor(
    private readonly context: PolicyContext,
    private readonly paces: HostPaces,
    private readonly headers: HeadersPolicy,
  ) {}

  before(request: Request): MaybePromise<Outcome | undefined> {
    const { origin } = request.address;
    if (pathOf(request) === '/robots.txt') return undefined;
    let known = this.#known.get(origin.href);
    if (known && !holdsFor(known, request)) known = undefined;
    if (known && known.kind !== 'unread') return this.#judge(request, known);
    if (request.data.cleared) return undefined;
    if (this.#fetching.has(origin.href)) return { kind: 'later', request, delay: STEP_ASIDE };
    return this.#learn(request, known ?? { kind: 'unread', failures: 0, until: Infinity });
  }

  #judge(request: Request, known: Exclude<Knowledge, { kind: 'unread' }>): Outcome | undefined {
    const { href, origin } = request.address;
    if (known.kind === 'unavailable') {
      const { code, problem, status, cause } = known.error;
      return {
        kind: 'failed',
        error: new PageError(code, href, `while reading robots.txt: ${problem}`, { status, cause }),
      };
    }
    const gap = crawlDelayIn(known);
    if (gap > 0) this.paces.limit(origin.host, 'robots', { gap, concurrency: Infinity });
    if (known.rules.allows(pathOf(request))) return undefined;
    return { kind: 'skipped', reason: 'robots', detail: `robots.txt disallows ${href}` };
  }

  async #learn(request: Request, unread: Knowledge & { kind: 'unread' }): Promise<Outcome | undefined> {
    const { origin } = request.address;
    const site = this.context.task.getSite();
    const fetch = this.#requestFor(request, unread.hop);
    // This request holds the host's one slot, so the host's other requests stay in the queue.
    this.paces.limit(origin.host, 'robots', { gap: 0, concurrency: 1 });
    this.#fetching.add(origin.href);
    let known: Knowledge;
    let answer: Answer | undefined;
    try {
      const page = await this.context.download(fetch);
      answer = answerOf(page, 0);
      known = this.#read(page, fetch, unread.failures);
    } catch (thrown) {
      if (thrown instanceof SkipError && !unread.hop) {
        this.paces.limit(origin.host, 'robots', UNLIMITED);
        return {
          kind: 'skipped',
          reason: thrown.reason,
          detail: thrown.message.replace(fetch.getUrl(), () => request.address.href),
        };
      }
      // A redirect to where the crawl may not go leaves the site with no robots.txt that can be read.
      known =
        thrown instanceof SkipError
          ? allowing(NO_RULES)
          : this.#failed(failureIn('downloader', fetch.getUrl(), thrown), fetch, unread.failures);
    } finally {
      this.#fetching.delete(origin.href);
    }
    this.#known.set(origin.href, known);
    const isRetry = known.kind === 'unread' && known.failures > unread.failures;
    const gap = Math.max(site.getSleepTime(), crawlDelayIn(known));
    const rest = gap - (now() - (answer?.sentAt ?? now()));
    this.paces.limit(origin.host, 'robots', { gap: crawlDelayIn(known), concurrency: Infinity });
    this.paces.pause(origin.host, Math.max(rest, isRetry ? retryDelay(site, unread.failures, answer) : 0));
    if (unread.hop) this.paces.pause(fetch.address.origin.host, rest);
    if (known.kind === 'unread') return { kind: 'later', request, delay: 0, counter: isRetry ? 'retries' : undefined };
    const verdict = this.#judge(request, known);
    if (verdict || gap === 0) return verdict;
    request.data.cleared = true;
    return { kind: 'later', request, delay: 0 };
  }

  #requestFor({ address, data }: Request, hop: RequestData | undefined): Request {
    const { downloader, startedPrivate } = data;
    const url = `${address.origin.href}/robots.txt`;
    const fetch = new Request(hop ?? { url, extras: {}, binary: true, downloader, startedPrivate });
    fetch.transfer = { firstBytes: MAX_BYTES };
    this.headers.before(fetch);
    return fetch;
  }

  #read(page: Page, fetch: Request, failures: number): Knowledge {
    const status = page.getStatusCode();
    if (status >= 500 || status === 429) {
      const problem = `it answered ${status}, so nothing on this host may be fetched for now`;
      return this.#failed(
        new PageError('ROBOTS_UNAVAILABLE', fetch.getUrl(), problem, { status, retryable: true }),
        fetch,
        failures,
      );
    }
    if (status < 300)
      return allowing(new RobotsRules(wholeLines(page.getBytes()), this.context.task.getSite().getUserAgent()));
    const location = status < 400 ? page.getHeader('location') : undefined;
    const target = location && targetOf(location, fetch.address.href);
    if (!target || (fetch.data.redirects?.length ?? 0) >= MAX_HOPS) return allowing(NO_RULES);
    fetch.data.startedPrivate ??= page.init.privateAddress ?? false;
    return { kind: 'unread', failures, hop: nextHop(fetch, status, target).data, until: Infinity };
  }

  #failed(error: PageError, fetch: Request, failures: number): Knowledge {
    const mayRetry = error.retryable && failures < this.context.task.getSite().getRetryTimes();
    if (mayRetry) return { kind: 'unread', failures: failures + 1, until: Infinity };
    return { kind: 'unavailable', error, downloader: fetch.data.downloader, until: now() + FAILURE_LASTS };
  }
}

function holdsFor(known: Knowledge, request: Request): boolean {
  return known.until > now() && (known.kind !== 'unavailable' || known.downloader === request.data.downloader);
}

function allowing(rules: RobotsRules): Knowledge {
  return { kind: 'rules', rules, until: now() + RULES_LAST };
}

function crawlDelayIn(known: Knowledge): number {
  return known.kind === 'rules' ? Math.min(known.rules.crawlDelay, LONGEST_PAUSE) : 0;
}

function pathOf({ address }: Request): string {
  return address.href.slice(address.origin.href.length);
}

/** A rule that the size limit has cut short would cover more than it was meant to. */
function wholeLines(file: Buffer): Buffer {
  if (file.length < MAX_BYTES) return file;
  return file.subarray(0, Math.max(0, file.lastIndexOf('\n', MAX_BYTES), file.lastIndexOf('\r', MAX_BYTES)));
}
