import { execFile } from 'node:child_process';
import { Agent as HttpAgent } from 'node:http';
import { Agent } from 'node:https';
import { connect } from 'node:net';
import { promisify } from 'node:util';
import axios, { type AxiosError } from 'axios';
import { AxiosDownloader, HttpRequestBody, Request, SimpleProxyProvider, Task } from 'silkline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { closedPort, httpProxy } from '../support/proxy.js';
import { redirectTo, serve } from '../support/server.js';
import { hasOpenssl, serveTls } from '../support/tls.js';
import { crawl, quickSite } from './support.js';

test("an instance's defaults and interceptors shape the request and the page", async () => {
  const { url, hits } = await serve(({ path }) => (path.startsWith('/a') ? redirectTo('/b', 307) : 'quiet'));
  const instance = axios.create({ headers: { 'X-Team': 'data' }, auth: { username: 'ada', password: 'pw' } });
  instance.interceptors.request.use(async (config) => ({ ...config, params: { key: 'k 1' } }));
  instance.interceptors.response.use((response) => ({ ...response, data: String(response.data).toUpperCase() }));
  const start = new Request(`${url}/a`).setRequestBody(HttpRequestBody.json({ n: 1 }));
  const { text, pages } = await crawl(start, { downloader: new AxiosDownloader({ axios: instance }) });
  expect([text, pages[0].getRedirects().length, pages[0].getHeader('content-type')]).toEqual([
    'QUIET',
    1,
    'text/html; charset=utf-8',
  ]);
  expect(hits.at(-1)).toMatchObject({
    method: 'POST',
    path: '/b?key=k+1',
    body: '{"n":1}',
    headers: { 'x-team': 'data', authorization: `Basic ${btoa('ada:pw')}`, 'content-type': 'application/json' },
  });
});

test('an error interceptor can renew a token and send the request again', async () => {
  const { url } = await serve(({ path, headers }) => (path === '/gone' ? 404 : headers['x-token'] ? 'secret' : 401));
  const instance = axios.create();
  instance.interceptors.response.use(undefined, (error: AxiosError) => {
    if (!axios.isAxiosError(error) || error.response?.status !== 401) throw error;
    error.config!.headers.set('X-Token', 'fresh');
    return instance.request(error.config!);
  });
  const { text, codes } = await crawl([url, `${url}/gone`], { downloader: new AxiosDownloader({ axios: instance }) });
  expect([text, codes]).toEqual(['secret', ['HTTP_404']]);
});

test('the limits hold with an instance, and its proxy is used', async () => {
  const [{ url }, proxy] = await Promise.all([serve(() => 'x'.repeat(200)), httpProxy()]);
  const downloader = new AxiosDownloader({ axios: axios.create({ proxy: { host: '127.0.0.1', port: proxy.port } }) });
  const { codes } = await crawl(url, { downloader, site: quickSite().setMaxPageSize(100) });
  expect([codes, proxy.asked.length]).toEqual([['TOO_LARGE'], 2]);
});

test("an instance's own adapter is used", async () => {
  const instance = axios.create({
    adapter: async (config) => ({ status: 200, statusText: '', headers: {}, data: { a: 1 }, config }),
  });
  const { text } = await crawl(`http://127.0.0.1:${await closedPort()}/`, {
    downloader: new AxiosDownloader({ axios: instance }),
  });
  expect(text).toBe('{"a":1}');
});

test.runIf(hasOpenssl)("the TLS settings of an instance's agent are used", async () => {
  const { url, ca } = await serveTls((_, response) => response.end('page'));
  const downloader = new AxiosDownloader({ axios: axios.create({ httpsAgent: new Agent({ ca }) }) });
  expect((await crawl(url, { downloader })).text).toBe('page');
});

test('options that would be ignored are refused', () => {
  class TunnelAgent extends Agent {}
  expect(() => new AxiosDownloader({ axios: axios.create({ httpsAgent: new TunnelAgent() }) })).toThrow(
    'setProxyProvider',
  );
  expect(() => new AxiosDownloader({ ca: 'ca.pem' })).toThrow('readFileSync');
  expect(() => new AxiosDownloader({ proxy: 'x' } as object)).toThrow('no option "proxy"');
});

/** Downloads with `settings` as an instance's defaults, and again with an interceptor that sets them. */
function bothWays(settings: object, request: Request, ca?: string) {
  const intercepted = axios.create();
  intercepted.interceptors.request.use((config) => Object.assign(config, settings));
  const outcomeOf = async (instance: typeof intercepted) =>
    (await new AxiosDownloader({ axios: instance, ca }).download(request, new Task())).getRawText();
  return Promise.all(
    [axios.create(settings), intercepted].map((instance) => outcomeOf(instance).catch((error) => error.message)),
  );
}

test.each<[string, object]>([
  ['socketPath', { socketPath: 'none.sock' }],
  ['transport', { transport: {} }],
  ['maxRate', { maxRate: 10 }],
  ['maxRedirects', { maxRedirects: 3 }],
  ['responseType', { responseType: 'stream' }],
  ['onDownloadProgress', { onDownloadProgress() {} }],
  ['httpVersion', { httpVersion: 3 }],
  ['proxyEnv', { httpAgent: new HttpAgent({ proxyEnv: {} } as object) }],
  ['maxSockets', { httpsAgent: new Agent({ maxSockets: 1 }) }],
  ['custom agent', { httpAgent: Object.assign(new HttpAgent(), { createConnection() {} }) }],
])('%s is refused by name, before anything is sent', async (name, settings) => {
  const { url, hits } = await serve(() => 'page');
  expect(await bothWays(settings, new Request(url))).toEqual(Array(2).fill(expect.stringContaining(name)));
  expect(hits).toEqual([]);
});

test.each<[string, () => object]>([
  ['maxContentLength, 5 bytes', () => ({ maxContentLength: 5 })],
  ['maxBodyLength, 2 bytes', () => ({ maxBodyLength: 2 })],
  ['too slow', () => ({ timeout: 20, timeoutErrorMessage: 'too slow' })],
  ['aborted', () => ({ signal: AbortSignal.timeout(20) })],
  ['no IPv6 address', () => ({ family: 6, lookup: async () => ['127.0.0.1', 4] })],
  ['from 127.0.0.9', () => ({ httpAgent: new HttpAgent({ localAddress: '127.0.0.9', keepAlive: true }) })],
  ['no such name', () => ({ lookup: (_name, _options, callback) => callback(new Error('no such name')) })],
])('a setting is honoured: %s', async (outcome, settings) => {
  const { port } = await serve(
    (_, __, { socket }) => new Promise((resolve) => setTimeout(resolve, 300, `from ${socket.remoteAddress}`)),
  );
  const request = new Request(`http://localhost:${port}/`).setRequestBody(HttpRequestBody.json({ n: 1 }));
  const expected = expect.stringMatching(outcome === 'aborted' ? /aborted|canceled/ : outcome);
  expect(await bothWays(settings(), request)).toEqual([expected, expected]);
});

test.runIf(hasOpenssl).each<[string, object]>([
  ['wrong pin', { checkServerIdentity: () => new Error('wrong pin') }],
  ['TLSv1.2', { maxVersion: 'TLSv1.2' }],
  ['no trusted TLS connection', { minVersion: 'TLSv1.3', maxVersion: 'TLSv1.2' }],
])("an agent's TLS option is honoured: %s", async (outcome, options) => {
  const { url, ca } = await serveTls(({ socket }, response) => response.end(socket.getProtocol()));
  const outcomes = await bothWays({ httpsAgent: new Agent(options) }, new Request(url), ca);
  expect(outcomes).toEqual(Array(2).fill(expect.stringContaining(outcome)));
});

test("an interceptor sees the crawl's timeout and proxy, and `proxy: false` overrides the environment", async () => {
  const [{ url }, proxy] = await Promise.all([serve(() => 'page'), httpProxy()]);
  vi.stubEnv('http_proxy', proxy.url).stubEnv('no_proxy', '').stubEnv('NO_PROXY', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  const instance = axios.create();
  const seen: unknown[] = [];
  instance.interceptors.request.use((config) => (seen.push([config.timeout, config.proxy]), config));
  await new AxiosDownloader({ axios: instance }).download(new Request(url), new Task());
  expect([seen, proxy.asked.length]).toMatchObject([[[30_000, { port: proxy.port }]], 1]);
  expect([await bothWays({ proxy: false }, new Request(url)), proxy.asked.length]).toEqual([['page', 'page'], 1]);
  const proxied = new AxiosDownloader({ axios: axios.create({ proxy: { host: '127.0.0.1', port: proxy.port } }) });
  expect(() => proxied.setProxyProvider(SimpleProxyProvider.from(proxy.url))).toThrow('a proxy of its own');
});

test("a host's next address is tried when one refuses", async () => {
  const [{ port }, closed] = await Promise.all([serve(() => 'page'), closedPort()]);
  const downloader = new AxiosDownloader({
    lookup: (_name, _options, callback) =>
      callback(null, [
        { address: '::1', family: 6 },
        { address: '127.0.0.1', family: 4 },
      ]),
    connect: (address) => connect(address === '::1' ? closed : port, '127.0.0.1'),
  });
  expect((await crawl('http://site.test/', { downloader, site: quickSite().setRetryTimes(0) })).text).toBe('page');
});

test('an idle connection does not keep the process alive', async () => {
  const { url } = await serve((_, response) => {
    // Written by hand, so that the server never closes the connection.
    response.socket!.write('HTTP/1.1 200 OK\r\nkeep-alive: timeout=600\r\ncontent-length: 4\r\n\r\npage');
    response.writeHead(200);
  });
  const program = `
    import { AxiosDownloader, Request, Task } from 'silkline';
    console.log((await new AxiosDownloader().download(new Request('${url}'), new Task())).getRawText());`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    timeout: 20_000,
  });
  expect(stdout).toBe('page\n');
});
