import { randomUUID } from 'node:crypto';
import { SilklineError } from '../../base/errors.js';
import type { Logger } from '../../core/logger.js';
import type { ChangeCounts } from '../../core/stats.js';
import type { Run } from '../../core/task.js';
import { DatabaseError } from '../../storage/driver.js';
import { outputChanged } from '../files/output-path.js';
import type { ChangeLine } from './changes/describe.js';
import { ownColumns, type Place, timeOf } from './place.js';
import type { Bind } from './dialects/dialect.js';
import { type Sql, type Statements, WHOLE_TABLE_TIMEOUT } from './statements.js';

/** Format 1 is a table alone. Format 2 has the same table, and may have marks and tracked changes beside it. */
export const FORMAT = 2;

/**
 * Has a mark for each run that wrote to a table. The row whose `run` is empty stands for the table itself: its
 * `row_count` is the rows that all marked runs have added, and every writer locks it first. A run's own `row_count` is
 * what the table held beyond those when the run began, so the two add up to what a resume must find.
 */
export const RUNS = 'silkline_runs';
const KEY = ownColumns({ table_name: 'text', run: 'text' }, 2);
const COLUMNS = ownColumns({
  format: 'integer',
  token: 'text',
  started_at: 'time',
  commits: 'integer',
  row_count: 'integer',
  rows_before: 'integer',
  is_tracked: 'integer',
  lease: 'text',
  new_pages: 'text',
});

interface Mark {
  run: string;
  format: number;
  token: string;
  commits: number;
  /** What the table held when the run began. */
  rows_before: number;
  lease: string | null;
  /** The keys of the pages that got their first rows in the latest flush, with spaces between. */
  new_pages: string | null;
}

/** What the crawl's state keeps of a table. */
export interface TableCheckpoint {
  format: number;
  table: string;
  run: string;
  /** Tells the run's mark from its mark in another table. Absent if the user may not write marks. */
  token?: string;
  commits: number;
  /** The rows that this writer has added, less those that it removed. */
  added: number;
  /** Once a run that tracks changes has ended: what its report shows. */
  changes?: { counts: ChangeCounts; sample: ChangeLine[][] };
}

/** Keeps count, in the transactions that write a table, of what a run has committed there. */
export class RunMark {
  readonly checkpoint: TableCheckpoint;
  /** The pages that get their first rows in the present flush, or got them in one that the state never committed. */
  newPages: string[] = [];
  /** Whether the table is known to have had no rows when the run began. */
  beganEmpty = false;
  readonly #runs: string;

  constructor(
    private readonly place: Place,
    private readonly run: Run,
  ) {
    this.#runs = place.beside(RUNS);
    this.checkpoint = { format: FORMAT, table: place.bareName, run: run.id, commits: 0, added: 0 };
  }

  /** Throws, having changed nothing, if the table is of a later format or lacks what the run has committed. */
  async verify(stored: TableCheckpoint | undefined): Promise<void> {
    const { place, run } = this;
    const marks = await marksOf(place, run.id);
    checkFormat(place, marks);
    const mark = marks.find((each) => each.run === run.id);
    const earlier = stored?.run === run.id && !run.startsOver ? stored : undefined;
    if (!earlier?.commits && !mark?.commits) return;
    if ((await place.columnsOf()).length === 0) throw this.#lacks('is missing');
    if (earlier?.commits && earlier.token) {
      if (mark?.token !== earlier.token) throw this.#lacks(`has no mark of this crawl in ${RUNS}`);
      if (mark.commits < earlier.commits) throw this.#lacks('is an older copy, without the latest rows');
    }
    const marked: Sql = (bind) =>
      mark ? `(SELECT SUM(row_count) FROM ${this.#runs} WHERE ${this.#both(bind)})` : String(earlier!.added);
    // One statement, so that both counts are of the same moment while other workers write.
    const [counts] = await place.query(
      (bind) => `SELECT COUNT(*) AS held, ${marked(bind)} AS expected FROM ${place.name}`,
    );
    const [held, expected] = [Number(counts.held), Number(counts.expected)];
    if (held < expected) throw this.#lacks(`has ${held} rows and should have ${expected}`);
    if (earlier && mark?.new_pages && mark.commits > earlier.commits) this.newPages = mark.new_pages.split(' ');
    if (earlier) Object.assign(this.checkpoint, { commits: earlier.commits, added: earlier.added });
  }

  /** Marks the table, which must exist. Unless `isNeeded`, a user who may only write the table goes on without. */
  async open(isNeeded: boolean, logger: Logger): Promise<void> {
    try {
      if (!(await this.place.ensure(this.#runs, KEY, COLUMNS))) throw inTheWay(this.place, this.#runs);
      const { token, commits, rows_before } = await this.place.transaction((statements) => this.#insert(statements));
      Object.assign(this.checkpoint, { token, commits });
      this.beganEmpty = Number(rows_before) === 0;
    } catch (error) {
      if (isNeeded || !(error instanceof DatabaseError && this.place.dialect.isDenied(error.cause))) throw error;
      logger.warn(`without the right to write ${RUNS}, a resume can only count the table's rows: ${error.message}`);
    }
  }

  /** Runs `write`, which returns how many rows it added, as the only marked writer of the table. */
  async commit(write: (statements: Statements) => Promise<number>): Promise<void> {
    const { checkpoint, place } = this;
    const { commits, added } = await place.transaction(async (statements) => {
      if (!checkpoint.token) return { commits: checkpoint.commits, added: await write(statements) };
      await this.lock(statements);
      const mark = await this.#read(statements);
      if (!(mark && mark.commits >= checkpoint.commits))
        throw this.#lacks('has lost commits, as in a crash or a failover');
      const added = await write(statements);
      await statements.run(
        (
          bind,
        ) => `UPDATE ${this.#runs} SET commits = commits + 1, new_pages = CASE WHEN run <> '' THEN ${bind(this.newPages.join(' '))} END,
          row_count = row_count + CASE WHEN run = '' THEN ${bind(added)} ELSE 0 END WHERE ${this.#both(bind)}`,
      );
      return { commits: mark.commits, added };
    });
    Object.assign(checkpoint, { commits: commits + 1, added: checkpoint.added + added });
  }

  /** Keeps every other marked writer from the table until the transaction ends. */
  async lock(statements: Statements): Promise<void> {
    await statements.run((bind) => `UPDATE ${this.#runs} SET commits = commits WHERE ${this.#where(bind, '')}`);
  }

  /** The commits of every worker so far. */
  async commitsNow(statements: Statements): Promise<number> {
    return (await this.#read(statements))?.commits ?? 0;
  }

  async setTracked(): Promise<void> {
    await this.place.query((bind) => `UPDATE ${this.#runs} SET is_tracked = 1 WHERE ${this.#where(bind)}`);
  }

  /** Sets the run's lease if its present value passes the test, and returns whether it did. */
  swapLease(test: (holder: string | null) => boolean, lease: string | null): Promise<boolean> {
    return this.place.transaction(async (statements) => {
      await this.lock(statements);
      if (!test((await this.#read(statements))?.lease ?? null)) return false;
      await statements.run((bind) => `UPDATE ${this.#runs} SET lease = ${bind(lease)} WHERE ${this.#where(bind)}`);
      return true;
    });
  }

  /** The test for a run's row among the marks. */
  #where(bind: Bind, run = this.run.id): string {
    return `table_name = ${bind(this.place.bareName)} AND run = ${bind(run)}`;
  }

  #both(bind: Bind): string {
    return `table_name = ${bind(this.place.bareName)} AND run IN ('', ${bind(this.run.id)})`;
  }

  async #read(statements: Statements): Promise<Mark | undefined> {
    const [mark] = await statements.run<Mark>((bind) => `SELECT * FROM ${this.#runs} WHERE ${this.#where(bind)}`);
    return mark && { ...mark, commits: Number(mark.commits) };
  }

  async #insert(statements: Statements): Promise<Mark> {
    const { place, run } = this;
    const key = KEY.map(({ name }) => name);
    const names = [...key, 'format', 'token', 'started_at', 'commits', 'row_count', 'rows_before'];
    const ifAbsent = place.dialect.onConflict({ table: this.#runs, key, overwrite: [], fill: [] });
    const insert = (id: string, commits: number, rows: number, before: number): Promise<void> => {
      const row = [place.bareName, id, FORMAT, randomUUID(), new Date(run.startedAt), commits, rows, before];
      return statements.insert(this.#runs, names, [row], {}, ifAbsent);
    };
    await insert('', 0, 0, 0);
    await this.lock(statements);
    const known = await this.#read(statements);
    if (known) return known;
    const added: Sql = (bind) => `(SELECT row_count FROM ${this.#runs} WHERE ${this.#where(bind, '')})`;
    const [{ held, beyond }] = await statements.run(
      (bind) => `SELECT COUNT(*) AS held, COUNT(*) - ${added(bind)} AS beyond FROM ${place.name}`,
      WHOLE_TABLE_TIMEOUT,
    );
    await insert(run.id, this.checkpoint.commits, Number(beyond), Number(held));
    return (await this.#read(statements))!;
  }

  #lacks(problem: string): SilklineError {
    return outputChanged(`${this.place.toString()} ${problem}`);
  }
}

/** The marks of the table itself and of one run. There are none for a user who may not read them. */
export async function marksOf(place: Place, run: string): Promise<Mark[]> {
  const runs = place.beside(RUNS);
  try {
    if ((await place.columnsOf(runs)).length === 0) return [];
    const marks = await place.query<Mark>(
      (bind) => `SELECT * FROM ${runs} WHERE table_name = ${bind(place.bareName)} AND run IN ('', ${bind(run)})`,
    );
    return marks.map((mark) => ({ ...mark, commits: Number(mark.commits) }));
  } catch (error) {
    if (error instanceof DatabaseError && place.dialect.isDenied(error.cause)) return [];
    throw error;
  }
}

/** When the latest run that tracked the table's changes began. */
export async function latestTrackedRun(place: Place): Promise<Date | undefined> {
  const marks = await marksOf(place, '');
  if (marks.length === 0) return undefined;
  checkFormat(place, marks);
  const [{ latest }] = await place.query(
    (bind) =>
      `SELECT MAX(started_at) AS latest FROM ${place.beside(RUNS)} WHERE table_name = ${bind(place.bareName)} AND is_tracked = 1`,
  );
  return latest === null ? undefined : timeOf(latest);
}

function checkFormat(place: Place, marks: readonly Mark[]): void {
  const newer = marks.find(({ format }) => format > FORMAT);
  if (!newer) return;
  const problem = `has format ${newer.format}, and this release reads up to ${FORMAT}`;
  throw new SilklineError('OUTPUT_TOO_NEW', `${place.toString()} ${problem}; upgrade Silkline`);
}

/** The error for a table of the user's that has the name of one of the pipeline's. */
export function inTheWay({ database }: Place, table: string): SilklineError {
  const problem = `table ${table} of ${database.toString()} is not the pipeline's, which needs that name`;
  return new SilklineError('OUTPUT_EXISTS', `${problem}; rename it`);
}
