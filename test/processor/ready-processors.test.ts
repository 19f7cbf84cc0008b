import {
  CollectorPipeline,
  CompositePageProcessor,
  CompositePipeline,
  createLogger,
  MatchOther,
  Page,
  PatternProcessor,
  type ResultItems,
  SimplePageProcessor,
  Site,
  Spider,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { pageOf, redirectTo, serve } from '../support/server.js';

class Tagger extends PatternProcessor {
  readonly results: string[] = [];

  constructor(
    pattern: string | RegExp,
    private readonly tag: string,
    private readonly answer?: MatchOther,
  ) {
    super(pattern);
  }

  async processPage(page: Page) {
    page.putField(this.tag, true);
    page.addTargetRequests(page.getHtml().links().all());
    return this.answer;
  }

  override processResult(item: ResultItems) {
    this.results.push(new URL(item.getRequest().getUrl()).pathname);
    return MatchOther.NO;
  }
}

describe('CompositePageProcessor', () => {
  test('goes on to later parts only after MatchOther.YES', async () => {
    const page = Page.fromHtml('', 'http://shop.test/a/1');
    await new CompositePageProcessor()
      .setSubPageProcessors(new Tagger('/a/1', 'partOfTheUrl'), new Tagger('.*/a/\\d', 'first', MatchOther.YES))
      .addSubPageProcessor(new Tagger(/.*\/b|.*\/A\/1/i, 'second'))
      .addSubPageProcessor(new Tagger('.*', 'third'))
      .process(page);
    expect(page.getResultItems().getAll()).toEqual({ first: true, second: true });
  });

  test('pattern processors serve as the parts of a pipeline too', async () => {
    const server = await serve(({ path }) => pageOf(path, ['/item/1', '/item/2', '/other']));
    const [list, item] = [new Tagger('.*/list', 'list'), new Tagger('.*/item/\\d+', 'item')];
    const processor = new CompositePageProcessor(Site.me().setUserAgent('Parts/1')).setSubPageProcessors(list, item);
    await Spider.create(processor)
      .addUrl(`${server.url}/list`)
      .addPipeline(new CompositePipeline().setSubPipeline(list, item))
      .run();
    expect([list.results, item.results]).toEqual([['/list'], ['/item/1', '/item/2']]);
    expect(server.hits[0].headers['user-agent']).toBe('Parts/1');
  });
});

test('SimplePageProcessor follows its pattern and keeps title, markup and content', async () => {
  const prose = 'Silk is washed by hand, in cool water, with a mild soap. '.repeat(12).trim();
  const html = `${pageOf('Care', ['/docs/a.html#x', '/docs/bxhtml', '/shop/c.html'])}<article><p>${prose}</p></article>`;
  const page = Page.fromHtml(html, 'http://shop.test/');
  new SimplePageProcessor('http://shop.test/docs/*.html').process(page);
  expect(page.getTargetRequests().map((link) => link.getUrl())).toEqual(['http://shop.test/docs/a.html']);
  expect(page.getResultItems().getAll()).toEqual({
    title: 'Care',
    html: expect.stringContaining('<article>'),
    content: expect.stringContaining(prose),
  });
});

test('a step from each row sees that row alone', () => {
  const page = Page.fromHtml('<table><tr><td>a<td>b<tr><td>c<td>d</table>');
  for (const row of page.getHtml().css('tr').nodes()) {
    page.addItem({ css: row.css('td', 'text').all(), xpath: row.xpath('//td/text()').all() });
  }
  expect(page.getItems().map((item) => item.getAll())).toEqual([
    { css: ['a', 'b'], xpath: ['a', 'b'] },
    { css: ['c', 'd'], xpath: ['c', 'd'] },
  ]);
});

describe('fetching single pages', () => {
  async function setUp() {
    const server = await serve(async ({ path }) => {
      if (path === '/slow') await new Promise((resolve) => setTimeout(resolve, 50));
      return path === '/gone' ? 404 : path === '/moved' ? redirectTo('/new') : pageOf(path, ['/linked']);
    });
    const collector = new CollectorPipeline();
    const spider = Spider.create({
      process(page) {
        if (!page.getUrl().regex('/empty').match()) page.putField('title', page.getHtml().css('title', 'text'));
        page.addTargetRequests(page.getHtml().links().all());
      },
    });
    spider.addPipeline(collector).setLogger(createLogger({ level: 'silent' }));
    return { server, collector, spider };
  }

  test('get gives the item, or null, or the failure, as often as it is asked', async () => {
    const { server, collector, spider } = await setUp();
    expect((await spider.get(`${server.url}/a`))?.get('title')).toBe('/a');
    expect((await spider.get(`${server.url}/a`))?.get('title')).toBe('/a');
    expect(await spider.get(`${server.url}/empty`)).toBeNull();
    await expect(spider.get(`${server.url}/gone`)).rejects.toMatchObject({ code: 'HTTP_404' });
    await spider.close();
    expect(server.paths()).not.toContain('/linked');
    expect(collector.getCollected()).toEqual([]);
  });

  test('getAll keeps the order of its URLs', async () => {
    const { server, spider } = await setUp();
    const items = await spider.thread(4).getAll(['/slow', '/gone', '/moved', '/a'].map((path) => server.url + path));
    await spider.close();
    expect(items.map((item) => item.get('title'))).toEqual(['/slow', '/new', '/a']);
  });

  test('test runs the pipelines and follows nothing', async () => {
    const { server, collector, spider } = await setUp();
    expect(await spider.test(`${server.url}/a`)).toMatchObject({ pages: 1, items: 1 });
    expect(collector.getCollected()[0].get('title')).toBe('/a');
    expect(server.paths()).toEqual(['/a']);
  });
});
