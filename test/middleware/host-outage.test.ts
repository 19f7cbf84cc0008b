import { Site } from 'silkline';
import { expect, test } from 'vitest';
import { recordingSpider } from '../support/crawl.js';
import { serve } from '../support/server.js';

/** A host that resets every connection once it has given ten pages, until `isBack` says otherwise. */
async function failingHost(isBack = () => false) {
  let served = 0;
  const server = await serve((_, response) => (served++ < 10 || isBack() ? 'page' : void response.destroy()));
  return { ...server, urls: Array.from({ length: 200 }, (_, n) => `${server.url}/${n}`) };
}

const spiderWaiting = (wait: number) =>
  recordingSpider({ site: Site.me().setRetrySleepTime(50), threads: 4 }).spider.setOutageWait(wait);

test('a host that comes back within outageWait loses no page', async () => {
  const backAt = performance.now() + 1500;
  const host = await failingHost(() => performance.now() > backAt);
  expect(await spiderWaiting(60_000).startUrls(host.urls).run()).toMatchObject({ pages: 200, failed: 0 });
  expect(host.hits.length).toBeLessThan(260);
});

test("a dead host's pages fail at once while another host is alive", async () => {
  const [host, alive] = [await failingHost(), await serve(() => 'page', { host: '127.0.0.2' })];
  const stats = await spiderWaiting(500).addUrl(alive.url).startUrls(host.urls).run();
  expect(stats).toMatchObject({ pages: 11, failedByCode: { HOST_DOWN: 190 }, left: 0 });
  expect(host.hits.length).toBeLessThan(60);
});

test('with no host alive the crawl stops, and its pages stay queued', async () => {
  let isBack = false;
  const host = await failingHost(() => isBack);
  const spider = spiderWaiting(500).startUrls(host.urls);
  await expect(spider.run()).rejects.toMatchObject({ code: 'HOST_DOWN' });
  isBack = true;
  expect(await spider.run()).toMatchObject({ pages: 200, failed: 0 });
});

test('pages that never answer on a healthy host fail by themselves', async () => {
  const { url } = await serve(({ path }, response) => (path === '/' ? 'page' : void response.destroy()));
  const stats = await spiderWaiting(60_000)
    .addUrl(url, ...[1, 2, 3, 4, 5].map((n) => `${url}/${n}`))
    .run();
  expect(stats).toMatchObject({ pages: 1, failedByCode: { CONNECTION_RESET: 5 } });
});
