import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type DemoSite, startDemoSite } from '../examples/demo-site.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const WORK = mkdtempSync(join(tmpdir(), 'silkline-package-'));
const CLONE = join(WORK, 'clone');
const INSTALL_TIME = 600_000;

/** Without the variables of the npm that runs the tests, which would point a nested one back at the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cafile))/.test(name)),
);
const run = async (cwd: string, program: string, ...args: string[]) =>
  (
    await promisify(execFile)(program, args, { cwd, env }).catch((error) =>
      expect.fail(`${error.message}\n${error.stdout}`),
    )
  ).stdout;

const CRAWL = `
  const processor = { process: (page) => (page.putField('url', page.getUrl()), page.addTargetRequests(page.getHtml().links().all())) };
  const output = new SqlPipeline({ url: 'sqlite:' + process.argv[3], table: 'pages' });
  Spider.create(processor).addUrl(process.argv[2]).addPipeline(output).run().then(() => {
    console.log(new Libsql(process.argv[3]).prepare('SELECT count(*) AS n FROM pages').get().n);
  });`;

const CONSUMER = `
  import { ExtractBy, OOSpider, Page, PageProcessor, Pipeline, ResultItems, Site, type Stats } from 'silkline';
  import { Container, createSpider, injectable } from 'silkline/di';
  @injectable()
  class Titles implements PageProcessor {
    process(page: Page): void {
      page.putField('title', page.$('title').text());
    }
  }
  class Printer implements Pipeline {
    process(item: ResultItems): void {
      console.log(item.get<string>('title').length);
    }
  }
  class Product {
    @ExtractBy('//h1/text()') name!: string;
  }
  const container = new Container();
  container.bind(PageProcessor).to(Titles);
  container.bind(Pipeline).toConstantValue(new Printer());
  export const stats: Stats = await (await createSpider(container)).thread(2).run();
  export const name: string | undefined = (await OOSpider.create(Site.me(), Product).get('http://localhost/'))?.name;
  // @ts-expect-error A thread count is a number.
  (await createSpider(container)).thread('2');`;

let site: DemoSite;
let tarball: { filename: string; files: { path: string }[] };

beforeAll(async () => {
  site = await startDemoSite();
  // A repository of the working tree as it stands, so that packing builds nothing under the other tests' feet.
  const files = (await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  const deleted = (await run(ROOT, 'git', 'ls-files', '-z', '--deleted')).split('\0');
  for (const file of files.filter((name) => !deleted.includes(name))) cpSync(join(ROOT, file), join(CLONE, file));
  await run(CLONE, 'git', 'init', '--quiet');
  await run(CLONE, 'git', 'add', '.');
  await run(
    CLONE,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@localhost',
    'commit',
    '--quiet',
    '-m',
    'Snapshot',
  );
  await run(CLONE, 'npm', 'ci', '--prefer-offline');
  [tarball] = JSON.parse(await run(CLONE, 'npm', 'pack', '--json', '--silent'));
}, INSTALL_TIME);

afterAll(() => {
  site.close();
  rmSync(WORK, { recursive: true, force: true });
});

it('packs only what users need', () => {
  const others = tarball.files.map(({ path }) => path).filter((path) => !/^dist\/.*\.(js|d\.ts)$/.test(path));
  expect(others.sort()).toEqual(['CHANGELOG.md', 'LICENSE', 'README.md', 'package.json']);
});

describe.each(['a tarball', 'a git URL'])('installed from %s', (source) => {
  const dir = join(WORK, source.replaceAll(' ', '-'));

  beforeAll(async () => {
    mkdirSync(dir);
    writeFileSync(join(dir, 'package.json'), '{}');
    const spec = source === 'a tarball' ? join(CLONE, tarball.filename) : `git+${pathToFileURL(CLONE).href}`;
    await run(dir, 'npm', 'install', '--prefer-offline', spec);
  }, INSTALL_TIME);

  it.each([
    ['import', 'crawl.mjs', "import { Spider, SqlPipeline } from 'silkline'; import Libsql from 'libsql';"],
    [
      'require',
      'crawl.cjs',
      "const { Spider, SqlPipeline } = require('silkline'), Libsql = require('libsql'); require('silkline/di');",
    ],
  ])('crawls into SQLite through %s', async (_, file, imports) => {
    writeFileSync(join(dir, file), imports + CRAWL);
    expect(await run(dir, process.execPath, file, `${site.url}/docs/`, `${file}.db`)).toMatch(/\b7\b/);
  });

  it('has its command', async () => {
    const rows = await run(dir, 'npx', '--no', 'silkline', 'crawl', `${site.url}/docs/`);
    expect(rows.trimEnd().split('\n')).toHaveLength(7);
  });

  it('can be linked to as a folder, which runs its prepare script where there is nothing to build', async () => {
    expect(await run(join(dir, 'node_modules/silkline'), 'npm', 'run', '--silent', 'prepare')).toBe('');
  });

  it('compiles in a strict TypeScript project', async () => {
    writeFileSync(join(dir, 'consumer.mts'), CONSUMER);
    const compilerOptions = {
      strict: true,
      module: 'nodenext',
      target: 'es2022',
      experimentalDecorators: true,
      noEmit: true,
    };
    writeFileSync(join(dir, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['consumer.mts'] }));
    expect(await run(dir, join(ROOT, 'node_modules/.bin/tsc'), '-p', '.')).toBe('');
  });

  it('brings no dependency that has an install script', () => {
    const { packages } = JSON.parse(readFileSync(join(dir, 'package-lock.json'), 'utf8'));
    expect(Object.keys(packages).length).toBeGreaterThan(20);
    expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);
  });
});
