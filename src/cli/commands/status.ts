import { samplesIn } from '../../core/shape-stats.js';
import { countsOf } from '../../core/stats.js';
import { countLines, totalsOf } from '../show/counts.js';
import { count, number } from '../show/numbers.js';
import { settingsOf, stageOf } from '../show/stored.js';
import { storeAt, type StoreFlags } from '../store.js';
import { painterFor, safeJson, writeStdout } from '../terminal.js';

const LISTED_FAILURES = 100;
const ALL_FAILURES = 2 ** 31 - 1;

/** `silkline status`. */
export async function status(
  place: string | undefined,
  flags: StoreFlags & { limit?: number; retryFailed?: boolean; json?: boolean },
): Promise<void> {
  const paint = painterFor(process.stdout);
  const store = await storeAt(place, flags);
  const requeued = flags.retryFailed ? await store.retryFailed() : undefined;
  const crawl = await store.inspect(flags.limit ?? (flags.json ? ALL_FAILURES : LISTED_FAILURES));
  const counts = countsOf(crawl);
  if (flags.json) {
    const { name, run, options, workers, failures, counters } = crawl;
    const stage = workers > 0 ? 'running' : counts.left > 0 ? 'stopped' : 'finished';
    const startedAt = new Date(run.startedAt).toISOString();
    const samples = samplesIn(counters);
    return writeStdout(
      `${safeJson({ name, stage, startedAt, workers, options, ...counts, failures, samples, requeued })}\n`,
    );
  }
  const lines = [
    `${paint(crawl.name || 'The crawl', 'bold')} is ${stageOf(crawl)}: ${totalsOf(counts)}`,
    paint(settingsOf(crawl), 'dim'),
    ...countLines(counts, [], paint),
  ];
  if (crawl.failures.length > 0) lines.push('', paint('Failed URLs', 'bold'));
  for (const { url, code, problem, depth, referrer } of crawl.failures) {
    const origin = referrer ? `linked from ${referrer}` : 'a start URL';
    lines.push(
      `  ${paint(url)}`,
      `    ${paint(code, 'red')} ${paint(problem)} ${paint(`(depth ${depth}, ${origin})`, 'dim')}`,
    );
  }
  const unlisted = counts.failed - crawl.failures.length;
  if (unlisted > 0) lines.push('', `${number(unlisted)} more: raise --limit to list them.`);
  const { redirected = [] } = crawl;
  if (redirected.length > 0) lines.push('', paint('URLs that temporary redirects led to one place', 'bold'));
  for (const { url, target } of redirected) lines.push(`  ${paint(url)} ${paint(`-> ${target}`, 'dim')}`);
  if (counts.redirected > redirected.length)
    lines.push('', `${number(counts.redirected - redirected.length)} more: raise --limit to list them.`);
  if (counts.failed + counts.redirected > 0) lines.push('', 'To queue them again, add --retry-failed.');
  if (requeued !== undefined) {
    const next = requeued > 0 && crawl.workers === 0 ? '; run the crawl again to fetch them' : '';
    lines.push('', `Queued ${count(requeued, 'failed page')} again${next}.`);
  }
  await writeStdout(`${lines.join('\n')}\n`);
}
