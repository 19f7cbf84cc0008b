import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { createServer, type Socket } from 'node:net';
import { pipeline, type Writable } from 'node:stream';
import { brotliCompressSync, constants, createGzip, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { Request } from 'silkline';
import { describe, expect, test } from 'vitest';
import { listen } from '../support/proxy.js';
import { serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { crawl, quickSite } from './support.js';

const brotli = (bytes: Buffer) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
// Decoded at once, on the thread pool, and as it arrives.
const SIZES = {
  small: Buffer.from('<p>héllo</p>'.repeat(50)),
  medium: Buffer.from(randomBytes(40_000).toString('hex')),
  large: Buffer.from(randomBytes(400_000).toString('hex')),
};

function pour(stream: Writable): void {
  const chunk = Buffer.alloc(65_536, 'x');
  const write = () => !stream.destroyed && (stream.write(chunk) ? setImmediate(write) : stream.once('drain', write));
  write();
}

describe.each(Object.entries(SIZES))('a %s body', (_, plain) => {
  test.each<[string, (bytes: Buffer) => Buffer]>([
    ['gzip', gzipSync],
    ['X-GZIP', gzipSync],
    ['br', brotli],
    ['deflate', deflateSync],
    ['deflate', deflateRawSync],
    ['gzip, br', (bytes) => brotli(gzipSync(bytes))],
    ['deflate,gzip', (bytes) => gzipSync(deflateRawSync(bytes))],
    ['gzip', (bytes) => Buffer.concat([gzipSync(bytes.subarray(0, 9)), gzipSync(bytes.subarray(9))])],
    ['gzip', (bytes) => Buffer.concat([gzipSync(bytes), Buffer.from('\n<!-- cached -->')])],
    ['gzip', (bytes) => gzipSync(bytes).subarray(0, -8)],
    ['gzip', (bytes) => gzipSync(bytes).subarray(0, -3)],
    ['identity', (bytes) => bytes],
    ['UTF-8', (bytes) => bytes],
  ])('is decoded from %s (%#)', async (coding, encode) => {
    const { url } = await serve(() => ({ headers: { 'content-encoding': coding }, body: encode(plain) }));
    const { text, codes } = await crawl(url);
    expect(codes).toEqual([]);
    expect(text === plain.toString()).toBe(true);
  });

  test.each<[string, string, Buffer]>([
    ['cut short', 'gzip', gzipSync(plain).subarray(0, -30)],
    ['not what it says', 'gzip', plain],
    ['cut in its second part', 'gzip', Buffer.concat([gzipSync(plain), gzipSync(plain).subarray(0, 20)])],
    ['damaged', 'gzip', Buffer.concat([gzipSync(plain).subarray(0, -8), Buffer.alloc(8)])],
    ['cut short in brotli', 'br', brotli(plain).subarray(0, -9)],
    ['wrapped too often', 'gzip,'.repeat(6), [1, 2, 3, 4, 5, 6].reduce((bytes) => gzipSync(bytes), plain)],
  ])('that is %s fails', async (_name, coding, body) => {
    const { url } = await serve(() => ({ headers: { 'content-encoding': coding }, body }));
    expect((await crawl(url)).codes).toEqual(['BAD_ENCODING']);
  });

  test.each(['identity', 'gzip'])('in %s may be as large as the limit, and no larger', async (coding) => {
    const { url } = await serve(() => ({
      headers: { 'content-encoding': coding },
      body: coding === 'gzip' ? gzipSync(plain) : plain,
    }));
    expect((await crawl(url, { site: quickSite().setMaxPageSize(plain.length) })).codes).toEqual([]);
    expect((await crawl(url, { site: quickSite().setMaxPageSize(plain.length - 1) })).codes).toEqual(['TOO_LARGE']);
  });
});

test.each([200, 204, 304])('an empty %i that is labelled gzip is no error', async (status) => {
  const { url } = await serve(() => ({ status, headers: { 'content-encoding': 'gzip' } }));
  expect((await crawl(url, { site: quickSite().setAcceptStatCode([status]) })).text).toBe('');
});

test('the answer to HEAD may speak of any length', async () => {
  const { url } = await serve(() => ({ headers: { 'content-length': 2 ** 31 } }));
  expect((await crawl(new Request(url).setMethod('HEAD'))).text).toBe('');
});

test.each<[string, (response: ServerResponse) => unknown]>([
  ['an endless body', (response) => pour(response.writeHead(200))],
  [
    'an endless gzip',
    (response) =>
      pour(
        ((gzip) => (pipeline(gzip, response.writeHead(200, { 'content-encoding': 'gzip' }), () => {}), gzip))(
          createGzip(),
        ),
      ),
  ],
  [
    'a small gzip of 40 MB',
    (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(40e6))),
  ],
  [
    'a 2 GB video, before its body',
    (response) => response.writeHead(200, { 'content-length': 2 ** 31 }).flushHeaders(),
  ],
])('%s is refused with a reason, and not retried', async (_, answer) => {
  const server = await serve(({ path }, response) => (path === '/big' ? void answer(response) : 'fine'));
  const { errors, paths } = await crawl([`${server.url}/big`, `${server.url}/ok`]);
  expect(errors.map(({ message }) => message)).toEqual([
    `${server.url}/big: the body is larger than 33554432 bytes; site.setMaxPageSize raises the limit`,
  ]);
  expect([paths, server.paths()]).toEqual([['/ok'], ['/big', '/ok']]);
});

test.each<[string, string, string | undefined]>([
  ['ends with the connection', 'HTTP/1.0 200 OK\r\n\r\nold', undefined],
  [
    'follows early hints',
    'HTTP/1.1 103 Early Hints\r\nlink: </a>\r\n\r\nHTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nold',
    undefined,
  ],
  ['ends its lines with LF alone', 'HTTP/1.1 200 OK\ncontent-length: 3\n\nold', undefined],
  ['has a folded header', 'HTTP/1.1 200 OK\r\na: 1\r\n 2\r\ncontent-length: 3\r\n\r\nold', undefined],
  [
    'has a control character in a cookie',
    'HTTP/1.1 200 OK\r\nset-cookie: a=\x01b\r\ncontent-length: 3\r\n\r\nold',
    undefined,
  ],
  [
    'is chunked sloppily',
    'HTTP/1.1 200 OK\r\ncontent-length: 3\r\ntransfer-encoding: chunked\r\n\r\n3 \r\nold\r\n0\r\n\r\n',
    undefined,
  ],
  ['has 100 KB of headers', `HTTP/1.1 200 OK\r\nx: ${'y'.repeat(100_000)}\r\ncontent-length: 3\r\n\r\nold`, undefined],
  ['has 1 MB of headers', `HTTP/1.1 200 OK\r\nx: ${'y'.repeat(1_000_000)}\r\n\r\n`, 'TOO_LARGE'],
  ['is shorter than it says', 'HTTP/1.1 200 OK\r\ncontent-length: 30\r\n\r\nold', 'CONNECTION_RESET'],
  [
    'is shorter than it says, and last',
    'HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 30\r\n\r\nold',
    'CONNECTION_RESET',
  ],
  ['lacks its last chunk', 'HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n3\r\nold\r\n', 'CONNECTION_RESET'],
  ['states its length twice', 'HTTP/1.1 200 OK\r\nContent-Length: 3\r\ncontent-length: 3, 3\r\n\r\nold', undefined],
  ['states two lengths', 'HTTP/1.1 200 OK\r\ncontent-length: 3\r\ncontent-length: 2\r\n\r\nold', 'BAD_RESPONSE'],
  ['states a length that is no number', 'HTTP/1.1 200 OK\r\ncontent-length: abc\r\n\r\nold', undefined],
  ['is longer than it says', 'HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nolder', undefined],
  [
    'is chunked, and states a wrong length',
    'HTTP/1.1 200 OK\r\ncontent-length: 9\r\ntransfer-encoding: chunked\r\n\r\n3\r\nold\r\n0\r\n\r\n',
    undefined,
  ],
  ['has a header line with no colon', 'HTTP/1.1 200 OK\r\ncontent-length: 3\r\noops\r\n\r\nold', undefined],
  ['has spaces in and after header names', 'HTTP/1.1 200 OK\r\na b: 1\r\ncontent-length : 3\r\n\r\nold', undefined],
  ['has a sloppy status line', '\r\nhttp/1.1  200\r\ncontent-length: 3\r\n\r\nold', undefined],
  [
    'follows an unasked 100 Continue',
    'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nold',
    undefined,
  ],
  ['has a broken chunk', 'HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\nxyz\r\nold\r\n', 'BAD_RESPONSE'],
  ['is not HTTP', 'SSH-2.0-OpenSSH\r\n', 'BAD_RESPONSE'],
])('an answer that %s', async (_, raw, code) => {
  const port = await listen(createServer((socket) => socket.once('data', () => socket.end(raw))));
  const urls = ['a', 'b'].map((path) => `http://127.0.0.1:${port}/${path}`);
  const { text, codes } = await crawl(urls, { site: quickSite().setObeyRobots(false) });
  expect([text, codes]).toEqual(code ? [undefined, [code, code]] : ['old', []]);
});

test('a gzip with no trailer is read as robots.txt and as a file too', async () => {
  const rules = 'User-agent: *\nDisallow: /private\n';
  const gzip = gzipSync(rules);
  // With a file name, as the gzip command writes it.
  const body = Buffer.concat([gzip.subarray(0, 10).fill(8, 3, 4), Buffer.from('a.txt\0'), gzip.subarray(10, -8)]);
  const { url } = await serve(() => ({ headers: { 'content-encoding': 'gzip' }, body }), { robots: true });
  const { pages, codes } = await crawl([new Request(`${url}/a.txt`).saveTo(tempDir()), `${url}/private`]);
  expect([codes, pages.map((page) => page.getFile()?.bytes)]).toEqual([[], [rules.length]]);
});

test('a sloppy head may come a byte at a time', async () => {
  const raw =
    'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\noops\r\ncontent-length: 3\r\ncontent-length: 3\r\n\r\nold';
  const drip = async (socket: Socket) => {
    for (const byte of raw) await new Promise((resolve) => socket.write(byte, () => setTimeout(resolve, 1)));
  };
  const port = await listen(createServer({ noDelay: true }, (socket) => socket.on('data', () => void drip(socket))));
  const { text, stats } = await crawl(`http://127.0.0.1:${port}/`);
  expect([text, stats.retries]).toEqual(['old', 0]);
});

describe('charsets', () => {
  const BIG5 = Buffer.from('a4a4a4e5', 'hex');
  const SHIFT_JIS = Buffer.from('93fa967b', 'hex');
  const after = (head: string, bytes: Buffer) => Buffer.concat([Buffer.from(head), bytes]);

  test.each<[string, string, Buffer, string, string?]>([
    ['GBK labelled gb2312', '; charset=gb2312', Buffer.from('f37786aa', 'hex'), '體啰'],
    ['Big5 in a meta tag', '', after('<meta charset=big5>', BIG5), '中文'],
    [
      'Shift_JIS in http-equiv',
      '',
      after('<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">', SHIFT_JIS),
      '日本',
    ],
    ['unlabelled, with setCharset', '', SHIFT_JIS, '日本', 'shift_jis'],
    ['a UTF-8 BOM under windows-1251', '; charset=windows-1251', Buffer.from('\ufeffпривет'), 'привет'],
    ['unlabelled UTF-8', '', Buffer.from('naïve 體'), 'naïve 體'],
    ['UTF-16 with a BOM', '', Buffer.from('\ufeffé體', 'utf16le'), 'é體'],
    ['windows-1252 labelled iso-8859-1', ';Charset="ISO-8859-1"', Buffer.from('809394', 'hex'), '€“”'],
    ['an unknown label', '; charset=nonsense', Buffer.from('é'), 'é'],
  ])('%s', async (_, label, body, expected, charset) => {
    const { url } = await serve(() => ({ headers: { 'content-type': `text/html${label}` }, body }));
    const { text } = await crawl(url, { site: charset ? quickSite().setCharset(charset) : quickSite() });
    expect(text.replace(/<.*>/, '')).toBe(expected);
  });
});

test('links are requested as a browser would request them, and a bad one costs only itself', async () => {
  const links = [
    'a b.html',
    '\n  /trimmed\n',
    '/in\tner\n',
    'http://[bad',
    'http://',
    'mailto:a@b.c',
    '\\back',
    '/é?q=é',
    '/100%',
    '/{x}|^',
  ];
  const server = await serve(({ path }) =>
    path === '/' ? `<base href="sub/">${links.map((link) => `<a href="${link}"></a>`).join('')}` : '',
  );
  expect((await crawl(server.url)).codes).toEqual([]);
  const expected = [
    '/',
    '/sub/a%20b.html',
    '/trimmed',
    '/inner',
    '/back',
    '/%C3%A9?q=%C3%A9',
    '/100%',
    new URL('http://a/{x}|^').pathname,
  ];
  expect(server.paths()).toEqual(expected);
});
