import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { chmod, mkdtemp, open, rename, rm, rmdir, stat, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Checkpoint, FlushResult, Pipeline } from '../core/contracts.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import { newRun, type Run, type Task } from '../core/task.js';
import { SilklineError } from '../base/errors.js';
import { csvOf, spoolLineOf } from './csv-rendering.js';
import { readIfPresent, syncFolder, writeWhole } from './durable-files.js';
import { type FileCheckpoint, OutputFile } from './output-file.js';
import { checkOutput, type FileOutputOptions, outputExists, outputIdOf, realPathOf, writingTo } from './output-path.js';
import { isStream, OutputStream } from './output-stream.js';
import { Staged } from './staged.js';

const FORMAT = 1;

/** The record of the latest rendering, which tells a CSV file of ours from one that a person has saved over it. */
interface Stamp {
  format: number;
  /** What it was rendered from. */
  run: string;
  length: number;
  digest?: string;
  /** The hash of the new file, then of the one before: a kill can leave either. */
  hashes: string[];
}

/**
 * Writes a CSV file that spreadsheets open right. Since a late field adds a column, rows go to a spool in
 * `<path>.silkline/`, and the file is made from that when the crawl ends or stops.
 */
export class CsvPipeline implements Pipeline {
  readonly outputId: string;
  readonly #name: string;
  readonly #replace: boolean;
  readonly #lines = new Staged<string>();
  #path!: string;
  #folder!: string;
  #run!: Run;
  #spool!: OutputFile;
  #stream: OutputStream | undefined;
  #stamp: Stamp | undefined;
  /** Of the file that is there now, if it has data. */
  #hash: string | undefined;
  #isForeign = false;
  #flushed: FlushResult | undefined;

  constructor(path: string, options: FileOutputOptions = {}) {
    this.#name = checkOutput('CsvPipeline', path, options);
    this.#replace = options.replace ?? false;
    this.outputId = outputIdOf(this.#name);
  }

  open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    this.#flushed = undefined;
    return writingTo(this.#name, () =>
      isStream(this.#name) ? this.#openStream() : this.#openFile(task.getRun(), checkpoint),
    );
  }

  process(resultItems: ResultItems): void {
    this.#lines.add(resultItems.page, spoolLineOf(resultItems.getAll()));
  }

  async flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    if (this.#isForeign) {
      await writingTo(this.#path, () => truncate(this.#path));
      this.#isForeign = false;
      this.#hash = undefined;
    }
    const checkpoint = await this.#spool.append(pages.flatMap((page) => this.#lines.of(page)).join(''), isLast);
    return (this.#flushed = { checkpoint });
  }

  close(): Promise<void> {
    return writingTo(this.#name, async () => {
      try {
        if (this.#flushed) await (this.#stream ? this.#renderTo(this.#stream) : this.#render());
      } finally {
        await this.#spool.close();
        await this.#stream?.close();
      }
      if (this.#flushed && this.#run.state === 'memory') await rm(this.#folder, { recursive: true });
      else await this.#dropEmptyFolder();
    });
  }

  async #openStream(): Promise<void> {
    this.#stream = await OutputStream.open(this.#name);
    this.#folder = await mkdtemp(join(tmpdir(), 'silkline-'));
    this.#run = newRun('memory');
    this.#spool = await OutputFile.open(this.#spoolPath, { run: this.#run, checkpoint: undefined, replace: false });
  }

  async #openFile(run: Run, checkpoint: Checkpoint): Promise<void> {
    this.#run = run;
    this.#path = realPathOf(this.#name);
    this.#folder = `${this.#path}.silkline`;
    const stamp = (this.#stamp = JSON.parse(String((await readIfPresent(this.#stampPath)) ?? null)) ?? undefined);
    if (stamp && stamp.format !== FORMAT)
      throw new SilklineError('NEWER_FORMAT', `${this.#folder} is from a newer Silkline; upgrade`);
    this.#hash = await hashOf(this.#path);
    this.#isForeign = this.#hash !== undefined && !(checkpoint && stamp?.hashes.includes(this.#hash));
    if (this.#isForeign && !this.#replace) throw outputExists(this.#name);
    // Whoever deletes the CSV file is done with its rows, but not with rows that never reached it.
    const isDiscarded =
      !this.#hash && existsSync(this.#spoolPath) && (await stat(this.#spoolPath)).size === stamp?.length;
    const replace = this.#replace || isDiscarded;
    this.#spool = await OutputFile.open(this.#spoolPath, { run, checkpoint, replace }).catch(async (error: unknown) => {
      await this.#dropEmptyFolder();
      throw error;
    });
  }

  async #dropEmptyFolder(): Promise<void> {
    await rmdir(this.#folder).catch(() => {});
  }

  get #spoolPath(): string {
    return join(this.#folder, 'rows.jsonl');
  }

  get #stampPath(): string {
    return join(this.#folder, 'rendered.json');
  }

  async #renderTo(stream: OutputStream): Promise<void> {
    for await (const text of csvOf(this.#spool.path, this.#spool.length)) await stream.append(text);
  }

  async #render(): Promise<void> {
    const { path, length } = this.#spool;
    const source = {
      run: this.#run.id,
      length,
      digest: (this.#flushed?.checkpoint as FileCheckpoint | undefined)?.digest,
    };
    const stamp = this.#stamp;
    const found = await hashOf(this.#path);
    const isSameSource = stamp?.run === source.run && stamp.length === length && stamp.digest === source.digest;
    if (isSameSource && found === stamp.hashes[0]) return;
    if (found && found !== this.#hash) {
      const advice = `move it away and resume, or take the crawl's rows from ${path}`;
      throw new SilklineError('OUTPUT_CHANGED', `${this.#name} was changed while the crawl ran; ${advice}`);
    }
    const draft = join(this.#folder, 'draft.csv');
    try {
      await writeFile(draft, csvOf(path, length), { flush: true });
      if (existsSync(this.#path)) await chmod(draft, (await stat(this.#path)).mode);
      const hashes = [await hashOf(draft), found];
      await writeWhole(this.#stampPath, JSON.stringify({ format: FORMAT, ...source, hashes }), 'file');
      await syncFolder(this.#folder);
      await rename(draft, this.#path);
      await syncFolder(dirname(this.#path));
    } finally {
      await rm(draft, { force: true });
    }
  }
}

/** Undefined for a file that is missing or empty. One that cannot be written to throws. */
async function hashOf(path: string): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  await (await open(path, 'r+')).close();
  let hash: ReturnType<typeof createHash> | undefined;
  for await (const chunk of createReadStream(path)) (hash ??= createHash('sha256')).update(chunk as Buffer);
  return hash?.digest('hex');
}
