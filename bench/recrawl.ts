// Two nights of `crawl --cache` on a site of which 1% changes between them, with a true sitemap and with validators
// alone. The server counts the requests, and the bytes that it sends, headers included.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PAGES = 10_000;
const PAGES_A_SITEMAP = 1000;
const TEXT = '<p>Brew the leaves for three minutes, in water just off the boil.</p>'.repeat(300);

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const changedAt = new Map<number, string>();
const lastmodOf = (n: number): string => changedAt.get(n) ?? '2024-05-06T07:08:09+02:00';

/** Each page links to its children in a tree, and to pages of other sitemaps. */
function pageOf(n: number): string {
  const links = [2 * n + 1, 2 * n + 2, (n * 7919) % PAGES, (n + 5003) % PAGES].filter((other) => other < PAGES);
  return `<title>${n} of ${lastmodOf(n)}</title>${TEXT}${links.map((other) => `<a href="/p/${other}">${other}</a>`).join('')}`;
}

function fileAt(path: string, origin: string): string | undefined {
  if (path === '/robots.txt') return `Sitemap: ${origin}/sitemap.xml`;
  if (path === '/sitemap.xml') {
    const parts = range(PAGES / PAGES_A_SITEMAP).map((n) => `<sitemap><loc>${origin}/map/${n}</loc></sitemap>`);
    return `<sitemapindex>${parts.join('')}</sitemapindex>`;
  }
  if (!path.startsWith('/map/')) return undefined;
  const pages = range(PAGES_A_SITEMAP).map((n) => Number(path.slice(5)) * PAGES_A_SITEMAP + n);
  return `<urlset>${pages.map((n) => `<url><loc>${origin}/p/${n}</loc><lastmod>${lastmodOf(n)}</lastmod></url>`).join('')}</urlset>`;
}

let requests = 0;
let sockets: Socket[] = [];
const server = createServer(({ url = '', headers }, response) => {
  requests++;
  const file = fileAt(url, `http://${headers.host}`);
  // A sitemap takes a site longer to make than a page does.
  if (file) return void setTimeout(() => response.end(file), url.startsWith('/map/') ? 100 * Number(url.slice(5)) : 0);
  const n = Number(url.slice(3));
  const etag = `"${Date.parse(lastmodOf(n))}"`;
  if (headers['if-none-match'] === etag) response.writeHead(304, { etag }).end();
  else response.writeHead(200, { etag, 'content-type': 'text/html' }).end(pageOf(n));
}).on('connection', (socket: Socket) => sockets.push(socket));
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

async function night(folder: string, args: string[]): Promise<{ requests: number; bytes: number; text: string }> {
  [requests, sockets] = [0, []];
  const output = join(folder, 'rows.jsonl');
  const flags = ['--cache', join(folder, 'cache'), '-o', output, '--replace', '--log-level', 'error'];
  const startedAt = performance.now();
  await once(spawn(process.execPath, ['dist/cli/main.js', 'crawl', ...args, ...flags], { stdio: 'inherit' }), 'exit');
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  const titles = new Set(readFileSync(output, 'utf8').match(/(?<="title":").*?(?=")/g));
  if (!range(PAGES).every((n) => titles.has(`${n} of ${lastmodOf(n)}`))) throw new Error('a row is missing or stale');
  const bytes = sockets.reduce((sum, socket) => sum + socket.bytesWritten, 0);
  return { requests, bytes, text: `${requests} requests, ${(bytes / 1e6).toFixed(1)} MB, ${seconds} s` };
}

for (const [name, args] of Object.entries({ sitemap: [origin, '--sitemap'], validators: [`${origin}/p/0`] })) {
  const folder = mkdtempSync(join(tmpdir(), 'silkline-recrawl-'));
  changedAt.clear();
  const first = await night(folder, args);
  await sleep(1000);
  for (const n of range(PAGES / 100)) changedAt.set(n * 100 + 7, new Date().toISOString());
  const second = await night(folder, args);
  const share = (of: 'requests' | 'bytes'): string => `${((100 * second[of]) / first[of]).toFixed(1)}% of the ${of}`;
  console.log(`${name}: first night ${first.text}; second ${second.text}: ${share('requests')}, ${share('bytes')}`);
  rmSync(folder, { recursive: true });
}
server.close();
