import { LRUCache } from 'lru-cache';
import { now } from '../base/clock.js';
import { SkipError } from '../core/errors.js';
import type { Request } from '../core/request.js';
import type { ResultItems } from '../core/result-items.js';
import type { Ack, AcknowledgingScheduler, CrawlLimits, Pace } from '../core/scheduling.js';
import type { Counters } from '../core/stats.js';
import { type PageCheck, Task } from '../core/task.js';
import { type Address, parseAddress } from '../core/web/address.js';
import { CounterBuffer } from './counters.js';
import { type LoopParts, RunLoop } from './run-loop.js';

/** Paces are remembered for this many hosts. */
const MAX_HOSTS = 20_000;

type CrawlParts = Omit<LoopParts, 'walls' | 'onLinksPushed'>;

/** The crawl whose pages are checked. */
export interface CheckedCrawl {
  parts: CrawlParts;
  limits: CrawlLimits;
  /** Those of the start URLs. */
  origins: readonly string[];
  stopping: AbortSignal;
}

/** What one check has met so far. */
interface Trace {
  /** Of the latest attempt's hops. */
  statuses: number[];
  items?: ResultItems[];
  ack?: Ack;
  isPassedOver?: boolean;
}

/**
 * Fetches pages for a check only, once the crawl's queue has drained. Each batch gets a queue and a loop of its own with
 * the crawl's middleware and processor, so the rules of fetching hold, and the crawl's state and counts stay as they are.
 */
export class PageChecks {
  readonly #paces = new LRUCache<string, Pace & { restsUntil: number }>({
    maxSize: MAX_HOSTS,
    sizeCalculation: () => 1,
  });
  #queue: AcknowledgingScheduler | undefined;

  constructor(private readonly newQueue: () => AcknowledgingScheduler) {}

  /** Hears every pace that the crawl's scheduler is given, so that a later queue keeps it too. */
  delayHost(host: string, pace: Pace): void {
    const known = this.#paces.get(host);
    const restsUntil = Math.max(known?.restsUntil ?? 0, now() + (pace.pause ?? 0));
    this.#paces.set(host, { ...known, ...pace, restsUntil });
    this.#queue?.delayHost(host, pace);
  }

  /** As `task.checkPages`. */
  async check(requests: readonly Request[], crawl: CheckedCrawl): Promise<PageCheck[] | undefined> {
    const { parts, limits, stopping } = crawl;
    const queue = (this.#queue = this.newQueue());
    // A task of its own, since a queue takes charge of its task's cookies.
    await queue.open(new Task(), { ...limits, maxPages: Infinity, reportsLinks: false });
    const starts = crawl.origins.flatMap((origin) => parseAddress(origin) ?? []);
    const isInScope = scopeOf(parts, starts, (await parts.scheduler.inspect(0)).counters);
    const queued = requests.map((request) => (isInScope(request) ? checkOf(request, starts) : undefined));
    for (const request of queued.filter((request) => request !== undefined)) {
      const { host } = request.address.origin;
      const { restsUntil, ...pace } = this.#paces.get(host) ?? { restsUntil: 0 };
      // This queue does not know when the host was last asked, so a whole gap comes first.
      queue.delayHost(host, { ...pace, pause: Math.max(restsUntil - now(), pace.gap ?? 0, limits.sleepTime) });
      await queue.push(request, parts.task);
    }

    const traces = new Map<string, Trace>();
    const loop = new RunLoop(true);
    const stop = (): void => loop.halt();
    stopping.addEventListener('abort', stop);
    if (!stopping.aborted) await loop.run(tracing(parts, queue, loop, traces));
    stopping.removeEventListener('abort', stop);
    if (loop.failure) throw loop.failure.error;
    if (stopping.aborted) return undefined;
    return queued.map((request) => (request ? resultOf(request, traces) : { result: 'offsite', items: [] }));
  }
}

/** A table may hold the rows of other crawls, so unless the Site names its domains, a host must be one that this run knows. */
function scopeOf({ scope, task }: CrawlParts, starts: Address[], counters: Counters): (request: Request) => boolean {
  const hosts = new Set(starts.map(({ origin }) => origin.host));
  return ({ address, data }) => {
    const { host } = address.origin;
    const isKnown = task.getSite().settings.allowedDomains || hosts.has(host) || counters.has(`answers:${host}`);
    return Boolean(isKnown) && !scope.refusal((starts[0] ?? address).origin, address, data);
  };
}

function checkOf(request: Request, starts: Address[]): Request {
  const check = request.copyAt(request.address);
  // Nobody gave this URL as a start, so it may be on a private address only as a link could.
  if (!starts.some(({ origin }) => origin.host === check.address.origin.host)) check.data.startedPrivate ??= false;
  return check;
}

/** The crawl's parts, but with another queue, no links and no outputs. What each check meets goes into `traces`. */
function tracing(
  parts: CrawlParts,
  queue: AcknowledgingScheduler,
  loop: RunLoop,
  traces: Map<string, Trace>,
): LoopParts {
  const traceOf = ({ key }: Request): Trace => traces.get(key) ?? traces.set(key, { statuses: [] }).get(key)!;
  return {
    ...parts,
    scheduler: queue,
    counters: new CounterBuffer(),
    followLinks: false,
    supervisor: undefined,
    lendThread: loop.lendThread,
    onLinksPushed() {},
    walls: { isStaleHop: () => false, check: () => undefined, noteDelivered() {}, async requeue() {} },
    chain: {
      async send(request, attempt) {
        const { statuses } = traceOf(request);
        statuses.length = request.data.redirects?.length ?? 0;
        // A request with no referrer could take the crawl to another site, as a start URL may.
        const from = request.data.first && parseAddress(request.data.first.url);
        if (from && parts.scope.refusal(from.origin, request.address, request.data))
          throw new SkipError('offsite', `${from.href} redirects to another site`);
        const page = await parts.chain.send(request, attempt);
        statuses.push(page.getStatusCode());
        return page;
      },
    },
    processing: {
      async process(page) {
        const result = await parts.processing.process(page);
        traceOf(page.getRequest()).items = result.kind === 'processed' ? result.items : undefined;
        return result;
      },
    },
    outputs: { process: async () => [] },
    committer: {
      isBackedUp: false,
      isEmpty: true,
      add({ ack, delivery }) {
        Object.assign(traceOf(ack.request), { ack, isPassedOver: delivery?.page.isPassedOver });
        void queue.ack({ acks: [ack], checkpoints: {}, counters: new Map() });
      },
      hurry() {},
      async end() {},
    },
  };
}

/** A temporary redirect, a failure and a page that was passed over on purpose say nothing of the page's items. */
function resultOf({ key, address }: Request, traces: Map<string, Trace>): PageCheck {
  const { statuses = [], items = [], ack, isPassedOver } = traces.get(key) ?? {};
  const isForGood = (status: number): boolean => status === 301 || status === 308;
  const status = statuses.at(-1);
  if (ack && status && statuses.slice(0, -1).every(isForGood)) {
    if (status === 404 || status === 410) return { result: 'missing', items: [] };
    if (ack.result === 'skipped' && ack.reason === 'offsite' && isForGood(status))
      return { result: 'moved', items: [] };
    const isRead = ack.result === 'delivered' || ack.result === 'followed';
    if (isRead && ack.request.address.href !== address.href) return { result: 'moved', items };
    if (isRead && !isPassedOver) return { result: 'read', items };
  }
  return { result: 'unknown', items: [] };
}
