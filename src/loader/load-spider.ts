import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import type { ContainerModule } from 'inversify';
import type { PageProcessor } from '../core/contracts.js';
import { UsageError } from '../core/errors.js';
import { messageOf, SilklineError } from '../selector/errors.js';
import { Spider } from '../spider.js';
import { positionOf, showPath } from './position.js';
import { needsCompiling, sourceFileFor } from './resolution.js';

/** A spider, and what its file exported. */
export interface SpiderFile {
  spider: Spider;
  kind: 'processor' | 'spider' | 'module';
}

const WANTED = 'a PageProcessor (a class or an instance), a Spider or a ContainerModule';

/** The spider that a file's default export makes. A processor class is constructed with `args`. */
export async function loadSpider(file: string | URL, args: unknown[] = []): Promise<Spider> {
  return (await loadSpiderFile(file, args)).spider;
}

/** As `loadSpider`, for a caller that must know whether the file has settings of its own. */
export async function loadSpiderFile(file: string | URL, args: unknown[] = []): Promise<SpiderFile> {
  const given = typeof file === 'string' && !file.startsWith('file:') ? resolve(file) : fileURLToPath(file);
  const path = sourceFileFor(given);
  if (!path) throw new UsageError(`${showPath(given)}: there is no such file`);
  if (!/\.[cm]?[jt]s$/.test(path)) throw new UsageError(`${showPath(path)}: a spider is a .ts or .js file`);
  if (needsCompiling(path)) await import('./register.js');
  let exported: unknown;
  try {
    exported = await defaultExportOf(path);
    const made = await spiderOf(exported, args);
    if (made) return made;
  } catch (cause) {
    throw failureToLoad(path, cause);
  }
  const problem = exported === undefined ? 'it has no default export' : `its default export is ${describe(exported)}`;
  throw new UsageError(`${showPath(path)}: ${problem}; it must "export default" ${WANTED}`);
}

async function defaultExportOf(path: string): Promise<unknown> {
  type Exports = { default?: Exports };
  const { default: exported } = (await import(pathToFileURL(path).href)) as Exports;
  // CommonJS that was compiled from a module has its default export one level down.
  return exported?.default ?? exported;
}

async function spiderOf(exported: unknown, args: unknown[]): Promise<SpiderFile | undefined> {
  if (exported instanceof Spider) return { spider: exported as Spider, kind: 'spider' };
  if (has(exported, 'load') && !has(exported, 'process')) {
    const { Container, createSpider } = await import('../di.js');
    const container = new Container();
    await container.loadAsync(exported as ContainerModule);
    return { spider: await createSpider(container), kind: 'module' };
  }
  const isClass = typeof exported === 'function' && exported.prototype !== undefined;
  const processor: unknown = isClass ? Reflect.construct(exported, args) : exported;
  return has(processor, 'process') ? { spider: new Spider(processor as PageProcessor), kind: 'processor' } : undefined;
}

function has(value: unknown, method: string): boolean {
  return typeof (value as Record<string, unknown> | undefined)?.[method] === 'function';
}

function describe(value: unknown): string {
  const isObject = typeof value === 'object' && value !== null;
  const shown = isObject ? 'an object' : inspect(value, { depth: -1, maxStringLength: 40, breakLength: Infinity });
  return isObject || typeof value === 'function' ? `${shown} with no process method` : shown;
}

function failureToLoad(path: string, cause: unknown): SilklineError {
  const [message] = messageOf(cause).split('\n');
  const { code } = Object(cause) as { code?: unknown };
  if (code === 'BAD_SYNTAX') return new SilklineError(code, message, { cause });
  const hint = message.includes('does not provide an export named') ? '; if it is a type, mark it with "type"' : '';
  return new SilklineError('LOAD_FAILED', `${positionOf(cause) ?? showPath(path)}: ${message}${hint}`, { cause });
}
