import type { Checkpoint, MaybePromise, Scheduler } from './contracts.js';
import type { Request } from './request.js';
import type { Counters } from './stats.js';
import type { Run, Task } from './task.js';

/**
 * With fewer threads, a request is chosen only once the one before it has ended, so that a remote scheduler's order is
 * exactly the in-memory one. With these, its round trips overlap with downloads.
 */
export const FEWEST_THREADS_TO_RUN_AHEAD = 4;

/** The limits that a scheduler enforces when it is polled. */
export interface CrawlLimits {
  /** How many requests may be in progress at once. */
  threads: number;
  /** The least gap between requests to one host, in milliseconds. */
  sleepTime: number;
  /** Infinity unless the Site sets it; `threads` then bounds it. */
  hostConcurrency: number;
  /** Infinity for none. Pages delivered, and requests that are out and not revisits, count against it. */
  maxPages: number;
  /** How long to wait for a store that is away. */
  outageWait: number;
  /** Whether the caller calls `linksPushed`, so that requests can be held back until their least depth is known. */
  reportsLinks?: boolean;
}

/** What a scheduler knows of a crawl when it opens. */
export interface OpenedCrawl {
  /** The run that this process begins or joins. */
  run: Run;
  /** What earlier commits have stored, by name. */
  checkpoints: Readonly<Record<string, Checkpoint>>;
}

/** Why a poll was empty. */
export type Idle =
  /** Nothing is out, on any worker, and nothing more will be handed out. */
  | { kind: 'finished'; reason: 'finished' | 'max-pages'; wait?: number }
  /** Nothing more can be handed out until requests that are out have been acknowledged. */
  | { kind: 'drained'; wait?: number }
  /** Requests are queued, but their time has not come or their hosts are busy. */
  | { kind: 'waiting'; wait?: number };
// `wait` is when to poll again, in milliseconds. Without it, only this worker's own progress can change the answer.

/** How much room to give a host. A field that is left out keeps its value. */
export interface Pace {
  /** No request for this many milliseconds from now. It never shortens a pause. */
  pause?: number;
  /** The least gap between requests, where that is more than `sleepTime`. 0 lifts it. */
  gap?: number;
  /** The most requests in flight, where that is less than the host concurrency. Infinity lifts it. */
  concurrency?: number;
}

/** A page that failed, as it is stored and listed. */
export interface Failure {
  /** The URL that was queued, which is not where its redirects led. */
  url: string;
  /** The code of the `PageError`, such as `HTTP_404` or `TIMEOUT`. */
  code: string;
  /** What went wrong, without the URL. */
  problem: string;
  /** The level of the request. */
  depth: number;
  /** The page that linked to it. */
  referrer?: string;
}

/** A request that temporary redirects led to a login, or to the same place as others, as when a login has expired. */
export interface Redirected {
  /** The URL that was queued. */
  url: string;
  /** Where it ended, without the query. */
  target: string;
}

/** How a request that was polled has ended. */
export type Ack = {
  request: Request;
  /** Present if the page's links were pushed: the greatest depth among them, or 0. */
  linkDepth?: number;
} & (
  | { /** It won its claim and passed the pipelines. */ result: 'delivered' }
  | { /** It lost its claim: a revisit, a second route to a page, or a copy of another page. */ result: 'followed' }
  | { result: 'skipped'; reason: string }
  | { result: 'failed'; failure: Failure }
);

/** What is stored in one atomic step, together with every request pushed before it. */
export interface Commit {
  /** How each request of the group has ended. */
  acks: readonly Ack[];
  /** Only those that changed. */
  checkpoints: Readonly<Record<string, Checkpoint>>;
  /** Amounts to add. The scheduler itself keeps the counters that follow from pushes and acknowledgements. */
  counters: Counters;
}

/** A crawl's state as it stands. */
export interface CrawlState {
  /** The run that the state belongs to. */
  run: Run;
  /** Every counter of the run, from which the statistics are made. */
  counters: Counters;
  /** Failed pages, up to the number that was asked for. */
  failures: Failure[];
  /** Requests that temporary redirects led to one place, up to the same number. */
  redirected?: Redirected[];
}

/**
 * The whole scheduler contract. A polled request is out until it is put back or acknowledged; `release` is called
 * once before either. A `StateError` from any method stops the crawl; any other throw from `push` fails one page.
 */
export interface AcknowledgingScheduler extends Scheduler {
  /** Loads stored cookies into `task.getCookies()`, whose changes the scheduler stores from then on. */
  open(task: Task, limits: CrawlLimits): MaybePromise<OpenedCrawl>;
  /** Explains the last empty poll. */
  whyEmpty(): Idle;
  /**
   * The download is over, so its host has a slot again. The host's gap counts from `sentAgo` milliseconds ago, or from
   * the poll if that is not known. Infinity says that nothing was sent, so the gap that the poll began is given back.
   * The page is processed once a promise, if one is returned, has resolved.
   */
  release(request: Request, sentAgo: number | undefined): MaybePromise<void>;
  /** Queues the request, or its next hop under the same `key`, ahead of all others once `delay` has passed. */
  putBack(request: Request, delay: number): MaybePromise<void>;
  /** Gives a host the room that `pace` asks for, from the next poll on. */
  delayHost(host: string, pace: Pace): void;
  /** The request's links are all pushed, or it has ended with none. It may be called twice. */
  linksPushed?(request: Request): void;
  /** The request has ended, and only waits for its commit. */
  visited?(request: Request): void;
  /**
   * Temporary redirects have led the request to `target`. Returns how many requests they have led there, or 0 if this
   * one was noted before. From the second on, or at once for a target that `isGate`, such as a login, all are listed.
   * A retry of failed requests queues those again.
   */
  noteRedirect?(request: Request, target: string, isGate?: boolean): MaybePromise<number>;
  /** Queues the acknowledged requests that were led to `target` again. */
  requeueRedirected?(target: string): MaybePromise<void>;
  /**
   * Asks for the right to deliver the page that the request ended on. Returns that page's key, or undefined if it
   * is delivered already or another request has the right. The right lasts as long as the request is out.
   *
   * Of the pages that give the same `identity`, only one wins. The others count as `skipped:copy` when they are
   * acknowledged. The winner keeps the identity through a crash, and gives it back if it ends undelivered.
   */
  claim(request: Request, identity?: string): MaybePromise<string | undefined>;
  /** Stores the whole commit in one atomic step. Its requests are then no longer out. */
  ack(commit: Commit): MaybePromise<void>;
  /** In a shared state that has finished: the keys of the pages that a lost worker had claimed, and that none has delivered. */
  orphanedPages?(): MaybePromise<string[]>;
  /** The state, with at most `maxFailures` failures and as many redirected requests. */
  inspect(maxFailures: number): MaybePromise<CrawlState>;
  /** Requests that are still out go back to the queue. */
  close(): MaybePromise<void>;
}

export function isAcknowledging(scheduler: Scheduler): scheduler is AcknowledgingScheduler {
  return 'ack' in scheduler && 'claim' in scheduler;
}
