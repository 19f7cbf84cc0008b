import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, isIP, Socket } from 'node:net';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { AxiosDownloader, HttpRequestBody, Request, SimpleProxyProvider, Task } from 'silkline';
import { describe, expect, test, vi } from 'vitest';
import { serveDns } from '../support/dns.js';
import { closedPort, listen, socksProxy } from '../support/proxy.js';
import { serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { hasOpenssl, serveTls } from '../support/tls.js';
import { crawl, PUBLIC, quickSite, range } from './support.js';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const hosts = '# 127.0.0.3 listed.test\r\n127.0.0.1\tListed.test  alias.test # site.test\r\n';
  return { ...fs, readFileSync: (path, options) => (/etc.hosts$/.test(path) ? hosts : fs.readFileSync(path, options)) };
});

const bareSite = () => quickSite().setObeyRobots(false).setRetryTimes(0);
const post = (url: string) => new Request(url).setRequestBody(HttpRequestBody.json({ n: 1 }));
const serveOnce = () => serve(() => ({ headers: { connection: 'close' }, body: 'page' }));

describe('names', () => {
  test('that hang hold up no other host', async () => {
    const { port } = await serveOnce();
    await serveDns((name) => (name.startsWith('hang') ? 'hang' : '127.0.0.1'));
    const starts = range(28).map((n) => `http://${n < 8 ? 'hang' : 'fine'}${n}.test:${port}/`);
    const { stats, codes } = await crawl(starts, { site: bareSite().setTimeOut(1500), threads: 32 });
    expect([stats.pages, codes]).toEqual([20, Array(8).fill('TIMEOUT')]);
  });

  test('are asked for once, until their time to live is up', async () => {
    const [{ port }, { asked }] = await Promise.all([serveOnce(), serveDns(() => '127.0.0.1', { ttl: 1 })]);
    const downloader = new AxiosDownloader();
    const fetch = () => downloader.download(new Request(`http://site.test:${port}/`), new Task());
    await Promise.all(range(4).map(fetch));
    await fetch();
    expect(asked).toEqual(['site.test']);
    await vi.waitFor(async () => expect((await fetch(), asked.length)).toBe(2), { timeout: 20_000, interval: 300 });
  });

  test('do not wait for a name server that ignores IPv6', async () => {
    const [{ port }] = await Promise.all([serveOnce(), serveDns(() => '127.0.0.1', { hangsOnIpv6: true })]);
    expect((await crawl(`http://site.test:${port}/`, { site: bareSite().setTimeOut(1500) })).text).toBe('page');
  });

  test('in the hosts file go to no name server', async () => {
    const [{ port }, { asked }] = await Promise.all([serveOnce(), serveDns(() => 'unknown')]);
    const { stats } = await crawl(['listed.test', 'alias.test.', 'localhost'].map((name) => `http://${name}:${port}/`));
    expect([stats.pages, asked]).toEqual([3, []]);
  });

  test('are left to the system if the name servers never answer', async () => {
    const [{ port }] = await Promise.all([serveOnce(), serveDns(() => 'hang', { systemNames: ['site.test'] })]);
    expect((await crawl(`http://site.test:${port}/`, { site: bareSite().setTimeOut(8000) })).text).toBe('page');
  });

  test('that the name servers do not know are left to the system', async () => {
    const { port } = await serveOnce();
    await serveDns(() => 'unknown', { systemNames: ['wiki', 'wiki.corp'] });
    const starts = ['wiki', 'wiki.corp', 'nowhere.test'].map((name) => `http://${name}:${port}/`);
    const { stats, errors } = await crawl(starts, { site: bareSite() });
    expect([stats.pages, errors]).toMatchObject([2, [{ code: 'DNS_FAILED', unsent: true }]]);
  });
});

describe('a host with two dead IPv6 addresses and a live IPv4 one', () => {
  const lookup = (_name, _options, callback) =>
    callback(
      null,
      ['2001:db8::1', '2001:db8::2', PUBLIC].map((address) => ({ address, family: isIP(address) })),
    );

  test('is reached on its second try, and the first is given up', async () => {
    const { port } = await serveOnce();
    const dead: Socket[] = [];
    const downloader = new AxiosDownloader({
      lookup,
      connect: (address) =>
        isIP(address) === 4
          ? connect(port, '127.0.0.1')
          : dead[dead.push(Object.assign(new Socket(), { connecting: true })) - 1],
    });
    const { text } = await crawl('http://site.test/', { downloader, site: bareSite().setTimeOut(2500) });
    expect([text, dead[0].destroyed]).toEqual(['page', true]);
  });

  test('is reached through socks5', async () => {
    const [{ port }, proxy] = await Promise.all([serveOnce(), socksProxy({ hangsOnIpv6: true })]);
    const downloader = new AxiosDownloader({ lookup }).setProxyProvider(SimpleProxyProvider.from(proxy.url));
    const { text } = await crawl(`http://site.test:${port}/`, { downloader, site: bareSite().setTimeOut(2500) });
    expect([text, proxy.asked[1]]).toEqual(['page', `CONNECT ${PUBLIC}:${port}`]);
  });
});

describe('a POST', () => {
  test('is not failed by a kept connection that the server drops as it is used', async () => {
    const used = new WeakSet<Socket>();
    const { url, hits } = await serve((_, __, { socket }) =>
      used.has(socket) ? void socket.destroy() : (used.add(socket), 'page'),
    );
    const { stats } = await crawl([`${url}/form`, post(`${url}/a`), post(`${url}/b`)], { site: bareSite() });
    expect([stats.pages, hits.map(({ path }) => path)]).toEqual([3, ['/form', '/a', '/b']]);
  });

  test('that fails is marked as unsent only if the server cannot have it', async () => {
    const { url } = await serve(({ path }, response) =>
      path === '/reset' ? void response.destroy() : new Promise(() => {}),
    );
    const mute = await listen(createServer());
    const targets = [`http://127.0.0.1:${await closedPort()}/`, `https://127.0.0.1:${mute}/`, `${url}/reset`, url];
    const task = new Task({ site: quickSite().setTimeOut(700) });
    const errors = targets.map((target) => new AxiosDownloader().download(post(target), task).catch((error) => error));
    expect((await Promise.all(errors)).map(({ code, unsent }) => [code, unsent])).toEqual([
      ['CONNECTION_REFUSED', true],
      ['TIMEOUT', true],
      ['CONNECTION_RESET', false],
      ['TIMEOUT', false],
    ]);
  });
});

test('at most 256 connections stay idle, over all hosts', async () => {
  const open = new Set<Socket>();
  const { port } = await serve(
    (_, __, { socket }) => (open.add(socket.on('close', () => open.delete(socket))), 'page'),
  );
  const downloader = new AxiosDownloader({ lookup: (_name, _options, callback) => callback(null, '127.0.0.1') });
  await Promise.all(range(300).map((n) => downloader.download(new Request(`http://h${n}.test:${port}/`), new Task())));
  await vi.waitFor(() => expect(open.size).toBeLessThanOrEqual(256), 2000);
  downloader.close();
});

test('more connections stay idle once a crawl comes back to a host that lost its own', async () => {
  const sockets = new Set<Socket>();
  const server = createHttpServer({ keepAliveTimeout: 60_000 }, (_, response) => response.end('page'));
  const port = await listen(server.on('connection', (socket) => sockets.add(socket)));
  const downloader = new AxiosDownloader({ lookup: (_name, _options, callback) => callback(null, '127.0.0.1') });
  const visitAll = () =>
    Promise.all(range(300).map((n) => downloader.download(new Request(`http://h${n}.test:${port}/`), new Task())));
  for (const _ of range(3)) await visitAll();
  downloader.close();
  expect(sockets.size).toBe(300 + (300 - 256));
});

test('a deadline closes a connection that is still shaking hands', async () => {
  let isClosed = false;
  const port = await listen(createServer((socket) => socket.resume().on('close', () => (isClosed = true))));
  await crawl(`https://127.0.0.1:${port}/`, { site: bareSite().setTimeOut(300) });
  await vi.waitFor(() => expect(isClosed).toBe(true), 5000);
});

test('a page says how many bytes of its body crossed the network', async () => {
  const body = gzipSync('page '.repeat(1000));
  const { url } = await serve(() => ({ headers: { 'content-encoding': 'gzip' }, body }));
  const page = await new AxiosDownloader().download(new Request(url), new Task());
  expect(page.init).toMatchObject({ received: { status: 200, bytes: body.length }, privateAddress: true });
});

test.runIf(hasOpenssl)('NODE_EXTRA_CA_CERTS is still trusted beside `ca`', async () => {
  const { url, ca } = await serveTls((_, response) => response.end('page'));
  const extra = join(tempDir(), 'extra.pem');
  writeFileSync(extra, ca);
  const program = `
    import { AxiosDownloader, Request, Task } from 'silkline';
    const downloader = new AxiosDownloader({ ca: ${JSON.stringify(rootCertificates[0])} });
    console.log((await downloader.download(new Request('${url}'), new Task())).getRawText());`;
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: extra };
  expect((await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { env })).stdout).toBe(
    'page\n',
  );
});
