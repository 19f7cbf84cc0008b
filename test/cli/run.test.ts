import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cli, expectRefusal, folderOf, jsonLines, rowsOf } from '../support/cli.js';
import { pageOf, serve } from '../support/server.js';
import { treePage } from '../support/sites.js';

const PROCESS = `process(page) {
  page.putField('title', page.getHtml().css('title', 'text').get());
  page.addTargetRequests(page.getHtml().links().all());
}`;

const serveTree = () => serve(({ path }) => treePage(path, 15));

/** Runs the first of the files. */
const run = (files: Record<string, string>, ...args: string[]) =>
  cli(['run', Object.keys(files)[0], ...args], { cwd: folderOf(files) });

describe('a lone file', () => {
  it.each<[string, Record<string, string>]>([
    [
      'TypeScript with types imported as values',
      {
        'a.ts': `import { Page, PageProcessor, Stats } from 'silkline';
        enum Field { Title = 'title' }
        export default class implements PageProcessor {
          stats?: Stats;
          constructor(private readonly field = Field.Title) {}
          process(page: Page): void { page.putField(this.field, page instanceof Page ? 'ok' : 'another copy'); }
        }`,
      },
    ],
    [
      'imports of its neighbours',
      {
        'a.ts': `import { o } from './o.js'; import { k } from './k'; import { title } from './lib';
        export default { process: (page: any) => page.putField(title, o + k) };`,
        'o.ts': `export const o: string = 'o';`,
        'k.ts': `export const k: string = 'k';`,
        'lib/index.ts': `export const title: string = 'title';`,
      },
    ],
    [
      'a module with decorator metadata, and an interface in a decorated signature',
      {
        'a.ts': `import 'reflect-metadata';
        import { ContainerModule, inject, injectable } from 'inversify';
        import { Page, PageProcessor } from 'silkline';
        import { Config, Words } from './parts.js';
        @injectable() class Processor {
          constructor(private words: Words, @inject('config') private config: Config) {}
          process(page: Page) { page.putField(this.config.field, this.words.ok); }
        }
        export default new ContainerModule(({ bind }) => {
          bind(Reflect.getMetadata('design:paramtypes', Processor)[0]).toSelf();
          bind('config').toConstantValue({ field: 'title' });
          bind(PageProcessor).to(Processor);
        });`,
        'parts.ts': `import { injectable } from 'silkline/di';
        export interface Config { field: string }
        @injectable() export class Words { ok = 'ok'; }`,
      },
    ],
    [
      'JavaScript with decorators',
      {
        'a.js': `import { injectable } from 'silkline/di';
        @injectable() class Processor { process(page) { page.putField('title', 'ok'); } }
        export default Processor;`,
      },
    ],
    [
      'CommonJS',
      {
        'a.js': `const { Page } = require('silkline'); const { ok } = require('./ok');
        module.exports = class { process(page) { page.putField('title', page instanceof Page && ok); } };`,
        'ok.ts': `export const ok: string = 'ok';`,
      },
    ],
    [
      'CommonJS that was compiled from a module',
      {
        'a.cjs': `exports.__esModule = true; exports.default = { process: (page) => page.putField('title', 'ok') };`,
      },
    ],
    [
      'CommonJS in TypeScript',
      {
        'a.cts': `import silkline = require('silkline');
        export = { process: (page: silkline.Page) => page.putField('title', page instanceof silkline.Page && 'ok') };`,
      },
    ],
    [
      'a module in a CommonJS package',
      {
        'a.ts': `export default async () => ({ process: (page: any) => page.putField('title', 'ok') });`,
        'package.json': '{ "type": "commonjs" }',
      },
    ],
    [
      'a file that leaves a timer running',
      {
        'a.mjs': `setInterval(() => {}, 1000); export default { process: (page) => page.putField('title', 'ok') };`,
      },
    ],
  ])('runs: %s', async (_, files) => {
    const { code, stdout, stderr } = await run(files, (await serve(() => '')).url);
    expect(stderr).toMatch(/^Finished: /);
    expect([code, stdout]).toEqual([0, '{"title":"ok"}\n']);
  });

  it('runs in worker threads', async () => {
    const cwd = folderOf({
      'a.ts': `import { isMainThread } from 'node:worker_threads';
        export default class { process(page: any): void { page.putField('isMainThread', isMainThread); } }`,
    });
    const { url } = await serve(() => '');
    expect(await rowsOf(['run', 'a.ts', url, '--workers', '1'], { cwd })).toEqual([{ isMainThread: false }]);
  });

  it.each<[Record<string, string>, number, RegExp]>([
    [{ 'a.ts': `const é = 'é';\nconst ü = ;` }, 1, /^error: a\.ts:2:11: Unexpected token/],
    [{ 'a.js': `import './b.js';`, 'b.js': '\n\nlet = = 1' }, 1, /^error: b\.js:3:7: /],
    [{ 'a.ts': `type A = 1;\n\nthrow new Error('no key');` }, 1, /^error: a\.ts:3:\d+: no key/],
    [{ 'a.ts': `import { Spidr } from 'silkline'; Spidr;` }, 1, /^error: a\.ts.*Spidr/],
    [{ 'a.ts': `import './gone.js';` }, 1, /^error: a\.ts: .*gone\.js/],
    [{ 'a.ts': 'export class A {}' }, 2, /^error: a\.ts: it has no default export/],
    [{ 'a.ts': 'export default class A { proces() {} }' }, 2, /^error: a\.ts: .*no process method/],
    [{ 'a.py': '' }, 2, /a\.py: a spider is a \.ts or \.js file/],
  ])('%j is refused in one line', async (files, code, message) => {
    expectRefusal(await run(files, (await serve(() => '')).url), code, message);
  });

  it('says why a processor that puts no field yields nothing', async () => {
    const { stderr } = await run({ 'a.js': 'export default { process() {} }' }, (await serve(() => '')).url);
    expect(stderr).toContain('No items: the processor put no field');
  });

  it('fails, and does not just end, when a processor waits for ever', async () => {
    const result = await run(
      { 'a.js': 'export default { process: () => new Promise(() => {}) }' },
      (await serve(() => '')).url,
    );
    expectRefusal(result, 1, /promise that nothing will settle/);
  });
});

describe('an exported Spider', () => {
  const spiderFile = (url: string, setUp: string) => ({
    'a.js': `import * as silkline from 'silkline';
      export default silkline.Spider.create({ ${PROCESS} }).addUrl('${url}/t0')${setUp};`,
  });
  const titles = ({ stdout }: { stdout: string }) =>
    jsonLines(stdout)
      .map(({ title }) => title)
      .join(' ');

  it.each([
    [[], '0 2 1'],
    [['--level-limit', '3'], '0 2 6 5 1 4 3'],
    [['--state', 'state'], '0 2 1'],
  ])('keeps the settings that %j does not name', async (flags, expected) => {
    const files = spiderFile(
      (await serveTree()).url,
      `.setScheduler(new silkline.QueueScheduler({ levelLimit: 2, order: 'lifo' }))`,
    );
    expect(titles(await run(files, ...flags))).toBe(expected);
  });

  it('keeps its own pipelines and state, and takes --fresh for that state', async () => {
    const site = await serveTree();
    const setUp = `.setScheduler(new silkline.FileCacheQueueScheduler('own')).addPipeline(new silkline.JsonLinesPipeline('own.jsonl'))`;
    const cwd = folderOf(spiderFile(site.url, setUp));
    expect(await rowsOf(['run', 'a.js'], { cwd })).toEqual([]);
    await rowsOf(['run', 'a.js', '--fresh', '--level-limit', '2'], { cwd });
    expect(jsonLines(readFileSync(join(cwd, 'own.jsonl'), 'utf8'))).toHaveLength(3);
    expect(site.paths()).toHaveLength(18);
  });

  it('keeps its own expectations beside those of the flags', async () => {
    const files = spiderFile((await serve(() => pageOf('a'))).url, '.setExpectations({ minItems: 5 })');
    const { code, stderr } = await run(files, '--min-fill', 'title=1');
    expect(stderr).toContain('at least 5 items');
    expect(code).toBe(3);
  });

  it.each([
    ['.setScheduler({ push() {}, poll() {} })', ['--level-limit', '2'], /--level-limit means nothing/],
    [
      '.setScheduler(new (class Mine extends silkline.QueueScheduler {})())',
      ['--state', 's'],
      /--state cannot replace.*Mine/,
    ],
    ['.setScheduler(new (class Mine extends silkline.QueueScheduler {})())', ['--fresh'], /--fresh/],
    ['.setDownloader({ download() {} })', ['--browser'], /--browser cannot change/],
    ['', ['--sitemap'], /--sitemap needs a file that exports a processor/],
  ])('with %s refuses %j', async (setUp, flags, message) => {
    expectRefusal(await run(spiderFile((await serveTree()).url, setUp), ...flags), 2, message);
  });
});
