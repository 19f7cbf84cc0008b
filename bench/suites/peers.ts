import { writeFileSync } from 'node:fs';
import { chartOf } from '../harness/chart.js';
import {
  type CheckedRun,
  checkedRun,
  cli,
  crawlee,
  type Crawler,
  library,
  plainLoop,
  scrapy,
} from '../harness/contestants.js';
import { printTable, race } from '../harness/measure.js';
import type { SiteName } from '../harness/sites.js';
import type { Bench } from '../main.js';

/** Parsers differ on a few pages, and over the scripts within an element's text. Silkline is allowed none. */
const PEERS_MAY_BE_WRONG = 0.02;

/** Silkline beside the other crawlers. The slow ones run once. */
export async function peers({ sites, rounds, extraPeers, quick, only, hasWeb, chart }: Bench): Promise<void> {
  const fast: Record<string, Crawler> = {
    'Silkline, library': library(),
    'Silkline, crawl --workers 0': cli('--workers', '0'),
    'Silkline, crawl': cli(),
  };
  const slow = quick ? {} : { Crawlee: crawlee(), Scrapy: scrapy() };
  const panels: Parameters<typeof chartOf>[0] = {};
  for (const site of (only ?? [...(hasWeb ? ['web'] : []), 'manuals', 'news', 'javadoc', 'tree']) as SiteName[]) {
    const url = sites.urls[site];
    /** A peer's wrong rows cost it its place. Ours end the benchmark. */
    const runOf = (name: string, crawler: Crawler | undefined) => async (): Promise<CheckedRun | undefined> => {
      try {
        if (!crawler) throw new Error('it is not installed');
        return await checkedRun(crawler, url, {}, name in fast ? 0 : PEERS_MAY_BE_WRONG);
      } catch (error) {
        if (name in fast) throw error;
        console.log(`\n${name} does not count on ${site}: ${(error as Error).message}`);
        return undefined;
      }
    };
    const runsOf = (crawlers: Record<string, Crawler | undefined>): Record<string, ReturnType<typeof runOf>> =>
      Object.fromEntries(Object.entries(crawlers).map(([name, crawler]) => [name, runOf(name, crawler)]));
    const results: Record<string, CheckedRun> = {
      'plain loop': await checkedRun(plainLoop, url),
      ...(await race(rounds, runsOf({ ...fast, ...extraPeers }))),
      ...(await race(1, runsOf(slow))),
    };
    panels[site] = Object.entries(results).map(([name, { pages, seconds }]) => [name, pages / seconds]);
    const yardsticks = ['plain loop', ...Object.keys(extraPeers)].filter((name) => name in results);
    printTable(
      `${site}: ${results['plain loop'].pages} pages`,
      ['crawler', 'pages/s', ...yardsticks.map((name) => `x ${name}`), 'CPU s', 'peak MB', 'repeats', 'wrong'],
      Object.entries(results).map(([name, { pages, seconds, cpuSeconds, megabytes, repeats, wrong }]) => {
        return [
          name,
          pages / seconds,
          ...yardsticks.map((other) => results[other].seconds / seconds),
          cpuSeconds,
          megabytes,
          repeats,
          wrong,
        ];
      }),
    );
  }
  if (chart) writeFileSync(chart, chartOf(panels));
}

/** One page, whole process. */
export async function startup({ sites, rounds }: Bench): Promise<void> {
  const run = (crawler: Crawler) => (): Promise<CheckedRun> => checkedRun(crawler, sites.urls['one-page']);
  const results = await race(rounds * 7, {
    'plain loop': run(plainLoop),
    'silkline crawl': run(cli()),
    library: run(library()),
  });
  printTable(
    'one page',
    ['crawler', 'ms'],
    Object.entries(results).map(([name, { seconds }]) => [name, seconds * 1000]),
  );
}
