import { createServer } from 'node:http';
import { treePage } from './sites.js';

// A tree site of any size, with a latency: tree-server.ts <port> <pages> <milliseconds>
const [port, pages, latency] = process.argv.slice(2).map(Number);

createServer((request, response) => {
  const n = /^\/t(\d+)\.html$/.exec(request.url ?? '')?.[1];
  const answer = (): void => {
    response
      .writeHead(n ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' })
      .end(n && treePage(Number(n), pages));
  };
  if (latency > 0) setTimeout(answer, latency);
  else answer();
}).listen(port, '127.0.0.1');
