import { createRequire } from 'node:module';

/** A function that loads the package `name` when first called, so that only those who use it pay for it. */
export function onFirstUse<Module>(name: string): () => Module {
  let loaded: Module | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as Module);
}
