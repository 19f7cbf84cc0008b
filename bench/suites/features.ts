import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stats } from 'silkline';
import { type CheckedRun, checkedRun, type Crawler, library, plainLoop } from '../harness/contestants.js';
import { inScratch, type Measurement, measure, pathTo, printTable, race, withServer } from '../harness/measure.js';
import type { SiteName } from '../harness/sites.js';
import type { Bench } from '../main.js';

export interface LibraryRun extends Measurement {
  stats: Stats;
}

/** Times the library with options, in which `{dir}` is a scratch folder. Every page must succeed or be a dead link. */
export function libraryRun(
  url: string,
  options: object = {},
  output = '{dir}/rows.jsonl',
  env?: object,
): Promise<LibraryRun> {
  return inScratch(async (directory) => {
    const statsTo = join(directory, 'stats.json');
    const command = library({ ...options, statsTo })(url, output).map((word) => word.replaceAll('{dir}', directory));
    const measured = await measure(command, env);
    const stats = JSON.parse(readFileSync(statsTo, 'utf8')) as Stats;
    if (stats.failed > (stats.failedByCode.HTTP_404 ?? 0))
      throw new Error(`pages failed: ${JSON.stringify(stats.failedByCode)}`);
    return { ...measured, stats };
  });
}

export function withRedis<T>(work: (url: string) => Promise<T>): Promise<T> {
  const command = (port: number): string[] => [
    'redis-server',
    '--port',
    String(port),
    '--bind',
    '127.0.0.1',
    '--save',
    '',
  ];
  return withServer(command, (port) => work(`redis://127.0.0.1:${port}`));
}

/** Each scheduler, pipeline and selector kind, beside the in-memory crawl into JSON Lines. */
export async function features({ sites, rounds, only }: Bench): Promise<void> {
  let crawls = 0;
  await withRedis(async (redis) => {
    for (const site of (only ?? ['manuals', 'tree']) as SiteName[]) {
      const url = sites.urls[site];
      const levelLimit = site === 'manuals' ? 4 : 15;
      const results = await race(rounds, {
        'memory, JSON Lines, CSS': () => libraryRun(url),
        'file cache': () => libraryRun(url, { state: '{dir}/state' }),
        'file cache, SQLite': () =>
          libraryRun(url, { state: '{dir}/state', pipeline: 'SqlPipeline' }, 'sqlite:{dir}/rows.db'),
        Redis: () => libraryRun(url, { redis: { url: redis, name: `crawl${crawls++}` } }),
        CSV: () => libraryRun(url, { pipeline: 'CsvPipeline' }, '{dir}/rows.csv'),
        'a JSON file a page': () => libraryRun(url, { pipeline: 'JsonFilePipeline' }, '{dir}/rows'),
        XPath: () => libraryRun(url, {}, undefined, { BENCH_SELECTORS: 'xpath' }),
        regex: () => libraryRun(url, {}, undefined, { BENCH_SELECTORS: 'regex' }),
        'page.$': () => libraryRun(url, {}, undefined, { BENCH_SELECTORS: 'cheerio' }),
        [`level limit ${levelLimit}, fifo`]: () => libraryRun(url, { scheduler: { levelLimit } }),
        [`level limit ${levelLimit}, lifo`]: () => libraryRun(url, { scheduler: { levelLimit, order: 'lifo' } }),
        'a middleware': () => libraryRun(url, { middleware: true }),
        ...(site === 'manuals' && { LoginMiddleware: () => libraryRun(url, { login: true }) }),
        ...(site === 'tree' && { 'a new cookie on every page': () => libraryRun(sites.urls.cookies) }),
      });
      const rate = ({ stats, seconds }: LibraryRun): number => stats.pages / seconds;
      const [base] = Object.values(results);
      printTable(
        `features on ${site}`,
        ['variant', 'pages', 'pages/s', '% of the first', 'revisits', 'peak MB'],
        Object.entries(results).map(([name, run]) => {
          return [
            name,
            run.stats.pages,
            rate(run),
            Math.round((100 * rate(run)) / rate(base)),
            run.stats.revisits,
            run.megabytes,
          ];
        }),
      );
    }
  });
  const gbk = await libraryRun(sites.urls.gbk);
  printTable('20 KB pages in GBK', ['pages', 'pages/s'], [[gbk.stats.pages, gbk.stats.pages / gbk.seconds]]);
}

/** The manuals crawl through `silkline run`, written three ways. */
export async function styles({ sites, rounds }: Bench): Promise<void> {
  const url = sites.urls.manuals;
  const run = (file: string, selectors?: string) => (): Promise<CheckedRun> => {
    const flags = ['--threads', '32'];
    const crawler: Crawler = (start, output) => [
      'node',
      pathTo('dist/cli/main.js'),
      'run',
      pathTo(file),
      start,
      '-o',
      output,
      ...flags,
    ];
    return checkedRun(crawler, url, { BENCH_SELECTORS: selectors });
  };
  await checkedRun(plainLoop, url);
  const results = await race(rounds, {
    CSS: run('bench/crawlers/processor.mjs', 'css'),
    XPath: run('bench/crawlers/processor.mjs', 'xpath'),
    'decorated model': run('bench/crawlers/model.ts'),
  });
  printTable(
    'silkline run on manuals',
    ['written with', 'pages/s', '% of CSS'],
    Object.entries(results).map(([name, { pages, seconds }]) => [
      name,
      pages / seconds,
      Math.round((100 * results.CSS.seconds) / seconds),
    ]),
  );
}
