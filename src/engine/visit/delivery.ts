import { isPromise, type MaybePromise } from '../../core/contracts.js';
import { failureIn, FatalError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { AcknowledgingScheduler } from '../../core/scheduling.js';
import type { Task } from '../../core/task.js';
import { parseAddress } from '../../core/web/address.js';
import type { Scope } from '../../core/web/scope.js';
import { NotTakenError } from '../commit/item-channel.js';
import { OutageError } from '../commit/outage.js';
import type { Outputs } from '../commit/outputs.js';
import type { CounterBuffer } from '../counters.js';
import { type EndedRequest, failedRequest } from '../ended-request.js';
import type { Processed } from './result.js';
import { finalError } from './retries.js';
import type { ShapeCounters } from '../shape-counters.js';
import { listingOf } from '../../core/web/listing.js';

export interface DeliveryParts {
  scheduler: AcknowledgingScheduler;
  outputs: Pick<Outputs, 'process'>;
  scope: Scope;
  counters: CounterBuffer;
  shapes: ShapeCounters;
  task: Task;
  followLinks: boolean;
  /** Tells the scheduler, which may have held deeper requests back for this one's links. */
  onLinksPushed: (request: Request) => void;
  lendThread: <Value>(pending: PromiseLike<Value>) => Promise<Value>;
}

/** Pushes a processed page's links and, if it wins its claim, takes its items through the pipelines. */
export async function deliver(
  page: Page,
  bodySize: number,
  processed: Processed,
  parts: DeliveryParts,
): Promise<EndedRequest | undefined> {
  const { scheduler, outputs, counters, followLinks, lendThread } = parts;
  const { items, error, skippedLinks } = processed;
  const request = page.getRequest();
  const url = request.address.href;
  const links = followLinks ? processed.links : [];
  const linkDepth = links.reduce((deepest, link) => Math.max(deepest, link.getDepth() ?? 0), 0);
  const { linksOnly } = listingOf(request);
  if (followLinks && skippedLinks.length > 0) {
    for (const [, reason] of skippedLinks) counters.countSkip(reason);
    parts.shapes.countLinks(request, skippedLinks);
  }
  let key: string | undefined;
  try {
    // Started together, so that a remote scheduler can send both in one round trip.
    const asked = error || linksOnly ? undefined : scheduler.claim(request, processed.identity);
    const claim = isPromise(asked) ? lendThread(asked) : asked;
    const pushes = pushLinks(request, links, parts);
    key = pushes || isPromise(claim) ? (await Promise.all([claim, pushes]))[0] : claim;
  } catch (thrown) {
    if (thrown instanceof FatalError) throw thrown;
    return failedRequest(request, finalError(request, failureIn('scheduler', url, thrown)));
  } finally {
    parts.onLinksPushed(request);
  }
  if (error) return failedRequest(request, finalError(request, error), linkDepth);
  if (linksOnly) return { ack: { request, result: 'skipped', reason: linksOnly, linkDepth } };
  if (key === undefined) return { ack: { request, result: 'followed', linkDepth } };
  try {
    const isPassedOver = items.length === 0 && skippedLinks.some(([link]) => link === url);
    const ref = isPassedOver ? { key, url, isPassedOver } : { key, url };
    const passed = await outputs.process(ref, items);
    if (page.init.rendering?.isCutShort) counters.countSkip('cut-short');
    if (page.isFromCache()) counters.count('fromCache');
    const bytes = items.length > 0 ? bodySize : 0;
    return { ack: { request, result: 'delivered', linkDepth }, delivery: { page: ref, items: passed, bytes } };
  } catch (thrown) {
    if (thrown instanceof OutageError) throw thrown;
    if (thrown instanceof NotTakenError) return undefined;
    const failure = finalError(request, failureIn('pipeline', url, thrown));
    return { ...failedRequest(request, failure, linkDepth), inPipeline: true };
  }
}

/** Keeps a link or a hop off private addresses unless its start was on one. A start that no server answered vouches only for its own host. */
export function passOnGuard(parent: Request, child: Request): void {
  const isSameHost = child.address.origin.host === parent.address.origin.host;
  child.data.startedPrivate = parent.data.startedPrivate ?? (isSameHost ? undefined : false);
}

/** Pushes every link in scope. One that is refused costs no other its place. */
function pushLinks(parent: Request, links: readonly Request[], parts: DeliveryParts): Promise<unknown> | undefined {
  const { scheduler, scope, counters, task } = parts;
  const { href } = parent.address;
  const { listsFor } = listingOf(parent);
  const { origin } = (listsFor && parseAddress(listsFor)) || parent.address;
  const pushes: MaybePromise<unknown>[] = [];
  for (const link of links) {
    const refusal = scope.refusal(origin, link.address, link.data);
    if (refusal) {
      counters.countSkip(refusal);
      continue;
    }
    link.data.referrer = href;
    passOnGuard(parent, link);
    try {
      const push = scheduler.push(task.markRoute(link), task);
      if (push !== undefined) pushes.push(push);
    } catch (error) {
      pushes.push(Promise.reject(error));
    }
  }
  return pushes.length === 0 ? undefined : Promise.allSettled(pushes).then(() => Promise.all(pushes));
}
