import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { needs } from './needs.js';
import { closedPort } from './proxy.js';
import { tempDir } from './temp.js';
import { identity } from './tls.js';

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

export const hasNginx = needs(spawnSync('nginx', ['-v'], { env }).status === 0, 'nginx');

/** nginx with TLS and HTTP/2 on loopback, until the test ends. `directives` go into its server block. */
export async function serveNginx(directives: string) {
  const [dir, port, { cert, key }] = [tempDir(), await closedPort(), identity()];
  writeFileSync(join(dir, 'tls.pem'), key + cert);
  const temps = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(dir, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      ${temps.join(' ')}
      log_format short '$server_protocol $connection $request_method $request_uri'; access_log access.log short;
      server { listen 127.0.0.1:${port} ssl http2; ssl_certificate tls.pem; ssl_certificate_key tls.pem; ${directives} }
    }`,
  );
  const nginx = spawn('nginx', ['-p', dir, '-c', 'nginx.conf', '-e', 'error.log'], { env, stdio: 'ignore' });
  onTestFinished(async () => {
    if (nginx.kill()) await once(nginx, 'exit');
  });
  await vi.waitFor(() => once(connect(port, '127.0.0.1').end(), 'connect'), 20_000);
  /** For each request: the protocol, the connection's number, the method and the path. */
  const log = () =>
    readFileSync(join(dir, 'access.log'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(' '));
  return { url: `https://127.0.0.1:${port}`, ca: cert, log };
}
