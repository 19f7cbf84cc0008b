import { now } from '../../base/clock.js';
import { StateError } from '../../core/errors.js';
import { restarted } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import type { Ack, CrawlLimits } from '../../core/scheduling.js';
import { addCount } from '../../core/stats.js';
import { PendingRequests } from './pending-requests.js';
import { type DepthRule, classify, isBreadthFirst } from '../depth.js';
import { type Entry, Tier } from './entry.js';
import { IdentityClaims } from './identity-claims.js';
import type { RedirectRecord } from './redirect-list.js';
import { DELIVERED, depthIn, FAILED, FOLLOWED, type FrontierStore, markOf, PENDING } from './store.js';

/** How long a request steps aside while another, redirected to its page, is being committed. */
export const CLAIMED_PAGE_DELAY = 20;
/** After this it goes anyway: a page whose outcome is in doubt is committed only once nothing else is queued. */
export const LONGEST_CLAIM_WAIT = 1000;

/** What becomes of each page in one process's crawl: seen, lowered, delivered once, revisited or failed. */
export class Frontier {
  readonly pending: PendingRequests;
  readonly identities = new IdentityClaims();
  /** Pages that a redirect is delivering, by which request, and since when. */
  readonly #claims = new Map<string, { entry: Entry; since: number }>();

  constructor(
    private readonly rule: DepthRule,
    readonly store: FrontierStore,
    limits: CrawlLimits,
  ) {
    this.pending = new PendingRequests(rule, store, limits);
  }

  count(name: string, amount = 1): void {
    addCount(this.store.counters, name, amount);
  }

  /** Takes a request that is within the limit and has its key. */
  accept(request: Request): void {
    const mark = this.store.getMark(request.key);
    const verdict = classify(this.rule, request.getDepth(), depthIn(mark));
    if (verdict === 'duplicate') return this.count('duplicates');
    if (verdict === 'new') {
      this.count('total');
      return this.queue(request, markOf(request.getDepth(), 0), false);
    }
    if (!this.#hasLimit) {
      // Every page is reached anyway, so only a request that has not been handed out gains by a shorter path.
      if (mark & PENDING && !this.pending.out.has(request.key))
        this.#lower(request.key, request.getDepth(), request.getUrl());
      return this.count('duplicates');
    }
    const lowered = this.#lower(request.key, request.getDepth(), request.getUrl());
    if ((lowered & (FOLLOWED | PENDING)) === FOLLOWED) this.queue(request, lowered, true);
  }

  /** Queues a request that is not pending, at the depth in its mark. One that failed undelivered is never a revisit. */
  queue(request: Request, mark: number, revisit: boolean, tier?: number): void {
    if (mark & FAILED) this.#countFailure(this.store.failureOf(request.key)?.code, -1);
    request.revisit = revisit && (mark & (FAILED | DELIVERED)) !== FAILED;
    request.data.extras.depth = depthIn(mark);
    this.store.setMark(request.key, (mark & ~FAILED) | PENDING, request.getUrl());
    this.pending.add(request, tier ?? (request.revisit ? Tier.revisit : Tier.ordinary));
  }

  /** Queues a page whose links a lower limit had cut off. Breadth first, it goes before the levels that it opens. */
  deepen(request: Request): void {
    this.queue(request, this.store.getMark(request.key), true, isBreadthFirst(this.rule) ? Tier.ordinary : undefined);
  }

  noteRedirect(request: Request, target: string, isListed: boolean): number {
    const { key, revisit, request: polled } = this.outEntry(request);
    const { redirects } = this.store;
    return redirects.get(key) ? 0 : redirects.add(key, { target, data: restarted(polled.data), revisit, isListed });
  }

  /** Queues the ended requests that were led to `target` again, ahead of deeper ones; with none, all that are listed. */
  requeueRedirected(target?: string): void {
    const { redirects } = this.store;
    // In the order of their keys, as in Redis.
    for (const key of redirects.keys(target).sort()) {
      const { data, revisit, counted } = redirects.get(key) as RedirectRecord;
      const mark = this.store.getMark(key);
      if (mark & PENDING) continue;
      redirects.remove(key);
      if (counted) this.count(counted, -1);
      this.queue(Object.assign(new Request(data), { key }), mark, revisit, Tier.putBack);
    }
  }

  /** Hands out nothing while `mayStart` refuses the key of the request whose turn it is. */
  poll(mayStart?: (key: string) => boolean): Request | null {
    for (let entry; (entry = this.pending.peek()) && (!mayStart || mayStart(entry.key));) {
      const claim = this.#claims.get(entry.key);
      if (!claim || now() - claim.since > LONGEST_CLAIM_WAIT) {
        const { request } = entry;
        this.pending.take(entry);
        // A processor may change the request that it is given; revisits and retries of failures start from this copy.
        entry.request = request.clone();
        return request;
      }
      this.pending.postpone(entry, CLAIMED_PAGE_DELAY);
    }
    return null;
  }

  putBack(request: Request, delay: number): void {
    const entry = this.outEntry(request);
    this.#dropClaim(entry);
    if (this.#openRedirect(entry.key)) this.store.redirects.remove(entry.key);
    this.pending.putBack(entry, request, depthIn(this.store.getMark(entry.key)) as number, delay);
  }

  claim(request: Request, finalKey: string, identity: string | undefined): boolean {
    const entry = this.outEntry(request);
    entry.finalKey = finalKey;
    const isTaken = this.#claims.has(finalKey) || this.pending.out.get(finalKey)?.claimsItself;
    if (isTaken || this.store.getMark(finalKey) & DELIVERED) return false;
    if (identity === undefined) this.identities.release(entry.key);
    else if (this.store.getMark(identity) !== 0 || !this.identities.take([identity, finalKey, entry.key])) {
      entry.isCopy = true;
      return false;
    }
    if (finalKey === entry.key) entry.claimsItself = true;
    else this.#claims.set(finalKey, { entry, since: now() });
    return true;
  }

  ack(ack: Ack): void {
    this.#end(this.outEntry(ack.request), ack);
  }

  /** Fails a request that is still queued. */
  failQueued(key: string, code: string, problem: string): void {
    const entry = this.pending.find(key);
    if (!entry) return;
    const { request, depth } = entry;
    const { url, referrer } = request.data.first ?? request.data;
    this.#end(entry, { request, result: 'failed', failure: { url, code, problem, depth, referrer } });
  }

  #end(entry: Entry, ack: Ack): void {
    const { key, finalKey, request, isCopy } = entry;
    const identity = this.identities.release(key);
    const failure = ack.result === 'failed' ? ack.failure : undefined;
    const { linkDepth } = ack;
    this.#dropClaim(entry);
    this.pending.remove(entry);
    this.store.ended(entry, failure, (linkDepth ?? 0) > this.rule.levelLimit);
    this.#flag(key, (linkDepth === undefined ? 0 : FOLLOWED) | (failure ? FAILED : 0), request.getUrl());

    const redirect = this.#openRedirect(key);
    const counted = counterOf(ack, entry.revisit, isCopy ? 'copy' : redirect?.isListed ? 'redirected' : 'duplicate');
    if (counted) this.count(counted);
    if (failure) this.#countFailure(failure.code, 1);
    if (redirect && failure) this.store.redirects.remove(key);
    else if (redirect) this.store.redirects.update(key, { counted });

    const url = request.address.href;
    const isSettled = finalKey && finalKey !== key && !failure && this.#reachByRedirect(finalKey, entry.depth, url);
    if (ack.result === 'delivered') this.#deliver(finalKey ?? key, url);
    if (ack.result === 'delivered' && identity) this.store.setMark(identity, markOf(0, DELIVERED), '');
    if (isSettled) this.#dropIfDelivered(finalKey, url);

    const mark = this.store.getMark(key);
    if (this.#hasLimit && mark & FOLLOWED && (depthIn(mark) as number) < entry.depth) {
      const again = new Request(restarted(request.data));
      again.key = key;
      this.queue(again, mark, true);
    }
  }

  /** Forgets every page but those that are pending. */
  forget(): void {
    const { store } = this;
    store.forget();
    store.redirects.clear();
    for (const entry of this.pending.inMemory()) {
      store.setMark(entry.key, markOf(entry.depth, PENDING), entry.request.getUrl());
    }
    for (const name of store.counters.keys()) if (name.startsWith('failed')) store.counters.set(name, 0);
    store.counters.set('total', store.counters.get('left') ?? 0);
  }

  outEntry(request: Request): Entry {
    const entry = this.pending.out.get(request.key);
    if (entry) return entry;
    throw new StateError(
      'NOT_POLLED',
      `${request.getUrl()} was not handed out by this scheduler's poll; one with a queue of its own extends DuplicateRemovedScheduler`,
    );
  }

  get #hasLimit(): boolean {
    return this.rule.levelLimit !== Infinity;
  }

  /** The record of a redirect that this visit has met, as opposed to an earlier one. */
  #openRedirect(key: string): RedirectRecord | undefined {
    const record = this.store.redirects.get(key);
    return record?.counted === undefined ? record : undefined;
  }

  /** A redirect has fetched this page and followed its links from `depth`. False if it is known at a lesser one. */
  #reachByRedirect(key: string, depth: number, url: string): boolean {
    const mark = this.store.getMark(key);
    const known = depthIn(mark) ?? depth;
    if (this.#hasLimit && known < depth) return false;
    const least =
      depth < known && (this.#hasLimit || !(mark & DELIVERED)) ? this.#lower(key, depth, url) : markOf(known, mark);
    this.store.setMark(key, least | FOLLOWED, url);
    return true;
  }

  /** Spares a page's own request, which has nothing left to do once a redirect has delivered the page. */
  #dropIfDelivered(key: string, url: string): void {
    const entry = this.pending.find(key);
    if (!entry || this.pending.out.has(key) || entry.revisit || !(this.store.getMark(key) & DELIVERED)) return;
    this.pending.remove(entry);
    this.identities.release(key);
    this.store.ended(entry, undefined, false);
    this.#flag(key, 0, url);
    this.count('skipped:duplicate');
  }

  #dropClaim(entry: Entry): void {
    if (entry.finalKey && this.#claims.get(entry.finalKey)?.entry === entry) this.#claims.delete(entry.finalKey);
    entry.finalKey = undefined;
    entry.claimsItself = entry.isCopy = false;
  }

  #deliver(key: string, url: string): void {
    const mark = this.store.getMark(key);
    this.store.setMark(key, mark | DELIVERED, url);
    this.count('pages');
    this.count(`depth:${depthIn(mark)}`);
  }

  /** Records a lesser depth, and returns the new mark. A request that is out learns of it when it comes back. */
  #lower(key: string, depth: number, url: string): number {
    const mark = this.store.getMark(key);
    if (mark & DELIVERED) {
      this.count(`depth:${depthIn(mark)}`, -1);
      this.count(`depth:${depth}`);
    }
    const entry = this.pending.find(key);
    if (entry && !this.pending.out.has(key)) this.pending.lower(entry, depth);
    this.store.setMark(key, markOf(depth, mark), url);
    return markOf(depth, mark);
  }

  /** Marks a request as no longer pending. */
  #flag(key: string, flags: number, url: string): void {
    this.store.setMark(key, (this.store.getMark(key) & ~PENDING) | flags, url);
  }

  #countFailure(code: string | undefined, amount: number): void {
    this.count('failed', amount);
    this.count(`failed:${code}`, amount);
  }
}

/** The counter that an end adds to, besides those of pages and failures. `lostAs` is the reason for a lost claim. */
function counterOf(ack: Ack, isRevisit: boolean, lostAs: string): string {
  if (ack.result === 'failed') return '';
  if (ack.result === 'skipped') return `skipped:${ack.reason}`;
  return isRevisit ? 'revisits' : ack.result === 'followed' ? `skipped:${lostAs}` : '';
}
