import { closeSync } from 'node:fs';
import type { Stats } from '../core/stats.js';
import type { Spider } from '../spider.js';
import { EXIT, exitCodeOf, exitCodeOfError, isClosedPipe } from './exit.js';
import type { CrawlFlags } from './flags.js';
import { pruneCache } from './setup/fetching.js';
import { hasRowFlags } from './flags/rows.js';
import { showProgress } from './show/progress.js';
import { summaryOf } from './show/summary.js';
import type { Terminal } from './terminal.js';

/** npm hands on the Ctrl-C that the terminal has already sent, so one key press can arrive twice. */
const SAME_KEY_PRESS = 50;

/** Runs a spider as a command does: with progress, signals and a summary. Resolves to the exit code. */
export async function runSession(spider: Spider, flags: CrawlFlags, terminal: Terminal): Promise<number> {
  const isQuiet = flags.logLevel === 'silent' || flags.logLevel === 'error';
  const stopper = new AbortController();
  let interruptedAt: number | undefined;
  let stdoutFailure: Error | undefined;
  const interrupt = (): void => {
    if (interruptedAt === undefined) {
      interruptedAt = performance.now();
      if (!isQuiet)
        terminal.note('Stopping: the pages in flight are being finished. Press Ctrl-C again to quit at once.');
      stopper.abort();
    } else if (performance.now() - interruptedAt > SAME_KEY_PRESS) process.exit(EXIT.interrupted);
  };
  // A terminal that closes may send SIGHUP more than once, which is no second Ctrl-C.
  const hangUp = (): void => {
    process.off('exit', closeStdio).once('exit', closeStdio);
    if (interruptedAt === undefined) interrupt();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('SIGHUP', hangUp);
  process.stdout.on('error', (error: Error) => {
    stdoutFailure = error;
    stopper.abort();
  });

  const { metricsPort } = flags;
  const metrics =
    metricsPort === undefined ? undefined : await (await import('../metrics.js')).serveMetrics(spider, metricsPort);
  if (metrics && !isQuiet) terminal.note(`Metrics are at ${metrics.url}`);
  const endProgress = isQuiet ? undefined : showProgress(spider, terminal, hasRowFlags(flags));
  let stats: Stats | undefined;
  try {
    stats = await spider.run({ signal: stopper.signal });
  } catch (error) {
    if (exitCodeOfError(error) !== EXIT.ok) throw error;
  } finally {
    endProgress?.();
    await metrics?.close();
  }

  // Ctrl-C also ends the program that reads our output, and that must not pass for success.
  if (!stats || isClosedPipe(stdoutFailure)) return interruptedAt === undefined ? EXIT.ok : EXIT.interrupted;
  if (stdoutFailure) throw stdoutFailure;
  const exitCode = interruptedAt === undefined ? exitCodeOf(stats, flags.maxFailures ?? 0) : EXIT.interrupted;
  const pruned = flags.pruneCache && (await pruneCache(spider, stats));
  if (isQuiet) return exitCode;
  if (pruned) terminal.note(pruned);
  if (terminal.isJson) terminal.note('summary', { ...stats, exitCode });
  else terminal.write(summaryOf(stats, { ...flags, name: spider.getUUID() }, terminal.paint));
  return exitCode;
}

/** As it exits, Node restores the terminal's settings, and crashes if the terminal is gone. It skips closed descriptors. */
function closeStdio(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}
