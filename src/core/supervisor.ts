import type { Checkpoint, MaybePromise } from './contracts.js';
import type { SkippedLink } from './page.js';
import type { Request } from './request.js';
import type { Counters } from './stats.js';
import type { Task } from './task.js';

/** What a `Supervisor` can keep in the crawl's state. */
export interface SupervisorState {
  /** What `open` returned when the crawl began, which a recrawl keeps. Null if it began with no supervisor; undefined if it begins now. */
  checkpoint: Checkpoint;
  /** Adds one to a counter of the supervisor's own, with the next commit. */
  count(name: string): void;
  /** The supervisor's counters as they are stored: those of earlier processes and other workers included. */
  read(): Promise<Counters>;
}

/** How a request ended. */
export interface PageOutcome {
  /** A revisit, a second route to a page and a copy are `followed`. */
  result: 'delivered' | 'followed' | 'skipped' | 'failed';
  /** What the processor took from the page, if it got that far. */
  processed?: { links: readonly Request[]; skippedLinks: readonly SkippedLink[]; identity: string | undefined };
}

/** The part of a processor that sees the whole crawl. It stays on the main thread, while pages are processed on any. */
export interface Supervisor {
  /** Before any fetch. What it returns is stored as JSON. */
  open(task: Task, state: SupervisorState): MaybePromise<Checkpoint>;
  /** Before each attempt and hop. It may put extras on the request, or throw a `SkipError` or `RetryLaterError`. */
  admit(request: Request): MaybePromise<void>;
  /** Once for each request that was admitted. One that goes back to the queue, or is only a check, has no outcome. */
  finish(request: Request, outcome: PageOutcome | undefined): void;
}
