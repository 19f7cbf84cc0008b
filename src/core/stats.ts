import type { CrawlState, Failure, Redirected } from './scheduling.js';
import { shapesIn, type ShapeStats } from './shape-stats.js';

/**
 * A crawl's counters by name, as schedulers store them. A name with a colon belongs to a family.
 *
 * Kept by the scheduler: `total` and `left` (requests), `pages`, `revisits`, `duplicates`, `failed`, `failed:<code>`,
 * `depth:<n>`, and `skipped:<reason>` for acknowledgements and for links that were too deep.
 * Sent to it with each commit: see `CounterBuffer`.
 */
export type Counters = ReadonlyMap<string, number>;

/** Why a run ended. An error rejects `run` instead. */
export type CloseReason = 'finished' | 'max-pages' | 'stopped' | 'expectation-missed';

/** The counts of a whole run: earlier processes and other workers included. */
export interface CrawlCounts {
  /** Pages that were processed and delivered, each once. */
  pages: number;
  /** Items that passed every pipeline. */
  items: number;
  /** Pages that failed after their last retry. */
  failed: number;
  /** Failed pages by error code, such as `HTTP_404` or `TIMEOUT`. */
  failedByCode: Record<string, number>;
  /** Pages that were fetched again for their links, because a shorter path to them turned up. */
  revisits: number;
  /** Requests and links that were passed over on purpose, by reason. A link counts each time that it is found. */
  skipped: Record<string, number>;
  /** Links to pages that were known already. */
  duplicates: number;
  /** Requests that are queued or in flight. */
  left: number;
  /** Further attempts at pages. */
  retries: number;
  /** Hops that were followed. */
  redirects: number;
  /** Requests that temporary redirects led to the same place as another. `retryFailed` fetches them again. */
  redirected: number;
  /** Pages whose body came from the cache. */
  fromCache: number;
  /** Answers that were refused with a `BlockedError`, by host and by the proxy that they came through. */
  blocksByHost: Record<string, number>;
  /** Answers that were refused with a `BlockedError`, by the proxy that they came through. */
  blocksByProxy: Record<string, number>;
  /** The bytes of bodies that crossed the network. */
  bytes: number;
  /** Answers that crossed the network by HTTP status, retries and redirects included. */
  statuses: Record<number, number>;
  /** For each field, the share of items in which it is neither missing, null, blank nor an empty list. */
  fillRates: Record<string, number>;
  /** Delivered pages by their level. */
  pagesByDepth: Record<number, number>;
  /** The greatest depth in `pagesByDepth`; 0 if there are no pages. */
  depthMax: number;
  /** By the shape of the URL, such as `example.com/tag/*`, the busiest first. `#` stands for a number and `*` for a name. */
  shapes: Record<string, ShapeStats>;
}

/** What a run did to the rows of a table. A row that was gone and is back counts as new. */
export interface ChangeCounts {
  /** Rows that the table did not have, or had marked as gone. */
  new: number;
  /** Rows in which a field has a new value. */
  changed: number;
  /** Rows that were found again with no change. */
  same: number;
  /** Rows that this run marked as gone. */
  gone: number;
}

/** What `spider.run()` resolves to. */
export interface Stats extends CrawlCounts {
  /** Why the run ended. Only `finished` says that nothing is left to fetch. */
  closeReason: CloseReason;
  /** The first hundred failed pages. */
  failures: Failure[];
  /** The first hundred of the requests that `redirected` counts. */
  redirectedPages: Redirected[];
  /** A sentence for each expectation that was missed, wall that cut the crawl short, or output that was not finished. */
  missed: string[];
  /** Whether the stored crawl was finished before this process started, so that nothing was fetched. */
  alreadyComplete: boolean;
  /** Milliseconds that this process ran. */
  elapsed: number;
  /** Present if a `SqlPipeline` has `trackChanges`. */
  changes?: ChangeCounts;
}

export function addCount(counters: Map<string, number>, name: string, amount = 1): void {
  counters.set(name, (counters.get(name) ?? 0) + amount);
}

/** The members of a family of counters, under their names without the prefix. */
export function familyOf(counters: Counters, family: string): [string, number][] {
  const prefix = `${family}:`;
  return [...counters].filter(([name]) => name.startsWith(prefix)).map(([name, n]) => [name.slice(prefix.length), n]);
}

/** Reads a scheduler's counters. */
export function countsOf({ counters }: Pick<CrawlState, 'counters'>): CrawlCounts {
  const count = (name: string): number => counters.get(name) ?? 0;
  const table = (family: string): Record<string, number> =>
    Object.fromEntries(familyOf(counters, family).filter(([, n]) => n > 0));
  const items = count('items');
  const pagesByDepth = table('depth');
  return {
    pages: count('pages'),
    items,
    failed: count('failed'),
    failedByCode: table('failed'),
    revisits: count('revisits'),
    skipped: table('skipped'),
    duplicates: count('duplicates'),
    left: count('left'),
    retries: count('retries'),
    redirects: count('redirects'),
    fromCache: count('fromCache'),
    blocksByHost: table('blockedHost'),
    blocksByProxy: table('blockedProxy'),
    redirected: count('redirected'),
    bytes: count('bytes'),
    statuses: table('status'),
    fillRates: Object.fromEntries(familyOf(counters, 'field').map(([name, n]) => [name, n / items])),
    pagesByDepth,
    shapes: shapesIn(counters),
    depthMax: Object.keys(pagesByDepth).reduce((most, depth) => Math.max(most, Number(depth)), 0),
  };
}
