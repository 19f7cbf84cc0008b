import { badValue, checkOptionNames } from '../../core/checks.js';
import type { FlushResult, Pipeline } from '../../core/contracts.js';
import { RetryLaterError, UsageError } from '../../core/errors.js';
import type { PageRef, ResultItems } from '../../core/result-items.js';
import type { Task } from '../../core/task.js';
import { SilklineError } from '../../base/errors.js';
import { Database } from '../../storage/database.js';
import { DatabaseError } from '../../storage/driver.js';
import { type Row, rowOf } from './rows.js';
import type { Table, TableOptions } from './table.js';
import type { writePages } from './write-pages.js';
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
  #table!: Table;
  #writePages!: typeof writePages;
  #seenAt: Date | undefined;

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

  async open(task: Task): Promise<void> {
    const [{ Table }, { writePages }] = await Promise.all([import('./table.js'), import('./write-pages.js')]);
    this.#table = new Table(this.#database, this.#options, task.getLogger());
    this.#writePages = writePages;
    this.#seenAt = this.#options.seenTimes ? new Date(task.getRun().startedAt) : undefined;
    try {
      await this.#table.open();
    } catch (cause) {
      await this.close();
      if (!(cause instanceof RetryLaterError || cause instanceof DatabaseError)) throw cause;
      throw new SilklineError('OUTPUT_FAILED', `cannot open table ${this.#table.name} of ${cause.message}`, { cause });
    }
  }

  process(resultItems: ResultItems): void {
    this.#rows.add(resultItems.page, rowOf(resultItems.getAll(), this.#options.key));
  }

  async flush(pages: readonly PageRef[]): Promise<FlushResult> {
    const rejected = new Map<PageRef, unknown>();
    if (pages.length > 0) await this.#write(pages, rejected);
    return { rejected };
  }

  async close(): Promise<void> {
    if (this.#ownsDatabase) await this.#database.close();
  }

  /** A batch that is refused is halved until the pages at fault stand alone. */
  async #write(pages: readonly PageRef[], rejected: Map<PageRef, unknown>, tries = 1): Promise<void> {
    try {
      const batch = pages.map((page) => ({ key: page.key, rows: this.#rows.of(page) }));
      await this.#writePages(this.#table, batch, this.#seenAt);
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
