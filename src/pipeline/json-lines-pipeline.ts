import type { Checkpoint, FlushResult, Pipeline } from '../core/contracts.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Task } from '../core/task.js';
import { toJsonLine } from './json-line.js';
import { OutputFile } from './output-file.js';
import { checkOutput, type FileOutputOptions, outputIdOf } from './output-path.js';
import { isStream, OutputStream } from './output-stream.js';
import { Staged } from './staged.js';

/** Writes one JSON object a line, to a file, a named pipe or `/dev/stdout`. A file resumes with each item once. */
export class JsonLinesPipeline implements Pipeline {
  readonly outputId: string;
  readonly #path: string;
  readonly #replace: boolean;
  readonly #lines = new Staged<string>();
  #output!: OutputFile | OutputStream;

  constructor(path: string, options: FileOutputOptions = {}) {
    this.#path = checkOutput('JsonLinesPipeline', path, options);
    this.#replace = options.replace ?? false;
    this.outputId = outputIdOf(this.#path);
  }

  async open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    this.#output = isStream(this.#path)
      ? await OutputStream.open(this.#path)
      : await OutputFile.open(this.#path, { run: task.getRun(), checkpoint, replace: this.#replace });
  }

  process(resultItems: ResultItems): void {
    this.#lines.add(resultItems.page, `${toJsonLine(resultItems.getAll())}\n`);
  }

  async flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    let text = '';
    for (const page of pages) for (const line of this.#lines.of(page)) text += line;
    return { checkpoint: await this.#output.append(text, isLast) };
  }

  close(): Promise<void> {
    return this.#output.close();
  }
}
