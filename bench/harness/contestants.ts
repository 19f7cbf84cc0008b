import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inScratch, type Measurement, measure, pathTo, readRows, type Row } from './measure.js';
import { WORK } from './sites.js';

/** A command that crawls from `url`, and writes url, title, heading and lead for each page to `output` as JSON Lines. */
export type Crawler = (url: string, output: string) => string[];

export const plainLoop: Crawler = (url, output) => ['node', pathTo('bench/crawlers/plain.mjs'), url, output];

export function library(options: object = {}): Crawler {
  return (url, output) => ['node', pathTo('bench/crawlers/library.mjs'), url, output, JSON.stringify(options)];
}

export function cli(...flags: string[]): Crawler {
  const job = ['--threads', '32', '--follow', '\\.html$', '--css', 'heading=h1, h2', '--css', 'lead=p'];
  return (url, output) => ['node', pathTo('dist/cli/main.js'), 'crawl', url, '-o', output, ...job, ...flags];
}

/** A shell command with `{url}` and `{output}` in it. */
export function shellCommand(template: string): Crawler {
  return (url, output) => ['sh', '-c', `exec ${template.replaceAll('{url}', url).replaceAll('{output}', output)}`];
}

/** Installs Crawlee from the npm registry, outside the project. */
export function crawlee(): Crawler {
  const home = join(WORK, 'crawlee');
  if (!existsSync(join(home, 'node_modules'))) {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'package.json'), '{}');
    execFileSync('npm', ['install', '--ignore-scripts', '@crawlee/cheerio@3'], { cwd: home, stdio: 'ignore' });
  }
  copyFileSync(pathTo('bench/crawlers/crawlee.mjs'), join(home, 'crawlee.mjs'));
  return (url, output) => ['node', join(home, 'crawlee.mjs'), url, output];
}

/** The `scrapy` on PATH, or else one installed from conda-forge. Undefined if there is neither it nor micromamba. */
export function scrapy(): Crawler | undefined {
  const works = (program: string): boolean => spawnSync(program, ['--help']).status === 0;
  const installed = join(WORK, 'scrapy/bin/scrapy');
  if (!works('scrapy') && !existsSync(installed)) {
    if (!works('micromamba')) return undefined;
    execFileSync('micromamba', ['create', '-y', '-p', join(WORK, 'scrapy'), '-c', 'conda-forge', 'scrapy'], {
      stdio: 'ignore',
    });
  }
  const program = works('scrapy') ? 'scrapy' : installed;
  const spider = pathTo('bench/crawlers/scrapy_spider.py');
  return (url, output) => [
    'env',
    'PYTHONDONTWRITEBYTECODE=1',
    program,
    'runspider',
    spider,
    '-a',
    `url=${url}`,
    '-o',
    output,
  ];
}

export interface CheckedRun extends Measurement {
  pages: number;
  /** Rows beyond one a page. They earn nothing. */
  repeats: number;
  /** Pages whose row is missing, unexpected or not the plain loop's. */
  wrong: number;
}

/** Crawlers differ in the white space of a text, and in nothing else. */
function byUrl(rows: Row[]): Map<unknown, string> {
  const squeezed = (value: unknown): string => (typeof value === 'string' ? value.replace(/\s/g, '') : '');
  return new Map(rows.map(({ url, title, heading, lead }) => [url, [title, heading, lead].map(squeezed).join('|')]));
}

const references = new Map<string, Map<unknown, string>>();

/**
 * Times a crawl. It throws if more than the share `mayBeWrong` of the rows differ from those that the first crawl of
 * that URL gave: run the plain loop first.
 */
export function checkedRun(crawler: Crawler, url: string, env?: object, mayBeWrong = 0): Promise<CheckedRun> {
  return inScratch(async (directory) => {
    const output = join(directory, 'rows.jsonl');
    const measured = await measure(crawler(url, output), env);
    const rows = readRows(output);
    const found = byUrl(rows);
    const expected = references.get(url) ?? found;
    references.set(url, expected);
    const wrong = [...new Set([...expected.keys(), ...found.keys()])].filter(
      (key) => found.get(key) !== expected.get(key),
    );
    if (wrong.length > mayBeWrong * expected.size)
      throw new Error(`${wrong.length} of ${expected.size} rows are wrong, such as that of ${String(wrong[0])}`);
    return { ...measured, pages: found.size, repeats: rows.length - found.size, wrong: wrong.length };
  });
}
