import { execFile } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import {
  constants,
  createSecureServer,
  createServer,
  type Http2ServerRequest,
  type Http2ServerResponse,
} from 'node:http2';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import axios from 'axios';
import { AxiosDownloader, HttpRequestBody, Request, SimpleProxyProvider, Task } from 'silkline';
import { describe, expect, test } from 'vitest';
import { hasNginx, serveNginx } from '../support/nginx.js';
import { httpProxy, listen, socksProxy } from '../support/proxy.js';
import { tempDir } from '../support/temp.js';
import { hasOpenssl, identity } from '../support/tls.js';
import { crawl, quickSite, range } from './support.js';

type Listener = (request: Http2ServerRequest, response: Http2ServerResponse) => unknown;

const bareSite = () => quickSite().setObeyRobots(false);
const post = (url: string) => new Request(url).setRequestBody(HttpRequestBody.json({ n: 1 }));

async function serveHttp2(listener: Listener, options: object = {}) {
  const seen: string[] = [];
  let connections = 0;
  const server = createSecureServer({ ...identity(), allowHTTP1: true, ...options }, (request, response) => {
    seen.push(`${request.httpVersion} ${request.url}`);
    listener(request, response);
  }).on('secureConnection', () => connections++);
  const url = `https://127.0.0.1:${await listen(server)}`;
  const ca = identity().cert;
  return { url, ca, seen, connections: () => connections, downloader: new AxiosDownloader({ ca }) };
}

describe.runIf(hasOpenssl)("Node's server", () => {
  test('gets parallel requests on one connection', async () => {
    const { url, downloader, seen, connections } = await serveHttp2(({ url }, response) =>
      setTimeout(() => response.end(url), 20),
    );
    const starts = range(40).map((n) => `${url}/${n}`);
    const { pages, paths } = await crawl(starts, { downloader, site: bareSite(), threads: 16 });
    expect(pages.map((page) => page.getRawText())).toEqual(paths);
    expect([paths.length, seen.every((line) => line.startsWith('2.0')), connections()]).toEqual([40, true, 1]);
  });

  test('gets more connections when it allows few streams', async () => {
    const waiting: Http2ServerResponse[] = [];
    const { url, downloader, connections } = await serveHttp2(
      (_, response) => waiting.push(response) === 4 && waiting.map((each) => each.end('page')),
      { settings: { maxConcurrentStreams: 2 } },
    );
    await Promise.all(range(4).map(() => downloader.download(new Request(url), new Task())));
    expect(connections()).toBeGreaterThan(1);
  });

  test('exchanges bodies and headers byte for byte', async () => {
    const cookies = [Buffer.from('a=Città').toString('latin1'), 'b=2'];
    const { url, downloader } = await serveHttp2(async (request, response) => {
      const body = gzipSync(`${request.headers[':authority']} ${await textOf(request)}`);
      response.writeHead(200, { 'set-cookie': cookies, 'content-encoding': 'gzip' }).end(body);
    });
    const page = await downloader.download(post(url).addHeader('Connection', 'keep-alive'), new Task());
    expect([page.getRawText(), page.getHeaders()['set-cookie']]).toEqual([`${new URL(url).host} {"n":1}`, cookies]);
  });

  test.each([204, 304])('may answer %i with a head alone', async (status) => {
    const { url, downloader } = await serveHttp2((_, response) => response.writeHead(status).end());
    expect((await downloader.download(new Request(url), new Task())).getStatusCode()).toBe(status);
  });

  test('streams a file to disk', async () => {
    const bytes = randomBytes(6_000_000);
    const { url, downloader } = await serveHttp2((_, response) => response.end(bytes));
    const page = await downloader.download(new Request(url).saveTo(tempDir()), new Task());
    expect(page.getFile()!.sha256).toBe(hash('sha256', bytes));
  });

  test('is held to the size limit, which costs that stream alone', async () => {
    const { url, downloader, connections } = await serveHttp2((request, response) => {
      const pour = () => response.write(Buffer.alloc(65_536), (error) => error || pour());
      return request.url === '/endless' ? pour() : setTimeout(() => response.end('page'), 100);
    });
    const site = bareSite().setMaxPageSize(200_000);
    const { codes, paths } = await crawl([`${url}/endless`, `${url}/a`], { downloader, site, threads: 2 });
    expect([codes, paths, connections()]).toEqual([['TOO_LARGE'], ['/a'], 1]);
  });

  test.each<[string, (response: Http2ServerResponse) => unknown]>([
    ['never answers', () => {}],
    ['stalls in the body', (response) => response.write('half')],
    ['resets the stream', ({ stream }) => stream.close(constants.NGHTTP2_INTERNAL_ERROR)],
    ['asks for HTTP/1.1', ({ stream }) => stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED)],
    ['resets the stream half way, with no error code', (response) => response.write('half', () => response.destroy())],
    ['ends the session half way', (response) => response.write('half', () => response.stream.session!.destroy())],
    ['sends GOAWAY with an error', ({ stream }) => stream.session!.goaway(constants.NGHTTP2_PROTOCOL_ERROR)],
  ])('that %s is asked again on HTTP/1.1', async (_, fail) => {
    const { url, downloader, seen } = await serveHttp2(({ httpVersion }, response) =>
      httpVersion === '2.0' ? fail(response) : response.end('whole'),
    );
    const { text, stats } = await crawl(url, { downloader, site: bareSite().setTimeOut(700) });
    expect([text, stats.retries, seen]).toEqual(['whole', 1, ['2.0 /', '1.1 /']]);
  });

  test('that speaks only HTTP/2 is asked again on that', async () => {
    const { url, downloader, seen } = await serveHttp2(
      (_, response) => (seen.length === 1 ? response.destroy() : response.end('whole')),
      { allowHTTP1: false },
    );
    expect((await crawl(url, { downloader, site: bareSite() })).text).toBe('whole');
  });

  test('that says GOAWAY may finish its answers, and costs no retry', async () => {
    const { url, downloader, seen } = await serveHttp2((_, response) => {
      response.write('half ');
      if (seen.length % 5 === 0) response.stream?.session?.close();
      setTimeout(() => response.end('rest'), 10);
    });
    const starts = range(40).map((n) => `${url}/${n}`);
    const { pages } = await crawl(starts, { downloader, site: bareSite().setRetryTimes(0), threads: 8 });
    expect([pages.map((page) => page.getRawText()), seen.length]).toEqual([Array(40).fill('half rest'), 40]);
  });

  test('gets a POST again if it refused the stream, but not if it reset it', async () => {
    const { url, downloader, seen } = await serveHttp2((request, response) => {
      if (request.url === '/reset') response.stream.close(constants.NGHTTP2_INTERNAL_ERROR);
      else if (seen.length === 1) response.stream.close(constants.NGHTTP2_REFUSED_STREAM);
      else response.end('taken');
    });
    expect((await downloader.download(post(url), new Task())).getRawText()).toBe('taken');
    await expect(downloader.download(post(`${url}/reset`), new Task())).rejects.toMatchObject({
      code: 'CONNECTION_RESET',
      unsent: false,
    });
    expect(seen).toEqual(['2.0 /', '2.0 /', '2.0 /reset']);
  });

  test.each([httpProxy, socksProxy])('is reached through a proxy (%#)', async (start) => {
    const [{ url, downloader }, proxy] = await Promise.all([serveHttp2((q, r) => r.end(q.httpVersion)), start()]);
    downloader.setProxyProvider(SimpleProxyProvider.from(proxy.url));
    expect([(await crawl(url, { downloader })).text, proxy.asked.length]).toEqual(['2.0', 1]);
  });

  test("gets the version that axios's httpVersion names", async () => {
    const echo: Listener = (request, response) => response.end(request.httpVersion);
    const [{ url, ca }, plain] = await Promise.all([serveHttp2(echo), listen(createServer(echo))]);
    const ask = async (target: string, httpVersion: 1 | 2) =>
      (await crawl(target, { downloader: new AxiosDownloader({ ca, axios: axios.create({ httpVersion }) }) })).text;
    expect([await ask(url, 1), await ask(`http://127.0.0.1:${plain}/`, 2)]).toEqual(['1.1', '2.0']);
  });

  test('does not keep the process alive', async () => {
    const { url, ca } = await serveHttp2((request, response) => response.end(request.httpVersion));
    const program = `
      import { AxiosDownloader, Request, Task } from 'silkline';
      const downloader = new AxiosDownloader({ ca: ${JSON.stringify(ca)} });
      for (const _ of [1, 2]) console.log((await downloader.download(new Request('${url}'), new Task())).getRawText());`;
    const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { timeout: 20_000 });
    expect((await run).stdout).toBe('2.0\n2.0\n');
  });
});

describe.runIf(hasOpenssl && hasNginx)('nginx', () => {
  test('ends a connection after 25 requests, and no page is lost, doubled or retried', async () => {
    const { url, ca, log } = await serveNginx(
      `keepalive_requests 25; gzip on; gzip_min_length 1; default_type text/html; return 200 $request_uri;`,
    );
    const starts = range(400).map((n) => (n % 20 === 0 ? post(`${url}/${n}`) : `${url}/${n}`));
    const downloader = new AxiosDownloader({ ca });
    const { pages, paths, codes } = await crawl(starts, { downloader, site: bareSite().setRetryTimes(0), threads: 16 });
    expect([codes, new Set(paths).size, log().length]).toEqual([[], 400, 400]);
    expect(pages.map((page) => page.getRawText())).toEqual(paths);
    expect(new Set(log().map(([protocol]) => protocol))).toEqual(new Set(['HTTP/2.0']));
  });

  test('sends small and large files mixed, and each comes whole', async () => {
    const root = tempDir();
    const files = range(20).map((n) => randomBytes(n % 5 === 0 ? 300_000 : 3000));
    for (const [n, bytes] of files.entries()) writeFileSync(join(root, String(n)), bytes);
    const { url, ca } = await serveNginx(`root ${root};`);
    const starts = range(600).map((n) => `${url}/${n % 20}?${n}`);
    const { pages, paths, codes } = await crawl(starts, {
      downloader: new AxiosDownloader({ ca }),
      site: bareSite().setRetryTimes(0),
      threads: 16,
      process() {},
    });
    const whole = pages.filter((page, index) => page.getBytes().equals(files[Number(paths[index].slice(1))]));
    expect([codes, whole.length]).toEqual([[], 600]);
  });

  test('resets a stream, and is asked again on HTTP/1.1', async () => {
    const { url, ca } = await serveNginx('if ($http2) { return 444; } return 200 $server_protocol;');
    const { text, stats } = await crawl(url, { downloader: new AxiosDownloader({ ca }), site: bareSite() });
    expect([text, stats.retries]).toEqual(['HTTP/1.1', 1]);
  });
});
