import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SilklineError } from '../../base/errors.js';
import { silklineDependency } from '../init/dependency.js';
import { projectFiles } from '../init/templates.js';
import { shellWord, type Terminal } from '../terminal.js';

/** `silkline init`. It overwrites nothing. */
export function init(dir: string, terminal: Terminal): void {
  mkdirSync(dir, { recursive: true });
  const home = realpathSync(dir);
  const name =
    basename(home)
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join('-') ?? 'spider';
  const files = Object.entries(projectFiles(name, silklineDependency(home))).map(([path, text]) => [
    join(dir, path),
    text,
  ]);
  const taken = files.find(([path]) => existsSync(path));
  if (taken)
    throw new SilklineError(
      'OUTPUT_EXISTS',
      `${taken[0]} exists already; name a new folder, as in "silkline init shop-spider"`,
    );
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const steps = [`cd ${shellWord(dir)}`, 'npm install', 'npm test', 'npm start -- https://example.com'];
  const lines = ['Wrote', ...files.map(([path]) => `  ${path}`), '', 'Next', ...steps.map((step) => `  ${step}`)];
  terminal.write(lines.map((line) => terminal.paint(line)));
}
