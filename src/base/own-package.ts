import { createRequire } from 'node:module';
import { dirname, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { SilklineError } from './errors.js';

/** A CommonJS bundle has no `import.meta`. */
const THIS_FILE = typeof __filename === 'string' && !import.meta.url ? __filename : fileURLToPath(import.meta.url);

/** Loads a package from the disk. No bundler follows it. */
export const requireAtRunTime = createRequire(THIS_FILE);

const MANIFEST = findManifest();

/** Whether a bundler has copied this code out of its package, into a user's program. */
export const IS_BUNDLED = !MANIFEST || !THIS_FILE.startsWith(dirname(MANIFEST) + sep);

// The CommonJS packages in a bundle require Node's own modules, and esbuild leaves an ES module no way to do so.
if (IS_BUNDLED && import.meta.url) globalThis.require ??= requireAtRunTime;

export const VERSION: string = (
  (MANIFEST && !IS_BUNDLED ? requireAtRunTime(MANIFEST) : require('silkline/package.json')) as { version: string }
).version;

/** The URL of a file or folder in this package. One that is to be run must be an entry of the build. */
export function ownFile(path: string): URL {
  if (MANIFEST && !IS_BUNDLED) return new URL(path, pathToFileURL(MANIFEST));
  throw new SilklineError(
    'PACKAGE_MISSING',
    "worker threads need Silkline's own files; mark silkline as external in the bundler",
  );
}

/** By name, since the build gathers modules into other files than their sources. */
function findManifest(): string | undefined {
  try {
    return requireAtRunTime.resolve('silkline/package.json');
  } catch {
    return undefined;
  }
}
