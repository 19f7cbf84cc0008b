import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeNewsSite } from './news-site.js';
import { writeWebSite } from './web-site.js';

/** Sites, peers and outputs are kept here between runs. */
export const WORK = join(tmpdir(), 'silkline-bench');
export const CERTIFICATE = join(WORK, 'localhost.crt');
export const KEY = join(WORK, 'localhost.key');

const MANUALS = { python: '/usr/share/doc/python3.11/html', postgresql: '/usr/share/doc/postgresql-doc-15/html' };
const JAVADOC = '/usr/share/doc/openjdk-17-jre-headless/api/java.base';

/** A login form that takes any password. */
const LOGIN = `location = /login { default_type text/html;
  if ($request_method = POST) { add_header Set-Cookie "session=1; Path=/"; return 303 /index.html; }
  return 200 '<form method="post"><input name="user"><input type="password" name="password"></form>'; }`;

export type SiteName = 'web' | 'manuals' | 'tree' | 'long-tree' | 'news' | 'javadoc' | 'one-page' | 'gbk' | 'cookies';

export interface Sites {
  urls: Record<SiteName, string>;
  close(): void;
}

/** Page n of a binary tree of `size` tiny pages. */
export function treePage(n: number, size: number): string {
  const links = [2 * n + 1, 2 * n + 2]
    .filter((child) => child < size)
    .map((child) => `<a href="/t${child}.html">${child}</a>`);
  return `<!doctype html><html><head><title>Page ${n}</title></head><body><h1>Node ${n}</h1><p>Text of ${n}</p>${links.join('')}</body></html>`;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function waitForPort(port: number): Promise<void> {
  for (let tries = 0; tries < 200; tries++, await sleep(25)) {
    const socket = connect(port, '127.0.0.1');
    const isUp = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (isUp) return;
  }
  throw new Error(`nothing listens on port ${port}`);
}

/** A folder in `WORK`, which is written only once. */
export function build(name: string, write: (root: string) => void): string {
  const root = join(WORK, name);
  if (existsSync(`${root}.done`)) return root;
  mkdirSync(root, { recursive: true });
  write(root);
  writeFileSync(`${root}.done`, '');
  return root;
}

/** Both manuals, three times. Each title has its copy's number, or `silkline crawl` would pass over the copies. */
function writeManuals(root: string): void {
  const mounts = [1, 2, 3].flatMap((copy) =>
    Object.entries(MANUALS).map(([name, path]) => {
      if (!existsSync(path)) throw new Error('install python3.11-doc and postgresql-doc-15');
      for (const file of readdirSync(path, { recursive: true, encoding: 'utf8' })) {
        if (!file.endsWith('.html')) continue;
        const target = join(root, `${name}${copy}`, file);
        mkdirSync(dirname(target), { recursive: true });
        writeFileSync(target, readFileSync(join(path, file), 'utf8').replace('</title>', ` ${copy}</title>`));
      }
      return `<a href="/${name}${copy}/index.html">${name}</a>`;
    }),
  );
  writeFileSync(
    join(root, 'index.html'),
    `<!doctype html><title>Manuals</title><h1>Manuals</h1><p>${mounts.join(' ')}</p>`,
  );
}

function writeTree(root: string, size: number): void {
  for (let n = 0; n < size; n++) writeFileSync(join(root, `t${n}.html`), treePage(n, size));
}

/** A tree of 8,191 pages with 20 KB of Chinese text each, in GBK. */
function writeGbk(root: string): void {
  const text = `<div>${'\xd6\xd0\xce\xc4\xcd\xf8\xd2\xb3'.repeat(25)}</div>`.repeat(100);
  for (let n = 0; n < 8191; n++) {
    writeFileSync(
      join(root, `t${n}.html`),
      treePage(n, 8191).replace('<head>', '<head><meta charset="gbk">') + text,
      'latin1',
    );
  }
}

/** Builds the sites if need be, and serves each from its own port of one nginx. `webFolder` has the pages of `web`. */
export async function serveSites(named: readonly string[] = [], webFolder?: string): Promise<Sites> {
  if (named.includes('web') && !webFolder) throw new Error('the site web needs --web, with a folder of saved pages');
  const web = webFolder
    ? build(`web${resolve(webFolder).replace(/\W/g, '-')}`, (root) => writeWebSite(root, webFolder))
    : join(WORK, 'web');
  const manuals = build('numbered-manuals', writeManuals);
  const tree = build('tree', (root) => writeTree(root, 32_767));
  // It takes a gigabyte of disk.
  if (named.includes('long-tree')) build('long-tree', (root) => writeTree(root, 262_143));
  const news = build('news', (root) => {
    writeNewsSite(root);
    const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=IP:127.0.0.1', '-days', '3650'];
    const key = ['-newkey', 'rsa:2048', '-nodes', '-keyout', KEY];
    execFileSync('openssl', ['req', '-x509', ...key, ...subject, '-out', CERTIFICATE], { stdio: 'ignore' });
  });
  const javadoc = build('javadoc', (root) => {
    if (!existsSync(JAVADOC)) throw new Error('install openjdk-17-doc');
    symlinkSync(JAVADOC, join(root, 'java.base'));
  });
  const onePage = build('one-page', (root) => {
    writeFileSync(
      join(root, 'index.html'),
      readFileSync(join(MANUALS.python, 'tutorial/index.html'), 'utf8').replaceAll('.html', '.htm'),
    );
  });
  const utf8 = 'charset utf-8;';
  const tls = `ssl_certificate ${CERTIFICATE}; ssl_certificate_key ${KEY}; gzip_static always;`;
  const servers: Record<SiteName, [root: string, start: string, settings: string]> = {
    web: [web, 'index.html', `${utf8} gzip_static always;`],
    manuals: [manuals, 'index.html', utf8 + LOGIN],
    tree: [tree, 't0.html', utf8],
    'long-tree': [join(WORK, 'long-tree'), 't0.html', utf8],
    news: [news, 'story0.html', utf8 + tls],
    javadoc: [javadoc, 'java.base/module-summary.html', utf8],
    'one-page': [onePage, 'index.html', utf8],
    gbk: [build('gbk', writeGbk), 't0.html', ''],
    cookies: [tree, 't0.html', `${utf8} add_header Set-Cookie "visit=$request_id; Path=/";`],
  };
  const urls = {} as Record<SiteName, string>;
  const blocks: string[] = [];
  let port = 0;
  for (const [name, [root, start, settings]] of Object.entries(servers)) {
    const isSecure = name === 'news';
    port = await freePort();
    urls[name as SiteName] = `${isSecure ? 'https' : 'http'}://127.0.0.1:${port}/${start}`;
    blocks.push(`server { listen 127.0.0.1:${port} ${isSecure ? 'ssl' : ''}; root ${root}; ${settings} }`);
  }
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${WORK}/nginx-temp;`,
  );
  const config = `daemon off; master_process off; pid ${WORK}/nginx.pid; error_log stderr crit; events { worker_connections 1024; }
    http { access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000; types { text/html html; }
    ${temporary.join(' ')} ${blocks.join('\n')} }`;
  writeFileSync(join(WORK, 'nginx.conf'), config);
  const nginx = spawn('nginx', ['-e', 'stderr', '-c', join(WORK, 'nginx.conf')], { stdio: 'inherit' });
  process.on('exit', () => nginx.kill());
  await waitForPort(port);
  return { urls, close: () => nginx.kill() };
}
