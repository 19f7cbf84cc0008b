import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { expect, test } from 'vitest';
import { charsetOf, decode } from '../../src/core/web/charset.js';

const GBK = '<meta charset="gb2312">';
const FRENCH = 'Le Café £5 est près de la gare, où les élèves déjeunent après la leçon de français.';
const CHINESE = '我們的網站提供最新的新聞與天氣資訊，歡迎大家在這裡閱讀並且分享自己的意見。';
const JAPANESE = 'このサイトでは、毎日のニュースと天気についての情報をお届けしています。';
const SCRIPT = `<script>${'function add(a, b) { return a + b; }\n'.repeat(3000)}</script>`;

const encode = (text: string, charset: string) =>
  charset === 'latin1' ? Buffer.from(text, charset) : createMultibyteEncoder(charset)(text);

test.each([
  ['latin1', FRENCH],
  ['big5', CHINESE],
  ['shift_jis', JAPANESE],
  ['euc-jp', JAPANESE],
])('an unlabelled page in %s is read, even behind a long script', (charset, text) => {
  for (const page of [`<p>${text}</p>`, `<title>News</title>${SCRIPT}<p>${text}</p>`]) {
    const bytes = encode(page, charset);
    expect(decode(bytes, charsetOf(bytes, 'text/html')).slice(-text.length - 4, -4)).toBe(text);
  }
});

test('a default charset, or one stray byte in UTF-8, leaves no room for a guess', () => {
  expect(charsetOf(encode(FRENCH, 'latin1'), 'text/html', undefined, 'utf-8')).toBe('UTF-8');
  expect(charsetOf(Buffer.concat([Buffer.from(FRENCH.repeat(2)), Buffer.from([0xe9, 0x20])]), 'text/html')).toBe(
    'UTF-8',
  );
});

test.each([
  ['in a script', 'text/html', `<script>document.write('${GBK}')</script>`, 'UTF-8'],
  [
    'in a comment, a title or a text area',
    'text/html',
    `<!-- > ${GBK} --><title>${GBK}</title><textarea>${GBK}`,
    'UTF-8',
  ],
  ['in an attribute', 'text/html', `<link title='> ${GBK}'>`, 'UTF-8'],
  ['far down the body', 'text/html', `<p>${'word '.repeat(300)}${GBK}`, 'UTF-8'],
  ['in a feed', 'application/rss+xml', `<?xml version="1.0"?><rss><![CDATA[<p>${GBK}]]></rss>`, 'UTF-8'],
  ['in an unlabelled feed', '', `<?xml version="1.0"?><rss><![CDATA[<p>${GBK}]]></rss>`, 'UTF-8'],
  ['in a feed that names its own', 'text/xml', `<?xml version="1.0" encoding="big5"?><rss>${GBK}</rss>`, 'Big5'],
  ['in plain text', 'text/plain', GBK, 'UTF-8'],
  ['after a script that quotes another', 'text/html', `<SCRIPT>'<meta charset=big5>'</SCRIPT>${GBK}`, 'GBK'],
  ['late in the head', 'text/html', `<html><head><style>${'a{} '.repeat(9000)}</style>${GBK}`, 'GBK'],
  ['early in the body', '', `<body><p>${GBK}`, 'GBK'],
])('a meta tag %s', (_, type, page, charset) => {
  expect(charsetOf(Buffer.from(`${page} é`), type)).toBe(charset);
});
