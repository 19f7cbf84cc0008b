import type { Failure } from '../../core/scheduling.js';
import type { CrawlCounts } from '../../core/stats.js';
import type { Paint } from '../terminal.js';
import { count, depthRows, number, percent, ranked } from './numbers.js';
import { shapeLines } from './shapes.js';

const BAR_WIDTH = 30;
const MOST_DEPTH_ROWS = 20;
const MOST_FIELDS = 12;
const MOST_BLOCKERS = 5;

const SKIP_REASONS: Record<string, string> = {
  depth: 'links beyond the level limit',
  offsite: 'links or redirects to other sites',
  redirected: 'sent by a temporary redirect to the same page as others',
  duplicate: 'redirects to pages that were known already',
  robots: 'disallowed by robots.txt',
  'cut-short': 'pages that may have had more to load when they were read',
  sitemap: 'read for their links alone',
  noindex: 'pages that the site marks noindex, which gave no row',
  nofollow: 'pages that the site marks nofollow, whose links were left',
  feed: 'feeds, which gave no row',
  copy: 'pages with the canonical URL and content of another',
  shape: 'URLs of shapes that gave no rows and led to none',
  'repeating-path': 'links whose paths repeat themselves',
  logout: 'links that would end the login',
  binary: 'links that end like an image, archive or other file',
  denied: 'links that --deny names',
  'not-followed': 'links that --follow does not name',
  'ambiguous-number': 'values left null, such as 1,234 or "$9 $7"',
};

export function totalsOf({ pages, items, failed, left, fromCache }: CrawlCounts): string {
  const totals = [count(pages, 'page'), count(items, 'item')];
  if (fromCache > 0) totals.push(`${number(fromCache)} from the cache`);
  if (failed > 0) totals.push(`${number(failed)} failed`);
  if (left > 0) totals.push(`${number(left)} queued`);
  return totals.join(', ');
}

/** The hosts that refused the most requests, and the proxies through which they did. */
export function blockRows({ blocksByHost, blocksByProxy }: CrawlCounts): [string, number][] {
  return Object.entries({ by: blocksByHost, through: blocksByProxy }).flatMap(([word, blocks]) =>
    ranked(blocks)
      .slice(0, MOST_BLOCKERS)
      .map(([place, times]): [string, number] => [`${word} ${place}`, times]),
  );
}

/** The most frequent first. Ties come in a fixed order, since stores give their counters in any. */
function skipRows(skipped: Record<string, number>): [string, number][] {
  const known = Object.keys(SKIP_REASONS).filter((reason) => reason in skipped);
  return ranked({ ...Object.fromEntries(known.map((reason) => [reason, 0])), ...skipped });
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
    ...shapeLines(counts, paint),
    ...section(
      'Failed',
      ranked(counts.failedByCode).map(([code, pages]) => [code, number(pages), example(code)]),
    ),
    ...section(
      'Blocked',
      blockRows(counts).map(([place, times]) => [place, number(times), '']),
    ),
    ...section(
      'Skipped',
      skipRows(counts.skipped).map(([reason, times]) => [
        reason,
        number(times),
        reason in SKIP_REASONS ? paint(SKIP_REASONS[reason], 'dim') : '',
      ]),
    ),
    ...section(
      'Fields that are not always filled',
      gappy.map(([field, share]) => [field, percent(share), share === 0 ? paint('never', 'yellow') : '']),
    ),
  ];
}
