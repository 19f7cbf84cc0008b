import { hostname } from 'node:os';
import { badValue, checkOptionNames } from '../../core/checks.js';
import type { Checkpoint, FinishResult, FlushResult, Pipeline } from '../../core/contracts.js';
import { RetryLaterError } from '../../core/errors.js';
import type { PageRef, ResultItems } from '../../core/result-items.js';
import type { ChangeCounts, Stats } from '../../core/stats.js';
import type { Task } from '../../core/task.js';
import { SilklineError } from '../../base/errors.js';
import type { Database } from '../../storage/database.js';
import { DatabaseError } from '../../storage/driver.js';
import { databaseOf, type TableLocation } from './location.js';
import { type Row, rowOf } from './rows.js';
import type { TableCheckpoint } from './run-mark.js';
import type { TableOptions } from './table.js';
import type { TableWriter } from './table-writer.js';
import { Staged } from '../staged.js';

/** A duplicate may be another worker's copy of the same page, which the next try replaces. */
const TRIES_ON_A_DUPLICATE = 5;

/** Settings for `SqlPipeline`. */
export interface SqlPipelineOptions extends TableLocation {
  /** The fields that identify a row, which is then updated in place. With none, a page's rows replace its earlier ones. */
  key?: readonly string[];
  /** Adds `first_seen` and `last_seen`: when the first and the latest crawl that found the row began. */
  seenTimes?: boolean;
  /** Records each row that is new, changed or gone in `<table>_changes`, and counts them in `stats.changes`. Implies `seenTimes`. */
  trackChanges?: boolean;
  /** The greatest share of the rows, from 0 to 1, that one run may mark as gone. Past it, none is marked. Default: 0.5. */
  maxGone?: number;
}

/** The counts of each table that a run tracks. The same table in two databases counts once. */
const changesByTable = new WeakMap<Stats, Map<string, ChangeCounts>>();

/** Writes items to a table of SQLite, PostgreSQL or MySQL, each once. The table gains columns as fields appear. */
export class SqlPipeline implements Pipeline {
  readonly mayReject = true;
  readonly #database: Database;
  readonly #ownsDatabase: boolean;
  readonly #options: TableOptions;
  readonly #rows = new Staged<Row>();
  #writer!: TableWriter;

  constructor(options: SqlPipelineOptions) {
    this.#database = databaseOf('SqlPipeline', options);
    checkOptionNames('SqlPipeline', options, [
      'url',
      'database',
      'table',
      'key',
      'seenTimes',
      'trackChanges',
      'maxGone',
    ]);
    const { table = 'items', key = [], seenTimes = false, trackChanges = false, maxGone = 0.5 } = options;
    if (!Array.isArray(key) || key.some((field, index) => typeof field !== 'string' || key.indexOf(field) < index)) {
      throw badValue('key', "a list of distinct field names, such as ['url']", key);
    }
    if (typeof trackChanges !== 'boolean') throw badValue('trackChanges', 'true or false', trackChanges);
    if (!(typeof maxGone === 'number' && maxGone >= 0 && maxGone <= 1))
      throw badValue('maxGone', 'from 0 to 1', maxGone);
    this.#ownsDatabase = !options.database;
    this.#options = { table, key: [...key], seenTimes: seenTimes || trackChanges, trackChanges, maxGone };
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
      await this.#writer.endFlush();
    }
    return { rejected, checkpoint: this.#writer.checkpoint };
  }

  /** Rows are marked as gone only by a run that has drained its queue and met its expectations. */
  async finish(stats: Stats): Promise<FinishResult> {
    await this.#writer.withdrawOrphans();
    const { tracker, table, checkpoint } = this.#writer;
    if (!tracker) return { checkpoint };
    const missed = stats.closeReason === 'finished' && stats.missed.length === 0 ? await tracker.settle() : undefined;
    await table.dialect.sync?.(this.#database);
    const counts = await tracker.counts();
    const tables = changesByTable.get(stats) ?? new Map<string, ChangeCounts>();
    changesByTable.set(stats, tables.set(table.bareName, counts));
    const sum = (name: keyof ChangeCounts): number => [...tables.values()].reduce((n, each) => n + each[name], 0);
    stats.changes = { new: sum('new'), changed: sum('changed'), same: sum('same'), gone: sum('gone') };
    return { missed, checkpoint: checkpoint && { ...checkpoint, changes: { counts, sample: await tracker.sample() } } };
  }

  async close(): Promise<void> {
    if (this.#ownsDatabase) await this.#database.close();
  }

  /** A batch that is refused is halved until the pages at fault stand alone. */
  async #write(pages: readonly PageRef[], rejected: Map<PageRef, unknown>, tries = 1): Promise<void> {
    try {
      await this.#writer.write(
        pages.map((page) => ({ key: page.key, isPassedOver: page.isPassedOver, rows: this.#rows.of(page) })),
      );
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
