import { readFileSync } from 'node:fs';
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { HOSTS, PAGES_A_HOST } from './hosts.js';
import { treePage } from './sites.js';

// A tree site on each of many hosts, every other one with HTTP/2: hosts-server.ts <port> <folder of certificates>
const [port, folder] = process.argv.slice(2);
const filler = '<div class="row"><span class="label">Some words</span> <em>in a line</em> of a page.</div>'.repeat(220);
const pages = Array.from({ length: PAGES_A_HOST }, (_, n) =>
  gzipSync(treePage(n, PAGES_A_HOST).replace('</body>', `${filler}</body>`)),
);
const key = readFileSync(join(folder, 'host.key'));

// Last to first, since the benchmark waits for the first.
for (const [n, { address, latency }] of [...HOSTS.entries()].reverse()) {
  const answer = (request: Pick<Http2ServerRequest, 'url'>, response: Http2ServerResponse): void => {
    const page = pages[Number(/^\/t(\d+)\.html$/.exec(request.url)?.[1])];
    const headers = { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' };
    setTimeout(() => (page ? response.writeHead(200, headers).end(page) : response.writeHead(404).end()), latency);
  };
  const options = { key, cert: readFileSync(join(folder, `${address}.crt`)), keepAliveTimeout: 60_000 };
  const server = n % 2 ? createSecureServer({ ...options, allowHTTP1: true }) : createServer(options);
  server.on('request', answer).listen(Number(port), address);
}
