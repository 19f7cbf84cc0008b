import { RetryLaterError, SkipError } from '../../../core/errors.js';
import type { Logger } from '../../../core/logger.js';
import type { Request } from '../../../core/request.js';
import type { Counters } from '../../../core/stats.js';
import type { PageOutcome } from '../../../core/supervisor.js';
import { shapeOf } from '../../../core/web/shape.js';
import { placeIn, placeOf } from './copies.js';
import { NOFOLLOW_LINK } from './extras.js';
import { kindOf } from './link-kinds.js';
import { RecentLinks } from './recent-links.js';
import { proofFor, type ShapeCounts, ShapeRecord } from './shape-record.js';

/** Shapes beyond these are never dropped. */
const MOST_SHAPES = 2000;

/** Learns which shapes of URL keep giving no row and lead to none, and drops them. Counters are named `<count>:<shape>`. */
export class ShapeJudge {
  hasMetBarren = false;
  readonly #records = new Map<string, ShapeRecord>();
  readonly #onTrial = new Map<Request, ShapeRecord>();
  readonly #seen = new RecentLinks();

  constructor(
    private readonly count: (name: string) => void,
    private readonly logger: Logger,
  ) {}

  /** Takes in what earlier processes and other workers have learned. */
  merge(stored: Counters): void {
    for (const [name, amount] of stored) {
      const [, count, shape] = /^(kept|rowless|leads|barren|sources):(.*)/s.exec(name) ?? [];
      const counts = shape === undefined ? undefined : this.#recordOf(shape)?.counts;
      const key = count as keyof ShapeCounts;
      if (counts) counts[key] = Math.max(counts[key], amount);
    }
  }

  /** Whether a URL's shape has given no row so far. */
  isInDoubt(url: string): boolean {
    return this.#recordOf(shapeOf(url))?.isKept === false;
  }

  /** Lets a link whose shape is in doubt go on trial, or throws to drop it or to have it asked about again. */
  admit(request: Request, referrer: string): Promise<never> | undefined {
    const url = request.address.href;
    const record = this.#recordOf(shapeOf(url))!;
    if (record.isKept) return undefined;
    const proof = proofFor(kindOf(url, referrer), request.getExtra(NOFOLLOW_LINK) === true);
    if (record.drops(proof))
      throw new SkipError('shape', `pages like ${record.shape} give no rows, and are passed over`);
    // Going back through the queue keeps the gap between requests to the host.
    const pending = record.pendingProof(proof)?.then(() => {
      throw new RetryLaterError('its shape was on trial', { delay: 0, spendsRetry: false });
    });
    if (pending) return pending;
    record.begin();
    this.#onTrial.set(request, record);
    return undefined;
  }

  finish(request: Request, outcome: PageOutcome | undefined): void {
    if (outcome && !request.revisit) this.#learn(request, outcome);
    this.#onTrial.get(request)?.end();
    this.#onTrial.delete(request);
  }

  #learn(request: Request, outcome: PageOutcome): void {
    const record = this.#recordOf(shapeOf(request.address.href));
    const { referrer } = request.data;
    const links = outcome.processed?.links ?? [];
    if (record && !record.isKept) {
      // Such a page says nothing against its own shape, but links to it are no promise of rows.
      if (outcome.result === 'skipped' || outcome.result === 'failed') record.add('rowless');
      else if (referrer === undefined || !isDisowned(request, referrer, outcome)) this.#keep(record);
      else this.#learnFromRowless(record, request, referrer, links);
    }
    this.#seen.add(request.address.href);
    for (const link of links) this.#seen.add(link.address.href);
  }

  #keep(record: ShapeRecord): void {
    record.add('kept');
    if (record.refusals === 0) return;
    this.logger.warn(
      `pages like ${record.shape} have rows after all, and some were passed over; for all, crawl afresh with --all-pages or allPages`,
    );
  }

  #learnFromRowless(record: ShapeRecord, request: Request, referrer: string, links: readonly Request[]): void {
    const { href, origin } = request.address;
    const isSequel = kindOf(href, referrer) === 'sequel';
    // A list that still moves on through known pages may yet come to unknown ones.
    const isNew = (url: string): boolean => this.#seen.add(isSequel ? `${record.shape} ${url}` : url);
    const targets = links
      .filter(({ address }) => address.origin.site === origin.site && address.href !== referrer && isNew(address.href))
      .map(({ address }) => shapeOf(address.href))
      .filter((shape) => shape !== record.shape)
      .map((shape) => this.#records.get(shape));
    record.add('rowless');
    if (targets.some((target) => target?.isKept)) record.add('leads');
    else if (!targets.some((target) => target?.isHopeful ?? true)) {
      this.hasMetBarren = true;
      record.add('barren');
      if (!isSequel) record.addSource(referrer);
    }
  }

  #recordOf(shape: string): ShapeRecord | undefined {
    let record = this.#records.get(shape);
    if (!record && this.#records.size < MOST_SHAPES) {
      record = new ShapeRecord(shape, (count) => this.count(`${count}:${shape}`));
      this.#records.set(shape, record);
    }
    return record;
  }
}

/**
 * Whether a page is noindex, a feed, or a copy of the page that linked to it. Any other copy speaks for its shape, since
 * the next page of that shape may have no twin.
 */
function isDisowned({ address, data }: Request, referrer: string, outcome: PageOutcome): boolean {
  const { skippedLinks = [], identity } = outcome.processed ?? {};
  if (skippedLinks.some(([, reason]) => reason === 'noindex' || reason === 'feed')) return true;
  if (outcome.result === 'delivered' || identity === undefined || data.redirects) return false;
  const canonical = placeIn(identity);
  return canonical !== placeOf(address.href) && [referrer, referrer.split('?')[0]].map(placeOf).includes(canonical);
}
