import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathTo, withServer } from './measure.js';
import { build, CERTIFICATE, KEY } from './sites.js';

export const PAGES_A_HOST = 100;

/** 500 loopback addresses, with latencies that are spread evenly from 50 to 300 ms, in no order. */
export const HOSTS = Array.from({ length: 500 }, (_, n) => ({
  address: `127.0.${Math.floor(n / 250)}.${(n % 250) + 1}`,
  latency: Math.round(50 + (((n * 193) % 500) * 250) / 499),
}));

/** Serves the hosts over TLS, and gives their start URLs to `work`. */
export function withHosts<T>(work: (urls: string[]) => Promise<T>): Promise<T> {
  const folder = build('hosts', writeCertificates);
  const server = ['node', '--import', pathTo('dist/loader/register.js'), pathTo('bench/harness/hosts-server.ts')];
  return withServer(
    (port) => [...server, String(port), folder],
    (port) => work(HOSTS.map(({ address }) => `https://${address}:${port}/t0.html`)),
  );
}

function writeCertificates(folder: string): void {
  const openssl = (...args: string[]): unknown => execFileSync('openssl', args, { stdio: 'ignore' });
  const key = join(folder, 'host.key');
  openssl('ecparam', '-name', 'prime256v1', '-genkey', '-out', key);
  for (const { address } of HOSTS) {
    const subject = ['-subj', `/CN=${address}`, '-addext', `subjectAltName=IP:${address}`, '-days', '3650'];
    const issuer = ['-CA', CERTIFICATE, '-CAkey', KEY];
    openssl('req', '-x509', '-key', key, ...subject, ...issuer, '-out', join(folder, `${address}.crt`));
  }
}
