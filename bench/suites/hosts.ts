import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type CheckedRun, checkedRun, cli, type Crawler } from '../harness/contestants.js';
import { HOSTS, PAGES_A_HOST, withHosts } from '../harness/hosts.js';
import { printTable, race, TRUST } from '../harness/measure.js';
import { WORK } from '../harness/sites.js';
import type { Bench } from '../main.js';

const IN_FLIGHT = 256;

/** Many slow hosts over TLS. For a peer, `{url}` is a file of start URLs, and it should keep 256 requests in flight. */
export async function hosts({ rounds, extraPeers }: Bench): Promise<void> {
  const list = join(WORK, 'hosts.txt');
  const silkline: Crawler = (file, output) => cli('--threads', String(IN_FLIGHT))(`--urls=${file}`, output);
  const results = await withHosts((urls) => {
    writeFileSync(list, urls.join('\n'));
    const runs = Object.entries({ 'silkline crawl': silkline, ...extraPeers }).map(
      ([name, crawler]): [string, () => Promise<CheckedRun>] => [name, () => checkedRun(crawler, list, TRUST)],
    );
    return race(rounds, Object.fromEntries(runs));
  });
  const least = (HOSTS.reduce((sum, { latency }) => sum + latency, 0) * PAGES_A_HOST) / IN_FLIGHT / 1000;
  printTable(
    `${HOSTS.length} hosts of ${PAGES_A_HOST} pages, whose latency alone takes ${least.toFixed(1)} s`,
    ['crawler', 'pages', 'pages/s', '% of what the latency allows', 'CPU ms a page', 'peak MB'],
    Object.entries(results).map(([name, { pages, seconds, cpuSeconds, megabytes }]) => [
      name,
      pages,
      pages / seconds,
      (100 * least) / seconds,
      (1000 * cpuSeconds) / pages,
      megabytes,
    ]),
  );
}
