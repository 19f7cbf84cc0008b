import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { CERTIFICATE, freePort, waitForPort, WORK } from './sites.js';

export interface Measurement {
  seconds: number;
  /** User and system time, on all cores. */
  cpuSeconds: number;
  /** Peak resident memory. */
  megabytes: number;
}

export type Row = Record<string, unknown>;

/** The variables that make a crawler trust the sites' certificates. */
export const TRUST = { NODE_EXTRA_CA_CERTS: CERTIFICATE, SSL_CERT_FILE: CERTIFICATE };

export function pathTo(file: string): string {
  return fileURLToPath(new URL(`../../${file}`, import.meta.url));
}

/** Times a whole process with GNU time. It must exit with 0. */
export async function measure(command: string[], env: object = {}): Promise<Measurement> {
  const usesTls = command.some((word) => word.includes('https://'));
  const startedAt = performance.now();
  const child = spawn('/usr/bin/time', ['-f', '%M %U %S', ...command], {
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...(usesTls && TRUST), ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [errors, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  const seconds = (performance.now() - startedAt) / 1000;
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${errors.slice(-2000)}`);
  const [kilobytes, user, system] = errors.trimEnd().split('\n').at(-1)!.split(' ').map(Number);
  return { seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024 };
}

/** The run of median length. */
export function medianOf<T extends { seconds: number }>(runs: T[]): T {
  return runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1];
}

/**
 * Runs each contestant `rounds` times, taking turns so that drift falls on all alike, and gives each one's median. One
 * whose run has no result drops out.
 */
export async function race<T extends { seconds: number }>(
  rounds: number,
  contestants: Record<string, () => Promise<T | undefined>>,
): Promise<Record<string, T>> {
  const runs = new Map(Object.keys(contestants).map((name): [string, T[]] => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, results] of runs) {
      const result = await contestants[name]();
      if (result) results.push(result);
      else runs.delete(name);
    }
  }
  return Object.fromEntries([...runs].map(([name, results]) => [name, medianOf(results)]));
}

export async function inScratch<T>(work: (directory: string) => Promise<T>): Promise<T> {
  const directory = mkdtempSync(join(WORK, 'run-'));
  try {
    return await work(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

export function readRows(path: string): Row[] {
  return readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as Row);
}

/** Runs a server process on a free port while `work` runs. */
export async function withServer<T>(
  command: (port: number) => string[],
  work: (port: number) => Promise<T>,
): Promise<T> {
  const port = await freePort();
  const [program, ...args] = command(port);
  const server = spawn(program, args, { stdio: 'ignore' });
  try {
    await waitForPort(port);
    return await work(port);
  } finally {
    server.kill();
  }
}

/** Serves a tree of tiny pages from Node, and gives its start URL to `work`. */
export function withTree<T>(pages: number, latency: number, work: (url: string) => Promise<T>): Promise<T> {
  const server = ['node', '--import', pathTo('dist/loader/register.js'), pathTo('bench/harness/tree-server.ts')];
  return withServer(
    (port) => [...server, ...[port, pages, latency].map(String)],
    (port) => work(`http://127.0.0.1:${port}/t0.html`),
  );
}

export function printTable(title: string, header: string[], rows: (string | number)[][]): void {
  const show = (cell: string | number): string =>
    typeof cell === 'string' ? cell : cell.toLocaleString('en', { maximumFractionDigits: cell < 100 ? 2 : 0 });
  const lines = [header, header.map(() => '---'), ...rows].map((row) => `| ${row.map(show).join(' | ')} |`);
  console.log(`\n${title}\n\n${lines.join('\n')}`);
}
