import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Hit {
  method: string;
  /** With the query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** By `performance.now()`. */
  at: number;
}

/** A string is an HTML page, a number a bare status, and undefined a 404 unless the handler has begun its own answer. */
export type Reply =
  | string
  | number
  | undefined
  | void
  | { status?: number; headers?: object; body?: string | Uint8Array };

export type Handler = (hit: Hit, response: ServerResponse, request: IncomingMessage) => Reply | Promise<Reply>;

export interface TestServer {
  /** The origin, with no slash at the end. */
  url: string;
  port: number;
  /** Every request, in order of arrival. */
  hits: Hit[];
  /** The paths of `hits`, without /robots.txt. */
  paths: () => string[];
}

/**
 * A loopback server that closes when the test ends. /robots.txt is a 404 unless `robots` is set, when the handler gets it.
 * `host` may be any address in 127.0.0.0/8.
 */
export async function serve(handler: Handler, { host = '127.0.0.1', robots = false } = {}): Promise<TestServer> {
  const hits: Hit[] = [];
  const answer = async (request: IncomingMessage, response: ServerResponse) => {
    const hit = {
      method: request.method!,
      path: request.url!,
      headers: request.headers,
      body: '',
      at: performance.now(),
    };
    hits.push(hit);
    if (hit.method !== 'GET') hit.body = (await buffer(request)).toString();
    const reply = hit.path === '/robots.txt' && !robots ? 404 : await handler(hit, response, request);
    if (response.headersSent || response.destroyed) return;
    const full =
      typeof reply === 'object' ? reply : typeof reply === 'string' ? { body: reply } : { status: reply ?? 404 };
    response.writeHead(full.status ?? 200, { 'content-type': 'text/html; charset=utf-8', ...full.headers });
    response.end(full.body);
  };
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  const paths = () => hits.map((hit) => hit.path).filter((path) => path !== '/robots.txt');
  return { url: `http://${host}:${port}`, port, hits, paths };
}

/** A page with a title and a link to each path. */
export function pageOf(title: string | number, links: readonly string[] = []): string {
  return `<title>${title}</title>${links.map((link) => `<a href="${link}">link</a>`).join('')}`;
}

export function redirectTo(location: string, status = 302, headers: object = {}): Reply {
  return { status, headers: { location, ...headers } };
}
