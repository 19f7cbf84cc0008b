import { messageOf, SilklineError } from '../selector/errors.js';

/** A URL, option or call that cannot be used as given. */
export class UsageError extends SilklineError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_USAGE', message, options);
  }
}

/** The crawl's stored state cannot be opened, read or written. It stops the crawl and fails no page. */
export class StateError extends SilklineError {}

/**
 * Thrown by a pipeline whose store is away: the crawl waits, then calls the pipeline again.
 * Thrown by a processor, it has the page downloaded again, as one of its retries.
 */
export class RetryLaterError extends SilklineError {
  constructor(message = 'try again later', options?: ErrorOptions) {
    super('RETRY_LATER', message, options);
  }
}

/** Thrown by a downloader that declines a request on purpose. The request is counted as skipped for `reason`. */
export class SkipError extends SilklineError {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super('SKIPPED', message);
  }
}

export interface PageErrorOptions extends ErrorOptions {
  /** The HTTP status, when the server answered. */
  status?: number;
  /** Whether another attempt could succeed. Default: false. */
  retryable?: boolean;
}

/** Why one page failed. Listeners receive it, and `code` groups failures in the statistics. */
export class PageError extends SilklineError {
  readonly status: number | undefined;
  readonly retryable: boolean;

  constructor(
    code: string,
    readonly url: string,
    readonly problem: string,
    options: PageErrorOptions = {},
  ) {
    super(code, `${url}: ${problem}`, 'cause' in options ? { cause: options.cause } : undefined);
    this.status = options.status;
    this.retryable = options.retryable ?? false;
  }
}

/** Names the page and the stage for anything that was thrown. One of our own errors keeps its code. */
export function failureIn(
  stage: 'downloader' | 'processor' | 'pipeline' | 'scheduler',
  url: string,
  cause: unknown,
): PageError {
  if (cause instanceof PageError) return cause;
  const code = cause instanceof SilklineError ? cause.code : `${stage.toUpperCase()}_FAILED`;
  const retryable = stage === 'downloader' || cause instanceof RetryLaterError;
  return new PageError(code, url, `the ${stage} failed: ${messageOf(cause)}`, { cause, retryable });
}
