import type { SqlRow } from '../../storage/driver.js';
import type { Transaction } from '../../storage/session.js';
import type { Bind, Dialect, Selection } from './dialects/dialect.js';

const MAX_ROWS = 512;
/** SQLite's limit is the lowest. */
const MAX_VALUES = 32_766;
const MAX_CHARACTERS = 2 ** 20;
/** For a statement that reads or rewrites a whole table. */
export const WHOLE_TABLE_TIMEOUT = 3_600_000;

/** A statement or a part of one. Values must be bound in the order of the text. */
export type Sql = (bind: Bind) => string;

/** Builds and runs the statements of one transaction. Tables are quoted already, and columns are not. */
export class Statements {
  constructor(
    readonly transaction: Transaction,
    readonly dialect: Dialect,
    private readonly tag: string,
  ) {}

  run<Row = SqlRow>(sql: Sql, timeout?: number): Promise<Row[]> {
    const values: unknown[] = [];
    const text = sql((value) => this.dialect.markers(1, values.push(value) - 1));
    return this.transaction.run<Row>(text + this.tag, values, timeout);
  }

  /** Runs `<head> WHERE <the selection> <tail>` in as many statements as it takes, and returns the rows of all. */
  async #where<Row>(head: string, selection: Selection, tail: string): Promise<Row[]> {
    const { dialect } = this;
    const results: Row[][] = [];
    for (let from = 0; from < selection.tuples.length; from += MAX_ROWS) {
      const tuples = selection.tuples.slice(from, from + MAX_ROWS);
      // A tuple that is repeated changes nothing, and brings the statement to a size that is prepared already.
      while (dialect.keepsStatements && !Number.isInteger(Math.log2(tuples.length))) tuples.push(tuples[0]);
      const test: Sql = (bind) => dialect.isSelected({ ...selection, tuples }, bind);
      results.push(await this.run<Row>((bind) => `${head} WHERE (${test(bind)}) ${tail}`));
    }
    return results.flat();
  }

  select<Row = SqlRow>(list: string, selection: Selection, tail = ''): Promise<Row[]> {
    return this.#where(`SELECT ${list} FROM ${selection.table}`, selection, tail);
  }

  async update(settings: string, selection: Selection, tail = ''): Promise<void> {
    await this.#where(`UPDATE ${selection.table} SET ${settings}`, selection, tail);
  }

  async delete(selection: Selection): Promise<void> {
    await this.#where(`DELETE FROM ${selection.table}`, selection, '');
  }

  async count(selection: Selection): Promise<number> {
    const counts = await this.select<{ n: number }>('COUNT(*) AS n', selection);
    return counts.reduce((sum, { n }) => sum + Number(n), 0);
  }

  /** `literals` has the SQL for columns that are the same in every row, which is quicker than binding them. */
  async insert(
    table: string,
    columns: readonly string[],
    rows: readonly unknown[][],
    literals: Readonly<Record<string, string>> = {},
    tail = '',
    areScalars = true,
  ): Promise<void> {
    const { dialect } = this;
    const names = [...columns, ...Object.keys(literals)].map((name) => dialect.quote(name));
    const head = `INSERT INTO ${table} (${names.join()})`;
    const constants = ['', ...Object.values(literals)].join();
    for (const chunk of chunksOf(rows, dialect)) {
      if (areScalars && dialect.asArrays) {
        const arrays: Sql = (bind) => dialect.asArrays!(table, names.slice(0, columns.length), chunk, bind);
        await this.run((bind) => `${head} SELECT *${constants} FROM ${arrays(bind)} ${tail}`);
        continue;
      }
      const values: unknown[] = [];
      for (const row of chunk) for (const value of row) values.push(value);
      const tuple = (row: number): string => `(${dialect.markers(columns.length, row * columns.length)}${constants})`;
      // Where markers are not numbered, every row's tuple is the same.
      const tuples =
        tuple(0) === tuple(1)
          ? `${tuple(0)},`.repeat(chunk.length).slice(0, -1)
          : chunk.map((_, row) => tuple(row)).join();
      await this.transaction.run(`${head} VALUES ${tuples} ${tail}${this.tag}`, values);
    }
  }
}

/** Splits rows into statements. Where those are kept prepared, each has a power of two, so that a few serve every batch. */
function* chunksOf(rows: readonly unknown[][], dialect: Dialect): Generator<unknown[][]> {
  for (let from = 0; from < rows.length;) {
    const most = Math.min(rows.length - from, MAX_ROWS, Math.floor(MAX_VALUES / rows[from].length));
    let count = 1;
    for (let size = sizeOf(rows[from]); count < most; count++) {
      size += sizeOf(rows[from + count]);
      if (size > MAX_CHARACTERS) break;
    }
    if (dialect.keepsStatements) count = 2 ** Math.floor(Math.log2(count));
    yield rows.slice(from, (from += count));
  }
}

function sizeOf(values: readonly unknown[]): number {
  let size = 0;
  for (const value of values) size += typeof value === 'string' || Buffer.isBuffer(value) ? value.length : 0;
  return size;
}
