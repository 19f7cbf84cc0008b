import { messageOf, SilklineError } from '../base/errors.js';

/** A URL, option or call that cannot be used as given. */
export class UsageError extends SilklineError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_USAGE', message, options);
  }
}

/** Thrown by a middleware, downloader or scheduler, it stops the crawl and fails no page: the request stays queued. */
export class FatalError extends SilklineError {}

/** The crawl's stored state cannot be opened, read or written. */
export class StateError extends FatalError {}

/** Settings for `RetryLaterError` and `BlockedError`. */
export interface RetryLaterOptions extends ErrorOptions {
  /** Milliseconds until the next attempt. Default: the Site's backoff. */
  delay?: number;
  /** With false, the attempt counts as none of the request's retries. Default: true. */
  spendsRetry?: boolean;
}

/**
 * Thrown by a middleware or a processor, it sends the request back to the queue.
 * Thrown by a pipeline whose store is away, it makes the crawl wait and then call the pipeline again.
 */
export class RetryLaterError extends SilklineError {
  /** Milliseconds until the next attempt, or undefined for the Site's backoff. */
  readonly delay: number | undefined;
  /** Whether the attempt counts as one of the request's retries. */
  readonly spendsRetry: boolean;

  constructor(message = 'try again later', options: RetryLaterOptions = {}) {
    super('RETRY_LATER', message, options);
    this.delay = options.delay;
    this.spendsRetry = options.spendsRetry ?? true;
  }
}

/** The site refused this visitor. The answer's cookies are undone, and its proxy or else its host gets a rest. */
export class BlockedError extends RetryLaterError {
  override readonly code = 'BLOCKED';
  /** Set while the answer is discarded, if the downloader has another way to the host, such as another proxy. */
  hasOtherRoute = false;

  constructor(message = 'the site has blocked the request', options?: RetryLaterOptions) {
    super(message, options);
  }
}

/** Thrown by a downloader, middleware or processor that declines a request on purpose. The request is counted as skipped for `reason`. */
export class SkipError extends SilklineError {
  constructor(
    /** The key in `stats.skipped`, such as `robots`. */
    readonly reason: string,
    message: string,
  ) {
    super('SKIPPED', message);
  }
}

/** Settings for `PageError`. */
export interface PageErrorOptions extends ErrorOptions {
  /** The HTTP status, when the server answered. */
  status?: number;
  /** Whether another attempt could succeed. Default: false. */
  retryable?: boolean;
  /** True if the request cannot have reached the server, so that even a POST may be sent again. Default: false. */
  unsent?: boolean;
}

/** Why one page failed. Listeners receive it, and `code` groups failures in the statistics. */
export class PageError extends SilklineError {
  /** The HTTP status, if the server answered. */
  readonly status: number | undefined;
  /** Whether another attempt could succeed. */
  readonly retryable: boolean;
  /** True if the request cannot have reached the server, so that even a POST may be sent again. */
  readonly unsent: boolean;

  constructor(
    code: string,
    /** The URL that was queued, which is not where its redirects led. */
    readonly url: string,
    /** What went wrong, without the URL. */
    readonly problem: string,
    options: PageErrorOptions = {},
  ) {
    super(code, `${url}: ${problem}`, 'cause' in options ? { cause: options.cause } : undefined);
    this.status = options.status;
    this.retryable = options.retryable ?? false;
    this.unsent = options.unsent ?? false;
  }
}

/** Names the page and the stage for anything that was thrown. One of our own errors keeps its code. */
export function failureIn(
  stage: 'middleware' | 'downloader' | 'processor' | 'pipeline' | 'scheduler',
  url: string,
  cause: unknown,
): PageError {
  if (cause instanceof PageError) return cause;
  const code = cause instanceof SilklineError ? cause.code : `${stage.toUpperCase()}_FAILED`;
  const retryable = stage === 'downloader' || cause instanceof RetryLaterError;
  return new PageError(code, url, `the ${stage} failed: ${messageOf(cause)}`, { cause, retryable });
}
