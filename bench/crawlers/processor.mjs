import { Site } from 'silkline';

const FIELDS = {
  css: (html) => ({
    title: html.css('title:not(svg title)', 'allText'),
    heading: html.css('h1, h2', 'allText'),
    lead: html.css('p', 'allText'),
  }),
  xpath: (html) => ({
    title: html.xpath('//title/allText()'),
    heading: html.xpath('//*[self::h1 or self::h2]/allText()'),
    lead: html.xpath('//p/allText()'),
  }),
  regex: (html) => ({
    title: html.regex('<title>(.*?)</title>'),
    heading: html.regex('<h[12][^>]*>(.*?)</h[12]>'),
    lead: html.regex('<p(?: [^>]*)?>(.*?)</p>'),
  }),
  cheerio: (_, { $ }) => ({
    title: $('title').first().text(),
    heading: $('h1, h2').first().text(),
    lead: $('p').first().text(),
  }),
};

/** The benchmark's job as a user would write it, with each kind of selector. */
export default class BenchProcessor {
  constructor(kind = process.env.BENCH_SELECTORS ?? 'css') {
    this.fields = FIELDS[kind];
  }

  getSite() {
    return Site.me().setStayOnSite(true);
  }

  process(page) {
    const html = page.getHtml();
    page.addItem({ url: page.getUrl(), ...this.fields(html, page) });
    page.addTargetRequests(html.linkTargets().filter((link) => link.endsWith('.html')));
  }
}
