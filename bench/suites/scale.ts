import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { inScratch, measure, pathTo, printTable, race, withTree } from '../harness/measure.js';
import type { Bench } from '../main.js';
import { type LibraryRun, libraryRun } from './features.js';

const OUTPUT = 'sqlite:{dir}/rows.db';

/** Time and memory from 100,000 to a million pages. */
export async function scale(): Promise<void> {
  const rows: number[][] = [];
  for (const pages of [100_000, 1_000_000]) {
    const { stats, seconds, megabytes } = await withTree(pages, 0, (url) => libraryRun(url));
    const seenSet = execFileSync('node', ['--expose-gc', pathTo('bench/crawlers/seen-set.mjs'), String(pages)]);
    rows.push([stats.pages, seconds, seconds / (rows[0]?.[1] ?? seconds), megabytes, Number(seenSet)]);
  }
  printTable(
    'a tree of tiny pages, in memory',
    ['pages', 'seconds', 'x the first', 'peak MB', 'bytes a finished URL'],
    rows,
  );
}

/** A restart with a short queue and with a very long one. Each run fetches one page more and ends. */
export async function restart({ rounds }: Bench): Promise<void> {
  const long = 10_000_000;
  await withTree(long, 0, (url) =>
    inScratch(async (directory) => {
      const filled: Record<string, number> = {};
      const restarts: Record<string, () => Promise<LibraryRun>> = {};
      const options = (queued: number): object => ({ state: join(directory, String(queued)), pipeline: 'SqlPipeline' });
      for (const queued of [100, long]) {
        const fill = await measure([
          'node',
          pathTo('bench/crawlers/fill-queue.mjs'),
          url,
          join(directory, String(queued)),
          String(queued),
        ]);
        let maxPages = 0;
        filled[queued] = fill.megabytes;
        restarts[queued] = (): Promise<LibraryRun> =>
          libraryRun(url, { ...options(queued), maxPages: ++maxPages }, OUTPUT);
      }
      const results = await race(rounds * 3, restarts);
      printTable(
        'restart on a file cache',
        ['queued', 'ms to restart, fetch a page and end', 'peak MB', 'peak MB while filling'],
        Object.entries(results).map(([queued, { seconds, megabytes }]) => [
          Number(queued),
          seconds * 1000,
          megabytes,
          filled[queued],
        ]),
      );
      const { stats, seconds, megabytes } = await libraryRun(url, { ...options(long), maxPages: 100_000 }, OUTPUT);
      printTable(
        'going on from the long queue',
        ['pages', 'pages/s', 'peak MB'],
        [[stats.pages, stats.pages / seconds, megabytes]],
      );
    }),
  );
}
