import { constants, existsSync, statSync } from 'node:fs';
import { access, mkdir, opendir, rm } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import type { Checkpoint, FlushResult, Pipeline } from '../../core/contracts.js';
import type { PageRef, ResultItems } from '../../core/result-items.js';
import type { Run, Task } from '../../core/task.js';
import { syncFolder, writeWhole } from '../../storage/durable-files.js';
import { listingOf } from '../console-pipeline.js';
import { toJsonLine } from '../json-line.js';
import { Staged } from '../staged.js';
import { nameOfKey, pathOfPage } from './file-names.js';
import { frontMatterOf } from './front-matter.js';
import { checkOutput, outputChanged, outputIdOf, writingTo } from './output-path.js';

const FILES_AT_ONCE = 16;

interface ItemFile {
  /** Set if the item has a name of its own, and is not named after its page. */
  name?: string;
  extension: string;
  text: string;
}

interface FolderLayout {
  extensions: readonly string[];
  /** The crawl's folder within the one that the user named. */
  subfolder(task: Task): string;
  /** The name of a page's nth file, counting from 1. */
  namesOf(page: PageRef): (nth: number) => string;
  fileOf(item: ResultItems): ItemFile;
}

interface FolderCheckpoint {
  run: string;
  /** The folder holds at least this many files of the run. */
  files: number;
  /** The run's latest file, by which the folder is known. */
  latest?: string;
  /** When the run's oldest file was written, by the folder's own clock. Older files are an earlier run's. */
  since?: number;
}

/** Writes a file for each item. An item that comes again overwrites its own file. */
abstract class ItemFilesPipeline implements Pipeline {
  readonly outputId: string;
  readonly #root: string;
  readonly #layout: FolderLayout;
  readonly #items = new Staged<ItemFile>();
  #subfolder = '';
  #run!: Run;
  #checkpoint!: FolderCheckpoint;

  protected constructor(path: string, layout: FolderLayout) {
    this.#root = checkOutput(new.target.name, path);
    this.#layout = layout;
    this.outputId = outputIdOf(join(this.#root, layout.extensions.map((extension) => `*${extension}`).join()));
  }

  recognizes(checkpoint: Checkpoint): boolean {
    const { latest, files } = (checkpoint ?? {}) as Partial<FolderCheckpoint>;
    if (typeof latest !== 'string' || typeof files !== 'number') return false;
    return this.#layout.extensions.includes(extname(latest)) && existsSync(join(this.#root, latest));
  }

  open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    this.#subfolder = this.#layout.subfolder(task);
    const run = (this.#run = task.getRun());
    const stored = checkpoint as FolderCheckpoint | undefined;
    const goesOn = stored?.run === run.id && !run.startsOver;
    const { files, latest } = (this.#checkpoint = goesOn ? { ...stored } : { run: run.id, files: 0 });
    const folder = join(this.#root, this.#subfolder);
    return writingTo(folder, async () => {
      const found = files > 0 && existsSync(folder) ? await this.#countFiles(folder) : 0;
      if (found < files) throw outputChanged(`${folder} has ${found} of the ${files} files that the crawl wrote`);
      if (latest && !this.recognizes(stored)) throw outputChanged(`${join(this.#root, latest)} is missing`);
      await mkdir(folder, { recursive: true });
      await access(folder, constants.W_OK);
    });
  }

  process(resultItems: ResultItems): void {
    this.#items.add(resultItems.page, this.#layout.fileOf(resultItems));
  }

  flush(pages: readonly PageRef[]): Promise<FlushResult> {
    return writingTo(this.#root, async () => {
      const files = new Map<string, string>();
      for (const page of pages) await this.#plan(page, files);
      const folders = new Set([...files.keys()].map(dirname));
      for (const folder of folders) {
        // A new folder's name is an entry of its parent, which has to be synced too.
        if (await mkdir(folder, { recursive: true }))
          for (let child = folder; child.length > this.#root.length;) folders.add((child = dirname(child)));
      }
      const queue = files.entries();
      const writers = Array.from({ length: FILES_AT_ONCE }, async () => {
        for (const [path, text] of queue) await writeWhole(path, text, this.#run.state);
      });
      await Promise.allSettled(writers).then(() => Promise.all(writers));
      if (this.#run.state === 'memory') return {};
      for (const folder of folders) await syncFolder(folder);
      for (const path of files.keys())
        this.#checkpoint.since = Math.min(this.#checkpoint.since ?? Infinity, Math.floor(statSync(path).mtimeMs));
      return { checkpoint: this.#checkpoint };
    });
  }

  /** Adds a page's files to `files`, and removes those that it had last time and has no more. */
  async #plan(page: PageRef, files: Map<string, string>): Promise<void> {
    const nameAt = this.#layout.namesOf(page);
    const pathOf = (name: string): string => join(this.#root, this.#subfolder, name);
    let count = 0;
    for (const { name, extension, text } of this.#items.of(page)) {
      const file = (name ?? nameAt(++count)) + extension;
      // Only the file cache delivers each page once, and any two pages may give one name.
      const isOnce = this.#run.state === 'file' && name === undefined;
      if (!files.has(pathOf(file)) && (isOnce || !this.#isOfThisRun(pathOf(file)))) this.#checkpoint.files++;
      this.#checkpoint.latest = `./${this.#subfolder}/${file}`;
      files.set(pathOf(file), text);
    }
    for (let nth = 1, hadMore = true; hadMore; nth++) {
      const paths = this.#layout.extensions.map((extension) => pathOf(nameAt(nth) + extension));
      const stale = paths.filter((path) => !files.has(path) && existsSync(path));
      for (const path of stale) await rm(path, { force: true });
      hadMore = nth <= count || stale.length > 0;
    }
  }

  #isOfThisRun(path: string): boolean {
    const time = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? NaN;
    // An archive keeps times only to the second, or to two.
    return time + (time % 1000 === 0 ? 2000 : 0) >= (this.#checkpoint.since ?? Infinity);
  }

  /** It also removes the drafts that a kill has left. */
  async #countFiles(folder: string): Promise<number> {
    const { extensions } = this.#layout;
    let count = 0;
    for await (const entry of await opendir(folder, { bufferSize: 1024 })) {
      const path = join(folder, entry.name);
      const isDraft = extensions.some((extension) => path.endsWith(`${extension}.draft`));
      if (entry.isDirectory()) count += await this.#countFiles(path);
      else if (extensions.includes(extname(path))) count += Number(this.#isOfThisRun(path));
      else if (isDraft && this.#run.state === 'file') await rm(path);
    }
    return count;
  }
}

/**
 * A file for each item, at a path that follows its page's URL, such as `<path>/example.com/docs/intro.md`. An item
 * with a `markdown` field becomes Markdown, with its other fields as YAML front matter. Any other becomes JSON.
 */
export class FolderPipeline extends ItemFilesPipeline {
  constructor(path: string) {
    super(path, {
      extensions: ['.md', '.json'],
      subfolder: () => '',
      namesOf(page) {
        const name = pathOfPage(page);
        return (nth) => (nth === 1 ? name : `${name}+${nth}`);
      },
      fileOf(item) {
        const { markdown, ...fields } = item.getAll();
        if (typeof markdown !== 'string' && markdown !== null)
          return { extension: '.json', text: `${toJsonLine(item.getAll())}\n` };
        const body = markdown ? `\n${markdown}${markdown.endsWith('\n') ? '' : '\n'}` : '';
        return { extension: '.md', text: frontMatterOf(fields) + body };
      },
    });
  }
}

/** A text file for each item in `<path>/<the crawl's name>/`: the page's URL, then a line for each field. */
export class FilePipeline extends ItemFilesPipeline {
  constructor(path: string) {
    super(
      path,
      namedByKey('.txt', (item) => listingOf(`url:\t${item.page.url}`, item)),
    );
  }
}

/** A JSON file for each item in `<path>/<the crawl's name>/`. */
export class JsonFilePipeline extends ItemFilesPipeline {
  constructor(path: string) {
    super(
      path,
      namedByKey('.json', (item) => toJsonLine(item.getAll())),
    );
  }
}

/** WebMagic's layout: a file is named after its model's key, or else after its page's. */
function namedByKey(extension: string, render: (item: ResultItems) => string): FolderLayout {
  return {
    extensions: [extension],
    subfolder: (task) => task.getUUID() && nameOfKey(task.getUUID()),
    namesOf: (page) => (nth) => (nth === 1 ? page.key : `${page.key}-${nth}`),
    fileOf(item) {
      const { type, key } = item.label;
      // Models of different types may use the same keys.
      const prefix = type ? `${type.replace(/\W/g, '_').slice(0, 60)}+` : '';
      return { name: key ? prefix + nameOfKey(String(key)) : undefined, extension, text: `${render(item)}\n` };
    },
  };
}
