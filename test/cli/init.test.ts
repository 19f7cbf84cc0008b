import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CLI, cli, expectRefusal, folderOf, startProgram } from '../support/cli.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

const ROOT = resolve(CLI, '../../..');
const manifestIn = (dir: string) => JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));

describe('silkline init', () => {
  it('writes a project whose test, type check and crawl run as they are', async () => {
    const parent = tempDir();
    expect((await cli(['init', 'My Shop'], { cwd: parent })).stderr).toContain("cd 'My Shop'");
    const cwd = join(parent, 'My Shop');
    // What npm install would do, without the network.
    const { name, dependencies } = manifestIn(cwd);
    mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
    symlinkSync(resolve(cwd, dependencies.silkline.replace('file:', '')), join(cwd, 'node_modules/silkline'));
    for (const path of ['@types', '.bin/tsc'])
      symlinkSync(join(ROOT, 'node_modules', path), join(cwd, 'node_modules', path));
    writeFileSync(join(cwd, 'node_modules/.bin/silkline'), `#!/bin/sh\nexec node '${CLI}' "$@"`, { mode: 0o755 });
    const npm = (...args: string[]) => startProgram('npm', args, { cwd }).ended;

    expect(name).toBe('my-shop');
    expect(await npm('test')).toMatchObject({ code: 0, stdout: expect.stringContaining('pass 1') });
    expect(await npm('run', '--silent', 'check')).toMatchObject({ code: 0, stdout: '' });
    const site = await serve(() => pageOf('A title', ['/next']));
    expect(await npm('start', '--', site.url)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('2 pages, 2 items'),
    });
    expect(readFileSync(join(cwd, 'items.db'), 'latin1')).toContain('A title');
  });

  it('depends on Silkline from wherever it was installed', async () => {
    const cwd = folderOf({ 'silkline.tgz': '' });
    const copy = join(cwd, 'node_modules/silkline');
    for (const path of ['dist', 'package.json']) cpSync(join(ROOT, path), join(copy, path), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    const sources = [
      ['https://registry.example/silkline/-/silkline-1.tgz', `^${manifestIn(ROOT).version}`],
      ['git+https://git.example/silkline.git#abc', 'git+https://git.example/silkline.git#abc'],
      ['file:silkline.tgz', 'file:../silkline.tgz'],
      ['file:deleted.tgz', 'file:../node_modules/silkline'],
    ];
    for (const [index, [resolved, wanted]] of sources.entries()) {
      const record = { packages: { 'node_modules/silkline': { resolved } } };
      writeFileSync(join(cwd, 'node_modules/.package-lock.json'), JSON.stringify(record));
      await startProgram(process.execPath, [join(copy, 'dist/cli/main.js'), 'init', `p${index}`], { cwd }).ended;
      expect(manifestIn(join(cwd, `p${index}`)).dependencies).toEqual({ silkline: wanted });
    }
  });

  it('overwrites nothing', async () => {
    const cwd = folderOf({ 'README.md': 'mine' });
    expectRefusal(await cli(['init', '.'], { cwd }), 1, /README\.md exists already/);
    expect(readdirSync(cwd)).toEqual(['README.md']);
  });
});
