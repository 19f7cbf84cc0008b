import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  type AfterExtractor,
  CollectorPipeline,
  createLogger,
  ExtractBy,
  ExtractByUrl,
  type HasKey,
  HelpUrl,
  JsonLinesPipeline,
  OOSpider,
  Page,
  Site,
  TargetUrl,
} from 'silkline';
import { expect, expectTypeOf, test } from 'vitest';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

@TargetUrl('*/products/\\d+')
@HelpUrl('*/list')
class Product implements HasKey, AfterExtractor {
  @ExtractByUrl('/(\\d+)$') id!: number;
  @ExtractBy('//p/text()') price!: number;
  doubled = 0;

  async afterProcess() {
    await new Promise(setImmediate);
    this.doubled = this.price * 2;
  }

  key() {
    return `${this.id}:${this.doubled}`;
  }
}

@TargetUrl('*/about')
class About {
  @ExtractBy('//title/text()') title!: string;

  afterProcess(page: Page) {
    page.putField('extra', true);
  }
}

const PAGES: Record<string, string> = {
  '/': pageOf('Home', ['/list', '/about', '/other']),
  '/list': pageOf('List', ['/products/1', '/products/2']),
  '/about': pageOf('About'),
  '/products/1': '<p>1.5',
  '/products/2': '<p>1,234</p><a href=/products/3></a>',
  '/products/3': '<p>3',
};
const serveShop = () => serve(({ path }) => PAGES[path]);
const silent = createLogger({ level: 'silent' });

test('each pipeline gets instances of its own models, and ordinary pipelines get their fields', async () => {
  const server = await serveShop();
  const file = join(tempDir(), 'out.jsonl');
  const [keys, abouts, collector] = [[] as string[], [] as About[], new CollectorPipeline()];
  const stats = await OOSpider.create(Site.me(), { process: (product) => keys.push(product.key()) }, Product)
    .addPageModel({ process: (about) => abouts.push(about) }, About)
    .addPipeline(new JsonLinesPipeline(file))
    .addPipeline(collector)
    .setLogger(silent)
    .addUrl(server.url)
    .run();
  expect(keys).toEqual(['1:3', '3:6']);
  expect(abouts).toEqual([expect.any(About)]);
  expect(readFileSync(file, 'utf8')).toContain('{"id":1,"price":1.5,"doubled":3}\n');
  expect(collector.getCollected().at(-1)?.label).toEqual({ type: 'Product', key: '3:6' });
  expect(stats.failures).toMatchObject([
    { code: 'BAD_FIELD_VALUE', problem: expect.stringContaining('Product.price') },
  ]);
  expect(server.paths()).not.toContain('/other');
});

test('get, getAll and items yield models and nothing else', async () => {
  const server = await serveShop();
  const spider = OOSpider.create(Site.me(), Product, About).setLogger(silent);
  const about = await spider.get(`${server.url}/about`);
  expectTypeOf(about).toEqualTypeOf<Product | About | null>();
  expect(about).toBeInstanceOf(About);
  expect(await spider.get(`${server.url}/list`)).toBeNull();
  await expect(spider.get(`${server.url}/products/2`)).rejects.toMatchObject({ code: 'BAD_FIELD_VALUE' });
  expect(await spider.getAll([3, 1].map((id) => `${server.url}/products/${id}`))).toMatchObject([{ id: 3 }, { id: 1 }]);
  const classes = [];
  for await (const model of spider.addUrl(server.url).items()) classes.push(model.constructor);
  expect(classes).toEqual([About, Product, Product]);
});

test('pipelines are cleared and added in any order, and the downloader can be replaced', async () => {
  const [cleared, prices] = [[] as Product[], [] as number[]];
  await OOSpider.create(Site.me().setObeyRobots(false), { process: (product) => cleared.push(product) }, Product)
    .clearPipeline()
    .addPipeline({ process: (item) => item.put('price', item.get<number>('price') + 1) })
    .addPageModel({ process: (product) => prices.push(product.price) }, Product)
    .setDownloader({ download: (request) => new Page(request, { body: '<p>4' }) })
    .test('http://127.0.0.1/products/1');
  expect([cleared, prices]).toEqual([[], [5]]);
});

test('setIsExtractLinks(false) follows no pattern', async () => {
  const server = await serveShop();
  await OOSpider.create(Site.me(), Product).setIsExtractLinks(false).addUrl(server.url).run();
  expect(server.paths()).toEqual(['/']);
});

test('two models of one name are refused', () => {
  const Namesake = class Product extends About {};
  expect(() => OOSpider.create(Site.me(), Product, Namesake)).toThrow('two models are named "Product"');
});

test('a model with URL rules and no field leads to the pages of others, and gives no item', async () => {
  @TargetUrl('*/list/\\d')
  @HelpUrl('*/index')
  class Lists {}
  @TargetUrl('*/item')
  class Item {
    @ExtractBy('//title/text()') title!: string;
  }
  const next: Record<string, string[]> = { '/': ['/index'], '/index': ['/list/1'], '/list/1': ['/item'] };
  const { url } = await serve(({ path }) => pageOf(path, next[path]));
  const items = [];
  for await (const item of OOSpider.create(Site.me(), Lists, Item).addUrl(url).items()) items.push(item);
  expect(items).toEqual([{ title: '/item' }]);
});
