import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { badValue, having } from '../../core/checks.js';
import type { Checkpoint, FinishResult, FlushResult, Pipeline } from '../../core/contracts.js';
import type { PageRef, ResultItems } from '../../core/result-items.js';
import type { Stats } from '../../core/stats.js';
import { newRun, type Task } from '../../core/task.js';
import { Staged } from '../staged.js';
import { FileTarget } from './file-target.js';
import type { OutputFile } from './output-file.js';
import { checkOutput, type FileOutputOptions, outputChanged, outputIdOf, writingTo } from './output-path.js';
import { isStream, OutputStream } from './output-stream.js';

/** How a `FormatPipeline` turns items into the text of a file. */
export interface FileFormat {
  /** The text of one item, with its line end if it needs one. A throw fails the item's page. */
  row(item: ResultItems): string;
  /** The text before the first row. */
  header?: string;
  /** The text between two rows. */
  separator?: string;
  /** The text after the last row. It is there after every commit, so the file is whole whenever the crawl stops. */
  footer?: string;
}

/** A format in which a late row can change earlier ones, so that it works on the file itself. */
export interface RewritingFormat extends FileFormat {
  append(file: OutputFile, rows: string[], isLast: boolean): Promise<void>;
}

/**
 * Writes items to one file, in a format that is given as a header, a row and a footer. After a kill, the resumed
 * crawl has each row once. The path may also be a named pipe or `/dev/stdout`, where a resume may repeat rows.
 */
export class FormatPipeline implements Pipeline {
  readonly outputId: string;
  readonly #path: string;
  readonly #format: FileFormat & Partial<RewritingFormat>;
  readonly #replace: boolean;
  readonly #rows = new Staged<string>();
  #target: FileTarget | undefined;
  #stream: OutputStream | undefined;
  /** A temporary folder, where a format that rewrites keeps the rows of a stream until the end. */
  #spool: string | undefined;
  #hasStreamed = false;

  constructor(path: string, format: FileFormat, options: FileOutputOptions = {}) {
    this.#path = checkOutput(new.target.name, path, options);
    this.#format = having(format, 'the format', 'row');
    for (const name of ['header', 'separator', 'footer'] as const)
      if (typeof (format[name] ?? '') !== 'string') throw badValue(`the format's ${name}`, 'text', format[name]);
    this.#replace = options.replace ?? false;
    this.outputId = outputIdOf(this.#path);
  }

  recognizes(checkpoint: Checkpoint): Promise<boolean> {
    return writingTo(this.#path, async () => !isStream(this.#path) && FileTarget.recognizes(this.#path, checkpoint));
  }

  open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    return writingTo(this.#path, async () => {
      const options = { run: task.getRun(), checkpoint, replace: this.#replace, blank: this.#tailAfter(0) };
      this.#target = this.#stream = this.#spool = undefined;
      this.#hasStreamed = false;
      if (!isStream(this.#path)) return this.#openFile(await FileTarget.open(this.#path, options));
      this.#stream = await OutputStream.open(this.#path);
      if (!this.#format.append) return;
      this.#spool = await mkdtemp(join(tmpdir(), 'silkline-'));
      const apart = { ...options, run: newRun('memory'), checkpoint: undefined };
      this.#target = await FileTarget.open(join(this.#spool, 'rows'), apart);
    });
  }

  process(resultItems: ResultItems): void {
    const row = this.#format.row(resultItems);
    if (typeof row !== 'string') throw badValue("the result of the format's row", 'text', row);
    this.#rows.add(resultItems.page, row);
  }

  flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    return writingTo(this.#path, async () => {
      const rows: string[] = [];
      for (const page of pages) for (const row of this.#rows.of(page)) rows.push(row);
      const target = this.#target;
      if (!target) {
        if (rows.length > 0) await this.#stream?.append(this.#textOf(rows, this.#hasStreamed));
        this.#hasStreamed ||= rows.length > 0;
        return { checkpoint: undefined };
      }
      const { file } = target;
      await target.begin(this.#tailAfter(file.length));
      if (this.#format.append) await this.#format.append(file, rows, isLast);
      else if (rows.length > 0) await file.append(this.#textOf(rows, file.length > 0), rows.length, this.#tailAfter(1));
      if (isLast) await file.checkUntouched();
      return { checkpoint: target.checkpoint(isLast) };
    });
  }

  finish(stats: Stats): Promise<FinishResult | void> {
    return writingTo(this.#path, async () => this.#target?.finish(stats));
  }

  close(): Promise<void> {
    return writingTo(this.#path, async () => {
      try {
        if (this.#spool) for await (const text of this.#target!.file.read('utf8')) await this.#stream?.append(text);
        else await this.#stream?.append(this.#tailAfter(Number(this.#hasStreamed)));
      } finally {
        await this.#target?.close();
        await this.#stream?.close();
        if (this.#spool) await rm(this.#spool, { recursive: true });
      }
    });
  }

  /** A file is known by its content, so one that was given another extension must not get rows of that format. */
  async #openFile(target: FileTarget): Promise<void> {
    const { kept } = target.file;
    const { footer, append } = this.#format;
    if (kept && (!kept.tail !== !footer || !kept.layout !== !append)) {
      await target.close();
      throw outputChanged(`${this.#path} was written in another format`);
    }
    this.#target = target;
  }

  #textOf(rows: string[], followsRows: boolean): string {
    const { header = '', separator = '' } = this.#format;
    return (followsRows ? separator : header) + rows.join(separator);
  }

  /** The header counts as part of the tail until there is a row, since a header alone identifies no file. */
  #tailAfter(length: number): string {
    const { header = '', footer = '' } = this.#format;
    return length > 0 ? footer : header + footer;
  }
}
