import { existsSync, realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { badValue, checkOptionNames } from '../../core/checks.js';
import { messageOf, SilklineError } from '../../base/errors.js';

/** The options of an output that is one file. */
export interface FileOutputOptions {
  /** Overwrites a file that holds data of anything but the crawl being resumed. Default: such a file is refused. */
  replace?: boolean;
}

/** Checks what a pipeline's constructor was given, and returns the absolute path. */
export function checkOutput(owner: string, path: string, options: FileOutputOptions = {}): string {
  if (typeof path !== 'string' || path === '') throw badValue(`the path of ${owner}`, 'a name', path);
  checkOptionNames(owner, options, ['replace']);
  return resolve(path);
}

/** The host's name tells one worker's file from another's. */
export function outputIdOf(path: string): string {
  return `file:${hostname()}:${path}`;
}

/** The file itself rather than a link to it, so that its side files are found by either name. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

export function outputExists(path: string): SilklineError {
  return new SilklineError(
    'OUTPUT_EXISTS',
    `${path} holds data that is not this crawl's; choose another file, or overwrite it (--replace, or replace: true)`,
  );
}

/** Runs file operations, and names the output in whatever the system throws. */
export async function writingTo<T>(path: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (cause) {
    if (cause instanceof SilklineError) throw cause;
    throw new SilklineError('OUTPUT_FAILED', `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** An output lacks rows that the stored crawl has committed to it. */
export function outputChanged(problem: string): SilklineError {
  const advice = "put it back as it was, or start afresh (--fresh, or start: 'fresh')";
  return new SilklineError('OUTPUT_CHANGED', `${problem}, so the crawl cannot go on with it; ${advice}`);
}
