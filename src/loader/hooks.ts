import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compile } from './compile.js';
import { isProvided, needsCompiling, sourceFileFor } from './resolution.js';

// Node calls these for every `import`. They await nothing, so they serve as synchronous hooks too.

export const resolve: ResolveHook = (specifier, context, next) => {
  const { parentURL } = context;
  const isRequire = new Set(context.conditions).has('require');
  if (isRequire || !parentURL?.startsWith('file:')) return next(specifier, context);
  const importer = fileURLToPath(parentURL);
  if (isProvided(specifier, importer)) return next(specifier, { ...context, parentURL: import.meta.url });
  const isRelative = /^\.\.?(?:\/|$)/.test(specifier) && !/[?#]/.test(specifier);
  const file = isRelative && needsCompiling(importer) && sourceFileFor(fileURLToPath(new URL(specifier, parentURL)));
  return next(file ? pathToFileURL(file).href : specifier, context);
};

export const load: LoadHook = (url, context, next) => {
  const path = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!needsCompiling(path)) return next(url, context);
  const { code, format } = compile(path);
  // Node leaves CommonJS to `require`, where require-hooks.ts compiles it.
  return format === 'module' ? { format, source: code, shortCircuit: true } : next(url, { ...context, format });
};
