// What trackChanges costs: rows a second through SqlPipeline on a first night and on a second with 1% changed and 0.1%
// gone, beside the same rows untracked; then the same as a whole crawl of tiny pages that come from memory.
// With MEMORY=1, the heap after each fifth of a second night instead.
import { hash } from 'node:crypto';
import {
  Page,
  Request,
  ResultItems,
  Site,
  Spider,
  SqlPipeline,
  type SqlPipelineOptions,
  type Stats,
  Task,
} from 'silkline';
import { onEachDatabase } from './harness/databases.js';

const MEMORY = Boolean(process.env.MEMORY);
const ROWS = Number(process.env.ROWS ?? (MEMORY ? 1_000_000 : 50_000));
const BATCH = 500;

function itemOf(n: number, night: number): ResultItems {
  const url = `https://shop.example/products/${n}`;
  const price = n / 4 + (n % 100 === 0 ? night : 0);
  const item = new ResultItems(new Request(url), { url, title: `Product number ${n} in silk`, price });
  item.page = { url, key: hash('sha256', url).slice(0, 24) };
  return item;
}

/** Rows a second, the end of the run included and the making of the items left out. */
async function rateOf(options: SqlPipelineOptions, night: number, onRows?: (rows: number) => void): Promise<number> {
  const pipeline = new SqlPipeline(options);
  await pipeline.open(new Task());
  let spent = 0;
  for (let from = 0; from < ROWS; from += BATCH) {
    const batch = Array.from({ length: BATCH }, (_, nth) => itemOf(from + nth, night));
    const start = performance.now();
    for (const [nth, item] of batch.entries()) if (night === 1 || (from + nth) % 1000 !== 1) pipeline.process(item);
    const { rejected } = await pipeline.flush(batch.map(({ page }) => page));
    if (rejected?.size) throw [...rejected.values()][0];
    spent += performance.now() - start;
    onRows?.(from + BATCH);
  }
  const stats = { closeReason: 'finished', missed: [] } as unknown as Stats;
  const start = performance.now();
  await pipeline.finish(stats);
  spent += performance.now() - start;
  await pipeline.close();
  const { changed, gone } = stats.changes ?? {};
  if (options.trackChanges && night === 2 && (changed !== ROWS / 100 || gone !== ROWS / 1000))
    throw new Error(`wrong counts: ${JSON.stringify(stats.changes)}`);
  return (ROWS / spent) * 1000;
}

async function crawlRateOf(options: SqlPipelineOptions, night: number): Promise<number> {
  const download = (request: Request): Page => {
    const n = Number(request.getUrl().split('/').at(-1));
    const links = Array.from({ length: 10 }, (_, nth) => n * 10 + nth + 1).filter((link) => link < ROWS);
    const price = n / 4 + (n % 100 === 0 ? night : 0);
    return new Page(request, {
      body: `<h1>Product ${n}</h1><p>${price}</p>${links.map((link) => `<a href="${link}">more</a>`).join('')}`,
    });
  };
  const process = (page: Page): void => {
    const html = page.getHtml();
    page.addItem({ url: page.getUrl(), title: html.css('h1', 'text'), price: Number(html.css('p', 'text').get()) });
    page.addTargetRequests(html.links().all());
  };
  const { items, elapsed } = await Spider.create({ process, getSite: () => Site.me().setObeyRobots(false) })
    .setDownloader({ download })
    .addPipeline(new SqlPipeline(options))
    .addUrl('https://shop.example/products/0')
    .run();
  if (items !== ROWS) throw new Error(`the crawl gave ${items} items`);
  return (items / elapsed) * 1000;
}

async function compareSpeed(kind: string, url: string): Promise<void> {
  const ways = [
    { name: 'pipeline, key', measure: rateOf, key: ['url'] },
    { name: 'pipeline, no key', measure: rateOf, key: [] },
    { name: 'crawl, key', measure: crawlRateOf, key: ['url'] },
  ];
  for (const [nth, { name, measure, key }] of ways.entries()) {
    for (const night of [1, 2]) {
      const plain = await measure({ url, key, table: `plain${nth}` }, night);
      const tracked = await measure({ url, key, table: `tracked${nth}`, trackChanges: true }, night);
      const [before, after] = [plain, tracked].map((rate) => Math.round(rate).toLocaleString('en'));
      console.log(`| ${kind} | ${name} | ${night} | ${before} | ${after} | ${Math.round((100 * tracked) / plain)}% |`);
    }
  }
}

async function watchMemory(kind: string, url: string): Promise<void> {
  const options = { url, key: ['url'], trackChanges: true };
  const sizes: number[] = [];
  const measure = (): void => {
    globalThis.gc?.();
    sizes.push(Math.round(process.memoryUsage().heapUsed / 2 ** 20));
  };
  await rateOf(options, 1);
  await rateOf(options, 2, (rows) => rows % (ROWS / 5) === 0 && measure());
  measure();
  console.log(`| ${kind} | ${sizes.join(', ')} | ${Math.round(process.resourceUsage().maxRSS / 1024)} |`);
}

console.log(`${ROWS} one-row pages in batches of ${BATCH}\n`);
if (MEMORY) console.log('| Database | Heap in MB, by fifths and at the end | Peak RSS in MB |\n|---|---|--:|');
else
  console.log('| Database | Through | Night | Untracked, rows a second | Tracked | Share |\n|---|---|--:|--:|--:|--:|');
await onEachDatabase(MEMORY ? watchMemory : compareSpeed);
