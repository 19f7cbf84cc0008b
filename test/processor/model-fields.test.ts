import {
  ComboExtract,
  ExtractBy,
  ExtractByUrl,
  Formatter,
  type FormatterOptions,
  HelpUrl,
  type ModelClass,
  ModelPageProcessor,
  type ObjectFormatter,
  Page,
  Site,
  TargetUrl,
} from 'silkline';
import { describe, expect, test } from 'vitest';
import { pageOf } from '../support/server.js';

async function extract(model: ModelClass, html: string, url = 'http://shop.test/products/7') {
  const page = Page.fromHtml(html, url);
  await ModelPageProcessor.create(Site.me(), model).process(page);
  const links = page.getTargetRequests().map((link) => link.getUrl());
  return { items: page.getItems().map((item) => item.getAll()), links, failure: page.getFailure() };
}

const itemsOf = async (model: ModelClass, html: string) => (await extract(model, html)).items;
const register = (model: ModelClass) => () => ModelPageProcessor.create(Site.me(), model);
const { Css, Regex, JsonPath } = ExtractBy.Type;

test('each field gets the type that it is declared with', async () => {
  class Product {
    @ExtractByUrl() url!: string;
    @ExtractByUrl('/(\\d+)$') id!: number;
    @ExtractBy('h1', { type: Css, attribute: 'allText' }) name!: string;
    @ExtractBy('h1 b', { type: Css }) markup!: string;
    @ExtractBy('code (\\d+)', { type: Regex }) code!: bigint;
    @ExtractBy('//h1/@data-new') isNew!: boolean;
    @ExtractBy('//time/@datetime') added!: Date;
    @ExtractBy('//li/text()') labels!: string[];
    @ExtractBy('//li/text()') @Formatter({ subClazz: Number }) sizes!: number[];
    @ExtractBy('//li/text()') firstSize = 0;
    @ExtractBy('//h1/@data-none') blank?: number;
    @ExtractBy('//h2/text()') missing?: string;
    @ExtractBy('//h2/text()') fallback: string = 'none';
    @ExtractBy('//h2/text()') none!: string[];
  }
  const html =
    '<h1 data-new=TRUE>Silk <b>tie</b></h1>CODE 9007199254740993<time datetime=2024-05-06></time><li> 1.5<li>-2';
  expect(await itemsOf(Product, html)).toEqual([
    {
      url: 'http://shop.test/products/7',
      id: 7,
      name: 'Silk tie',
      markup: '<b>tie</b>',
      code: 9007199254740993n,
      isNew: true,
      added: new Date('2024-05-06T00:00Z'),
      labels: [' 1.5', '-2'],
      sizes: [1.5, -2],
      firstSize: 1.5,
      blank: null,
      missing: null,
      fallback: 'none',
      none: [],
    },
  ]);
});

describe('conversion', () => {
  function convert(text: string, options: FormatterOptions, ...patterns: string[]) {
    class Reading {
      @ExtractBy('//p/text()') @Formatter(patterns, options) value: unknown;
    }
    return extract(Reading, `<p>${text}</p><a href=/next></a>`);
  }

  test.each([
    ...['1,234', '12.50 USD', '0x10', 'Infinity', '1e999', '1 2', '9007199254740993'].map(
      (text) => [text, Number] as const,
    ),
    ...['03/04/2024', '2024-02-30', '2024-01-01 24:00', '2024-01-01 10:60', 'May 5', '1'].map(
      (text) => [text, Date] as const,
    ),
    ['yes', Boolean] as const,
    ['1.0', BigInt] as const,
  ])('%s is an error that names the field, and the links are kept', async (text, subClazz) => {
    expect(await convert(text, { subClazz })).toMatchObject({
      items: [],
      links: ['http://shop.test/next'],
      failure: { code: 'BAD_FIELD_VALUE', message: expect.stringContaining(`Reading.value cannot take "${text}"`) },
    });
  });

  test.each<[string, string, string[], string?]>([
    ['2024-05-06 07:08', '2024-05-06T07:08Z', []],
    ['2024-05-06T07:08:09.5-02:30', '2024-05-06T09:38:09.500Z', []],
    ['Mon, 6 May 2024 07:08:09 GMT', '2024-05-06T07:08:09Z', []],
    ['03/04/2024', '2024-04-03T00:00Z', ['yyyy-MM-dd', 'dd/MM/yyyy']],
    ['2024年5月6日', '2024-05-06T00:00Z', ['yyyy年MM月dd日']],
    ['20240506', '2024-05-06T00:00Z', ['yyyyMMdd']],
    ['March 1, 24 at 12:05 am', '2024-03-01T00:05Z', ["MMMM d, yy 'at' h:mm a"]],
    ['2024-07-01 12:00', '2024-07-01T16:00Z', [], 'America/New_York'],
    ['2024-03-10 03:30', '2024-03-10T07:30Z', [], 'America/New_York'],
    ['2024-11-03 01:30', '2024-11-03T05:30Z', [], 'America/New_York'],
    ['Tues Sept 3 07:08:09 GMT+0200 68', '2068-09-03T05:08:09Z', ['EEE MMM dd HH:mm:ss z yy']],
    ['2024-01-01 12:00', '2024-01-01T06:30Z', [], 'Asia/Kolkata'],
    ['2024-01-01T12:00Z', '2024-01-01T12:00Z', [], 'Asia/Kolkata'],
  ])('%s is %s', async (text, instant, patterns, timeZone) => {
    const { items } = await convert(text, { subClazz: Date, timeZone }, ...patterns);
    expect(items).toEqual([{ value: new Date(instant) }]);
  });

  test('a formatter gets its parameters, and its throw is a named error', async () => {
    class Amount implements ObjectFormatter<number> {
      unit = '';
      initParam([unit]: string[]) {
        this.unit = unit;
      }
      format(raw: string) {
        if (!raw.endsWith(this.unit)) throw new Error('wrong currency');
        return parseFloat(raw.replaceAll(',', ''));
      }
    }
    expect((await convert('1,234.50 USD', { formatter: Amount }, 'USD')).items).toEqual([{ value: 1234.5 }]);
    expect((await convert('5 EUR', { formatter: Amount }, 'USD')).failure?.message).toMatch(/"5 EUR": wrong currency/);
  });
});

test('notNull passes over what is no model, before any value is judged', async () => {
  class Product {
    @ExtractBy('//p/text()') price!: number;
    @ExtractBy('//h1/text()', { notNull: true }) name!: string;
    @ExtractBy('//li/text()', { notNull: true }) tags!: string[];
  }
  expect(await extract(Product, '<p>none<li>a')).toMatchObject({ items: [], failure: undefined });
  expect(await itemsOf(Product, '<h1>Tie</h1>')).toEqual([]);
  expect(await itemsOf(Product, '<h1>Tie</h1><li>a')).toEqual([{ price: null, name: 'Tie', tags: ['a'] }]);
});

test('@ExtractBy on a class makes a model of each match, or of the first', async () => {
  @ExtractBy('//tr', { multi: true })
  class Row {
    @ExtractBy('//td[1]/text()', { notNull: true }) name!: string;
    @ExtractBy('//title/text()', { source: ExtractBy.Source.RawHtml }) list!: string;
    @ExtractBy("<TABLE id='(\\w+)'", { type: Regex, source: ExtractBy.Source.RawText }) table!: string;
  }
  @ExtractBy('tr:has(td)', { type: Css })
  class FirstRow extends Row {}
  const html = "<title>Ties</title><TABLE id='t'><tr><th>Name<tr><td>a<tr><td>b</table>";
  const rows = ['a', 'b'].map((name) => ({ name, list: 'Ties', table: 't' }));
  expect(await itemsOf(Row, html)).toEqual(rows);
  expect(await itemsOf(FirstRow, html)).toEqual([rows[0]]);
  expect(await itemsOf(FirstRow, '<p>')).toEqual([]);
});

test('JSONPath fields read the match of the class', async () => {
  @ExtractBy('$.products[*]', { type: JsonPath, multi: true })
  class Product {
    @ExtractBy('$.id', { type: JsonPath }) id!: bigint;
    @ExtractBy('$.tags', { type: JsonPath }) tags!: string[];
    @ExtractBy('$.shop', { type: JsonPath, source: ExtractBy.Source.RawText }) shop!: string;
  }
  expect(
    await itemsOf(Product, '{"shop":"<b>","products":[{"id":9007199254740993,"tags":["a","b"]},{"id":2}]}'),
  ).toEqual([
    { id: 9007199254740993n, tags: ['a', 'b'], shop: '<b>' },
    { id: 2n, tags: [], shop: '<b>' },
  ]);
});

test('@ComboExtract chains selectors, or takes any of them', async () => {
  const either = [ExtractBy('//h1/@title'), ExtractBy('//h3/text()'), ExtractBy('//h2/text()')];
  class Product {
    @ComboExtract([ExtractBy('.price', { type: Css }), ExtractBy('\\$([\\d.]+)', { type: Regex })]) price!: number;
    @ComboExtract(either, { op: ComboExtract.Op.Or }) name!: string;
    @ComboExtract(either.slice(1), { op: ComboExtract.Op.Or }) names!: string[];
  }
  expect(await itemsOf(Product, '<h1>$1</h1><h2>b</h2><h3>a</h3><p class=price>$2.50')).toEqual([
    { price: 2.5, name: 'a', names: ['a', 'b'] },
  ]);
});

test('target pages make models, help pages only links, and a region narrows either', async () => {
  @TargetUrl(['http://shop.test/products/\\d+', '*/offers/*.html'], { sourceRegion: '//main' })
  @HelpUrl('http://shop\\.test/list\\?page=\\d+')
  class Product {
    @ExtractBy('//title/text()') name!: string;
  }
  const inside = ['/products/1/reviews', '/offers/a.html#top', '/offers/axhtml', 'http://shopxtest/products/2'];
  const html = `${pageOf('Tie', ['/list?page=2', '/products/9'])}<main>${pageOf('', inside)}</main>`;
  expect(await extract(Product, html, 'http://shop.test/list?page=1')).toMatchObject({
    items: [],
    links: ['/list?page=2', '/products/1', '/offers/a.html'].map((path) => `http://shop.test${path}`),
  });
  expect((await extract(Product, html, 'http://shop.test/products/7/reviews')).items).toEqual([]);
  expect(await itemsOf(Product, html)).toEqual([{ name: 'Tie' }]);
});

test('a pattern of many runs takes the longest match, and gets past a long link that almost fits', async () => {
  @TargetUrl('http://shop.test/*/*/*/*.html')
  class Deep {
    @ExtractBy('//h1') name!: string;
  }
  const { links } = await extract(Deep, pageOf('', ['/a/b/c.html', '/a/b/c/d.html/e.html?f', '/x'.repeat(8000)]));
  expect(links).toEqual(['http://shop.test/a/b/c/d.html/e.html']);
});

describe('a faulty model is refused when it is registered', () => {
  test('for a selector or pattern', () => {
    class BadField {
      @ExtractBy('//a[') name!: string;
    }
    @TargetUrl('(')
    class BadUrl {
      @ExtractBy('//a') name!: string;
    }
    expect(register(BadField)).toThrow(/^BadField\.name: .*\/\/a\[/);
    expect(register(BadUrl)).toThrow('BadUrl: Bad URL pattern "("');
  });

  test('for a type that cannot be told or made', () => {
    class Untyped {
      @ExtractBy('//p') price!: number | string;
    }
    class NoList {
      @ExtractBy('//p', { multi: true }) price!: number;
    }
    class NoDate {
      @ExtractBy('//p') @Formatter('#,##0') price!: number;
    }
    class NoYear {
      @ExtractBy('//p') @Formatter('MM-dd') day!: Date;
    }
    expect(register(Untyped)).toThrow(/^Untyped\.price: its type is not known.*subClazz/);
    expect(register(NoList)).toThrow('must be an array');
    expect(register(NoDate)).toThrow('are for dates');
    expect(register(NoYear)).toThrow('has no year');
  });

  test('for decorators that are missing, doubled or misspelt', () => {
    expect(register(class Plain {})).toThrow('Plain is not a model');
    expect(() => {
      class Twice {
        @ExtractBy('//a') @ExtractByUrl() name!: string;
      }
      return Twice;
    }).toThrow('Twice.name may have only one of');
    expect(() => ExtractBy('a', { type: 'Sizzle' as never })).toThrow('one of xpath, css, regex, jsonPath');
    expect(() => ExtractBy('a')(undefined as never, { kind: 'field' } as never)).toThrow('experimentalDecorators');
  });
});
