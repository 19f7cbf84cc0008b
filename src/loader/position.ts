import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isUserFile } from './resolution.js';

/** A path as the user would type it. */
export function showPath(path: string): string {
  const near = relative('.', path);
  return near.startsWith('..') ? path : near;
}

/** Where in the user's own code an error was thrown, as `file:line:column`. */
export function positionOf(error: unknown): string | undefined {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  for (const [, place, at] of stack.matchAll(/(?:^|\(|at (?:async )?)((?:file:|\/|\w:\\).*?)(:\d+(?::\d+)?)\)?$/gm)) {
    const path = place.startsWith('file:') ? fileURLToPath(place) : place;
    if (isAbsolute(path) && isUserFile(path)) return showPath(path) + at;
  }
  return undefined;
}
