import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'rolldown';
import { expect, test } from 'vitest';
import { redirectTo, serve } from './support/server.js';
import { tempDir } from './support/temp.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

const PROGRAM = `
  import { FileCacheQueueScheduler, JsonLinesPipeline, Spider } from 'silkline';
  const spider = Spider.create({
    process(page) {
      page.putField('css', page.getHtml().css('p', 'text').get());
      page.putField('cheerio', page.$('p').text());
      page.addTargetRequests(page.getHtml().links().all());
    },
  });
  if (process.argv[3]) spider.setScheduler(new FileCacheQueueScheduler('state'));
  spider.addUrl(process.argv[2]).addPipeline(new JsonLinesPipeline('rows.jsonl')).run().catch((error) => console.log(error.message));`;

test.each([
  ['esm', 'crawl.mjs'],
  ['cjs', 'crawl.cjs'],
] as const)('a program that is bundled as %s crawls where there is no node_modules', async (format, file) => {
  const [project, cwd] = [tempDir(), tempDir()];
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules/silkline'), 'junction');
  writeFileSync(join(project, 'main.mjs'), PROGRAM);
  const output = { file: join(cwd, file), format, codeSplitting: false };
  await build({ input: join(project, 'main.mjs'), platform: 'node', logLevel: 'silent', output });

  const { url, hits } = await serve(({ path, headers }) => {
    if (!headers.cookie) return redirectTo(path, 302, { 'set-cookie': 'k=1' });
    return path === '/' ? '<p>café</p><a href="/gone"></a>' : 404;
  });
  const run = (...args: string[]) => promisify(execFile)(process.execPath, [file, url, ...args], { cwd, env: {} });
  const { stdout, stderr } = await run();
  expect([stdout, readFileSync(join(cwd, 'rows.jsonl'), 'utf8')]).toEqual(['', '{"css":"café","cheerio":"café"}\n']);
  expect(stderr).toMatch(/warn.*\/gone/);
  expect(hits[0].headers['user-agent']).toContain(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version);
  expect((await run('stored')).stdout).toContain('npm install libsql');
});

test('a bundler sees each package that is loaded on first use, but for the native and optional ones', () => {
  const source = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(join(ROOT, 'src', file), 'utf8'))
    .join('\n');
  const namesIn = (call: RegExp) => new Set(Array.from(source.matchAll(call), ([, name]) => name));
  const seen = namesIn(/=> require\('(.+)'\)/g);
  const lazy = namesIn(/onFirstUse(?:<.*>)?\(\s*'(?!node:)(.+?)'/g);
  expect([...lazy].filter((name) => !seen.has(name)).sort()).toEqual(['libsql', 'oxc-transform', 'playwright-core']);
  expect([...seen].filter((name) => !lazy.has(name))).toEqual([]);
});
