import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { needs } from './needs.js';

export const hasOpenssl = needs(spawnSync('openssl', ['version']).status === 0, 'openssl');

let pem: string | undefined;

/** A self-signed certificate and its key, for localhost, 127.0.0.1 and any name under site.test. */
export function identity(): { cert: string; key: string } {
  const names = 'subjectAltName=DNS:localhost,DNS:site.test,DNS:*.site.test,IP:127.0.0.1';
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 2 -subj /CN=test -addext';
  pem ??= execFileSync('openssl', [...args.split(' '), names], { encoding: 'utf8', stdio: 'pipe' });
  const start = pem.indexOf('-----BEGIN CERTIFICATE');
  return { key: pem.slice(0, start), cert: pem.slice(start) };
}

/** An https server on loopback that closes when the test ends. /robots.txt is a 404. */
export async function serveTls(listener: RequestListener): Promise<{ url: string; port: number; ca: string }> {
  const server = createServer(identity(), (request, response) => {
    if (request.url === '/robots.txt') response.writeHead(404).end();
    else listener(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  return { url: `https://127.0.0.1:${port}`, port, ca: identity().cert };
}
