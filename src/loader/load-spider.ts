import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import type { ContainerModule } from 'inversify';
import type { PageProcessor } from '../core/contracts.js';
import { UsageError } from '../core/errors.js';
import { messageOf, SilklineError } from '../base/errors.js';
import { Spider } from '../spider.js';
import { positionOf, showPath } from './position.js';
import { needsCompiling, sourceFileFor } from './resolution.js';

/** What a spider file exports, ready for use. */
export type SpiderSource =
  | { kind: 'processor'; processor: PageProcessor }
  | { kind: 'Spider' | 'ContainerModule'; spider: Spider };

const WANTED = 'a PageProcessor (a class or an instance), a Spider or a ContainerModule';

/** The spider that a file's default export makes. A class is constructed with `args`, and a function called with them. */
export async function loadSpider(file: string | URL, args: unknown[] = []): Promise<Spider> {
  return spiderOf(await loadSource(file, args));
}

export function spiderOf(source: SpiderSource): Spider {
  return source.kind === 'processor' ? new Spider(source.processor) : source.spider;
}

/** The first half of `loadSpider`, for a caller that must know what the file exports. */
export async function loadSource(file: string | URL, args: unknown[] = []): Promise<SpiderSource> {
  const given = typeof file === 'string' && !file.startsWith('file:') ? resolve(file) : fileURLToPath(file);
  const path = sourceFileFor(given);
  if (!path) throw new UsageError(`${showPath(given)}: there is no such file`);
  if (!/\.[cm]?[jt]s$/.test(path)) throw new UsageError(`${showPath(path)}: a spider is a .ts or .js file`);
  if (needsCompiling(path)) await import('./register.js');
  let exported: unknown;
  try {
    exported = await defaultExportOf(path);
    const source = await sourceOf(typeof exported === 'function' ? await make(exported as Maker, args) : exported);
    if (source) return source;
  } catch (cause) {
    throw needsCompiling(path) ? failureToLoad(path, cause) : cause;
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

type Maker = (...args: unknown[]) => unknown;

function make(maker: Maker, args: unknown[]): unknown {
  return maker.prototype ? Reflect.construct(maker, args) : maker(...args);
}

async function sourceOf(value: unknown): Promise<SpiderSource | undefined> {
  if (value instanceof Spider) return { kind: 'Spider', spider: value as Spider };
  if (has(value, 'process')) return { kind: 'processor', processor: value as PageProcessor };
  if (!has(value, 'load')) return undefined;
  const { Container, createSpider } = await import('../di.js');
  const container = new Container();
  await container.loadAsync(value as ContainerModule);
  return { kind: 'ContainerModule', spider: await createSpider(container) };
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
