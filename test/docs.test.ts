import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startDemoSite } from '../examples/demo-site.js';
import { hasChromium } from './support/chromium.js';
import { freshDatabase, hasDatabase } from './support/databases.js';
import { httpProxy } from './support/proxy.js';
import { hasRedis, startRedis } from './support/redis.js';
import { tempDir } from './support/temp.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

/** Pages whose sections a reader may take one at a time, so each must run alone. */
const COLLECTIONS = ['docs/recipes.md', 'docs/extending.md'];

const demoSite = {
  isPresent: () => true,
  async start() {
    const site = await startDemoSite();
    onTestFinished(() => site.close());
    return site.url;
  },
};
const proxy = { isPresent: () => true, start: async () => (await httpProxy()).url };

/** What the docs name, and what stands in for it. */
const STAND_INS: Record<string, { isPresent: () => boolean; start: () => Promise<string> }> = {
  'https://example.com': demoSite,
  'http://127.0.0.1:7455': demoSite,
  'http://proxy-a.test:3128': proxy,
  'http://proxy-b.test:3128': proxy,
  'redis://localhost:6379': {
    isPresent: hasRedis,
    async start() {
      const redis = await startRedis();
      onTestFinished(() => redis.stop());
      return redis.url;
    },
  },
  'postgres://localhost/shop': {
    isPresent: () => hasDatabase('postgres'),
    start: async () => (await freshDatabase('postgres')).url,
  },
  'mysql://localhost/shop': {
    isPresent: () => hasDatabase('mysql'),
    start: async () => (await freshDatabase('mysql')).url,
  },
};

function blocksOf(markdown: string) {
  return [...markdown.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
}

/** Blocks that install, test or time the package are covered by package.test.ts and by this very run. */
function examplesOf(markdown: string) {
  return blocksOf(markdown).filter(
    ({ language, code }) => language === 'ts' || (language === 'sh' && !/^(npm|git) /m.test(code)),
  );
}

async function run(command: string, cwd: string): Promise<string> {
  const PATH = [join(cwd, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
  const child = spawn('bash', ['-eo', 'pipefail', '-c', command], {
    cwd,
    env: { ...process.env, PATH, TMPDIR: tempDir() },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 100_000,
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  expect(code, `${command}\n${stderr}`).toBe(0);
  return stdout;
}

/** A folder in which the package is installed. */
function project(): string {
  const dir = tempDir();
  mkdirSync(join(dir, 'node_modules/.bin'), { recursive: true });
  symlinkSync(ROOT, join(dir, 'node_modules/silkline'));
  for (const name of ['axios', 'zod']) symlinkSync(join(ROOT, 'node_modules', name), join(dir, 'node_modules', name));
  writeFileSync(join(dir, 'node_modules/.bin/silkline'), `#!/bin/sh\nexec node "${ROOT}dist/cli/main.js" "$@"\n`, {
    mode: 0o755,
  });
  // The real npx would run the same file, more slowly.
  writeFileSync(join(dir, 'node_modules/.bin/npx'), '#!/bin/sh\nexec "$@"\n', { mode: 0o755 });
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  return dir;
}

/** Runs the examples in order, in one folder. A comment that starts with `=>` is a line that its example must print. */
function itRuns(title: string, examples: { language: string; code: string }[]) {
  if (examples.length === 0) return;
  const all = examples.map(({ code }) => code).join('');
  const commands = examples.flatMap(({ language, code }) => (language === 'sh' ? code.split(/\s+/) : []));
  const standIns = Object.entries(STAND_INS).filter(([name]) => all.includes(name));
  const hasBrowser = !/--browser|BrowserDownloader|'browser'/.test(all) || hasChromium();

  it.runIf(hasBrowser && standIns.every(([, { isPresent }]) => isPresent()))(
    title,
    async () => {
      const dir = project();
      const urls = new Map<string, string>();
      for (const [name, { start }] of standIns) urls.set(name, await start());
      for (const [index, example] of examples.entries()) {
        const code = [...urls].reduce((source, [name, url]) => source.replaceAll(name, url), example.code);
        expect(code, 'an example must not reach the network').not.toMatch(
          /(?:addUrl\('|silkline \w+ )https?:\/\/(?!127\.0\.0\.1)/,
        );
        const expected = [...code.matchAll(/(?:\/\/|#) => (.*)$/gm)].map(([, line]) => line);
        let command = code;
        if (example.language === 'ts') {
          const file = /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `example-${index}.ts`;
          writeFileSync(join(dir, file), code);
          // The page itself shows how this one is run.
          if (commands.includes(file) && expected.length === 0) continue;
          const isSpider = code.includes('export default') && file.startsWith('example-');
          command = isSpider
            ? `silkline run ${file} ${urls.get('https://example.com') ?? ''}`
            : `node --import silkline/register ${file}`;
        }
        const printed = (await run(command, dir)).split('\n');
        for (const line of expected) expect(printed, code).toContain(line);
      }
    },
    300_000,
  );
}

describe.each(PAGES)('%s', (page) => {
  const blocks = blocksOf(read(page));
  if (COLLECTIONS.includes(page)) {
    for (const section of read(page).split(/^## /m)) itRuns(section.split('\n')[0], examplesOf(section));
  } else itRuns('has examples that run as shown', examplesOf(read(page)));

  it('fences code only as ts or sh, and names only scripts and files that exist', () => {
    expect(
      blocks.map(({ language }) => language).filter((language) => !['ts', 'sh', 'text'].includes(language)),
    ).toEqual([]);
    const scripts = [...read(page).matchAll(/npm run (\w+)/g)].map(([, script]) => script);
    expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(scripts));
    const links = [
      ...read(page)
        .replace(/^```.*?^```$|`[^`\n]*`/gms, '')
        .matchAll(/\]\((?!https?:|#)([^)#]+)/g),
    ].map(([, link]) => link);
    expect(links.filter((link) => !existsSync(join(ROOT, dirname(page), link)))).toEqual([]);
  });
});

describe('the examples that the docs quote', () => {
  it('npm start crawls the bundled site into SQLite', async () => {
    const printed = await run('npm start', ROOT);
    expect(printed).toContain("'Silk scarf'");
    expect(printed).toContain('10 pages within 3 levels');
  });

  itRuns(
    "the tutorial's last program runs into PostgreSQL too",
    examplesOf(read('docs/tutorial.md').replace('sqlite:shop.db', 'postgres://localhost/shop')).filter(({ code }) =>
      /^\/\/ shop\.ts|bargains\.ts/.test(code),
    ),
  );

  it('a level limit written by hand stops at the third level', async () => {
    expect(await run('npm run --silent example examples/depth-scheduler.ts', ROOT)).toBe(
      '1 Care guide\n2 Washing\n2 Storing\n3 Washing by hand\n3 Washing by machine\n3 Moths\n',
    );
  });

  it('the depth page shows what its example prints', async () => {
    const printed = await run('npm run --silent example examples/depth-orders.ts', ROOT);
    expect(blocksOf(read('docs/depth.md')).map(({ code }) => code)).toContain(printed);
  });
});
