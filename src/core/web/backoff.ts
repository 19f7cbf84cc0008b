import { now } from '../../base/clock.js';
import type { Page } from '../page.js';
import type { Site } from '../site.js';

/** No server, by Retry-After or Crawl-delay, makes the crawl wait longer than this. */
export const LONGEST_PAUSE = 600_000;
const LONGEST_BACKOFF = 60_000;

/** What is left of a gap that began when the request for this answer was sent. */
export function gapLeft(gap: number, answer: Page): number {
  const time = now();
  return gap - (time - (answer.init.sentAt ?? time));
}

/** How long to wait after an attempt that followed `earlierFailures` others. */
export function retryDelay({ settings }: Site, earlierFailures: number, answer?: Page): number {
  const { retrySleepTime } = settings;
  const backoff = Math.min(
    retrySleepTime * 2 ** Math.min(earlierFailures, 30),
    Math.max(retrySleepTime, LONGEST_BACKOFF),
  );
  return Math.max(backoff, retryAfterOf(answer));
}

/** The milliseconds that Retry-After asks for; 0 if it is absent, past or malformed. */
export function retryAfterOf(answer?: Page): number {
  const text = answer?.getHeader('retry-after')?.trim();
  if (!text) return 0;
  const wait = /^\d+(?:\.\d+)?$/.test(text)
    ? Number(text) * 1000
    : timeOf(text) - (timeOf(answer?.getHeader('date') ?? '') || Date.now());
  return wait > 0 ? Math.min(wait, LONGEST_PAUSE) : 0;
}

/** The oldest of HTTP's three date formats names no zone, and means GMT. */
function timeOf(date: string): number {
  return /\d:\d\d/.test(date) ? Date.parse(/:\d\d \d{4}$/.test(date) ? `${date} GMT` : date) : Number.NaN;
}
