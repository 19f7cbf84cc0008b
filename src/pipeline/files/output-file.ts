import { constants, createReadStream, existsSync } from 'node:fs';
import { chmod, type FileHandle, open, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Run } from '../../core/task.js';
import { renameWhenFree, syncFolder } from '../../storage/durable-files.js';
import { digestOf, endsAs, type FileMark, firstRowsNote, notePathOf, rewriteNote, sizeOf } from './file-mark.js';
import { outputInUse } from './output-lock.js';

/** A file that grows by rows, and that a resumed crawl cuts back to its mark. Nothing is cut before `begin`. */
export class OutputFile {
  length: number;
  rows: number;
  layout: unknown;
  /** How many bytes `rewrite` has written. */
  rewritten = 0;
  #tail = '';
  #hasBegun = false;
  #isSealed = false;
  /** Why a note may lie beside the file. An earlier process may have left one of either kind. */
  #note: 'first rows' | 'rewrite' | undefined = 'first rows';

  private constructor(
    public path: string,
    private handle: FileHandle,
    private readonly run: Run,
    private readonly isNew: boolean,
    readonly kept: FileMark | undefined,
  ) {
    this.length = kept?.length ?? 0;
    this.rows = kept?.rows ?? 0;
    this.layout = kept?.layout;
  }

  /** Keeps the rows that `kept` describes, or none. */
  static async open(path: string, run: Run, kept?: FileMark): Promise<OutputFile> {
    const isNew = !existsSync(path);
    return new this(path, await open(path, constants.O_RDWR | constants.O_CREAT), run, isNew, kept);
  }

  /** Starts a flush. The first cuts the file back; a later one shows that the last mark is stored, so no note is needed. */
  async begin(tail: string): Promise<void> {
    if (this.#hasBegun) return this.dropNote();
    this.#tail = tail;
    if (!endsAs(this.path, this.length, tail)) await this.#cut();
    if (this.#isDurable && this.isNew) await syncFolder(dirname(this.path));
    await rm(this.#draftPath, { force: true });
    this.#hasBegun = true;
  }

  /** Adds all of the text or none of it, and ends the file with `tail`. */
  async append(text: string, rows: number, tail = ''): Promise<void> {
    await this.checkUntouched();
    const bytes = Buffer.from(text + tail);
    if (this.#isDurable && this.length === 0) {
      this.#note = 'first rows';
      await writeFile(notePathOf(this.path), firstRowsNote(this.run.id, bytes), { flush: true });
    }
    try {
      if (this.length === 0 || bytes.length < Buffer.byteLength(this.#tail)) await this.handle.truncate(this.length);
      await this.#write(bytes);
    } catch (error) {
      await this.#cut().catch(() => {});
      throw error;
    }
    this.length += bytes.length - Buffer.byteLength(tail);
    this.rows += rows;
    this.#tail = tail;
  }

  /** Replaces the whole of a file that has no tail, in one step. Set `layout` first. */
  async rewrite(content: AsyncIterable<Buffer | string>): Promise<void> {
    await this.checkUntouched();
    const draft = this.#draftPath;
    try {
      await writeFile(draft, content, { flush: this.#isDurable });
      const before = digestOf(this.path, this.length);
      this.rewritten += this.length = sizeOf(draft) as number;
      if (this.#isDurable) {
        this.#note = 'rewrite';
        await writeFile(notePathOf(this.path), rewriteNote(before, this.mark(false, draft)), { flush: true });
        await syncFolder(dirname(this.path));
      }
      await this.#rename(draft, this.path);
    } finally {
      await rm(draft, { force: true });
    }
  }

  /** Puts this file in the place of another. */
  async moveTo(path: string): Promise<void> {
    await this.#rename(this.path, path);
  }

  /** The rows' bytes from `start` on. */
  read(encoding: BufferEncoding, start = 0): AsyncIterable<string> | string[] {
    return start < this.length ? createReadStream(this.path, { encoding, start, end: this.length - 1 }) : [];
  }

  mark(sealed: boolean, path = this.path): FileMark {
    const { length, rows, layout } = this;
    this.#isSealed = sealed;
    return { run: this.run.id, length, digest: digestOf(path, length), sealed, rows, tail: this.#tail, layout };
  }

  async checkUntouched(): Promise<void> {
    const { size, nlink } = await this.handle.stat();
    if (nlink === 0 || !existsSync(this.path)) throw new Error('it was removed or replaced while the crawl ran');
    if (size !== this.length + Buffer.byteLength(this.#tail)) throw outputInUse(this.path);
  }

  /** Call it once the latest mark is stored. */
  async dropNote(): Promise<void> {
    if (this.#note) await rm(notePathOf(this.path), { force: true });
    this.#note = undefined;
  }

  async close(): Promise<void> {
    await this.handle.close();
    // Without the note of a rewrite, a last commit that failed would cost every row.
    if (this.#isSealed && this.#note !== 'rewrite') await this.dropNote();
    if (!this.#hasBegun && this.isNew) await rm(this.path, { force: true });
  }

  get #isDurable(): boolean {
    return this.run.state !== 'memory';
  }

  get #draftPath(): string {
    return `${this.path}.silkline-draft`;
  }

  async #cut(): Promise<void> {
    await this.handle.truncate(this.length);
    await this.#write(Buffer.from(this.#tail));
  }

  async #write(bytes: Buffer): Promise<void> {
    for (let done = 0; done < bytes.length;)
      done += (await this.handle.write(bytes, done, bytes.length - done, this.length + done)).bytesWritten;
    // The state must never acknowledge rows that a power cut could still take.
    if (this.#isDurable) await this.handle.datasync();
  }

  async #rename(from: string, to: string): Promise<void> {
    if (existsSync(to)) await chmod(from, (await stat(to)).mode);
    // Windows replaces no file that is open.
    await this.handle.close();
    await renameWhenFree(from, to);
    this.handle = await open((this.path = to), 'r+');
    if (this.#isDurable) await syncFolder(dirname(to));
  }
}
