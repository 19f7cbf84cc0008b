import type { Task } from '../../core/task.js';
import type { Database } from '../../storage/database.js';
import { Tracker } from './changes/tracker.js';
import type { PageRows } from './rows.js';
import { RunMark, type TableCheckpoint } from './run-mark.js';
import type { Statements } from './statements.js';
import { LayoutChanged, PAGE, Table, type TableOptions } from './table.js';
import { type Batch, batchOf, byPage, replacedBy, writeBatch } from './write-pages.js';

export { Place } from './place.js';
export { marksOf } from './run-mark.js';

/** One run's writing to one table. `SqlPipeline` loads it when it opens. */
export class TableWriter {
  readonly table: Table;
  readonly tracker: Tracker | undefined;
  readonly #mark: RunMark;
  readonly #isResumable: boolean;
  readonly #cutsBack: boolean;
  readonly #seenAt: Date | undefined;

  constructor(
    database: Database,
    options: TableOptions,
    private readonly task: Task,
  ) {
    const run = task.getRun();
    this.table = new Table(database, options, task.getLogger());
    this.#mark = new RunMark(this.table, run);
    this.tracker = options.trackChanges ? new Tracker(this.table, this.#mark, task) : undefined;
    this.#isResumable = run.state !== 'memory';
    this.#cutsBack = run.state === 'file' && options.key.length === 0;
    this.#seenAt = options.seenTimes ? new Date(run.startedAt) : undefined;
  }

  get checkpoint(): TableCheckpoint | undefined {
    return this.#isResumable ? { ...this.#mark.checkpoint } : undefined;
  }

  async open(checkpoint: TableCheckpoint | undefined): Promise<void> {
    await this.#mark.verify(checkpoint);
    await this.table.open();
    if (this.#isResumable || this.tracker) await this.#mark.open(this.tracker !== undefined, this.task.getLogger());
    await this.tracker?.open();
    // As a file is cut back to its checkpoint, since the pages that a kill left ahead of the state may yet fail.
    const ahead = this.#mark.newPages.splice(0);
    if (this.#cutsBack) await this.#withdraw(ahead);
  }

  /** Removes what lost workers wrote of pages that were never delivered, unless it may stand in place of an earlier run's rows. */
  async withdrawOrphans(): Promise<void> {
    if (this.table.key.length === 0 && (this.tracker || this.#mark.beganEmpty))
      await this.#withdraw(this.task.orphanedPages);
  }

  /** The pages so far are durable once this resolves. The state commits them before any more are written. */
  async endFlush(): Promise<void> {
    await this.table.dialect.sync?.(this.table.database);
    this.#mark.newPages = [];
  }

  /** Writes all of the pages or none. */
  async write(pages: readonly PageRows[]): Promise<void> {
    const batch = await batchOf(this.table, pages);
    if (batch.rows.length === 0 && this.table.key.length > 0 && !this.tracker) return;
    try {
      await this.#mark.commit((statements) => this.#write(statements, batch));
    } catch (error) {
      if (!(error instanceof LayoutChanged)) throw error;
      await this.write(pages);
    }
  }

  /** Returns how many rows the table has gained. Only a run that can be resumed needs to know. */
  async #write(statements: Statements, batch: Batch): Promise<number> {
    const { table } = this;
    await table.checkLayout(statements.transaction);
    const replaced = this.#isResumable ? replacedBy(table, batch) : undefined;
    const count = async (): Promise<number> => (replaced ? statements.count(replaced) : 0);
    const before = await count();
    if (this.#cutsBack) await this.#noteNewPages(statements, batch, before);
    await (this.tracker?.write(statements, batch) ?? writeBatch(statements, table, batch, this.#seenAt));
    return (await count()) - before;
  }

  async #noteNewPages(statements: Statements, { pages }: Batch, rowsBefore: number): Promise<void> {
    const known = rowsBefore > 0 ? await statements.select(`DISTINCT ${PAGE}`, byPage(this.table, pages)) : [];
    const keys = new Set(known.map((row) => row[PAGE]));
    for (const { key, rows } of pages) if (rows.length > 0 && !keys.has(key)) this.#mark.newPages.push(key);
  }

  async #withdraw(pages: readonly string[]): Promise<void> {
    if (pages.length === 0) return;
    await this.write(pages.map((key) => ({ key, isPassedOver: true, rows: [] })));
    await this.endFlush();
  }
}
