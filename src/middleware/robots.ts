import { LRUCache } from 'lru-cache';
import { now } from '../base/clock.js';
import { withoutFragment } from '../base/plain-url.js';
import type { Middleware, Next } from '../core/contracts.js';
import { failureIn, FatalError, PageError, RetryLaterError, SkipError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { gapLeft, LONGEST_PAUSE, retryDelay } from '../core/web/backoff.js';
import { byHost } from './by-host.js';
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
  /** Between two attempts. */
  | { kind: 'unread'; failures: number; until: number };

/**
 * Obeys robots.txt. The first request to an origin fetches the file, one attempt for each turn that it is given, so
 * that politeness holds and no other request waits on a thread.
 */
export class RobotsMiddleware implements Middleware {
  readonly #known = new LRUCache<string, Knowledge>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (known) =>
      ENTRY_BYTES + (known.kind === 'rules' ? known.rules.size : known.kind === 'unavailable' ? 4 * ENTRY_BYTES : 0),
  });
  readonly #fetching = new Map<string, Promise<Knowledge | undefined>>();
  /** For each origin, the key of a request that was allowed and waits out a gap. It goes even if the rules are forgotten by then. */
  readonly #allowed = byHost<string>();

  open(task: Task): void {
    // A downloader's task fetches past the user's middleware, whose headers are not for the origins that a page calls.
    task.setRobotsChecker((request, asker) => this.#allows(request, asker));
  }

  intercept(request: Request, next: Next, task: Task): Promise<Page> {
    const { origin } = request.address;
    if (pathOf(request) === '/robots.txt') return next(request);
    const known = this.#knownFor(request);
    if (known && known.kind !== 'unread') judge(request, known, task);
    else if (this.#fetching.has(origin.href)) throw waiting(STEP_ASIDE);
    else if (this.#allowed.get(origin.href) !== request.key)
      return this.#learn(request, next, task, known?.failures ?? 0);
    return next(request);
  }

  async #learn(request: Request, next: Next, task: Task, failures: number): Promise<Page> {
    const { origin } = request.address;
    // This request holds the host's one slot, so the host's other requests stay in the queue.
    task.delayHost(origin.host, { gap: 0, concurrency: 1 });
    const known = await this.#fetch(request, task, failures).finally(() =>
      task.delayHost(origin.host, { concurrency: Infinity }),
    );
    if (!known) {
      // If the page is not refused for the same reason, robots.txt redirects to where the crawl may not go.
      const page = await next(request);
      this.#known.set(origin.href, allowing(NO_RULES));
      return page;
    }
    if (known.kind === 'unread') throw waiting(0);
    judge(request, known, task);
    if (Math.max(task.getSite().getSleepTime(), crawlDelayIn(known)) === 0) return next(request);
    this.#allowed.set(origin.href, request.key);
    throw waiting(0);
  }

  /** As `task.robotsAllow`. Such a request has no queue to go back to, so it waits here for one attempt at the file. */
  async #allows(request: Request, task: Task): Promise<boolean> {
    let known = this.#knownFor(request);
    if (!known || known.kind === 'unread')
      known = await (this.#fetching.get(request.address.origin.href) ??
        this.#fetch(request, task, known?.failures ?? 0));
    return !known || (known.kind === 'rules' && known.rules.allows(pathOf(request)));
  }

  #knownFor(request: Request): Knowledge | undefined {
    const known = this.#known.get(request.address.origin.href);
    return known && holdsFor(known, request) ? known : undefined;
  }

  async #fetch(request: Request, task: Task, failures: number): Promise<Knowledge | undefined> {
    const { href } = request.address.origin;
    const reading = read(request, task, failures);
    this.#fetching.set(href, reading);
    try {
      const known = await reading;
      if (known) this.#known.set(href, known);
      return known;
    } finally {
      this.#fetching.delete(href);
    }
  }
}

/** Throws unless the request may go. */
function judge(request: Request, known: Exclude<Knowledge, { kind: 'unread' }>, task: Task): void {
  const { href, origin } = request.address;
  if (known.kind === 'unavailable') {
    const { code, problem, status, cause } = known.error;
    throw new PageError(code, href, `while reading robots.txt: ${problem}`, { status, cause });
  }
  const gap = crawlDelayIn(known);
  if (gap > 0) task.delayHost(origin.host, { gap });
  if (!known.rules.allows(pathOf(request))) throw new SkipError('robots', `robots.txt disallows ${href}`);
}

/** One attempt at the robots.txt of a request's origin. Undefined if it was skipped. */
async function read({ address, data }: Request, task: Task, failures: number): Promise<Knowledge | undefined> {
  const { downloader, startedPrivate } = data;
  const site = task.getSite();
  const url = `${address.origin.href}/robots.txt`;
  const request = new Request({ url, extras: {}, binary: true, downloader, startedPrivate });
  request.transfer = { firstBytes: MAX_BYTES, maxRedirects: MAX_HOPS };
  let page: Page | undefined;
  try {
    page = await task.fetch(request);
    const status = page.getStatusCode();
    if (status < 300) {
      const known = allowing(new RobotsRules(wholeLines(page.getBytes()), site.getUserAgent()));
      task.delayHost(address.origin.host, { pause: gapLeft(crawlDelayIn(known), page) });
      return known;
    }
    if (status < 500 && status !== 429) return allowing(NO_RULES);
    const problem = `it answered ${status}, so nothing on this host may be fetched for now`;
    throw new PageError('ROBOTS_UNAVAILABLE', url, problem, { status, retryable: true });
  } catch (thrown) {
    if (thrown instanceof SkipError) return undefined;
    if (thrown instanceof FatalError || (thrown instanceof RetryLaterError && !thrown.spendsRetry)) throw thrown;
    const error = failureIn('middleware', url, thrown);
    if (error.code === 'TOO_MANY_REDIRECTS' || error.code === 'BAD_REDIRECT') return allowing(NO_RULES);
    if (!error.retryable || failures >= site.getRetryTimes())
      return { kind: 'unavailable', error, downloader, until: now() + FAILURE_LASTS };
    task.delayHost(address.origin.host, { pause: Math.max(site.getSleepTime(), retryDelay(site, failures, page)) });
    return { kind: 'unread', failures: failures + 1, until: Infinity };
  }
}

function waiting(delay: number): RetryLaterError {
  return new RetryLaterError('waiting for robots.txt', { delay, spendsRetry: false });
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
  return withoutFragment(address.href).slice(address.origin.href.length);
}

/** A rule that the size limit has cut short would cover more than it was meant to. */
function wholeLines(file: Buffer): Buffer {
  if (file.length < MAX_BYTES) return file;
  return file.subarray(0, Math.max(0, file.lastIndexOf('\n', MAX_BYTES), file.lastIndexOf('\r', MAX_BYTES)));
}
