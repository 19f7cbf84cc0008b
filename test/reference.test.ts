import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { readPublicApi } from './support/public-api.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const DOCS = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const NOT_REFERENCE = /^(tutorial|recipes|extending|porting-\w+|performance|architecture)\.md$/;

/** A name that only an example uses is not described. */
const proseOf = (path: string) => readFileSync(join(ROOT, path), 'utf8').replace(/^```.*?^```$/gms, '');
const codeIn = (prose: string) => [...prose.matchAll(/(`+)(.+?)\1/g)].map(([, , code]) => code).join('\n');
const flagsIn = (text: string) => new Set(text.match(/(?<![\w-])--?[a-z][a-z-]*/g));

describe('the public API', () => {
  let api: ReturnType<typeof readPublicApi>;
  beforeAll(() => void (api = readPublicApi()), 60_000);

  it('has every export named in the reference', () => {
    const pages = DOCS.filter((name) => !NOT_REFERENCE.test(name));
    const named = new Set(pages.flatMap((name) => codeIn(proseOf(`docs/${name}`)).match(/\w+/g) ?? []));
    expect(api.exported).toEqual(expect.arrayContaining(['Spider', 'Stats', 'createSpider']));
    expect(api.exported.filter((name) => !named.has(name))).toEqual([]);
  });

  it('has a doc comment on every export and public member', () => {
    expect(api.uncommented).toEqual([]);
  });
});

describe('docs/cli.md', () => {
  const flagsByCommand = new Map<string, Set<string>>();
  const sections = proseOf('docs/cli.md').split(/^## /m);

  beforeAll(async () => {
    const help = async (...args: string[]) =>
      (await promisify(execFile)(process.execPath, [join(ROOT, 'dist/cli/main.js'), ...args, '--help'])).stdout;
    const commands = (await help())
      .split('Commands:')[1]
      .split('\n\n')[0]
      .match(/(?<=^ {2})(?!help )\w+/gm)!;
    for (const command of commands) {
      const terms = (await help(command)).match(/(?<=^ {2})(?:-\w, )?--[a-z-]+/gm)!;
      flagsByCommand.set(command, flagsIn(terms.filter((term) => term !== '-h, --help').join(' ')));
    }
  }, 60_000);

  it("has each command's flags under a heading that names the command", () => {
    expect(flagsByCommand.get('crawl')).toContain('--level-limit');
    const missing = [...flagsByCommand].flatMap(([command, flags]) => {
      const own = sections.filter((section) => section.split('\n')[0].split(/\W+/).includes(command));
      if (own.length === 0) return [command];
      const named = flagsIn(codeIn(own.join('\n')));
      return [...flags].filter((flag) => !named.has(flag)).map((flag) => `${command} ${flag}`);
    });
    expect(missing).toEqual([]);
  });

  it('names no flag that is gone', () => {
    const known = new Set(['--help', '--version', ...[...flagsByCommand.values()].flatMap((flags) => [...flags])]);
    const named = flagsIn(codeIn(sections.join('\n')).replace(/^node .*/gm, ''));
    expect([...named].filter((flag) => !known.has(flag))).toEqual([]);
  });
});

it('links only to headings that exist', () => {
  const anchorsOf = (path: string) =>
    [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = ['README.md', 'CHANGELOG.md', ...DOCS.map((name) => `docs/${name}`)].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\(((?:[\w./-]+\.md)?)#([^)]+)\)/g)]
      .filter(([, file, anchor]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor))
      .map(([, file, anchor]) => `${page}: ${file}#${anchor}`),
  );
  expect(broken).toEqual([]);
});
