import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SilklineError } from 'silkline';
import { expect, test } from 'vitest';
import { cli } from './support/cli.js';
import { pageOf, redirectTo, serve } from './support/server.js';
import { tempDir } from './support/temp.js';

const shown = (text: string) => new SilklineError('ANY', text).message;

test.each([
  ['redis:/:X@h', 'redis:/:***@h'],
  ['https://me:X@h/ and https://X@h/ and https://X:@h/', 'https://me:***@h/ and https://***@h/ and https://***@h/'],
  ['(from http://h/?a=1&api_key=X), so', '(from http://h/?a=1&api_key=***), so'],
  ['http://h/#access_token=X&a=1', 'http://h/#access_token=***&a=1'],
  ['http://h/in?next=%2Fp%3Ftoken%3DX%26a%3D1', 'http://h/in?next=%2Fp%3Ftoken%3D***%26a%3D1'],
  [`"host=h password='X Y' user=u"`, '"host=h password=*** user=u"'],
])('a message masks %s', (text, masked) => expect(shown(text)).toBe(masked));

test.each([
  'http://h:8080?to=a@b.test',
  'https://h/@ann?keyword=tea&author=me&pageToken=2',
  'postgres://ann@h/db',
  'write scheme://user:password@host:port',
])('a message leaves %s alone', (text) => expect(shown(text)).toBe(text));

test('masking ends on text that nearly matches a million times', () => {
  for (const piece of ['://a:', 'http://a', '?a', '?token', '%3Ftoken', ' password', ':', ')'])
    expect(shown(piece.repeat(1_000_000))).toHaveLength(piece.length * 1_000_000);
});

test('a token in a URL reaches the rows, but no log, summary, status or report', async () => {
  const { url } = await serve(({ path }) => {
    if (path === '/') return pageOf('home', ['/ok?token=SECRET', '/moved?token=SECRET']);
    if (path.startsWith('/ok')) return pageOf('ok', ['/bad?token=SECRET']);
    return path.startsWith('/moved') ? redirectTo(`/bad?next=${encodeURIComponent(path)}`) : 403;
  });
  const cwd = tempDir();
  const crawl = ['crawl', url, '--state', 's', '--fresh', '--log-level', 'debug'];
  for (const format of ['text', 'json']) {
    const { stdout, stderr } = await cli([...crawl, '--log-format', format], { cwd });
    expect(stdout).toContain('/ok?token=SECRET');
    expect(stderr).toContain('/bad?token=***');
    expect(stderr).not.toContain('SECRET');
  }
  await cli(['report', 's'], { cwd });
  for (const text of [
    (await cli(['status', 's'], { cwd })).stdout,
    (await cli(['status', 's', '--json'], { cwd })).stdout,
    readFileSync(join(cwd, 'report.html'), 'utf8'),
  ]) {
    expect(text).toContain('/bad?token=***');
    expect(text).not.toContain('SECRET');
  }
});
