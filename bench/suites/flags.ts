import { join } from 'node:path';
import { cli } from '../harness/contestants.js';
import { inScratch, type Measurement, measure, printTable, race } from '../harness/measure.js';
import type { SiteName } from '../harness/sites.js';
import type { Bench } from '../main.js';

/** Each variant's output, and then its flags. `{dir}` is a scratch folder. */
const VARIANTS: Record<string, string[]> = {
  'JSON Lines': ['rows.jsonl'],
  '--all-pages': ['rows.jsonl', '--all-pages'],
  '--each h2': ['rows.jsonl', '--each', 'h2'],
  '--markdown': ['rows.jsonl', '--markdown'],
  '-o x.json': ['rows.json'],
  '-o folder/': ['rows/'],
  '--cache, empty': ['rows.jsonl', '--cache', '{dir}/cache'],
  '-o x.db': ['rows.db'],
  '-o x.db --track-changes': ['rows.db', '--track-changes'],
};

/** The flags of `silkline crawl`, beside its default. */
export async function flags({ sites, rounds, only }: Bench): Promise<void> {
  for (const site of (only ?? ['one-page', 'manuals']) as SiteName[]) {
    const runOf =
      ([output, ...rest]: string[]) =>
      (): Promise<Measurement> =>
        inScratch((directory) =>
          measure(
            cli(...rest.map((word) => word.replace('{dir}', directory)))(sites.urls[site], join(directory, output)),
          ),
        );
    const results = await race(
      rounds,
      Object.fromEntries(Object.entries(VARIANTS).map(([name, words]) => [name, runOf(words)])),
    );
    const [base] = Object.values(results);
    printTable(
      `silkline crawl on ${site}`,
      ['variant', 'seconds', '% of the speed of the first', 'peak MB'],
      Object.entries(results).map(([name, { seconds, megabytes }]) => [
        name,
        seconds,
        Math.round((100 * base.seconds) / seconds),
        megabytes,
      ]),
    );
  }
}
