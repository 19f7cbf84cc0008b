import type { Task } from '../../core/task.js';
import type { Database } from '../../storage/database.js';
import { Tracker } from './changes/tracker.js';
import type { PageRows } from './rows.js';
import { RunMark, type TableCheckpoint } from './run-mark.js';
import type { Statements } from './statements.js';
import { LayoutChanged, Table, type TableOptions } from './table.js';
import { type Batch, batchOf, writeBatch } from './write-pages.js';

export { Place } from './place.js';
export { marksOf } from './run-mark.js';

/** One run's writing to one table. `SqlPipeline` loads it when it opens. */
export class TableWriter {
  readonly table: Table;
  readonly tracker: Tracker | undefined;
  readonly #mark: RunMark;
  readonly #isResumable: boolean;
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
  }

  /** Writes all of the pages or none. */
  async write(pages: readonly PageRows[]): Promise<void> {
    const batch = await batchOf(this.table, pages);
    if (batch.replaces.tuples.length === 0 && !this.tracker) return;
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
    const count = async (): Promise<number> => (this.#isResumable ? statements.count(table.name, batch.replaces) : 0);
    const before = await count();
    await (this.tracker?.write(statements, batch) ?? writeBatch(statements, table, batch, this.#seenAt));
    await table.checkLayout(statements.transaction);
    return (await count()) - before;
  }
}
