import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis, type RedisOptions } from 'ioredis';
import { needs } from './needs.js';

const BINARY = process.env.SILKLINE_TEST_REDIS_SERVER ?? 'redis-server';

/** For `describe.runIf`. */
export function hasRedis(): boolean {
  const install = 'redis-server, or name a Redis or Valkey server program in SILKLINE_TEST_REDIS_SERVER';
  return needs(spawnSync(BINARY, ['--version']).status === 0, install);
}

export interface TestRedis {
  url: string;
  port: number;
  /** A connection for the test's own commands. */
  client: Redis;
  /** SIGKILL. The server's files stay. */
  kill: () => Promise<void>;
  /** Starts a killed server again, on the same port and files. */
  restart(): Promise<void>;
  /** Ends the server and removes its files. */
  stop(): Promise<void>;
}

export interface RedisSetup {
  /** Lines of redis.conf, which override the defaults. */
  config?: (port: number) => string[];
  sentinel?: boolean;
  client?: Pick<RedisOptions, 'password' | 'tls'>;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A server of the caller's own on a free loopback port, which keeps nothing on disk unless told to. Call `stop`. */
export async function startRedis(setup: RedisSetup = {}, triesLeft = 3): Promise<TestRedis> {
  const dir = mkdtempSync(join(tmpdir(), 'silkline-redis-'));
  const port = await freePort();
  const file = join(dir, 'redis.conf');
  const defaults = [`port ${port}`, 'bind 127.0.0.1', `dir "${dir}"`, ...(setup.sentinel ? [] : ['save ""'])];
  writeFileSync(file, [...defaults, ...(setup.config?.(port) ?? []), ''].join('\n'));

  let child: ChildProcess;
  const killNow = () => child.kill('SIGKILL');
  const start = () =>
    new Promise<void>((resolve, reject) => {
      let log = '';
      child = spawn(BINARY, [file, ...(setup.sentinel ? ['--sentinel'] : [])], { stdio: ['ignore', 'pipe', 'pipe'] });
      const read = (chunk: Buffer) =>
        /Ready to accept connections|\+monitor/i.test((log += String(chunk))) && resolve();
      child.stdout!.on('data', read);
      child.stderr!.on('data', read);
      child.on('error', reject).on('close', () => reject(new Error(`${BINARY} did not start:\n${log}`)));
    });
  const kill = async () => {
    if (child.exitCode === null && child.signalCode === null && killNow()) await once(child, 'exit');
  };

  try {
    await start();
  } catch (error) {
    rmSync(dir, { recursive: true, force: true });
    // Something else may have taken the port since it was free.
    if (triesLeft > 0 && /already in use/.test(String(error))) return startRedis(setup, triesLeft - 1);
    throw error;
  }
  process.on('exit', killNow);
  const options = { host: '127.0.0.1', port, lazyConnect: true, maxRetriesPerRequest: null, disconnectTimeout: 0 };
  const client = new Redis({ ...options, protocol: 2, retryStrategy: () => 50, ...setup.client }).on('error', () => {});
  const stop = async () => {
    client.disconnect();
    await kill();
    process.off('exit', killNow);
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  };
  return { url: `redis://127.0.0.1:${port}`, port, client, kill, restart: start, stop };
}
