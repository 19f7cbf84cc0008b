import { statSync } from 'node:fs';
import { sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ownFile } from '../base/own-package.js';

const OWN_FOLDER = fileURLToPath(ownFile('dist/'));

/** Whether a file is the user's own source: neither Silkline's nor an installed package's. */
export function isUserFile(path: string): boolean {
  return !path.startsWith(OWN_FOLDER) && !path.includes(`${sep}node_modules${sep}`);
}

/** Whether a file goes through the compiler. */
export function needsCompiling(path: string): boolean {
  return /\.[cm]?ts$/.test(path) || (/\.[cm]?js$/.test(path) && isUserFile(path));
}

/** Whether an import goes to the running copy, so that a lone file finds it and `instanceof` holds. */
export function isProvided(specifier: string, importer: string): boolean {
  if (/^silkline(?:\/|$)/.test(specifier)) return true;
  return /^(?:inversify|reflect-metadata|@oxc-project\/runtime)(?:\/|$)/.test(specifier) && needsCompiling(importer);
}

/** The file that a relative import means, by TypeScript's rules: `./x.js` and `./x` both find `x.ts`. */
export function sourceFileFor(path: string): string | undefined {
  const endings = ['.ts', '.js', `${sep}index.ts`, `${sep}index.js`];
  const candidates = [path, path.replace(/\.([cm]?)js$/, '.$1ts'), ...endings.map((ending) => path + ending)];
  return candidates.find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
