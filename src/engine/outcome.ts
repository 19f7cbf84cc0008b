import type { MaybePromise } from '../core/contracts.js';
import type { PageError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { ResultItems } from '../core/result-items.js';
import type { Pace } from '../core/scheduling.js';
import type { Scope } from '../core/web/scope.js';
import type { Task } from '../core/task.js';

/** What the policies need to know of an HTTP answer. */
export interface Answer {
  status: number;
  bytes: number;
  setCookies: readonly string[] | undefined;
  retryAfter: string | undefined;
  /** The Date header, sent with Retry-After only: a time in that header is on the server's clock. */
  date: string | undefined;
  /** When the request left, if the downloader said. */
  sentAt: number | undefined;
  /** Milliseconds from the start of the download to its end. */
  took: number;
  privateAddress: boolean;
}

/** What came of one attempt at a request. `answer` is present if a server answered. */
export type Outcome = { answer?: Answer } & (
  | { kind: 'page'; items: ResultItems[]; links: Request[]; /** From `page.fail`. */ error?: PageError }
  /** `location` is as the server wrote it. A policy turns this into one of the other kinds. */
  | { kind: 'redirect'; location: string; answer: Answer }
  | { kind: 'failed'; error: PageError }
  | { kind: 'skipped'; reason: string; /** Logged for the first few of each reason. */ detail?: string }
  /** Back to the queue, as `request`: the same one, or its next hop with the same `key` and `revisit`. */
  | { kind: 'later'; request: Request; delay: number; counter?: 'retries' | 'redirects' }
);

/** Downloads and processes one request. It may run on another thread. It rejects only if the crawl cannot go on. */
export type Step = (request: Request) => Promise<Outcome>;

/** One rule about fetching, such as robots.txt or retries. Policies run on the scheduler's thread, in order. */
export interface Policy {
  /** Before the download. An outcome ends the attempt there: no later `before` is asked, but every `after` is. */
  before?(request: Request): MaybePromise<Outcome | undefined>;
  /** Returns the outcome, or what it should become. */
  after?(request: Request, outcome: Outcome): Outcome;
  /** When the crawl has ended. */
  close?(): void;
}

/** What policies are built from. */
export interface PolicyContext {
  task: Task;
  scope: Scope;
  /** The most requests that may be in flight to one host before it pushes back. */
  hostConcurrency: number;
  delayHost(host: string, pace: Pace): void;
  /** One hop through the spider's own downloader, on this thread and past every policy. */
  download(request: Request): Promise<Page>;
}
