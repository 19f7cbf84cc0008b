// Renders the first pages of a site on 127.0.0.1, such as a WordPress blog, with Silkline and with Crawlee.
// Usage: npm run example bench/browser/main.ts -- <url> [--pages 24] [--concurrency 4] [--rounds 3] [--earlier <dist/index.js>]
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { SiteProcessor, Spider } from 'silkline';
import { inScratch, type Measurement, measure, pathTo, printTable, race, readRows } from '../harness/measure.js';
import { WORK } from '../harness/sites.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    pages: { type: 'string', default: '24' },
    concurrency: { type: 'string', default: '4' },
    rounds: { type: 'string', default: '3' },
    earlier: { type: 'string' },
  },
});
if (URL.parse(positionals[0])?.hostname !== '127.0.0.1') throw new Error('give the URL of a site on 127.0.0.1');

/** Installs Crawlee from the npm registry, outside the project. */
function crawlee(): string[] {
  const home = join(WORK, 'crawlee-playwright');
  if (!existsSync(join(home, 'node_modules'))) {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'package.json'), '{}');
    const packages = ['@crawlee/playwright@3', 'playwright'];
    execFileSync('npm', ['install', '--ignore-scripts', ...packages], { cwd: home, stdio: 'ignore' });
  }
  copyFileSync(pathTo('bench/browser/crawlee.mjs'), join(home, 'crawlee.mjs'));
  return [join(home, 'crawlee.mjs'), execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()];
}

const titles = new Map<string, unknown>();
for await (const item of Spider.create(new SiteProcessor()).addUrl(positionals[0]).items()) {
  titles.set(item.get('url'), item.get('title'));
  if (titles.size === Number(values.pages)) break;
}

/** Times one process, which must give every page's title. */
const timed = (script: string[]) => (): Promise<Measurement> =>
  inScratch(async (directory) => {
    const [list, output] = ['urls.txt', 'rows.jsonl'].map((name) => join(directory, name));
    writeFileSync(list, [...titles.keys()].join('\n'));
    const measured = await measure(['node', ...script, list, values.concurrency, output]);
    const right = readRows(output).filter(({ url, title }) => titles.get(String(url)) === title).length;
    if (right !== titles.size) throw new Error(`${script.join(' ')} gave ${right} right rows of ${titles.size}`);
    return measured;
  });
const silkline = (entry: string): string[] => [pathTo('bench/browser/silkline.mjs'), entry];

const results = await race(Number(values.rounds), {
  Silkline: timed(silkline(pathTo('dist/index.js'))),
  Crawlee: timed(crawlee()),
  ...(values.earlier && { 'An earlier Silkline': timed(silkline(values.earlier)) }),
});
printTable(
  `${titles.size} pages, ${values.concurrency} at a time`,
  ['Crawler', 'Seconds'],
  Object.entries(results).map(([name, { seconds }]) => [name, seconds]),
);
