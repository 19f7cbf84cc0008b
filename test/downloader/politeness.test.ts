import { setTimeout as sleep } from 'node:timers/promises';
import { Site } from 'silkline';
import { expect, test } from 'vitest';
import { type Reply, serve } from '../support/server.js';
import { crawl, gapsOf, PUBLIC, quickSite, range, stubNetwork } from './support.js';

const urlsOf = (url: string, count: number) => range(count).map((n) => `${url}/${n}`);
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

function seeded(seed = 1) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** A server that notes how many requests were in flight as each arrived. */
async function serveCounting(answer: (inFlight: number, count: number) => Promise<Reply>) {
  const loads: number[] = [];
  let inFlight = 0;
  const server = await serve(() => answer(++inFlight, loads.push(inFlight)).finally(() => inFlight--));
  return { ...server, loads };
}

test('many hosts are each asked no faster than the sleep time, and those that hang do not hold up the rest', async () => {
  const hangs = (_: unknown, response: { writeHead(status: number): unknown }) => void response.writeHead(200);
  const stuck = await Promise.all(range(3).map((n) => serve(hangs, { host: `127.0.0.${n + 2}` })));
  const sound = await Promise.all(range(17).map((n) => serve(() => 'page', { host: `127.0.0.${n + 5}` })));
  const site = quickSite().setSleepTime(500).setTimeOut(4000).setRetryTimes(0);
  const starts = [...stuck.flatMap(({ url }) => urlsOf(url, 3)), ...sound.flatMap(({ url }) => urlsOf(url, 4))];
  const { stats } = await crawl(starts, { site, threads: 8 });
  expect([stats.pages, stats.failedByCode]).toEqual([68, { TIMEOUT: 9 }]);
  expect(Math.min(...[...stuck, ...sound].flatMap(({ hits }) => gapsOf(hits)))).toBeGreaterThan(350);
  // The third request to a silent host waits for the others to time out, and by then the sound hosts are done.
  const lastSound = Math.max(...sound.map(({ hits }) => hits.at(-1)!.at));
  expect(Math.min(...stuck.map(({ hits }) => hits[3].at))).toBeGreaterThan(lastSound);
});

test('one slow page does not hold up its host', async () => {
  const server = await serve(async ({ path }) => {
    if (path === '/2') while (server.paths().length < 8) await sleep(10);
    return 'page';
  });
  const { stats } = await crawl(urlsOf(server.url, 8), { site: quickSite().setSleepTime(300), threads: 4 });
  expect([stats.pages, stats.retries]).toEqual([8, 0]);
});

test.each([429, 503])(
  'a host that answers %i above two requests at once loses no page, and is sped up once it can take more',
  async (status) => {
    const { url, loads } = await serveCounting(async (inFlight, count) =>
      inFlight > 2 && count < 150 ? status : sleep(10, 'page'),
    );
    const { stats } = await crawl(urlsOf(url, 400), { site: Site.me().setRetrySleepTime(50), threads: 16 });
    expect(stats.pages).toBe(400);
    expect(stats.retries).toBeLessThan(70);
    expect(Math.max(...loads.slice(-100))).toBeGreaterThan(8);
  },
);

test('a host that limits the rate, and does not say to what, loses no page', async () => {
  let last = 0;
  const { url } = await serve(({ at }) => (at - last < 30 ? 429 : ((last = at), 'page')));
  const { stats } = await crawl(urlsOf(url, 60), { site: Site.me().setRetrySleepTime(50), threads: 8 });
  expect(stats.pages).toBe(60);
  expect(stats.retries).toBeLessThan(40);
});

test('a host that slows down under load is given room, and sped up again', async () => {
  const { url, loads } = await serveCounting((inFlight, count) =>
    sleep(count > 40 && count < 130 ? inFlight * 120 : 10, 'page'),
  );
  await crawl(urlsOf(url, 330), { threads: 16 });
  expect(mean(loads.slice(90, 120))).toBeLessThan(9);
  expect(Math.max(...loads.slice(-60))).toBeGreaterThan(8);
});

test('scattered faults neither slow a host down nor upset the counts', async () => {
  const random = seeded();
  const server = await serve((_, response) => {
    const fault = random() < 0.1 ? Math.floor(random() * 6) : undefined;
    if (fault === undefined) return 'page';
    if (fault === 0) response.socket!.resetAndDestroy();
    if (fault === 1) response.writeHead(200);
    if (fault === 2) response.writeHead(200, { 'content-length': 99 }).write('cut', () => response.destroy());
    return [500, 503, 429][fault - 3];
  });
  const site = Site.me().setTimeOut(500);
  const { stats, pages, successes, errors } = await crawl(urlsOf(server.url, 4000), { site, threads: 32 });
  expect([stats.pages + stats.failed, successes.length, errors.length]).toEqual([4000, stats.pages, stats.failed]);
  expect(stats.failed).toBeLessThan(20);
  expect(stats.retries).toBeGreaterThan(300);
  expect(pages.every((page) => page.getRawText() === 'page')).toBe(true);
  // Pausing for each refusal would take more than a minute.
  expect(stats.elapsed).toBeLessThan(30_000);
});

test.each([1, 32])('a bare 429 to one request in ten does not slow %i threads to a crawl', async (threads) => {
  const random = seeded();
  const { url } = await serve(() => (random() < 0.1 ? 429 : 'page'));
  const { stats } = await crawl(urlsOf(url, 3000), { site: Site.me(), threads });
  expect(stats.pages).toBeGreaterThan(2980);
  expect(stats.elapsed).toBeLessThan(25_000);
});

test('connections are reused, and only so many stay open', async () => {
  const open = new Set<unknown>();
  let most = 0;
  const server = await serve((_, { socket }) => {
    if (!open.has(socket)) open.add(socket!.on('close', () => open.delete(socket)));
    most = Math.max(most, open.size);
    return 'page';
  });
  const { downloader, dialled } = stubNetwork(() => PUBLIC, { 80: server.port });
  const { stats } = await crawl(
    range(1000).map((n) => `http://h${n}.test/`),
    { downloader, threads: 8 },
  );
  expect([stats.pages, server.hits.length, dialled.length]).toEqual([1000, 2000, 1000]);
  expect(most).toBeLessThan(320);
  await expect.poll(() => open.size).toBe(0);
});
