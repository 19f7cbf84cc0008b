import { spawnSync } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { AxiosDownloader, Request, StateError, Task } from 'silkline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Handler, redirectTo, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { crawl, quickSite } from './support.js';

test.each(['identity', 'gzip'])(
  'a file in %s is streamed to disk, past the page limit and through a redirect',
  async (coding) => {
    const bytes = randomBytes(3_000_000);
    const body = coding === 'gzip' ? gzipSync(bytes) : bytes;
    const { url } = await serve(({ path }) =>
      path === '/' ? redirectTo('/a.bin') : { headers: { 'content-encoding': coding }, body },
    );
    const dir = join(tempDir(), 'new', 'folder');
    const { pages } = await crawl(new Request(url).saveTo(dir), { site: quickSite().setMaxPageSize(1000) });
    const file = pages[0].getFile()!;
    expect(file).toMatchObject({ bytes: bytes.length, sha256: hash('sha256', bytes) });
    expect(readFileSync(file.path).equals(bytes)).toBe(true);
    expect([readdirSync(dir), pages[0].getBytes().length]).toEqual([[basename(file.path)], 0]);
  },
);

test.each<[string, object, string]>([
  ['/img/My%20Photo.JPG?w=1', {}, 'My-Photo-#.jpg'],
  ['/', { 'content-type': 'image/png' }, 'file-#.png'],
  ['/get.php', { 'content-type': 'application/pdf' }, 'get-#.pdf'],
  ['/..%2F..%2Fup.txt', {}, 'up-#.txt'],
  ['/.profile%00%0A%zz', { 'content-type': 'x/y' }, 'profile-zz-#'],
  ['/x', { 'content-disposition': 'attachment; filename="..\\..\\-rf a.tar.gz"' }, 'rf-a-#.tar.gz'],
  [
    '/x',
    { 'content-disposition': "attachment; filename=a.pdf; filename*=UTF-8''%E5%A0%B1%E5%91%8A.pdf" },
    '報告-#.pdf',
  ],
  [`/${'𠀀'.repeat(300)}.pdf`, {}, `${'𠀀'.repeat(50)}-#.pdf`],
])('gets a safe name (%#)', async (path, headers, name) => {
  const { url } = await serve(() => ({ headers, body: 'x' }));
  const dir = tempDir();
  const file = (await crawl(new Request(url + path).saveTo(dir))).pages[0].getFile()!;
  expect([dirname(file.path), basename(file.path).replace(/[\da-f]{16}/, '#')]).toEqual([dir, name]);
});

test('two URLs never share a file, and a second crawl adds none', async () => {
  const { url } = await serve(({ path }) => path);
  const dir = tempDir();
  const starts = ['/a/logo.png', '/b/logo.png'].map((path) => new Request(url + path).saveTo(dir));
  await crawl(starts, { threads: 2 });
  await crawl(starts);
  expect(
    readdirSync(dir)
      .map((name) => readFileSync(join(dir, name), 'utf8'))
      .sort(),
  ).toEqual(['/a/logo.png', '/b/logo.png']);
});

test.each<[string, Handler]>([
  ['HTTP_404', () => ({ status: 404, body: 'no' })],
  ['TOO_LARGE', (_, response) => void response.writeHead(200).write('x'.repeat(2000))],
  ['TIMEOUT', (_, response) => void response.writeHead(200).write('x')],
  ['CONNECTION_RESET', (_, response) => void response.writeHead(200).write('x', () => response.destroy())],
])('a download that ends in %s leaves nothing behind', async (code, handler) => {
  const { url } = await serve(handler);
  const dir = tempDir();
  const { codes } = await crawl(new Request(url).saveTo(dir), {
    site: quickSite().setMaxFileSize(1000).setTimeOut(400).setRetryTimes(1),
  });
  expect([codes, readdirSync(dir)]).toEqual([[code], []]);
});

test('a folder that cannot be made is named', async () => {
  const { url } = await serve(() => 'x');
  const taken = join(tempDir(), 'taken');
  writeFileSync(taken, '');
  const { errors } = await crawl(new Request(url).saveTo(taken));
  expect(errors).toMatchObject([{ code: 'SAVE_FAILED', message: expect.stringContaining(taken) }]);
});

test.each<[string, string, number, number]>([
  ['/a.tar.gz', 'as it is', 1, 1],
  ['/a.tgz', 'as it is', 1, 1],
  ['/a.tar.gz', 'compressed again', 2, 1],
  ['/a.tar', 'compressed', 1, 0],
])('%s, sent %s and labelled gzip, is saved as its name says', async (path, _, sent, saved) => {
  const layers = [randomBytes(200_000)];
  for (const n of [0, 1]) layers.push(gzipSync(layers[n]));
  const { url } = await serve(() => ({ headers: { 'content-encoding': 'gzip' }, body: layers[sent] }));
  const file = (await crawl(new Request(url + path).saveTo(tempDir()))).pages[0].getFile()!;
  expect(readFileSync(file.path).equals(layers[saved])).toBe(true);
});

test('a full disk is no failure of the page, and leaves nothing behind', async () => {
  const { url } = await serve(() => 'x');
  const dir = tempDir();
  const handle = await open(join(tempDir(), 'any'), 'w');
  const full = Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
  const spy = vi.spyOn(Object.getPrototypeOf(handle), 'appendFile').mockRejectedValue(full);
  onTestFinished(() => (spy.mockRestore(), handle.close()));
  const error = await new AxiosDownloader().download(new Request(url).saveTo(dir), new Task()).catch((error) => error);
  expect([error instanceof StateError, error.code, readdirSync(dir)]).toEqual([true, 'DISK_FULL', []]);
});

test("a dead process's half-written files are removed, but not a live one's, nor the user's", async () => {
  const { url } = await serve(() => 'x');
  const dir = tempDir();
  const partOf = (pid: number) => `.0123456789abcdef-${hash('sha256', hostname()).slice(0, 16)}-${pid}.part`;
  const kept = [partOf(process.ppid), 'video.part'];
  const stray = [partOf(spawnSync(process.execPath, ['-v']).pid), '.0123456789abcdef.part'];
  for (const name of [...kept, ...stray]) writeFileSync(join(dir, name), 'half');
  await crawl(new Request(url).saveTo(dir));
  expect(readdirSync(dir).filter((name) => name.endsWith('.part'))).toEqual(kept);
});
