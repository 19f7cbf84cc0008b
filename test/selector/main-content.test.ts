import { describe, expect, it } from 'vitest';
import { Html } from '../../src/index.js';

const STORY = 'The mill opened early that year, and the weavers who came from the valley found work at its looms.';
const links = (names) => names.map((name, i) => `<li><a href="/${i}">${name}</a></li>`).join('');
const page = (body, after = '') => `<title>The mill | Loom</title>
  <header><a href="/">Loom</a><nav><ul>${links(['Home', 'About', 'Shop', 'Contact'])}</ul></nav></header>
  <main><article><h1>The mill</h1>${body}</article>${after}</main>
  <aside><h2>Archive</h2><ul>${links(['May', 'June'])}</ul></aside><footer><p>© Loom. All rights reserved.</p></footer>`;
const paragraphs = (count) =>
  Array.from({ length: count }, (_, i) => `<p>${STORY} It had ${i + 2} floors.</p>`).join('');
const contentOf = (markup) => new Html(markup, 'http://a.test/').mainContent();
const linesOf = (markup) => new Html(markup).smartContent().get()?.split('\n');

it('is a selection, and leaves the page whole', () => {
  const html = new Html(page(`${paragraphs(2)}<p>${STORY} See <a href="silk">silk</a>.</p>`), 'http://a.test/');
  const before = html.css('body').get();
  const content = html.mainContent();
  expect(content.links().all()).toEqual(['http://a.test/silk']);
  expect(content.css('h1', 'text').all()).toEqual(['The mill']);
  expect(content.xpath('//p').all()).toHaveLength(3);
  expect(content.markdown().get()).toMatch(/^# The mill\n\n[^]*\[silk\]\(http:\/\/a.test\/silk\)\.$/);
  expect(html.getCheerio()('body').prop('outerHTML')).toBe(before);
});

it('sees the changes made through cheerio before it, and none after', () => {
  const html = new Html(page(paragraphs(3)));
  html.getCheerio()('h1').text('The old mill');
  const content = html.mainContent();
  html.getCheerio()('h1').attr('id', 'late').text('Gone');
  expect(content.css('h1').get()).toBe('<h1>The old mill</h1>');
});

it('keeps tables, lists, code and figures whole', () => {
  const parts = [
    '<table><tbody><tr><th>Page</th><th>Year</th></tr><tr><td><a href="/a">Silk</a></td><td></td></tr><tr><td><a href="/b">Wool</a></td><td>1801</td></tr></tbody></table>',
    '<ul><li>one<ul><li><a href="/c">two</a></li></ul></li><li>three</li></ul>',
    '<pre><code>def f():\n    <span>return</span> 1\n</code></pre>',
    '<figure><img src="/m.png" alt="Mill"><figcaption>The mill in 1901</figcaption></figure>',
    '<div class="thumb right"><img src="/l.png" alt="Loom"><div class="caption">A loom of 1850</div></div>',
    '<p><img src="/wheel.png" alt="Wheel"></p>',
    '<blockquote><p>Quite so.</p></blockquote>',
  ];
  const markup = contentOf(
    page(parts.map((part, i) => `<h2>Part ${i}</h2>${paragraphs(1)}${part}`).join('') + paragraphs(1)),
  ).get();
  for (const [i, part] of parts.entries()) {
    expect(markup).toContain(part);
    expect(markup).toContain(`<h2>Part ${i}</h2>`);
  }
});

it('keeps a section whose id sounds like boilerplate', () => {
  const section = (id) => `<section id="${id}"><h2>${id}</h2>${paragraphs(2)}</section>`;
  const ids = ['usage', 'related-functions', 'file-menu', 'cookies'];
  expect(
    contentOf(page(paragraphs(2) + ids.map(section).join('')))
      .css('h2', 'text')
      .all(),
  ).toEqual(ids);
});

it('leaves out the boilerplate inside the content', () => {
  const body = `${paragraphs(2)}<h2>Looms<span class="mw-editsection">[<a href="/edit">edit</a>]</span><a href="#looms">¶</a></h2>
    ${paragraphs(2)}<div class="share"><a href="/s">Share</a> <a href="/t">Tweet</a></div><p hidden>${STORY} Hidden.</p>
    <script>track()</script><pre>make<button>Copy</button></pre>${paragraphs(1)}`;
  const content = contentOf(page(body));
  expect(content.css('h2, pre').allText().all()).toEqual(['Looms', 'make']);
  expect(content.get()).not.toMatch(/Share|Hidden|track|Home|Archive|rights/);
});

it('leaves out the comments on an article, and keeps the posts of a discussion', () => {
  const posts = (name) =>
    ['Ann', 'Bo', 'Cy']
      .map(
        (user) =>
          `<div class="${name}"><b class="user">${user}</b><div class="${name}-body"><p>I think, says ${user}, that the looms were loud, but my aunt liked the work there.</p></div></div>`,
      )
      .join('');
  const form = '<form><h3>Leave a reply</h3><label>Name</label><input><button>Post</button></form>';
  const article = page(paragraphs(4), `<div id="comments"><h2>3 comments</h2>${posts('comment')}${form}</div>`);
  expect(contentOf(article).get()).not.toMatch(/aunt|reply/);
  expect(
    contentOf(page(`<div class="thread">${posts('message')}</div>`, form))
      .css('p')
      .all(),
  ).toHaveLength(3);
});

it('keeps a discussion that calls itself an article, if it opens with a post', () => {
  const post = (user) =>
    `<li class="comment"><a href="/u">${user}</a><div class="content">${paragraphs(3).replaceAll('mill', user)}</div></li>`;
  const head = '<title>The mill</title><meta property="og:type" content="article">';
  const text = linesOf(
    `${head}<main><h1>The mill</h1><ul>${['Ann', 'Bo', 'Cy'].map(post).join('')}</ul></main>`,
  ).join();
  for (const user of ['Ann', 'Bo', 'Cy']) expect(text).toContain(`The ${user} opened`);
});

it('leaves out the stories that follow an article', () => {
  const teaser = (name) =>
    `<article><h2><a href="/${name}">${name}</a></h2><p>${STORY.replace('mill', name)}</p></article>`;
  const markup = `<meta property="og:type" content="article">${page(paragraphs(5), ['dock', 'forge'].map(teaser).join(''))}`;
  expect(linesOf(markup)).toHaveLength(6);
});

it("keeps a manual's sidebars and repeated remarks", () => {
  const remark = '<div class="deprecated"><p>Deprecated since the second edition: use the new loom instead.</p></div>';
  const sidebar =
    '<div class="sidebar"><p class="title">Culture</p><div class="para">Weavers sang at work.</div></div>';
  const text = (n) => `<div class="para">${STORY} It had ${n} floors.</div>`;
  const lines = linesOf(page(`<div class="section">${text(1)}${remark}${text(2)}${sidebar}${text(3)}${remark}</div>`));
  expect(lines).toContain('Weavers sang at work.');
  expect(lines.filter((line) => line.startsWith('Deprecated'))).toHaveLength(2);
});

it('reads a menu that has swallowed the page, or is all of it', () => {
  const menu = `<ul>${links(['Home', 'About'])}</ul>`;
  expect(linesOf(`<title>The mill</title><p>Welcome.</p><nav>${menu}<h2>The mill</h2>${paragraphs(4)}`)).toContain(
    `${STORY} It had 5 floors.`,
  );
  expect(linesOf(`<nav>${menu}</nav>`)).toContain('Home');
});

it.each([
  [
    'Chinese',
    '那一年工厂很早就开工了，从山谷来的织工们都在这里找到了工作。他们每天织布，直到天黑才回家。',
    ['首页', '新闻', '关于我们'],
  ],
  [
    'Japanese',
    'その年、工場は早くから動き出し、谷から来た織り手たちはそこで仕事を見つけた。彼らは日が暮れるまで布を織った。',
    ['ホーム', 'ニュース', '会社概要'],
  ],
  [
    'Arabic',
    'افتتح المصنع مبكرا في ذلك العام، ووجد النساجون القادمون من الوادي عملا على أنواله. وكانوا ينسجون حتى المساء.',
    ['الرئيسية', 'أخبار', 'من نحن'],
  ],
])('finds the text of a page in %s that has no telling markup', (_, text, menu) => {
  const lines = [1, 2, 3].map((n) => `${n} ${text}`);
  const frame = `<div><ul>${links([...menu, ...menu])}</ul></div>`;
  expect(linesOf(`${frame}<div>${lines.map((line) => `<p>${line}</p>`).join('')}</div>${frame}`)).toEqual(lines);
});

describe('a small page', () => {
  it.each([
    ['Hello', ['Hello']],
    ['<h1>Hello</h1><p>Short text.', ['Hello', 'Short text.']],
    ['<h1>Index of /</h1><ul><li><a href=a>a.txt</a><li><a href=b>b.txt</a></ul>', ['Index of /', 'a.txt', 'b.txt']],
    [
      '<div id=menu><a href=/>Home</a></div><h2>Contact</h2><p>Phone 123<div class=footer>Copyright</div>',
      ['Contact', 'Phone 123'],
    ],
    ['<nav><a href=/>Home</a></nav><main><h1>Tea</h1><p>$4</main><footer>Legal</footer>', ['Tea', '$4']],
    ['<p>Hi<noscript>Please turn on JavaScript.</noscript>', ['Hi']],
  ])('%s', (markup, lines) => {
    expect(linesOf(markup)).toEqual(lines);
  });

  it.each(['', '<title>t</title>', '<script>x</script> <img src=a>'])('has none if it has no text: %s', (markup) => {
    expect([contentOf(markup).get(), new Html(markup).smartContent().get()]).toEqual([null, null]);
  });
});

it('reads a page whose text is all in <noscript>, or all hidden until a script shows it', () => {
  expect(linesOf(`<body><div id=app>Loading</div><noscript>${paragraphs(5)}</noscript>`)).toHaveLength(5);
  expect(linesOf(`<body><div hidden>${paragraphs(5)}</div>`)).toHaveLength(5);
});

it('reads an article that is only in JSON-LD, as text or as markup', () => {
  const shell = (articleBody, body = '<div id=app>Loading</div>') =>
    `<script type="application/ld+json">${JSON.stringify({ '@type': 'NewsArticle', headline: 'The mill', articleBody })}</script>${body}`;
  const lines = [`${STORY} 1 <b> 2.`, `${STORY} Two.`, `${STORY} Three.`];
  expect(linesOf(shell(lines.join('\n\n')))).toEqual(['The mill', ...lines]);
  expect(linesOf(shell(paragraphs(4)))).toHaveLength(5);
  expect(linesOf(shell(lines.join('\n'), page(paragraphs(3)))).join()).not.toContain('Three');
});

it('keeps a table of contents that is most of its page, but not a menu', () => {
  const chapters = Array.from({ length: 30 }, (_, i) => `Weaving, part ${i + 1}`);
  const list = `<ul>${links(chapters)}</ul>`;
  expect(linesOf(page(`<p>${STORY}</p><div class=toc>${list}</div>`))).toEqual(['The mill', STORY, ...chapters]);
  expect(linesOf(page(`<p>${STORY}</p>`, `<nav>${list}</nav>`))).toEqual(['The mill', STORY]);
});

it('refuses a page that has too many nodes to judge, and still gives its metadata', () => {
  const html = new Html(`<title>Many</title>${'<p>a'.repeat(200_001)}`, 'http://a.test/');
  expect(() => html.mainContent()).toThrow(
    expect.objectContaining({ code: 'TOO_LARGE', message: expect.stringContaining('http://a.test/') }),
  );
  expect(html.metadata().title).toBe('Many');
});
