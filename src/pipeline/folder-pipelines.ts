import { hash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { access, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Pipeline } from '../core/contracts.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Run, Task } from '../core/task.js';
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
  #state!: Run['state'];

  protected constructor(
    path: string,
    private readonly extension: string,
    private readonly render: (resultItems: ResultItems) => string,
  ) {
    this.#root = checkOutput(new.target.name, path);
  }

  open(task: Task): Promise<void> {
    const folder = (this.#folder = join(this.#root, task.getUUID() && safeName(task.getUUID())));
    this.#state = task.getRun().state;
    return writingTo(folder, () => mkdir(folder, { recursive: true }).then(() => access(folder, constants.W_OK)));
  }

  process(resultItems: ResultItems): void {
    const { type, key } = resultItems.label;
    // Models of different types may use the same keys.
    const name = key ? (type ? `${type.replace(/\W/g, '_').slice(0, 60)}+` : '') + safeName(String(key)) : undefined;
    this.#items.add(resultItems.page, { key: name, text: `${this.render(resultItems)}\n` });
  }

  flush(pages: readonly PageRef[]): Promise<void> {
    return writingTo(this.#folder, async () => {
      const files = new Map<string, string>();
      for (const page of pages) {
        let count = 0;
        for (const { key, text } of this.#items.of(page)) files.set(this.#pathOf(key ?? nameOf(page, ++count)), text);
        // The page may have had more items last time.
        for (let stale; existsSync((stale = this.#pathOf(nameOf(page, ++count))));) await rm(stale, { force: true });
      }
      const queue = files.entries();
      const writers = Array.from({ length: FILES_AT_ONCE }, async () => {
        for (const [path, text] of queue) await writeWhole(path, text, this.#state);
      });
      await Promise.allSettled(writers).then(() => Promise.all(writers));
      if (this.#state !== 'memory' && files.size > 0) await syncFolder(this.#folder);
    });
  }

  #pathOf(name: string): string {
    return join(this.#folder, name + this.extension);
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

function nameOf(page: PageRef, nth: number): string {
  return nth === 1 ? page.key : `${page.key}-${nth}`;
}

/** The text itself if it is a safe name; else what is safe of it, and a hash that keeps it apart from every other. */
function safeName(text: string): string {
  if (SAFE_NAME.test(text)) return text;
  return `${text.replace(/[^\w-]+|^-/g, '_').slice(0, 60)}~${hash('sha256', JSON.stringify(text)).slice(0, 16)}`;
}
