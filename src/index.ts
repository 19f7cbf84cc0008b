export * from './core/index.js';
export * from './downloader/index.js';
export * from './pipeline/index.js';
export * from './processor/index.js';
export * from './scheduler/index.js';
export * from './selector/index.js';
export { type RunOptions, Spider } from './spider.js';
export * from './storage/index.js';
export type { WorkerOptions } from './workers/worker-pool.js';
