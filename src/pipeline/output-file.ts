import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, rm, truncate, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Checkpoint } from '../core/contracts.js';
import type { Run } from '../core/task.js';
import { SilklineError } from '../base/errors.js';
import { readIfPresent, syncFolder } from './durable-files.js';
import { lockOutput, outputInUse } from './output-lock.js';
import { outputExists, realPathOf, writingTo } from './output-path.js';

const FORMAT = 1;
/** This many bytes from each end identify a file, wherever it has been moved or copied to. */
const SAMPLE = 4096;

export interface FileCheckpoint {
  format: number;
  run: string;
  length: number;
  digest: string;
  /** The crawl wrote nothing after this, so whatever lies beyond `length` is someone else's. */
  sealed: boolean;
}

export interface OutputFileOptions {
  run: Run;
  checkpoint: Checkpoint;
  replace: boolean;
}

/** A file that only grows, and that a resumed crawl cuts back to its checkpoint. Nothing is cut before `append`. */
export class OutputFile {
  #length = 0;
  #isCut = false;
  /** Whether the note of the first rows is all that ties the file to the stored state. */
  #needsNote = false;

  private constructor(
    readonly path: string,
    private readonly handle: FileHandle,
    private readonly run: Run,
    private readonly isNew: boolean,
    private readonly unlock: () => void,
  ) {}

  static open(name: string, options: OutputFileOptions): Promise<OutputFile> {
    return writingTo(name, async () => {
      await mkdir(dirname(name), { recursive: true });
      const path = realPathOf(name);
      const unlock = lockOutput(path, options.run);
      const isNew = !existsSync(path);
      const handle = await open(path, 'a+').catch((error: unknown) => {
        unlock();
        throw error;
      });
      const file = new this(path, handle, options.run, isNew, unlock);
      try {
        file.#length = await file.#lengthToKeep(options);
      } catch (error) {
        await file.close();
        throw error;
      }
      return file;
    });
  }

  /** The bytes that belong to this crawl. */
  get length(): number {
    return this.#length;
  }

  /** Adds all of the text or none of it. A crawl that cannot be resumed gets no checkpoint. */
  append(text: string, isLast: boolean): Promise<FileCheckpoint | undefined> {
    return writingTo(this.path, async () => {
      if (this.#isCut) await this.#dropNote();
      else await this.#cut();
      if (text !== '') await this.#write(Buffer.from(text));
      if (!this.#isDurable) return undefined;
      if (isLast) this.#needsNote = false;
      const length = this.#length;
      return { format: FORMAT, run: this.run.id, length, digest: await this.#digest(length), sealed: isLast };
    });
  }

  close(): Promise<void> {
    return writingTo(this.path, async () => {
      try {
        await this.handle.close();
        if (this.#isCut && !this.#needsNote) await rm(this.#notePath, { force: true });
        if (!this.#isCut && this.isNew) await rm(this.path, { force: true });
      } finally {
        this.unlock();
      }
    });
  }

  get #isDurable(): boolean {
    return this.run.state !== 'memory';
  }

  /** A checkpoint of length 0 can identify nothing, so the first rows are announced here until the next is stored. */
  get #notePath(): string {
    return `${this.path}.silkline-note`;
  }

  async #lengthToKeep({ checkpoint, replace }: OutputFileOptions): Promise<number> {
    const stored = checkpoint as FileCheckpoint | undefined;
    const { size } = await this.handle.stat();
    if (stored && stored.format !== FORMAT) {
      throw new SilklineError('NEWER_FORMAT', `the checkpoint of ${this.path} is from a newer Silkline; upgrade`);
    }
    const difference = stored ? await this.#differenceFrom(stored, size) : 'is unknown';
    if (stored && stored.length > 0 && stored.run === this.run.id && !this.run.startsOver) {
      if (!difference) return stored.length;
      throw new SilklineError(
        'OUTPUT_CHANGED',
        `${this.path} ${difference}, so the crawl cannot go on with it; ` +
          "put it back as it was, or start afresh (--fresh, or start: 'fresh')",
      );
    }
    if (size > 0 && difference && !replace) throw outputExists(this.path);
    return 0;
  }

  /** How the file differs from the one that the checkpoint describes, if it does. */
  async #differenceFrom({ run, length, digest, sealed }: FileCheckpoint, size: number): Promise<string | undefined> {
    if (this.isNew) return 'is missing';
    if (size < length) return `has ${size} of the ${length} bytes that the crawl wrote`;
    const isSame = length > 0 ? digest === (await this.#digest(length)) : await this.#matchesNote(run, size);
    if (!isSame) return 'is not the file that the crawl wrote';
    return sealed && size > length ? 'has been added to since the crawl wrote it' : undefined;
  }

  async #matchesNote(runId: string, size: number): Promise<boolean> {
    const note = await readIfPresent(this.#notePath);
    const found = noteOf(runId, await this.#read(0, Math.min(size, SAMPLE)));
    return note !== undefined && note.subarray(0, found.length).equals(found);
  }

  async #digest(length: number): Promise<string> {
    const size = Math.min(length, SAMPLE);
    return hash('sha256', Buffer.concat(await Promise.all([this.#read(0, size), this.#read(length - size, size)])));
  }

  async #read(position: number, size: number): Promise<Buffer> {
    return (await this.handle.read(Buffer.alloc(size), 0, size, position)).buffer;
  }

  async #cut(): Promise<void> {
    if ((await this.handle.stat()).size > this.#length) {
      await truncate(this.path, this.#length);
      if (this.#isDurable) await this.handle.datasync();
    }
    if (this.#isDurable && this.isNew) await syncFolder(dirname(this.path));
    this.#isCut = true;
  }

  /** Another flush has begun, so the last one's checkpoint is stored. */
  async #dropNote(): Promise<void> {
    if (this.#needsNote) await rm(this.#notePath, { force: true });
    this.#needsNote = false;
  }

  async #write(bytes: Buffer): Promise<void> {
    const { size, nlink } = await this.handle.stat();
    if (nlink === 0) throw new Error('it was removed while the crawl ran');
    if (size !== this.#length) throw outputInUse(this.path);
    if (this.#isDurable && size === 0) {
      this.#needsNote = true;
      await writeFile(this.#notePath, noteOf(this.run.id, bytes), { flush: true });
    }
    try {
      await this.handle.appendFile(bytes);
      // The state must never acknowledge rows that a power cut could still take.
      if (this.#isDurable) await this.handle.datasync();
    } catch (error) {
      await truncate(this.path, size).catch(() => {});
      throw error;
    }
    this.#length += bytes.length;
  }
}

function noteOf(runId: string, firstBytes: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`${FORMAT} ${runId}\n`), firstBytes.subarray(0, SAMPLE)]);
}
