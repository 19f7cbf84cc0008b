import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { cli, expectRefusal, jsonLines } from '../support/cli.js';
import { serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

describe('a mistake on the command line', () => {
  it.each([
    [['--level-limt', '2'], /unknown option '--level-limt' \(Did you mean --level-limit\?\)/],
    [['--max-depth', '2'], /Did you mean --level-limit/],
    [['--threads', '0'], /--threads.*at least 1/],
    [['--sleep', '1s'], /--sleep.*milliseconds/],
    [['--level-limit', '0'], /--level-limit 0 would fetch nothing/],
    [['--min-fill', 'price=90'], /price=0\.9/],
    [['--css', 'price=p', '--min-fill', 'prise=0.9'], /--min-fill: there is no field "prise"/],
    [['--fresh', '--recrawl'], /--fresh.*--recrawl/],
    [['example.com'], /did you mean "https:\/\/example.com"/],
    [['--css', 'a[rel=next]'], /a name and a selector/],
    [['--css', 'x=a[['], /--css x: /],
    [['--xpath', 'x=//a['], /--xpath x: /],
    [['--css', 'x=a', '--xpath', 'x=//a'], /two fields named "x"/],
    [['--follow', '('], /--follow: /],
    [['-o', 'out.xlsx'], /-o out\.xlsx: name a \.jsonl/],
    [['--table', 't'], /--table needs a database/],
    [['--wait-for', 'p'], /--wait-for needs --browser/],
    [['--charset', 'klingon', '--cache', 'cache'], /--charset: .*klingon/],
    [['--cache', 'cache', '--wait'], /--wait needs --redis/],
    [['--ca', 'missing.pem'], /--ca missing\.pem: /],
    [['--urls', 'missing.txt'], /--urls missing\.txt: /],
    [['--header', 'X-Key: 1', 'http://127.0.0.2:1/'], /several sites.*--domain/],
  ])('%j is one line, before any fetch or file', async (flags, message) => {
    const [site, cwd] = [await serve(() => ''), tempDir()];
    expectRefusal(await cli(['crawl', site.url, '--state', 'state', '-o', 'a.jsonl', ...flags], { cwd }), 2, message);
    expect([site.hits, readdirSync(cwd)]).toEqual([[], []]);
  });

  it.each([
    [['crawl'], /give a start URL/],
    [['crawl', '--state', 'typo'], /give a start URL/],
    [['crawl', '--fresh'], /--fresh needs --state or --redis/],
    [['crawl', '--redis', 'redis://127.0.0.1:1'], /--redis needs --name/],
    [['crwal'], /Did you mean crawl/],
    [['status'], /name one crawl/],
  ])('%j says what is missing', async (args, message) => {
    expectRefusal(await cli(args), 2, message);
  });

  it.each([
    ['-o', 'oracle://user:hun/ter2@127.0.0.1/db'],
    ['-o', 'host=h password=hunter2'],
    ['-o', 'host=h password=hunter2 dbname=shop.db'],
    ['-o', 'Server=h;Pwd=hunter2;'],
    ['-o', 'user:hunter2@host/shop.db'],
    ['-o', 'postgres:/user:hunter2@host'],
    ['-o', 'mongodb://host/shop?token=hunter2'],
    ['--outptu=postgres://user:hunter2@127.0.0.1/db'],
    ['--proxy', 'ftp://user:hunter2@127.0.0.1'],
    ['--header', 'Bearer hunter2'],
    ['user:hunter2@127.0.0.1'],
  ])('shows no password from %s', async (...flags) => {
    const { code, stderr } = await cli(['crawl', (await serve(() => '')).url, ...flags]);
    expect(code).toBe(2);
    expect(stderr).not.toContain('ter2');
  });

  it('is JSON too with --log-format json', async () => {
    const { stderr } = await cli(['crawl', '--nope', '--log-format=json']);
    expect(jsonLines(stderr)).toMatchObject([{ level: 'error', message: expect.stringContaining('--nope') }]);
  });
});

describe('--help', () => {
  it.each(['crawl', 'run', 'status', 'report', 'shell', 'init'])(
    'of %s has examples, and the manual has its flags',
    async (command) => {
      const { code, stdout } = await cli([command, '--help']);
      expect(code).toBe(0);
      expect(stdout).toContain(`Examples:\n  silkline ${command} `);
      const manual = readFileSync(new URL('../../docs/cli.md', import.meta.url), 'utf8');
      const flags = [...stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => flag);
      expect(flags.filter((flag) => !new RegExp(`${flag}[ \`]`).test(manual))).toEqual([]);
    },
  );
});
