import { hash } from 'node:crypto';
import { constants } from 'node:fs';
import { access, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Pipeline } from '../core/contracts.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Task } from '../core/task.js';
import { listingOf } from './console-pipeline.js';
import { syncFolder, writeWhole } from './durable-files.js';
import { toJsonLine } from './json-line.js';
import { checkOutput, writingTo } from './output-path.js';
import { Staged } from './staged.js';

const FILES_AT_ONCE = 16;
/** Safe in every file system. Upper case is not, where case is ignored. */
const SAFE_NAME = /^(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z\d_](?:[a-z\d_.-]{0,98}[a-z\d_])?$/;

/** Writes a file for each item into `<path>/<the crawl's name>/`. An item that comes again overwrites its own file. */
abstract class FolderPipeline implements Pipeline {
  readonly #root: string;
  readonly #items = new Staged<{ key: string | undefined; text: string }>();
  #folder!: string;
  #isDurable = false;

  protected constructor(
    path: string,
    private readonly extension: string,
    private readonly render: (resultItems: ResultItems) => string,
  ) {
    this.#root = checkOutput(new.target.name, path);
  }

  open(task: Task): Promise<void> {
    const folder = (this.#folder = join(this.#root, task.getUUID() && safeName(task.getUUID())));
    this.#isDurable = task.getRun().state !== 'memory';
    return writingTo(folder, () => mkdir(folder, { recursive: true }).then(() => access(folder, constants.W_OK)));
  }

  process(resultItems: ResultItems): void {
    const { type, key } = resultItems.label;
    // Models of different types may use the same keys.
    const name = key ? (type ? `${type.replace(/\W/g, '_').slice(0, 60)}+` : '') + safeName(String(key)) : undefined;
    this.#items.add(resultItems.page, { key: name, text: `${this.render(resultItems)}\n` });
  }

  flush(pages: readonly PageRef[]): Promise<void> {
    const files = new Map<string, string>();
    for (const page of pages) {
      let count = 0;
      for (const { key, text } of this.#items.of(page))
        files.set(key ?? (++count > 1 ? `${page.key}-${count}` : page.key), text);
    }
    return writingTo(this.#folder, async () => {
      const queue = files.entries();
      const writeSome = async (): Promise<void> => {
        for (const [name, text] of queue)
          await writeWhole(join(this.#folder, name + this.extension), text, this.#isDurable);
      };
      const writers = Array.from({ length: FILES_AT_ONCE }, writeSome);
      await Promise.allSettled(writers).then(() => Promise.all(writers));
      if (this.#isDurable && files.size > 0) await syncFolder(this.#folder);
    });
  }
}

/** A text file for each item: the page's URL, then a line for each field. */
export class FilePipeline extends FolderPipeline {
  constructor(path: string) {
    super(path, '.txt', (resultItems) => listingOf(`url:\t${resultItems.page.url}`, resultItems));
  }
}

/** A JSON file for each item. */
export class JsonFilePipeline extends FolderPipeline {
  constructor(path: string) {
    super(path, '.json', (resultItems) => toJsonLine(resultItems.getAll()));
  }
}

/** The text itself if it is a safe name; else what is safe of it, and a hash that keeps it apart from every other. */
function safeName(text: string): string {
  if (SAFE_NAME.test(text)) return text;
  return `${text.replace(/[^\w-]+|^-/g, '_').slice(0, 60)}~${hash('sha256', JSON.stringify(text)).slice(0, 16)}`;
}
