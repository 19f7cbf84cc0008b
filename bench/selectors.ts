// Times the selector layer on the Python and PostgreSQL manuals and on large generated pages.
import { readdirSync, readFileSync } from 'node:fs';
import { DOMParser } from '@xmldom/xmldom';
import { load } from 'cheerio';
import { Html } from 'silkline';
import xpath from 'xpath';

const PYTHON = '/usr/share/doc/python3.11/html';
const POSTGRESQL = '/usr/share/doc/postgresql-doc-15/html';

/** The least of several runs, in milliseconds. */
function time(runs: number, job: () => unknown): number {
  let least = Infinity;
  for (let i = 0; i < runs; i++) {
    const start = performance.now();
    job();
    least = Math.min(least, performance.now() - start);
  }
  return least;
}

function manuals(): void {
  const pages = [PYTHON, POSTGRESQL].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.html'))
      .map((file) => ({ url: `http://localhost${folder}/${file}`, text: readFileSync(`${folder}/${file}`, 'utf8') })),
  );
  const jobs: Record<string, (html: Html) => unknown> = {
    'parse only': (html) => html.match(),
    'parse, links, 3 CSS fields': (html) => [
      html.links().all(),
      ['title', 'h1', 'div.body p'].map((selector) => html.css(selector, 'allText').get()),
    ],
    'parse, links, 3 XPath fields': (html) => [
      html.links().all(),
      ['//title', '//h1', "//div[@class='body']//p"].map((path) => html.xpath(`${path}/allText()`).get()),
    ],
  };
  const report = (name: string, ms: number): void =>
    console.log(`  ${name}: ${((ms * 1000) / pages.length).toFixed(0)} us`);
  console.log(`The manuals, ${pages.length} pages, a page:`);
  for (const [name, job] of Object.entries(jobs)) {
    report(
      name,
      time(3, () => pages.forEach(({ text, url }) => job(new Html(text, url)))),
    );
  }
  report(
    'cheerio.load only',
    time(1, () => pages.forEach(({ text }) => load(text))),
  );
}

function againstXpathPackage(): void {
  const html = new Html(readFileSync(`${PYTHON}/library/os.html`, 'utf8'));
  const xml = html
    .getCheerio()
    .xml()
    .replace(/ xmlns="[^"]*"/g, '');
  const document = new DOMParser({ onError: () => {} }).parseFromString(xml, 'text/xml');
  const ours = (): unknown[] => html.xpath('//a/@href').all();
  const theirs = (): unknown[] => xpath.select('//a/@href', document as never) as unknown[];
  const [fast, slow] = [time(20, ours), time(3, theirs)];
  console.log(`//a/@href on library/os.html (${ours().length} results; the xpath package finds ${theirs().length}):`);
  console.log(`  ${fast.toFixed(2)} ms against ${slow.toFixed(1)} ms: ${(slow / fast).toFixed(0)}x`);
}

function growth(): void {
  const tables = [10_000, 100_000].map((rows) => new Html(`<table>${'<tr><td>1<td>2'.repeat(rows)}</table>`));
  const css = ['tr:nth-child(2n)', 'tr:nth-of-type(odd)', '.none ~ tr', 'tr + tr', 'tr:has(td)', 'td:eq(1)'];
  const paths = ['//tr[last()]', '//tr/following-sibling::tr[1]', '//tr/preceding::td[1]', '(//td | //tr)'];
  const jobs: [string, (html: Html) => unknown][] = [
    ...css.map((text): [string, (html: Html) => unknown] => [text, (html) => html.css(text).nodes()]),
    ...paths.map((text): [string, (html: Html) => unknown] => [text, (html) => html.xpath(text).nodes()]),
    [
      'a step for each row',
      (html) =>
        html
          .css('tr')
          .nodes()
          .map((row) => row.xpath('//td[1]/text()').get()),
    ],
  ];
  console.log('A table of 10,000 rows, then 100,000:');
  for (const [name, job] of jobs) {
    console.log(`  ${name}: ${tables.map((html) => `${time(2, () => job(html)).toFixed(1)} ms`).join(', ')}`);
  }
}

manuals();
againstXpathPackage();
growth();
