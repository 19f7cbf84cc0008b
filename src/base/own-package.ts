import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
// By name, since the build gathers modules into other files than their sources.
const MANIFEST = require.resolve('silkline/package.json');

export const VERSION: string = (require(MANIFEST) as { version: string }).version;

/** The URL of a file or folder in this package. One that is to be run must be an entry of the build. */
export function ownFile(path: string): URL {
  return new URL(path, pathToFileURL(MANIFEST));
}
