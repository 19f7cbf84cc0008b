import { createReadStream, existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { SilklineError } from '../../base/errors.js';
import type { Checkpoint, FinishResult } from '../../core/contracts.js';
import type { Stats } from '../../core/stats.js';
import type { Run } from '../../core/task.js';
import { endsAs, type FileMark, findMark, notePathOf, sizeOf } from './file-mark.js';
import { OutputFile } from './output-file.js';
import { lockOutput } from './output-lock.js';
import { outputChanged, outputExists, realPathOf } from './output-path.js';

export const FORMAT = 2;

export interface FileCheckpoint extends FileMark {
  format: number;
  /** Set while a recrawl writes to the partial file: the earlier run's file, which that is to replace. */
  replaces?: Earlier;
  /** The items of the whole run, once it has finished, of which a worker's file has only a share. */
  items?: number;
}

type Earlier = Omit<FileCheckpoint, 'replaces'>;

export interface TargetOptions {
  run: Run;
  checkpoint: Checkpoint;
  replace: boolean;
  /** The text of a file with no rows. */
  blank: string;
}

/** What a checkpoint's files turn out to be: each is its mark, or a sentence on how it differs. */
interface Found {
  main: Earlier | string;
  partial?: Earlier | string;
}

/** The path that the user named. It decides which file a run writes to, and when a recrawl's replaces the old one. */
export class FileTarget {
  private constructor(
    private readonly path: string,
    readonly file: OutputFile,
    private readonly options: TargetOptions,
    private replaces: Earlier | undefined,
    /** A partial file that a discarded run has left. */
    private leftover: string | undefined,
    private readonly unlock: () => void,
  ) {}

  static async recognizes(name: string, checkpoint: Checkpoint): Promise<boolean> {
    if (!isFileCheckpoint(checkpoint)) return false;
    const { main, partial } = await find(realPathOf(name), checkpoint);
    return isMark(partial) || isMark(main);
  }

  static async open(name: string, options: TargetOptions): Promise<FileTarget> {
    await mkdir(dirname(name), { recursive: true });
    const path = realPathOf(name);
    const unlock = lockOutput(path, options.run);
    try {
      const { kept, replaces, leftover } = await choose(path, options);
      const file = await OutputFile.open(replaces ? partialOf(path) : path, options.run, kept);
      return new this(path, file, options, replaces, leftover, unlock);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** Starts a flush. */
  async begin(tail: string): Promise<void> {
    if (this.leftover) for (const path of [this.leftover, notePathOf(this.leftover)]) await rm(path, { force: true });
    this.leftover = undefined;
    await this.file.begin(tail);
  }

  /** A crawl that cannot be resumed gets none. */
  checkpoint(sealed: boolean): FileCheckpoint | undefined {
    if (this.options.run.state === 'memory') return undefined;
    return { format: FORMAT, ...this.file.mark(sealed), replaces: this.replaces };
  }

  async finish(stats: Stats): Promise<FinishResult> {
    await this.file.dropNote();
    if (stats.closeReason === 'stopped' || this.options.run.state === 'memory') return {};
    if (this.replaces) {
      const objection = await this.#objectionTo(stats, this.replaces);
      if (objection) {
        const advice = 'to accept them, run again without --recrawl and with --replace (or replace: true)';
        return {
          missed: `${this.path} was kept, since ${objection}. The new rows are in ${this.file.path}; ${advice}`,
        };
      }
      await this.file.moveTo(this.path);
      this.replaces = undefined;
    }
    return { checkpoint: { ...this.checkpoint(true), items: stats.items } };
  }

  async close(): Promise<void> {
    await this.file.close().finally(this.unlock);
  }

  async #objectionTo({ closeReason, missed, items }: Stats, earlier: Earlier): Promise<string | undefined> {
    const { run, replace } = this.options;
    if (closeReason === 'expectation-missed') return 'the run was cut short';
    if (replace || !sizeOf(this.path)) return undefined;
    const { rows = 0 } = earlier;
    const [now, before] = run.state === 'shared' ? [items, earlier.items ?? rows] : [this.file.rows, rows];
    if (now < before / 2) return `this run has ${now} rows and the last had ${before}`;
    if (missed.length > 0) return 'the run has missed an expectation';
    return typeof (await findMark(this.path, earlier)) === 'string' ? 'it has changed since the last run' : undefined;
  }
}

export function isFileCheckpoint(checkpoint: Checkpoint): checkpoint is FileCheckpoint {
  const { digest, length } = (checkpoint ?? {}) as Partial<FileCheckpoint>;
  return typeof digest === 'string' && typeof length === 'number';
}

/** `o.jsonl` becomes `o.partial.jsonl`. */
function partialOf(path: string): string {
  const extension = extname(path);
  return `${path.slice(0, path.length - extension.length)}.partial${extension}`;
}

function isMark(found: Earlier | string | undefined): found is Earlier {
  return typeof found === 'object';
}

async function find(path: string, { replaces, ...mark }: FileCheckpoint): Promise<Found> {
  const look = async (file: string, wanted: Earlier): Promise<Earlier | string> => {
    const found = await findMark(file, wanted);
    if (typeof found === 'string') return `${file} ${found}`;
    return { ...wanted, ...found, rows: found.rows ?? (await linesIn(file, found.length)) };
  };
  if (!replaces) return { main: await look(path, mark) };
  // A kill can come between the renaming of the partial file and the storing of that fact.
  const renamed = mark.sealed && !existsSync(partialOf(path)) ? await look(path, mark) : undefined;
  if (isMark(renamed)) return { main: renamed };
  return { main: await look(path, replaces), partial: await look(partialOf(path), mark) };
}

/** Which rows to keep, and whether to write beside the file. It throws if that would lose anybody's data. */
async function choose(
  path: string,
  { run, checkpoint, replace, blank }: TargetOptions,
): Promise<{ kept?: FileMark; replaces?: Earlier; leftover?: string }> {
  const stored = checkpoint as FileCheckpoint | undefined;
  if (stored && stored.format > FORMAT)
    throw new SilklineError('NEWER_FORMAT', `the checkpoint of ${path} is from a newer Silkline; upgrade`);
  const { main, partial }: Partial<Found> = stored ? await find(path, stored) : {};
  const goesOn = stored?.run === run.id && !run.startsOver;
  const replaces = goesOn ? partial && stored.replaces : run.recrawl && isMark(main) && main.rows ? main : undefined;
  const current = replaces ? partial : main;
  if (goesOn && stored.length > 0) {
    if (!isMark(current)) throw outputChanged(current as string);
    return { kept: current, replaces: replaces || undefined };
  }
  const written = replaces ? partialOf(path) : path;
  if (!isMark(current) && !replace && sizeOf(written) && !endsAs(written, 0, blank)) throw outputExists(written);
  return replaces ? { replaces } : { leftover: isMark(partial) ? partialOf(path) : undefined };
}

/** A checkpoint of format 1 did not count its rows, which were a line each. */
async function linesIn(path: string, length: number): Promise<number> {
  let lines = 0;
  if (length === 0) return lines;
  for await (const chunk of createReadStream(path, { end: length - 1 }) as AsyncIterable<Buffer>)
    for (let at = -1; (at = chunk.indexOf('\n', at + 1)) >= 0;) lines++;
  return lines;
}
