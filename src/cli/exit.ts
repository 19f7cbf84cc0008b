import type { Stats } from '../core/stats.js';
import { positionOf } from '../loader/position.js';
import { messageOf, SilklineError } from '../base/errors.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, gaps: 3, interrupted: 130 } as const;

/** Failed pages other than those that the server says are not there. */
export function gapsIn({ failed, failedByCode }: Pick<Stats, 'failed' | 'failedByCode'>): number {
  return failed - (failedByCode.HTTP_404 ?? 0) - (failedByCode.HTTP_410 ?? 0);
}

/** The exit code of a crawl that no signal interrupted. */
export function exitCodeOf(stats: Stats, maxFailures: number): number {
  if (stats.missed.length > 0) return EXIT.gaps;
  const wasAnswered = Object.keys(stats.statuses).some((status) => status.startsWith('2'));
  const wasFetched = stats.pages > 0 || (wasAnswered && stats.failed > (stats.failedByCode.NO_SITEMAP ?? 0));
  if (!wasFetched && stats.closeReason !== 'stopped') return EXIT.failed;
  return gapsIn(stats) > maxFailures ? EXIT.gaps : EXIT.ok;
}

/** Whether a write failed because its reader has seen enough, as `head` does. */
export function isClosedPipe(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'EPIPE';
}

export function exitCodeOfError(error: unknown): number {
  if (!(error instanceof SilklineError)) return EXIT.failed;
  if (error.code === 'OUTPUT_FAILED' && isClosedPipe(error.cause)) return EXIT.ok;
  return error.code === 'BAD_USAGE' || error.code === 'BAD_SELECTOR' ? EXIT.usage : EXIT.failed;
}

/** One line. An error from the user's own code is given its position. */
export function describeError(error: unknown): string {
  const position = error instanceof SilklineError ? undefined : positionOf(error);
  return position ? `${position}: ${messageOf(error)}` : messageOf(error);
}
