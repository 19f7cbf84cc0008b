import type { PageError } from './errors.js';
import type { Page } from './page.js';
import type { Request } from './request.js';
import type { PageRef, ResultItems } from './result-items.js';
import type { Site } from './site.js';
import type { Stats } from './stats.js';
import type { Supervisor } from './supervisor.js';
import type { Task } from './task.js';

// The contracts are abstract classes so that each name is both a type to implement and an injection token.

/** What every hook may return. */
export type MaybePromise<T> = T | PromiseLike<T>;

/** Lets a hot path skip the `await` of a hook that was synchronous. */
export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

/** Takes fields and links from a page. A throw fails that page. */
export abstract class PageProcessor {
  /** Called for each page that has an accepted status. Put fields and links on the page; the result is ignored. */
  abstract process(page: Page): MaybePromise<unknown>;
  /** Called once, when the Spider is created. */
  getSite?(): Site;
  /** Called once for each run, on the main thread. */
  getSupervisor?(): Supervisor | undefined;
}

/** Fetches one hop: it follows no redirect, and returns a Page whatever the status. */
export abstract class Downloader {
  /** A `PageError` says whether it is worth a retry, a `SkipError` skips the request, and any other throw is retried. */
  abstract download(request: Request, task: Task): MaybePromise<Page>;
  /** A page that `download` returned was refused later, by a middleware or the processor, which threw `error`. */
  discard?(page: Page, error: unknown): MaybePromise<unknown>;
  /**
   * For a downloader that runs pages' scripts: the settings with which it would render this request, or undefined if
   * it would not. A rendered request's `#/` route is a page of its own, and a cache keeps a copy for each set of settings.
   */
  renderingOf?(request: Request): Record<string, string | boolean | undefined> | undefined;
  /** Frees connections. The downloader may be used again afterwards. */
  close?(): MaybePromise<unknown>;
}

/** Sends a request on through the rest of the middleware, and then the downloader. */
export type Next = (request: Request) => Promise<Page>;

/** Stands between the scheduler and the downloader, on the main thread. The first one added is outermost. */
export abstract class Middleware {
  /**
   * Runs once for each attempt and each hop, with answers of any status. It may pass on a changed clone, return a Page
   * of its own, or call `next` several times. A `SkipError` skips the request, a `RetryLaterError` or `BlockedError`
   * queues it again, and any other throw fails it.
   */
  abstract intercept(request: Request, next: Next, task: Task): MaybePromise<Page>;
  /** Before any fetch. A throw stops the crawl. `task` is the one that `intercept` will get. */
  open?(task: Task): MaybePromise<unknown>;
  /** A page that `intercept` returned was refused later, by a middleware or the processor, which threw `error`. */
  discard?(page: Page, error: unknown): MaybePromise<unknown>;
  /** When the crawl has ended, if `open` had succeeded. */
  close?(): MaybePromise<unknown>;
}

/** What a pipeline needs to find its place again after a restart. It is stored as JSON. */
export type Checkpoint = unknown;

/** What `Pipeline.flush` may report. */
export interface FlushResult {
  /** Stored together with the pages' acknowledgements, and given to `open` on resume. */
  checkpoint?: Checkpoint;
  /**
   * For state that is too large to store whole at each commit: just the entries that have changed, with null for one
   * that is gone. They are stored with the checkpoint, and `open` gets them all.
   */
  entries?: Readonly<Record<string, Checkpoint>>;
  /** Pages of which nothing was written, and why. They fail; the others go on. */
  rejected?: ReadonlyMap<PageRef, unknown>;
}

/** What `Pipeline.finish` may report. */
export interface FinishResult {
  /** A sentence for `stats.missed`, which makes the command exit with 3. */
  missed?: string;
  /** Stored in place of the last flush's. */
  checkpoint?: Checkpoint;
}

/** Receives items. A throw from `process` fails that page, unless it is a `RetryLaterError`. */
export abstract class Pipeline {
  /** Once an item, in the order that the pipelines were added. It may change the item, or skip it. */
  abstract process(resultItems: ResultItems, task: Task): MaybePromise<unknown>;
  /**
   * Before `open`: whether a stored checkpoint, which may be of any shape, describes this very output. It changes
   * nothing. An output that has this method is found by its content, even after it was moved or its class renamed.
   */
  recognizes?(checkpoint: Checkpoint): MaybePromise<boolean>;
  /** Before any fetch. A throw stops the crawl, so throw if the output lacks rows that the checkpoint counts on. */
  open?(task: Task, checkpoint: Checkpoint, entries?: Readonly<Record<string, Checkpoint>>): MaybePromise<unknown>;
  /**
   * Makes the items of exactly these pages durable; the pages are acknowledged afterwards. It is called with none
   * right after `open`, and a page may have no items. After a `RetryLaterError` it is called again with the same
   * pages; any other throw stops the crawl. `isLast` is true for the flush that ends an orderly stop.
   */
  flush?(pages: readonly PageRef[], isLast: boolean): MaybePromise<FlushResult | void>;
  /**
   * After the last commit, unless the crawl stops on an error. `stats` says how the run ended, and its `missed` has
   * the sentences of the pipelines that were flushed before this one.
   */
  finish?(stats: Stats): MaybePromise<FinishResult | void>;
  /** After the last flush. Also called when the crawl stops on an error, if `open` had succeeded. */
  close?(): MaybePromise<unknown>;
  /** True if `flush` may reject pages, as a database does. Such pipelines are flushed first. */
  declare readonly mayReject?: boolean;
  /**
   * The name under which the checkpoint is kept, and by which messages call the output. Default: the class's name.
   * Workers that share a crawl and write to different places need different ones.
   */
  declare readonly outputId?: string;
}

/**
 * Decides what is fetched next. These two methods are enough to crawl; exact depth and resume need an
 * `AcknowledgingScheduler`.
 */
export abstract class Scheduler {
  /** Offers a start request or a link. The scheduler drops it if it is a duplicate. */
  abstract push(request: Request, task: Task): MaybePromise<unknown>;
  /** The next request, or nothing if none is ready. `wanted` says how many polls will follow at once, this one included. */
  abstract poll(task: Task, wanted?: number): MaybePromise<Request | null | undefined>;
}

/** Hears how each request ended, once that is committed. A skipped request and a revisit that succeeds are silent. */
export interface SpiderListener {
  /** Once the page's items are committed. */
  onSuccess?(request: Request): MaybePromise<unknown>;
  /** Once, after the last retry. */
  onError?(request: Request, error: PageError): MaybePromise<unknown>;
}
