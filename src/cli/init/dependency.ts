import { existsSync, readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ownFile, VERSION } from '../../base/own-package.js';

const ROOT = fileURLToPath(ownFile('.'));

/** What a project in `dir` must depend on to get this same Silkline: a version, a git URL, a tarball, or this folder. */
export function silklineDependency(dir: string): string {
  const source = installedFrom();
  if (source?.includes('/silkline/-/')) return `^${VERSION}`;
  if (source && !source.startsWith('file:')) return source;
  const tarball = source && resolve(ROOT, '../..', source.slice('file:'.length));
  return `file:${relative(dir, tarball && existsSync(tarball) ? tarball : ROOT).replaceAll('\\', '/')}`;
}

/** npm notes it beside the packages of a project. It notes nothing for a global install or a checkout. */
function installedFrom(): string | undefined {
  const record = join(ROOT, '../.package-lock.json');
  if (!existsSync(record)) return undefined;
  const { packages } = JSON.parse(readFileSync(record, 'utf8')) as { packages?: Record<string, { resolved?: string }> };
  return packages?.['node_modules/silkline']?.resolved;
}
