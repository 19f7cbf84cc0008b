import { toJsonLine } from '../json-line.js';
import { type FileFormat, FormatPipeline } from './format-pipeline.js';
import type { FileOutputOptions } from './output-path.js';

const LINES: FileFormat = { row: (item) => `${toJsonLine(item.getAll())}\n` };
const ARRAY: FileFormat = {
  header: '[',
  row: (item) => `\n${toJsonLine(item.getAll())}`,
  separator: ',',
  footer: '\n]\n',
};

/** Writes one JSON object a line, to a file, a named pipe or `/dev/stdout`. A file resumes with each item once. */
export class JsonLinesPipeline extends FormatPipeline {
  constructor(path: string, options?: FileOutputOptions) {
    super(path, LINES, options);
  }
}

/** Writes one JSON array, which is valid whenever the crawl stops. It resumes with each item once. */
export class JsonArrayPipeline extends FormatPipeline {
  constructor(path: string, options?: FileOutputOptions) {
    super(path, ARRAY, options);
  }
}
