import { describe, expect, it, vi } from 'vitest';
import { cli, expectRefusal, folderOf, startCli } from '../support/cli.js';
import { serve } from '../support/server.js';

const PAGE = '<title>T</title><ul><li><a href="/a">One <b>1</b></a><li><a href="/b">Two\x1b[2J</a></ul>';

describe('silkline shell', () => {
  it.each([
    ['--css', 'li', 'One 1\nTwo\\u001b[2J\n'],
    ['--css', 'a@href', '/a\n/b\n'],
    ['--xpath', '//li[1]', 'One 1\n'],
    ['--xpath', '//a/@href', '/a\n/b\n'],
  ])('prints every match of %s %s', async (flag, selector, stdout) => {
    const { url } = await serve(() => PAGE);
    expect(await cli(['shell', url, flag, selector])).toEqual({ code: 0, stdout, stderr: '' });
  });

  it('reads a saved file, and exits 1 when nothing matches', async () => {
    const cwd = folderOf({ 'feed.xml': '<rss><link>here</link></rss>' });
    expect((await cli(['shell', 'feed.xml', '--css', 'link'], { cwd })).stdout).toBe('here\n');
    expect(await cli(['shell', 'feed.xml', '--css', 'h1'], { cwd })).toEqual({
      code: 1,
      stdout: '',
      stderr: 'Nothing matches h1\n',
    });
  });

  it.each([404, 503])('opens a page with the status %i, and says so', async (status) => {
    const site = await serve(() => ({ status, body: PAGE }));
    const stderr = `The server answered ${status}.\n`;
    expect(await cli(['shell', site.url, '--css', 'title'])).toEqual({ code: 0, stdout: 'T\n', stderr });
    expect(site.paths()).toEqual(['/']);
  });

  it('says why it has no page', async () => {
    const site = await serve(({ path }) => (path === '/robots.txt' ? 'User-agent: *\nDisallow: /no' : 404), {
      robots: true,
    });
    expectRefusal(await cli(['shell', site.url, '--css', '[[']), 2, /--css: /);
    expect(site.hits).toEqual([]);
    expectRefusal(await cli(['shell', `${site.url}/no`]), 1, /robots/);
    expectRefusal(await cli(['shell', 'saved.html']), 2, /no file "saved\.html"/);
  });

  it('answers in a REPL, survives a bad selector, and opens another page', async () => {
    const { url } = await serve(({ path }) => (path === '/' ? PAGE : '{"n":[4,5]}'));
    const { child, output, ended } = startCli(['shell', url]);
    const ask = (line: string, answer: string) => {
      child.stdin.write(`${line}\n`);
      return vi.waitFor(() => expect(output.stdout).toContain(answer), { timeout: 60_000, interval: 20 });
    };
    await ask(`css('a@href')`, `[ '/a', '/b' ]`);
    await ask(`html.css('[[')`, 'SelectorError');
    await ask(`html.links().regex(/.*b$/)`, `[ '${url}/b' ]`);
    await ask(`$('b')`, `[ '<b>1</b>' ]`);
    await ask(`await open('${url}/api'); json.jsonPath('$.n[*]')`, `[ '4', '5' ]`);
    child.stdin.end();
    expect((await ended).code).toBe(0);
  });
});
