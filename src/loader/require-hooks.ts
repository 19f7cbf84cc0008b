import { createRequire, Module } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compile } from './compile.js';
import { isProvided, needsCompiling, sourceFileFor } from './resolution.js';

interface CommonJsModule extends NodeJS.Module {
  _compile(code: string, path: string, format: string): void;
}

type ResolveFilename = (specifier: string, parent: NodeJS.Module | undefined, ...rest: unknown[]) => string;

/** Does for `require` what hooks.ts does for `import`. Node 20 has no public hook for it. */
export function hookRequire(): void {
  const require = createRequire(import.meta.url);
  const thisFile = fileURLToPath(import.meta.url);
  const internals = Module as unknown as { _resolveFilename: ResolveFilename };
  const resolveFilename = internals._resolveFilename.bind(Module);
  internals._resolveFilename = (specifier, parent, ...rest) => {
    const importer = parent?.filename ?? thisFile;
    if (importer !== thisFile && isProvided(specifier, importer)) return require.resolve(specifier);
    const file =
      specifier.startsWith('.') && needsCompiling(importer) && sourceFileFor(resolve(dirname(importer), specifier));
    return resolveFilename(file || specifier, parent, ...rest);
  };

  // Node sends every extension that it does not know to this one.
  const loadJs = require.extensions['.js'];
  require.extensions['.js'] = (module, path): unknown => {
    if (!needsCompiling(path)) return loadJs(module, path);
    const { code, format } = compile(path);
    return (module as CommonJsModule)._compile(code, path, format);
  };
}
