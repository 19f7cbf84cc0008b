import fc from 'fast-check';
import { Html, Page, Request } from 'silkline';
import { describe, expect, it } from 'vitest';
import { SEED } from '../support/seed.js';

const URL = 'http://localhost/dir/a.html';

describe('a page', () => {
  it('queues each http link once, resolved and without its fragment', () => {
    const page = Page.fromHtml('<base href="../other/">', `${URL}#top`);
    page.addTargetRequests(
      [
        'b.html#x',
        'b.html#y',
        '#',
        '',
        null,
        'mailto:a@localhost',
        'javascript:void(0)',
        'http://[bad',
        '//localhost:81',
      ],
      5,
    );
    expect(page.getUrl().get()).toBe(URL);
    expect(page.getTargetRequests().map((link) => [link.getUrl(), link.getPriority(), link.getDepth()])).toEqual([
      ['http://localhost/other/b.html', 5, 2],
      ['http://localhost:81/', 5, 2],
    ]);
  });

  it('normalises any link as the URL standard does, whatever it has seen before', () => {
    const origin = fc.constantFrom(
      'http://a.test',
      'http://A.test',
      'http://a.test:80',
      'https://a.test:80',
      'http://1.2',
    );
    const piece = fc.constantFrom(...'a B / / . .. ? = & @ : ~ + , %2e %7E \\ ^ | é #'.split(' '), ' ');
    const link = fc
      .tuple(origin, fc.array(piece, { maxLength: 6 }))
      .map(([start, rest]) => `${start}/${rest.join('')}`);
    const isNormalised = (text: string) => {
      const page = Page.fromHtml('', URL);
      page.addTargetRequest(text);
      const [expected] = new globalThis.URL(text).href.split('#');
      expect(page.getTargetRequests().map((request) => request.getUrl())).toEqual([expected]);
      expect(new Html('<a href="">', text).linkTargets()).toEqual([expected]);
    };
    fc.assert(fc.property(link, isNormalised), { seed: SEED, numRuns: 3000 });
  });

  it('copies a request, so that one object can be changed and added again', () => {
    const page = Page.fromHtml('', URL);
    const request = new Request().addHeader('X-Page', '1');
    page.addTargetRequest(request.setUrl('/1').putExtra('n', 1));
    page.addTargetRequest(request.setUrl('/2').putExtra('n', 2).addHeader('X-Page', '2'));
    expect(page.getTargetRequests().map((link) => [link.getUrl(), link.getExtra('n'), link.getHeaders()])).toEqual([
      ['http://localhost/1', 1, { 'X-Page': '1' }],
      ['http://localhost/2', 2, { 'X-Page': '2' }],
    ]);
  });

  it('keeps a password out of the URL', () => {
    const page = Page.fromHtml('', URL);
    page.addTargetRequest('http://me:p%40ss@localhost/x');
    const [link] = page.getTargetRequests();
    expect([link.getUrl(), link.getHeaders()]).toEqual([
      'http://localhost/x',
      { Authorization: `Basic ${btoa('me:p@ss')}` },
    ]);
  });

  it('has an item for its fields and one for each addItem, and none once skipped', () => {
    const page = Page.fromHtml('<h1>Hi</h1>');
    expect(page.getItems()).toEqual([]);
    page.putField('title', page.getHtml().css('h1', 'text'));
    page.addItem({ n: 1, ['__proto__']: 'text' });
    expect(page.getItems().map((item) => JSON.stringify(item.getAll()))).toEqual([
      '{"title":"Hi"}',
      '{"n":1,"__proto__":"text"}',
    ]);
    expect(page.setSkip(true).getItems()).toEqual([]);
  });

  it('shares one tree between getHtml and $', () => {
    const page = Page.fromHtml('<p>a</p><p class="ad">b</p>');
    page.$('.ad').remove();
    expect(page.getHtml().css('p', 'text').all()).toEqual(['a']);
  });

  it('says what to pass when it is given a selection for a list of links', () => {
    const page = Page.fromHtml('<a href="/x">');
    expect(() => page.addTargetRequests(page.getHtml().links() as never)).toThrow('links().all()');
  });
});
