import { failureIn, type PageError, SkipError } from '../../core/errors.js';
import type { SkippedLink } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { ResultItems } from '../../core/result-items.js';

/** What a processor took from a page. */
export interface Processed {
  kind: 'processed';
  items: ResultItems[];
  links: Request[];
  skippedLinks: readonly SkippedLink[];
  identity: string | undefined;
  /** From `page.fail`. */
  error: PageError | undefined;
}

/** What came of one attempt at a request. */
export type Result =
  | Processed
  /** `location` is as the server wrote it. A meta refresh has a 2xx status. */
  | { kind: 'redirect'; location: string; status: number }
  | { kind: 'skipped'; reason: string; /** Logged for the first few of each reason. */ detail: string }
  | { kind: 'failed'; error: PageError };

/** The result of an attempt at `url` in which something was thrown. */
export function resultOfThrow(stage: 'middleware' | 'processor', url: string, thrown: unknown): Result {
  if (thrown instanceof SkipError) return { kind: 'skipped', reason: thrown.reason, detail: thrown.message };
  return { kind: 'failed', error: failureIn(stage, url, thrown) };
}
