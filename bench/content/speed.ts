// Times Markdown and main content beside their peers, parsing included: npm run example bench/content/speed.ts FOLDER...
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { Html } from 'silkline';
import { WORK } from '../harness/sites.js';

/** Pages from each folder, evenly spaced. */
const PAGES = 50;
const PASSES = 30;
/** A contestant gets no more passes once it has had two and used this many milliseconds. */
const BUDGET = 2000;
const PAGE_URL = 'https://example.com/page';
/** The native package is named, since npm leaves it out on a Node that it does not list. */
const NATIVE = `@mdream/rust-${process.platform}-${process.arch}${process.platform === 'linux' ? '-gnu' : ''}`;
const PACKAGES = [
  '@mozilla/readability@0.6',
  'linkedom@0.18',
  'turndown@7',
  '@mdream/js@1.7.2',
  'mdream@1.7.2',
  `${NATIVE}@1.7.2`,
];
const PEERS = `
import { htmlToMarkdown as script } from '@mdream/js';
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import { htmlToMarkdown as native } from 'mdream';
import Turndown from 'turndown';

const turndown = new Turndown();
export default {
  'Readability with turndown': (html) => turndown.turndown(new Readability(parseHTML(html).document).parse()?.content ?? ''),
  '@mdream/js': (html) => script(html, { origin: '${PAGE_URL}' }),
  'mdream (native)': (html) => native(html, { origin: '${PAGE_URL}' }),
};`;

type Converter = (html: string) => string;

/** Installs the peers from the npm registry, outside the project. */
async function loadPeers(): Promise<Record<string, Converter>> {
  const home = join(WORK, 'content');
  if (!existsSync(join(home, 'node_modules'))) {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'package.json'), '{}');
    execFileSync('npm', ['install', '--ignore-scripts', ...PACKAGES], { cwd: home, stdio: 'ignore' });
  }
  writeFileSync(join(home, 'peers.mjs'), PEERS);
  return ((await import(pathToFileURL(join(home, 'peers.mjs')).href)) as { default: Record<string, Converter> })
    .default;
}

function readPages(folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.html(?:\.gz)?$/.test(file))
    .sort();
  const step = Math.ceil(files.length / PAGES);
  return files
    .filter((_, i) => i % step === 0)
    .map((file) => {
      const bytes = readFileSync(join(folder, file));
      return (file.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
    });
}

/** The CPU milliseconds a page of the best pass, and the kilobytes written for a page. */
function time(convert: Converter, pages: string[]): { 'ms a page': number; 'KB out': number } {
  const passes: number[] = [];
  let bytes = 0;
  while (passes.length < PASSES && (passes.length < 2 || passes.reduce((sum, pass) => sum + pass) < BUDGET)) {
    const start = process.cpuUsage();
    bytes = pages.reduce((sum, page) => sum + Buffer.byteLength(convert(page)), 0);
    const { user, system } = process.cpuUsage(start);
    passes.push((user + system) / 1000);
  }
  return {
    'ms a page': Number((Math.min(...passes) / pages.length).toFixed(2)),
    'KB out': Math.round(bytes / pages.length / 1000),
  };
}

const contestants: Record<string, Converter> = {
  'mainContent().markdown()': (html) => new Html(html, PAGE_URL).mainContent().markdown().toString(),
  'markdown()': (html) => new Html(html, PAGE_URL).markdown().toString(),
  'metadata()': (html) => JSON.stringify(new Html(html, PAGE_URL).metadata()),
  ...(await loadPeers()),
};
for (const folder of process.argv.slice(2)) {
  const pages = readPages(folder);
  console.log(
    `${folder}: ${pages.length} pages of ${Math.round(pages.join('').length / pages.length / 1000)} KB on average`,
  );
  console.table(Object.fromEntries(Object.entries(contestants).map(([name, convert]) => [name, time(convert, pages)])));
}
