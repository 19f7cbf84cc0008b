import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { cli, expectRefusal, folderOf } from '../support/cli.js';
import { closedPort } from '../support/proxy.js';
import { pageOf, serve } from '../support/server.js';

/** Crawls in a child process that keeps every title and link, and returns its counts once it has exited by itself. */
async function crawlAlone(url: string, threads: number, ...flags: string[]) {
  const program = `
    import { CollectorPipeline, Spider } from 'silkline';
    const collector = new CollectorPipeline();
    const processor = {
      process(page) {
        const links = page.getHtml().links().all();
        page.addItem({ title: page.getHtml().xpath('//title/text()').get(), links });
        page.addTargetRequests(links);
      },
    };
    const { pages } = await Spider.create(processor).addPipeline(collector).addUrl('${url}').thread(${threads}).run();
    const endedAt = performance.now();
    const titles = new Set(collector.getCollected().map((item) => item.get('title'))).size;
    process.on('exit', () => console.log(JSON.stringify({ pages, titles, lingered: performance.now() - endedAt })));`;
  const args = [...flags, '--input-type=module', '-e', program];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { timeout: 110_000 })).stdout);
}

test.each([1, 8])('the process exits at once after a chain of 500 pages on %i threads', async (threads) => {
  const { url } = await serve(({ path }) => pageOf(path, path === '/499' ? [] : [`/${Number(path.slice(1)) + 1}`]));
  const { pages, lingered } = await crawlAlone(`${url}/0`, threads);
  expect(pages).toBe(500);
  expect(lingered).toBeLessThan(2000);
});

test.each(['file/a.jsonl', 'file/a.csv', 'file/a.db', 'postgres://127.0.0.1:PORT/a', 'mysql://127.0.0.1:PORT/a'])(
  'an output that cannot be opened, %s, ends the command before any fetch',
  async (target) => {
    const server = await serve(() => 'page');
    const output = target.replace('PORT', String(await closedPort()));
    const result = await cli(['crawl', server.url, '-o', output], { cwd: folderOf({ file: '' }) });
    expectRefusal(result, 1, /file\/a\.|127\.0\.0\.1/);
    expect(server.hits).toEqual([]);
  },
);

test('the titles and links of 500 pages of 2 MB fit a heap of 256 MB', async () => {
  const filler = Buffer.from(`<p>${'lorem ipsum '.repeat(166)}</p>`.repeat(1000));
  const { url } = await serve(({ path }) => {
    const n = parseInt(path.slice(1));
    const links = [2 * n, 2 * n + 1].filter((child) => child <= 500).map((child) => `${url}/${child}-of-a-long-list`);
    return { body: Buffer.concat([Buffer.from(pageOf(`The long title of page ${n}`, links)), filler]) };
  });
  expect(await crawlAlone(`${url}/1`, 8, '--max-old-space-size=256')).toMatchObject({ pages: 500, titles: 500 });
});
