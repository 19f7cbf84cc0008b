import type { Failure } from '../../core/scheduling.js';
import type { CrawlCounts } from '../../core/stats.js';
import type { Paint } from '../terminal.js';
import { count, depthRows, number, percent, ranked } from './numbers.js';

const BAR_WIDTH = 30;
const MOST_DEPTH_ROWS = 20;
const MOST_FIELDS = 12;

const SKIP_REASONS: Record<string, string> = {
  depth: 'links beyond the level limit',
  offsite: 'links or redirects to other sites',
  redirected: 'sent by a temporary redirect to the same page as others',
  robots: 'disallowed by robots.txt',
  sitemap: 'read for their links alone',
};

export function totalsOf({ pages, items, failed, left }: CrawlCounts): string {
  const totals = [count(pages, 'page'), count(items, 'item')];
  if (failed > 0) totals.push(`${number(failed)} failed`);
  if (left > 0) totals.push(`${number(left)} queued`);
  return totals.join(', ');
}

/** The sections that the closing summary and `status` share, each under a blank line. Empty ones are left out. */
export function countLines(counts: CrawlCounts, failures: readonly Failure[], paint: Paint): string[] {
  const section = (title: string, rows: [label: string, figure: string, note: string][]): string[] => {
    const [labels, figures] = [0, 1].map((column) => Math.max(...rows.map((row) => row[column].length)));
    const lines = rows.map(([label, figure, note]) =>
      `  ${paint(label.padEnd(labels))}  ${figure.padStart(figures)}  ${note}`.trimEnd(),
    );
    return rows.length === 0 ? [] : ['', paint(title, 'bold'), ...lines];
  };
  const depths = depthRows(counts.pagesByDepth, MOST_DEPTH_ROWS);
  const most = Math.max(...depths.map(([, pages]) => pages));
  const example = (code: string): string => {
    const failure = failures.find((candidate) => candidate.code === code);
    return failure ? paint(`${failure.url}: ${failure.problem}`, 'dim') : '';
  };
  const gappy = ranked(counts.fillRates)
    .filter(([, share]) => share < 1)
    .slice(-MOST_FIELDS);
  return [
    ...section(
      'Pages by depth',
      depths.map(([depth, pages]) => [
        depth,
        number(pages),
        paint('█'.repeat(Math.ceil((pages / most) * BAR_WIDTH)), 'cyan'),
      ]),
    ),
    ...section(
      'Failed',
      ranked(counts.failedByCode).map(([code, pages]) => [code, number(pages), example(code)]),
    ),
    ...section(
      'Skipped',
      ranked(counts.skipped).map(([reason, times]) => [
        reason,
        number(times),
        reason in SKIP_REASONS ? paint(SKIP_REASONS[reason], 'dim') : '',
      ]),
    ),
    ...section(
      'Fields that are not always filled',
      gappy.map(([field, share]) => [
        field,
        percent(share),
        share === 0 ? paint('never: check its selector', 'yellow') : '',
      ]),
    ),
  ];
}
