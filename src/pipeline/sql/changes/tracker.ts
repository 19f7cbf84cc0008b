import { UsageError } from '../../../core/errors.js';
import type { ChangeCounts } from '../../../core/stats.js';
import type { Task } from '../../../core/task.js';
import { inTheWay, type RunMark } from '../run-mark.js';
import { type Statements, WHOLE_TABLE_TIMEOUT } from '../statements.js';
import { LAST_CHANGED, LAST_SEEN, type Table } from '../table.js';
import type { Batch } from '../write-pages.js';
import { CHANGES_COLUMNS, CHANGES_KEY, changesTableOf, countChanges, readChanges } from './changes-table.js';
import type { ChangeLine } from './describe.js';
import { Evidence } from './evidence.js';
import { markGone } from './gone.js';
import { oneWorkerAtATime } from './lease.js';
import { TrackedWrite } from './tracked-write.js';

const SAMPLED_CHANGES = 100;

/** Tracks what one run changes in one table. All that it knows is in the database, so any process can go on with it. */
export class Tracker {
  readonly #evidence: Evidence;
  readonly #startedAt: Date;
  readonly #now: string;

  constructor(
    private readonly table: Table,
    private readonly mark: RunMark,
    private readonly task: Task,
  ) {
    if (!table.dialect.takesName(`${table.bareName}_changes`))
      throw new UsageError(`the name of table ${table.name} leaves no room for "_changes"; choose a shorter one`);
    this.#evidence = new Evidence(table, mark, task);
    this.#startedAt = new Date(task.getRun().startedAt);
    this.#now = table.dialect.time(this.#startedAt);
  }

  async open(): Promise<void> {
    const { table } = this;
    const changes = changesTableOf(table);
    if (!(await table.ensure(changes, CHANGES_KEY, CHANGES_COLUMNS))) throw inTheWay(table, changes);
    await this.#evidence.open();
    await this.mark.setTracked();
  }

  /** Needs the table's lock. */
  async write(statements: Statements, batch: Batch): Promise<void> {
    await new TrackedWrite(statements, this.table, this.#startedAt).write(batch);
    await this.#evidence.noteEmpty(statements, batch.pages);
  }

  /** Finds and marks the rows that are gone. Returns a sentence if that was not done. */
  async settle(): Promise<string | undefined> {
    const unseen = await this.table.query(
      () => `SELECT 1 FROM ${this.table.name} WHERE ${this.#evidence.isUnseen} LIMIT 1`,
    );
    if (unseen.length === 0) return undefined;
    const settle = async (): Promise<string | undefined> =>
      (await this.#evidence.gather())
        ? markGone(this.table, this.mark, this.#evidence, this.#now)
        : `stopped while checking the rows of table ${this.table.name} that were not reached, so none is marked as gone yet`;
    return this.task.getRun().state === 'shared' ? oneWorkerAtATime(this.mark, settle) : settle();
  }

  /** The first changes of the run, described briefly, for the crawl's report. New rows come last, since they may be all. */
  async sample(): Promise<ChangeLine[][]> {
    const { describe, shortened } = await import('./describe.js');
    const sample: ChangeLine[][] = [];
    for (const kinds of ["<> 'new'", "= 'new'"]) {
      const test = `changed_at = ${this.#now} AND ${this.table.dialect.quote('change')} ${kinds}`;
      for await (const change of readChanges(this.table, test))
        if (sample.push(shortened(describe(change))) === SAMPLED_CHANGES) return sample;
    }
    return sample;
  }

  /** The whole run's counts, other workers and earlier processes included. */
  counts(): Promise<ChangeCounts> {
    const now = this.#now;
    return this.table.transaction(async (statements) => {
      const changes = await countChanges(statements, this.table, now);
      const [{ same }] = await statements.run(
        () => `SELECT COUNT(*) AS same FROM ${this.table.name}
          WHERE ${LAST_SEEN} = ${now} AND (${LAST_CHANGED} IS NULL OR ${LAST_CHANGED} <> ${now})`,
        WHOLE_TABLE_TIMEOUT,
      );
      return { new: changes.new, changed: changes.changed, same: Number(same), gone: changes.gone };
    });
  }
}
