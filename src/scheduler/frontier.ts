import { now } from '../base/clock.js';
import { StateError } from '../core/errors.js';
import { restarted } from '../core/request-data.js';
import { Request } from '../core/request.js';
import type { Ack, CrawlLimits } from '../core/scheduling.js';
import { addCount } from '../core/stats.js';
import { Backlog } from './backlog.js';
import { type DepthRule, judge } from './depth.js';
import type { Entry } from './entry.js';
import { DELIVERED, depthIn, FAILED, FOLLOWED, type Ledger, markOf, PENDING } from './ledger.js';

/** How long a request steps aside while another, redirected to its page, is being committed. */
export const CLAIMED_PAGE_DELAY = 20;
/** After this it goes anyway: a page whose outcome is in doubt is committed only once nothing else is queued. */
export const LONGEST_CLAIM_WAIT = 1000;

/** What becomes of each page in one process's crawl: seen, lowered, delivered once, revisited or failed. */
export class Frontier {
  readonly backlog: Backlog;
  /** Pages that a redirect is delivering, by which request, and since when. */
  readonly #claims = new Map<string, { entry: Entry; since: number }>();

  constructor(
    private readonly rule: DepthRule,
    readonly ledger: Ledger,
    limits: CrawlLimits,
  ) {
    this.backlog = new Backlog(rule, ledger, limits);
  }

  count(name: string, amount = 1): void {
    addCount(this.ledger.counters, name, amount);
  }

  /** Takes a request that is within the limit and has its key. */
  accept(request: Request): void {
    const mark = this.ledger.getMark(request.key);
    const verdict = judge(this.rule, request.getDepth(), depthIn(mark));
    if (verdict === 'duplicate') return this.count('duplicates');
    if (verdict === 'new') {
      this.count('total');
      return this.queue(request, markOf(request.getDepth(), 0), false);
    }
    const lowered = this.#lower(request.key, request.getDepth(), request.getUrl());
    if ((lowered & (FOLLOWED | PENDING)) === FOLLOWED) this.queue(request, lowered, true);
  }

  /** Queues a request that is not pending, at the depth in its mark. One that failed undelivered is never a revisit. */
  queue(request: Request, mark: number, revisit: boolean): void {
    if (mark & FAILED) this.#countFailure(this.ledger.failureOf(request.key)?.code, -1);
    request.revisit = revisit && (mark & (FAILED | DELIVERED)) !== FAILED;
    request.data.extras.depth = depthIn(mark);
    this.ledger.setMark(request.key, (mark & ~FAILED) | PENDING, request.getUrl());
    this.backlog.add(request);
  }

  poll(): Request | null {
    for (let entry; (entry = this.backlog.peek());) {
      const claim = this.#claims.get(entry.key);
      if (!claim || now() - claim.since > LONGEST_CLAIM_WAIT) {
        const { request } = entry;
        this.backlog.take(entry);
        // A processor may change the request that it is given; revisits and retries of failures start from this copy.
        entry.request = request.clone();
        return request;
      }
      this.backlog.postpone(entry, CLAIMED_PAGE_DELAY);
    }
    return null;
  }

  putBack(request: Request, delay: number): void {
    const entry = this.outEntry(request);
    this.#dropClaim(entry);
    this.backlog.putBack(entry, request, depthIn(this.ledger.getMark(entry.key)) as number, delay);
  }

  claim(request: Request, finalKey: string): boolean {
    const entry = this.outEntry(request);
    entry.finalKey = finalKey;
    const isTaken = this.#claims.has(finalKey) || this.backlog.out.get(finalKey)?.claimsItself;
    if (isTaken || this.ledger.getMark(finalKey) & DELIVERED) return false;
    if (finalKey === entry.key) entry.claimsItself = true;
    else this.#claims.set(finalKey, { entry, since: now() });
    return true;
  }

  ack(ack: Ack): void {
    const entry = this.outEntry(ack.request);
    const { key, finalKey, request } = entry;
    const failure = ack.result === 'failed' ? ack.failure : undefined;
    const { linkDepth } = ack;
    this.#dropClaim(entry);
    this.backlog.remove(entry);
    this.ledger.ended(entry, failure, (linkDepth ?? 0) > this.rule.levelLimit);
    this.#flag(key, (linkDepth === undefined ? 0 : FOLLOWED) | (failure ? FAILED : 0), request.getUrl());

    if (failure) this.#countFailure(failure.code, 1);
    else if (ack.result === 'skipped') this.count(`skipped:${ack.reason}`);
    else if (entry.revisit) this.count('revisits');
    else if (ack.result === 'followed') this.count('skipped:duplicate');

    const url = request.address.href;
    const isSettled = finalKey && finalKey !== key && !failure && this.#reachByRedirect(finalKey, entry.depth, url);
    if (ack.result === 'delivered') this.#deliver(finalKey ?? key, url);
    if (isSettled) this.#dropIfDelivered(finalKey, url);

    const mark = this.ledger.getMark(key);
    if (mark & FOLLOWED && (depthIn(mark) as number) < entry.depth) {
      const again = new Request(restarted(request.data));
      again.key = key;
      this.queue(again, mark, true);
    }
  }

  /** Forgets every page but those that are pending. */
  forget(): void {
    const { ledger } = this;
    ledger.forget();
    for (const entry of this.backlog.inMemory()) {
      ledger.setMark(entry.key, markOf(entry.depth, PENDING), entry.request.getUrl());
    }
    for (const name of ledger.counters.keys()) if (name.startsWith('failed')) ledger.counters.set(name, 0);
    ledger.counters.set('total', ledger.counters.get('left') ?? 0);
  }

  outEntry(request: Request): Entry {
    const entry = this.backlog.out.get(request.key);
    if (entry) return entry;
    throw new StateError(
      'NOT_POLLED',
      `${request.getUrl()} was not handed out by this scheduler's poll; one with a queue of its own extends DuplicateRemovedScheduler`,
    );
  }

  /** A redirect has fetched this page and followed its links from `depth`. False if it is known at a lesser one. */
  #reachByRedirect(key: string, depth: number, url: string): boolean {
    const mark = this.ledger.getMark(key);
    const known = depthIn(mark) ?? depth;
    if (judge(this.rule, known, depth) === 'shallower') return false;
    const least = judge(this.rule, depth, known) === 'shallower' ? this.#lower(key, depth, url) : markOf(known, mark);
    this.ledger.setMark(key, least | FOLLOWED, url);
    return true;
  }

  /** Spares a page's own request, which has nothing left to do once a redirect has delivered the page. */
  #dropIfDelivered(key: string, url: string): void {
    const entry = this.backlog.find(key);
    if (!entry || this.backlog.out.has(key) || entry.revisit || !(this.ledger.getMark(key) & DELIVERED)) return;
    this.backlog.remove(entry);
    this.ledger.ended(entry, undefined, false);
    this.#flag(key, 0, url);
    this.count('skipped:duplicate');
  }

  #dropClaim(entry: Entry): void {
    if (entry.finalKey && this.#claims.get(entry.finalKey)?.entry === entry) this.#claims.delete(entry.finalKey);
    entry.finalKey = undefined;
    entry.claimsItself = false;
  }

  #deliver(key: string, url: string): void {
    const mark = this.ledger.getMark(key);
    this.ledger.setMark(key, mark | DELIVERED, url);
    this.count('pages');
    this.count(`depth:${depthIn(mark)}`);
  }

  /** Records a lesser depth, and returns the new mark. A request that is out learns of it when it comes back. */
  #lower(key: string, depth: number, url: string): number {
    const mark = this.ledger.getMark(key);
    if (mark & DELIVERED) {
      this.count(`depth:${depthIn(mark)}`, -1);
      this.count(`depth:${depth}`);
    }
    const entry = this.backlog.find(key);
    if (entry && !this.backlog.out.has(key)) this.backlog.lower(entry, depth);
    this.ledger.setMark(key, markOf(depth, mark), url);
    return markOf(depth, mark);
  }

  /** Marks a request as no longer pending. */
  #flag(key: string, flags: number, url: string): void {
    this.ledger.setMark(key, (this.ledger.getMark(key) & ~PENDING) | flags, url);
  }

  #countFailure(code: string | undefined, amount: number): void {
    this.count('failed', amount);
    this.count(`failed:${code}`, amount);
  }
}
