import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startDemoSite } from '../examples/demo-site.js';
import { freshDatabase, hasDatabase } from './support/databases.js';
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

/** What the docs name, and what stands in for it. */
const STAND_INS: Record<string, { isPresent: () => boolean; start: () => Promise<string> }> = {
  'https://example.com': {
    isPresent: () => true,
    async start() {
      const site = await startDemoSite();
      onTestFinished(() => site.close());
      return site.url;
    },
  },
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

function blocksOf(page: string) {
  return [...read(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
}

async function run(command: string, cwd: string): Promise<string> {
  const PATH = [join(cwd, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
  const child = spawn('bash', ['-eo', 'pipefail', '-c', command], {
    cwd,
    env: { ...process.env, PATH, TMPDIR: tempDir() },
    stdio: ['ignore', 'pipe', 'pipe'],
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
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  return dir;
}

describe.each(PAGES)('%s', (page) => {
  const blocks = blocksOf(page);
  // Blocks that install, test or time the package are covered by package.test.ts and by this very run.
  const runnable = blocks.filter(
    ({ language, code }) => language === 'ts' || (language === 'sh' && !/^(npm|git) /m.test(code)),
  );
  const standIns = Object.entries(STAND_INS).filter(([name]) => runnable.some(({ code }) => code.includes(name)));

  if (runnable.length > 0)
    it.runIf(standIns.every(([, { isPresent }]) => isPresent()))(
      'has examples that run as shown',
      async () => {
        const dir = project();
        const urls = new Map<string, string>();
        for (const [name, { start }] of standIns) urls.set(name, await start());
        for (const [index, block] of runnable.entries()) {
          const code = [...urls].reduce((source, [name, url]) => source.replaceAll(name, url), block.code);
          expect(code, 'an example must not reach the network').not.toMatch(
            /(?:addUrl\('|silkline \w+ )https?:\/\/(?!127\.0\.0\.1)/,
          );
          if (block.language === 'sh') {
            await run(code, dir);
            continue;
          }
          const file = /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `example-${index}.ts`;
          writeFileSync(join(dir, file), code);
          const isSpider = code.includes('export default') && file.startsWith('example-');
          const start = isSpider
            ? `silkline run ${file} ${urls.get('https://example.com') ?? ''}`
            : `node --import silkline/register ${file}`;
          const printed = (await run(start, dir)).split('\n');
          for (const [, expected] of code.matchAll(/\/\/ => (.*)$/gm)) expect(printed, code).toContain(expected);
        }
      },
      300_000,
    );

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

  it('the depth page shows what its example prints', async () => {
    const printed = await run('npm run --silent example examples/depth-orders.ts', ROOT);
    expect(blocksOf('docs/depth.md').map(({ code }) => code)).toContain(printed);
  });
});
