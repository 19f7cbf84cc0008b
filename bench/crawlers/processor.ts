// Loaded through the TypeScript loader, as model.ts is, so that the two pay the same to start.
export { default } from './processor.mjs';
