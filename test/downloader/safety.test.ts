import { Request, SimpleProxyProvider } from 'silkline';
import { describe, expect, test } from 'vitest';
import { httpProxy } from '../support/proxy.js';
import { type Handler, pageOf, redirectTo, serve } from '../support/server.js';
import { hasOpenssl, serveTls } from '../support/tls.js';
import { crawl, PUBLIC, quickSite, stubNetwork } from './support.js';

const INSIDE = '10.0.0.5';
const usualNames = (name: string) => (name === 'site.test' ? PUBLIC : INSIDE);

async function network(handler: Handler, names: Parameters<typeof stubNetwork>[0] = usualNames, robots = false) {
  const server = await serve(handler, { robots });
  return { server, ...stubNetwork(names, { 80: server.port }) };
}

describe('a crawl that starts on a public address', () => {
  const hosts =
    'inside.test localhost 127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.10.10 100.64.0.1 ' +
    '[::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::]';

  test.each(hosts.split(' '))('follows neither a link nor a redirect to %s', async (host) => {
    const { downloader, dialled } = await network(({ path }) =>
      path === '/' ? pageOf('', [`http://${host}/a`]) : redirectTo(`http://${host}/b`),
    );
    for (const site of [quickSite(), quickSite().setObeyRobots(false)]) {
      const { stats } = await crawl(['http://site.test/', 'http://site.test/moved'], { downloader, site });
      expect([stats.pages, stats.skipped]).toEqual([1, { 'private-address': 2 }]);
    }
    expect([...new Set(dialled)]).toEqual([PUBLIC]);
  });

  test('follows links to other public addresses, and passes over the private ones of a host that has both', async () => {
    const { downloader, dialled } = await network(
      () => pageOf('', ['http://both.test/', 'http://198.51.100.1/', 'http://[2001:db8::1]/']),
      (name) => (name === 'both.test' ? [INSIDE, PUBLIC] : PUBLIC),
    );
    expect((await crawl('http://site.test/', { downloader })).stats.pages).toBe(4);
    expect(dialled).not.toContain(INSIDE);
  });

  test('is not fooled by a name that turns private', async () => {
    let lookups = 0;
    const { downloader, dialled } = await network(
      ({ path }) => ({ headers: { connection: 'close' }, body: pageOf('', [`${path}x`]) }),
      () => (++lookups <= 2 ? PUBLIC : INSIDE),
    );
    const { stats } = await crawl('http://site.test/', { downloader, site: quickSite().setObeyRobots(false) });
    expect([stats.pages, stats.skipped, dialled]).toEqual([2, { 'private-address': 1 }, [PUBLIC, PUBLIC]]);
  });

  test('does not borrow the open connection of a private start URL', async () => {
    const { downloader, server } = await network(({ headers }) =>
      pageOf('', headers.host === 'site.test' ? ['http://inside.test/admin'] : []),
    );
    const { stats } = await crawl(['http://inside.test/', 'http://site.test/'], { downloader });
    expect([stats.skipped, server.paths()]).toEqual([{ 'private-address': 1 }, ['/', '/']]);
  });

  test('does not follow robots.txt inside', async () => {
    const { downloader, dialled } = await network(
      ({ path }) => (path === '/' ? 'page' : redirectTo('http://inside.test/x')),
      usualNames,
      true,
    );
    expect((await crawl('http://site.test/', { downloader })).text).toBe('page');
    expect(dialled).not.toContain(INSIDE);
  });

  test('does not ask a proxy to go inside, though the proxy itself may be there', async () => {
    const { port } = await serve(() =>
      pageOf('', [`http://inside.test:${port}/`, `http://${INSIDE}:${port}/`, '/next']),
    );
    const proxy = await httpProxy();
    const { downloader } = stubNetwork(usualNames);
    const { stats } = await crawl(`http://site.test:${port}/`, {
      downloader: downloader.setProxyProvider(SimpleProxyProvider.from(proxy.url)),
    });
    expect([stats.pages, stats.skipped]).toEqual([2, { 'private-address': 2 }]);
    expect(proxy.asked.filter((line) => !line.includes('site.test'))).toEqual([]);
  });

  test('goes inside if it is allowed to', async () => {
    const { downloader } = await network(() => pageOf('', ['http://inside.test/']));
    const site = quickSite().setAllowPrivateAddresses(true);
    expect((await crawl('http://site.test/', { downloader, site })).stats.pages).toBe(2);
  });
});

test('a crawl that starts on a private address goes anywhere', async () => {
  const { downloader } = await network(() => pageOf('', ['http://site.test/', 'http://192.168.1.1/']));
  expect((await crawl(new Request('http://inside.test/'), { downloader })).stats.pages).toBe(3);
});

describe.runIf(hasOpenssl)('TLS', () => {
  test('an unknown authority is refused, with a hint and no retry', async () => {
    const { url } = await serveTls((_, response) => response.end('page'));
    const { errors, stats } = await crawl(url);
    expect(errors).toMatchObject([{ code: 'TLS_FAILED', message: expect.stringContaining('private CA') }]);
    expect(stats.retries).toBe(0);
  });

  test('a private CA is trusted only for the names in its certificate', async () => {
    const { port, ca } = await serveTls((_, response) => response.end('page'));
    const { downloader } = stubNetwork(() => PUBLIC, { 443: port }, ca);
    const { pages, errors } = await crawl(['https://www.site.test/', 'https://other.test/', `https://${PUBLIC}/`], {
      downloader,
    });
    expect([pages.length, errors.map(({ code }) => code)]).toEqual([1, ['TLS_FAILED', 'TLS_FAILED']]);
  });

  test('a server that does not speak TLS gets a message of one line', async () => {
    const { url } = await serve(() => 'page');
    const [error] = (await crawl(url.replace('http', 'https'))).errors;
    expect([error.code, error.message.includes('\n')]).toEqual(['TLS_FAILED', false]);
  });
});
