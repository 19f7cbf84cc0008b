import { hostname } from 'node:os';
import { badValue, checkOptionNames } from '../../core/checks.js';
import type { Checkpoint, FlushResult, Pipeline } from '../../core/contracts.js';
import { RetryLaterError, UsageError } from '../../core/errors.js';
import type { PageRef, ResultItems } from '../../core/result-items.js';
import type { Task } from '../../core/task.js';
import { SilklineError } from '../../base/errors.js';
import { Database } from '../../storage/database.js';
import { DatabaseError } from '../../storage/driver.js';
import { type Row, rowOf } from './rows.js';
import type { TableCheckpoint } from './run-mark.js';
import type { TableOptions } from './table.js';
import type { TableWriter } from './table-writer.js';
import { Staged } from '../staged.js';

/** A duplicate may be another worker's copy of the same page, which the next try replaces. */
const TRIES_ON_A_DUPLICATE = 5;

/** Settings for `SqlPipeline`. */
export interface SqlPipelineOptions {
  /** `sqlite:<file>`, `postgres://...` or `mysql://...`. Give this or `database`. */
  url?: string;
  /** A database that is shared with others, and so is left open. */
  database?: Database;
  /** Created if it is missing. Default: `items`. */
  table?: string;
  /** The fields that identify a row, which is then updated in place. With none, a page's rows replace its earlier ones. */
  key?: readonly string[];
  /** Adds `first_seen` and `last_seen`: when the first and the latest crawl that found the row began. */
  seenTimes?: boolean;
}

/** Writes items to a table of SQLite, PostgreSQL or MySQL, each once. The table gains columns as fields appear. */
export class SqlPipeline implements Pipeline {
  readonly mayReject = true;
  readonly #database: Database;
  readonly #ownsDatabase: boolean;
  readonly #options: TableOptions;
  readonly #rows = new Staged<Row>();
  #writer!: TableWriter;

  constructor(options: SqlPipelineOptions) {
    // The argument is not shown, since it may be a URL with a password.
    if (typeof options !== 'object' || options === null) throw new UsageError('SqlPipeline takes { url, table }');
    checkOptionNames('SqlPipeline', options, ['url', 'database', 'table', 'key', 'seenTimes']);
    const { url, database, table = 'items', key = [], seenTimes = false } = options;
    if (database !== undefined && (url !== undefined || !(database instanceof Database))) {
      throw new UsageError('SqlPipeline takes either url, a string, or database, a Database');
    }
    if (typeof table !== 'string' || !/^[^\0]+$/.test(table)) throw badValue('table', 'a name', table);
    if (!Array.isArray(key) || key.some((field, index) => typeof field !== 'string' || key.indexOf(field) < index)) {
      throw badValue('key', "a list of distinct field names, such as ['url']", key);
    }
    this.#database = database ?? new Database(url as string);
    this.#ownsDatabase = !database;
    this.#options = { table, key: [...key], seenTimes };
  }

  /** A file or a loopback address is another database on each machine, so its name includes the machine's. */
  get outputId(): string {
    const database = this.#database.toString();
    const isLocal =
      this.#database.dialect === 'sqlite' || /^[^/]+\/\/(?:.*@)?(?:localhost\b|127\.|\[::1]|\/|$)/.test(database);
    return `table ${this.#options.table} of ${database}${isLocal ? ` on ${hostname()}` : ''}`;
  }

  /** Whether this table bears the mark that the checkpoint names, wherever the database is now. */
  async recognizes(checkpoint: Checkpoint): Promise<boolean> {
    if (!isOfTable(checkpoint) || !checkpoint.token) return false;
    const { marksOf, Place } = await import('./table-writer.js');
    // `open` reports a database that cannot be read.
    const marks = await marksOf(new Place(this.#database, this.#options.table), checkpoint.run).catch(() => []);
    await this.close();
    return marks.some(({ token }) => token === checkpoint.token);
  }

  async open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    const { TableWriter } = await import('./table-writer.js');
    this.#writer = new TableWriter(this.#database, this.#options, task);
    try {
      await this.#writer.open(isOfTable(checkpoint) ? checkpoint : undefined);
    } catch (cause) {
      await this.close();
      if (!(cause instanceof RetryLaterError || cause instanceof DatabaseError)) throw cause;
      const message = `cannot open table ${this.#writer.table.name} of ${cause.message}`;
      throw new SilklineError('OUTPUT_FAILED', message, { cause });
    }
  }

  process(resultItems: ResultItems): void {
    const { page } = resultItems;
    this.#rows.add(page, rowOf(resultItems, this.#rows.of(page).length, this.#options.key));
  }

  async flush(pages: readonly PageRef[]): Promise<FlushResult> {
    const rejected = new Map<PageRef, unknown>();
    if (pages.length > 0) {
      await this.#write(pages, rejected);
      await this.#writer.table.dialect.sync?.(this.#database);
    }
    return { rejected, checkpoint: this.#writer.checkpoint };
  }

  async close(): Promise<void> {
    if (this.#ownsDatabase) await this.#database.close();
  }

  /** A batch that is refused is halved until the pages at fault stand alone. */
  async #write(pages: readonly PageRef[], rejected: Map<PageRef, unknown>, tries = 1): Promise<void> {
    try {
      await this.#writer.write(pages.map((page) => ({ key: page.key, url: page.url, rows: this.#rows.of(page) })));
    } catch (error) {
      const trouble = error instanceof DatabaseError ? error.trouble : undefined;
      const isBadItem = error instanceof SilklineError && error.code === 'BAD_ITEM';
      if (trouble !== 'data' && trouble !== 'duplicate' && !isBadItem) throw error;
      if (pages.length > 1) {
        await this.#write(pages.slice(0, pages.length >> 1), rejected);
        await this.#write(pages.slice(pages.length >> 1), rejected);
      } else if (trouble === 'duplicate' && tries < TRIES_ON_A_DUPLICATE) await this.#write(pages, rejected, tries + 1);
      else rejected.set(pages[0], error);
    }
  }
}

function isOfTable(checkpoint: Checkpoint): checkpoint is TableCheckpoint {
  const { table, run, commits } = (checkpoint ?? {}) as Partial<TableCheckpoint>;
  return typeof table === 'string' && typeof run === 'string' && typeof commits === 'number';
}
