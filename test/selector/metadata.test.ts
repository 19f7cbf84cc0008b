import { describe, expect, it } from 'vitest';
import { Html } from '../../src/index.js';

const read = (markup, url = 'https://www.loom.test/a/b') => new Html(markup, url).metadata();
const jsonLd = (value) => `<script type="application/ld+json">${JSON.stringify(value)}</script>`;

it('gives null for all that a page does not say', () => {
  const nothing = { title: null, author: null, published: null, description: null };
  for (const markup of [
    '',
    '<p>Founded on 3 May 1901, the mill made cloth for the whole valley and for its neighbours.',
  ]) {
    expect(read(markup)).toEqual({ ...nothing, language: null, canonical: null, image: null });
  }
});

it('reads the head', () => {
  expect(
    read(`<html lang=pt_BR><title>Silk | Loom</title><meta name=Description content=" On
      silk "><link rel="Canonical" href=../silk><meta property=og:image content=/silk.png><meta name=author content="By Ann Lee">
      <meta property=article:published_time content="2024-03-05T23:10:00.123-0500">`),
  ).toEqual({
    title: 'Silk',
    author: 'Ann Lee',
    published: '2024-03-05T23:10:00-05:00',
    description: 'On silk',
    language: 'pt-BR',
    canonical: 'https://www.loom.test/silk',
    image: 'https://www.loom.test/silk.png',
  });
});

it('reads a JSON-LD graph, and follows its references', () => {
  const graph = [
    { '@type': 'WebPage', datePublished: '2020-01-01' },
    {
      '@type': ['NewsArticle'],
      headline: 'Warp &amp; weft',
      author: [{ '@id': '#a' }, 'Bo'],
      datePublished: '2024-03-05',
    },
    { '@type': 'Person', '@id': '#a', name: 'Ann' },
  ];
  expect(read(jsonLd({ '@graph': graph }))).toMatchObject({
    title: 'Warp & weft',
    author: 'Ann, Bo',
    published: '2024-03-05',
  });
});

it('gives no URL that would run a script, and passes over values of the wrong type', () => {
  const odd = jsonLd({ '@type': 'Article', headline: 7, author: [null, {}], datePublished: [[]], image: { url: {} } });
  const found = read(`<link rel=canonical href="javascript:x()"><meta property=og:image content="data:,">${odd}`);
  expect(Object.values(found)).toEqual(Array(7).fill(null));
});

it.each([
  ['<title>Loom: a history - Weavers</title><h1>Loom: a history</h1>', 'Loom: a history'],
  ['<title>Loom | Silk - a guide</title>', 'Silk - a guide'],
  ['<title>Silk - a guide</title><h1>Silk - a guide</h1>', 'Silk - a guide'],
  ['<title>Silk prices – Weavers</title><h1>Weavers of the north</h1><h2>Silk prices</h2>', 'Silk prices'],
  ['<title>Silk prices</title><h1>Welcome, friend</h1>', 'Silk prices'],
  ['<title>Loom</title><h1>Silk<a class=headerlink href=#silk>¶</a></h1>', 'Silk'],
  ['<title>丝绸的历史_新闻网</title>', '丝绸的历史'],
  ['<title>Loom - All about weaving</title><h1>How silk is spun</h1>', 'How silk is spun'],
  ['<title>Silk prices | Markets | Loom</title>', 'Silk prices'],
  [
    '<title>View topic - Where to buy raw silk | Loom</title><h1>Weavers</h1><h3>Where to buy raw silk</h3>',
    'Where to buy raw silk',
  ],
  ['<title>Silk prices</title><h1><span>News</span> Silk prices</h1>', 'Silk prices'],
  ['<title>Silk prices</title><h1>Silk prices this year</h1>', 'Silk prices this year'],
  ['<title>Silk prices – Loom</title><h1>Silk prices – Loom</h1>', 'Silk prices'],
  ['<title>Weavers » Raw silk</title><h1><a href=/>Weavers</a></h1><h2>Raw silk</h2>', 'Raw silk'],
  ['<title>Raw silk - Loom</title><h1><a href=https://mill.test/>Raw silk</a></h1>', 'Raw silk'],
  [
    '<title>How we came to spin all of our own silk at home this year</title><h1>Silk</h1>',
    'How we came to spin all of our own silk at home this year',
  ],
  [
    '<title>Cheap cloth</title><meta property=article:published_time content=2024-03-05><h1>How silk is spun</h1>',
    'How silk is spun',
  ],
  ['<h1>Silk<button>Copy link</button><div hidden>Saved</div></h1>', 'Silk'],
  ['<h1><span>Markets</span><span>Silk is dear</span></h1>', 'Markets Silk is dear'],
  ['<h1>Sei&shy;den<wbr>preise</h1>', 'Seidenpreise'],
  ['<h1><ruby>絹<rt>きぬ</rt></ruby>の<ruby>歴史<rt>れきし</rt></ruby></h1>', '絹の歴史'],
  ['<title>丝绸之路的历史_文化频道_新闻网</title>', '丝绸之路的历史'],
  ['<title>丝绸涨价了！-新闻网</title>', '丝绸涨价了！'],
  ['<svg><title>Menu</title></svg>', null],
])('finds the title of %s', (markup, title) => {
  expect(read(markup).title).toBe(title);
});

describe('the date', () => {
  it.each([
    ['en', 'Posted on March 5th, 2024 by Ann'],
    ['en', 'Tue, 05 Mar 2024'],
    ['en', '3/5/2024'],
    ['en-GB', '05/03/2024'],
    ['de', '5. März 2024'],
    ['de', '05.03.2024'],
    ['es', '5 de marzo de 2024'],
    ['ru', '5 марта 2024'],
    ['ja', '2024年3月5日'],
    ['ar', '٥ مارس ٢٠٢٤'],
    ['xx-1-a', '5 March 2024'],
  ])('is read in %s from "%s"', (language, text) => {
    expect(read(`<html lang=${language}><h1>Silk</h1><div>${text}</div>`).published).toBe('2024-03-05');
  });

  it.each(['2024-02-30', '0001-01-01T00:00:00Z', '1970-01-01T00:00:00Z', '3 days ago'])('is not %s', (text) => {
    expect(read(`<meta property=article:published_time content="${text}">`).published).toBeNull();
  });

  it('is that of publication, not of a change, a comment or another post', () => {
    const others = `<div class=related-posts><time datetime=2021-01-01></time></div><ol class=comment-list><li><time datetime=2025-01-01></time></ol>`;
    expect(read(`<h1>Silk</h1>${others}`).published).toBeNull();
    expect(read(`<h1>Silk</h1><p>Updated 1 May 2024</p>${others}<p>Published 5 March 2024`).published).toBe(
      '2024-03-05',
    );
    expect(read('<h1>Silk</h1><p>This page was last edited on 4 May 2024.').published).toBeNull();
  });

  it.each([
    ['<p>5 March 2023', '2023-03-05'],
    ['<p>4 March 2024', '2024-03-05'],
    ['<p>5 March 2025', '2024-03-05'],
    ['<p>The mill shut for good on 5 March 2023.', '2024-03-05'],
    ['<p>Joined 5 March 2023', '2024-03-05'],
  ])('is the declared one, unless the byline shows an earlier one: %s', (byline, date) => {
    expect(read(`<meta name=date content=2024-03-05><h1>Silk</h1>${byline}`).published).toBe(date);
  });

  it('may be in the URL', () => {
    expect(read('<h1>Silk</h1>', 'https://loom.test/2024/03/05/silk').published).toBe('2024-03-05');
  });
});

it('finds a byline at the foot of a long post', () => {
  const foot =
    '<time class="entry-date published" datetime="2024-03-05T09:00:00+00:00">Today</time> By <a rel=author href=/ann>ann</a>';
  expect(read(`<h1>Silk</h1>${'<p>Text'.repeat(300)}<footer>${foot}</footer>`)).toMatchObject({
    author: 'ann',
    published: '2024-03-05T09:00:00+00:00',
  });
});

it.each([
  ['<div class=author><a href=/ann>Ann Lee</a><span>Senior editor</span></div>', 'Ann Lee'],
  ['<p>By <a href=/ann>Ann Lee</a> and <a href=/bo>Bo Wu</a> <span>7 min read</span>', 'Ann Lee, Bo Wu'],
  ['<div><p>Written by</p><p>Ann Lee</p></div>', 'Ann Lee'],
  ['<p class=byline>Posted on <time>Monday</time> by <a href=/author/ann>Ann Lee</a>', 'Ann Lee'],
  ['<p>بقلم: ليلى حسن', 'ليلى حسن'],
  ['<meta name=author content=Loom><p>By Ann Lee', 'Ann Lee'],
  ['<meta name=author content=Loom>', 'Loom'],
  ['<meta name=citation_author content="Lee, Ann"><meta name=citation_author content="Bo Wu">', 'Ann Lee, Bo Wu'],
  ['<meta name=twitter:label1 content="Written by"><meta name=twitter:data1 content="Ann Lee">', 'Ann Lee'],
  ['<meta name=twitter:label1 content=Price><meta name=twitter:data1 content=Free>', null],
  ['<p>Trusted by Leading Mills<p class=authorization>Card Payments', null],
])('finds the author of %s', (markup, author) => {
  expect(read(`<h1>Silk</h1>${markup}`).author).toBe(author);
});

it('takes no sentence or address for an author', () => {
  const markup =
    '<meta property=article:author content=https://social.test/ann><h1>Silk</h1><p>By signing up you agree';
  expect(read(markup).author).toBeNull();
});

it('reads JSON-LD in escaped CDATA, and a meta element with two properties', () => {
  const html = new Html(`<meta property="og:title twitter:title" content=T>
    <script type="application/ld+json">// <![CDATA[\n{"a":[1]}\n// ]]&gt;</script>`);
  expect([html.jsonLd(), html.openGraph()]).toEqual([[{ a: [1] }], { title: 'T' }]);
});
