import type { Answer, Outcome, Policy } from './outcome.js';
import type { Request } from '../core/request.js';
import type { Site } from '../core/site.js';

/** No server, by Retry-After or Crawl-delay, makes the crawl wait longer than this. */
export const LONGEST_PAUSE = 600_000;
const LONGEST_BACKOFF = 60_000;

/** Puts a request whose failure may pass back in the queue, until its retries are spent. */
export class RetryPolicy implements Policy {
  constructor(private readonly site: Site) {}

  after(request: Request, outcome: Outcome): Outcome {
    if (outcome.kind !== 'failed' || !outcome.error.retryable) return outcome;
    const { answer } = outcome;
    const failed = request.data.attempts ?? 0;
    if (failed >= this.site.getRetryTimes()) return outcome;
    request.data.attempts = failed + 1;
    return { kind: 'later', request, delay: retryDelay(this.site, failed, answer), counter: 'retries', answer };
  }
}

/** How long to wait after an attempt that followed `earlierFailures` others. */
export function retryDelay({ settings }: Site, earlierFailures: number, answer: Answer | undefined): number {
  const { retrySleepTime } = settings;
  const backoff = Math.min(
    retrySleepTime * 2 ** Math.min(earlierFailures, 30),
    Math.max(retrySleepTime, LONGEST_BACKOFF),
  );
  return Math.max(backoff, retryAfterOf(answer));
}

/** The milliseconds that Retry-After asks for; 0 if it is absent, past or malformed. */
export function retryAfterOf(answer: Answer | undefined): number {
  const text = answer?.retryAfter?.trim();
  if (!text) return 0;
  const wait = /^\d+(?:\.\d+)?$/.test(text)
    ? Number(text) * 1000
    : timeOf(text) - (timeOf(answer?.date ?? '') || Date.now());
  return wait > 0 ? Math.min(wait, LONGEST_PAUSE) : 0;
}

/** The oldest of HTTP's three date formats names no zone, and means GMT. */
function timeOf(date: string): number {
  return /\d:\d\d/.test(date) ? Date.parse(/:\d\d \d{4}$/.test(date) ? `${date} GMT` : date) : Number.NaN;
}
