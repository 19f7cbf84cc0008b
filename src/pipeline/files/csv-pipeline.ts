import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Checkpoint, FlushResult } from '../../core/contracts.js';
import type { PageRef } from '../../core/result-items.js';
import type { Run, Task } from '../../core/task.js';
import { readIfPresent } from '../../storage/durable-files.js';
import { CSV } from './csv-format.js';
import { findMark, sizeOf } from './file-mark.js';
import { type FileCheckpoint, FORMAT, isFileCheckpoint } from './file-target.js';
import { FormatPipeline } from './format-pipeline.js';
import { OutputFile } from './output-file.js';
import { type FileOutputOptions, outputChanged, outputExists, realPathOf, writingTo } from './output-path.js';

/** Writes a CSV file that spreadsheets open right, with a column for every field. It resumes with each item once. */
export class CsvPipeline extends FormatPipeline {
  readonly #name: string;
  readonly #replace: boolean;
  #hasSpool = false;
  #flushes = 0;

  constructor(path: string, options?: FileOutputOptions) {
    super(path, CSV, options);
    this.#name = resolve(path);
    this.#replace = options?.replace ?? false;
  }

  override async recognizes(checkpoint: Checkpoint): Promise<boolean> {
    if (!isOfSpool(checkpoint)) return super.recognizes(checkpoint);
    return typeof (await findMark(this.#inFolder('rows.jsonl'), checkpoint)) !== 'string';
  }

  override async open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    this.#flushes = 0;
    this.#hasSpool = isOfSpool(checkpoint);
    if (!isOfSpool(checkpoint)) return super.open(task, checkpoint);
    return super.open(task, await writingTo(this.#name, () => this.#migrate(checkpoint, task.getRun())));
  }

  override async flush(pages: readonly PageRef[], isLast?: boolean): Promise<FlushResult> {
    // A second flush shows that the first one's checkpoint is stored.
    if (this.#flushes++ === 1 && this.#hasSpool) await rm(this.#inFolder(''), { recursive: true, force: true });
    return super.flush(pages, isLast);
  }

  /** In format 1, rows went to a spool in `<path>.silkline/`, and the CSV file was made from that at each stop. */
  #inFolder(name: string): string {
    return join(`${realPathOf(this.#name)}.silkline`, name);
  }

  /** Makes the CSV file from a spool's committed rows, and returns its checkpoint. Doing so twice changes nothing. */
  async #migrate(stored: FileCheckpoint, run: Run): Promise<FileCheckpoint | undefined> {
    const [path, spool] = [realPathOf(this.#name), this.#inFolder('rows.jsonl')];
    const goesOn = stored.run === run.id && !run.startsOver;
    const found = await findMark(spool, stored);
    if (typeof found === 'string' && goesOn && stored.length > 0) throw outputChanged(`${spool} ${found}`);
    if (typeof found === 'string' || !(goesOn || sizeOf(path))) return undefined;
    const source = await OutputFile.open(spool, run, found);
    const draft = await OutputFile.open(this.#inFolder('draft.csv'), run);
    try {
      await draft.begin('');
      let rest = '';
      for await (const chunk of source.read('utf8')) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() as string;
        await CSV.append(draft, lines, false);
      }
      await CSV.append(draft, [], true);
      await draft.dropNote();
      const { hashes = [] } = JSON.parse(String((await readIfPresent(this.#inFolder('rendered.json'))) ?? '{}'));
      const isForeign = sizeOf(path) && ![...hashes, await hashOf(draft.path)].includes(await hashOf(path));
      if (isForeign && !this.#replace) throw outputExists(this.#name);
      await draft.moveTo(path);
      return { format: FORMAT, ...draft.mark(false), run: stored.run };
    } finally {
      await Promise.all([source.close(), draft.close()]);
    }
  }
}

function isOfSpool(checkpoint: Checkpoint): checkpoint is FileCheckpoint {
  return isFileCheckpoint(checkpoint) && checkpoint.format === 1;
}

async function hashOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}
