export { MatchOther } from '../core/match-other.js';
export { CollectorPipeline } from './collector-pipeline.js';
export { ConsolePipeline } from './console-pipeline.js';
export { JsonLinesPipeline } from './json-lines-pipeline.js';
export type { FileOutputOptions } from './output-path.js';
