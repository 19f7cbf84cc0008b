import { Html } from 'silkline';
import { describe, expect, it } from 'vitest';

const markdownOf = (markup: string) => new Html(markup, 'http://a.test/').markdown().get();
const writes = (cases: string[][]) =>
  it.each(cases)('writes %s', (markup, markdown) => expect(markdownOf(markup)).toBe(markdown));

describe('text', () => {
  writes([
    [
      '<title>t</title><h1>A</h1><p><a href=b>c</a> &lt;i><script>x</script><template>y</template>',
      '# A\n\n[c](http://a.test/b) \\<i>',
    ],
    ['snake_case, 2 * 3 &lt; 7, C:\\dir, R&amp;D, #1, -5', 'snake_case, 2 * 3 < 7, C:\\dir, R&D, #1, -5'],
    ['<p>1<span>.</span> a<br>- b<br><br># c', '1\\. a  \n\\- b\n\n\\# c'],
    ['<b> a </b><b>b</b> <i>c</i> un<i>real</i> <b><i>d</i></b><b></b>', '**a b** _c_ un*real* **_d_**'],
    ['<b>注意：</b>小心', '**注意**：小心'],
    ['<b>a<p>b</p></b>', '**a**\n\n**b**'],
    ['10<sup>3</sup> H<sub>2</sub>O <del>$9</del><ins>$7</ins>', '10<sup>3</sup> H<sub>2</sub>O ~~$9~~<ins>$7</ins>'],
    ['<code>a `b` <a href=c>c</a></code>', '`` a `b` `` [`c`](http://a.test/c)'],
    ['<math alttext="x^2"><mi>x</mi></math> <math><msup><mi>y</mi><mn>2</mn></msup></math>', '$`x^2`$ y<sup>2</sup>'],
  ]);
});

describe('links and images', () => {
  writes([
    ['<a href="javascript:x()">j</a> <a href=" JaVa\tscript:x">k</a> <a href="data:text/html,x">l</a>', 'j k l'],
    ['<a href=/>http://a.test/</a> <a href="/a_(b)">c</a><a href=/e></a>', '<http://a.test/> [c](http://a.test/a_(b))'],
    ['<a href=/><h2>A</h2><p>b</p></a>', '## [A](http://a.test/)\n\n[b](http://a.test/)'],
    ['<img src="data:image/gif;base64,R0" data-src="/tea.jpg" alt=Tea>', '![Tea](http://a.test/tea.jpg)'],
    ['<img srcset="/w_1,h_1.jpg 100w, /w_9,h_9.jpg 900w,/b.jpg 300w">', '![](http://a.test/w_9,h_9.jpg)'],
    ['<img src="data:,"><noscript><img src=a.png></noscript>', '![](http://a.test/a.png)'],
    ['<img src="data:," alt=Tea><img src=p.gif width=1 height=1>', ''],
    ['<img src=blank.gif data-lazy=true x-lazy-src=a.png>', '![](http://a.test/a.png)'],
  ]);

  it('lets no script through on a page with no URL', () => {
    const html = new Html('<a href="java\nscript://[">a</a> <a href="&amp;#106;avascript:x">b</a>');
    expect(html.markdown().get()).toBe('a [b](\\&#106;avascript:x)');
  });
});

describe('blocks', () => {
  writes([
    ['<h2>A<a class=headerlink href=#a>¶</a></h2><h2><a href=#b>B</a> <a href=#b>#</a></h2>', '## A\n\n## B'],
    ['<h2><b>A</b><br>b<span class=mw-editsection>[<a href=/e>edit</a>]</span></h2>', '## A b'],
    ['<div><h2>A</h2><span class=mw-editsection>[<a href=/e>edit</a>]</span></div>', '## A'],
    ['<ul><li>a<ol><li>b<li value=7>c</ol><li>d</li><ul><li>e</ul></ul>', '- a\n  1. b\n  7. c\n- d\n  - e'],
    ['<ol start=9><li><p>a<p>b<li><pre>c\n\nd</pre></ol>', '9. a\n\n   b\n\n10. ```\n    c\n\n    d\n    ```'],
    ['<ul><li><input type=checkbox disabled checked> a<li><input type=checkbox disabled>b</ul>', '- [x] a\n- [ ] b'],
    ['<blockquote><p>a<blockquote>b</blockquote></blockquote><hr>c', '> a\n>\n> > b\n\n---\n\nc'],
    ['<dl><dt>A<dd>b<dt class="sig py">f(<em>*x</em>)<dd>c</dl>', '**A**\n\nb\n\n**`f(*x)`**\n\nc'],
    ['<div class="admonition note"><p class=admonition-title>Note<p>a</div>', '> **Note**\n>\n> a'],
    ['a<sup><a href=#fn:x>[3]</a></sup><ol><li id=fn:x><p>b <a href=#r>↩</a><p>c</ol>', 'a[^1]\n\n[^1]: b\n\n    c'],
    ['a<sup><a href=#fn1>1</a></sup>', 'a<sup>[1](http://a.test/#fn1)</sup>'],
  ]);
});

describe('code', () => {
  writes([
    ['<pre><b>a</b> *\n  b</pre>', '```\na *\n  b\n```'],
    ['<pre><code><span class=line>a</span><span class=line>b</span>\n<span class=line>c', '```\na\nb\nc\n```'],
    ['<pre><div><div class=ln>1</div><div>a</div></div>', '```\na\n```'],
    ['<pre><code>cd app<br>make', '```\ncd app\nmake\n```'],
    ['<pre><button>Copy</button><div><span class=lineno>1</span>a</div><div>```</div></pre>', '````\na\n```\n````'],
    ['<pre><code class="hljs language-C++">a', '```c++\na\n```'],
    ['<div class="mw-highlight mw-highlight-lang-python"><pre>a', '```python\na\n```'],
    ['<div class="highlight-python3 notranslate"><div class=highlight><pre>a', '```python\na\n```'],
    ['<pre data-lang="a`b">a', '```\na\n```'],
    ['<table><tr><td class=linenos><pre>1</pre><td><pre>a</pre></table>', '```\na\n```'],
  ]);
});

describe('tables', () => {
  writes([
    ['<table><tr><th>k<tr><td>1|2</table>', '| k |\n| --- |\n| 1\\|2 |'],
    [
      '<table><caption>C<tr><td>a<td>b<tr><td><a href=/>c</a><td><p>d<p>e',
      'C\n\n| a | b |\n| --- | --- |\n| [c](http://a.test/) | d<br>e |',
    ],
    [
      '<table><tr><th>a<th>b<tr><td rowspan=2>1<td>2<tr><td>3<tr><td colspan=999>4',
      '| a | b |\n| --- | --- |\n| 1 | 2 |\n| 1 | 3 |\n| 4 |  |',
    ],
    [
      '<table><tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d<tr><td>1<td>2<td>3',
      '| a | b c | b d |\n| --- | --- | --- |\n| 1 | 2 | 3 |',
    ],
    ['<table><tr><th colspan=2>T<tr><th>a<td>1', 'T\n\n|  |  |\n| --- | --- |\n| a | 1 |'],
    ['<table><tr><td><h1>A</h1><td>b<tr><td>c<td>d', '# A\n\nb\n\nc\n\nd'],
    ['<table role=presentation><tr><th>a<th>b<tr><td>c<td>d', 'a\n\nb\n\nc\n\nd'],
    ['<table><tr><td><table><tr><th>a<th>b<tr><td>1<td>2</table></table>', '| a | b |\n| --- | --- |\n| 1 | 2 |'],
  ]);
});

// Quadratic work on these inputs takes far longer than the test time-out.
describe('large input', () => {
  it.each([
    ['quotations', '<blockquote>a'.repeat(40_000)],
    ['lists', '<ul><li>a'.repeat(20_000)],
    ['styles', '<sup>a<br><br>'.repeat(40_000)],
    ['layout tables', '<table><tr><td>a'.repeat(10_000)],
    ['tables of data', '<table><tr><th>a<th>b<tr><td>'.repeat(10_000)],
    ['captions', '<table><tr><th>a<th>b</tr><caption>'.repeat(10_000)],
    ['spans', `<table>${'<tr><td colspan=1000 rowspan=0>a'.repeat(20_000)}`],
    ['emphasis', '<b>.</b>a<i>a</i>'.repeat(100_000)],
    ['references', '<sup><a href=#n>1</a></sup>'.repeat(100_000)],
    [
      'runs of marks',
      ['#', '-', '&amp;', '@', '`', ' ', '1', '('].map((mark) => `<h2>${mark.repeat(300_000)}x #</h2>`).join(''),
    ],
  ])('takes linear time and room for %s', (_, markup) => {
    expect(markdownOf(markup)!.length).toBeLessThan(markup.length * 20);
  });

  it.each([
    ['link', `<a href=${'x'.repeat(100_000)}>${'<p>a</p>'.repeat(10_000)}`],
    ['cell', `<table><tr><th>a<th>b<tr><td rowspan=0>${'x'.repeat(100_000)}${'<tr><td>a'.repeat(10_000)}`],
  ])('is refused if it repeats a long %s without end', (_, markup) => {
    expect(() => markdownOf(markup)).toThrow(expect.objectContaining({ code: 'TOO_LARGE' }));
  });
});
