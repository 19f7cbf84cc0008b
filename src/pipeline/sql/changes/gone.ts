import type { Fields } from '../../../core/result-items.js';
import { toJson } from '../../json-line.js';
import type { RunMark } from '../run-mark.js';
import type { Bind } from '../dialects/dialect.js';
import { type Statements, WHOLE_TABLE_TIMEOUT } from '../statements.js';
import { CHANGE, GONE_AT, type Table, URL_COLUMN } from '../table.js';
import { ChangeRecorder, countChanges } from './changes-table.js';
import type { Evidence } from './evidence.js';
import { decoded, RowReader, type Stored } from './stored-rows.js';

const ROWS_A_BATCH = 500;

/** Marks the rows that the evidence shows to be gone. If they are too many it marks none, and returns the reason. */
export async function markGone(
  table: Table,
  mark: RunMark,
  evidence: Evidence,
  now: string,
): Promise<string | undefined> {
  const { going, gone, before } = await table.transaction((statements) => countRows(statements, table, evidence, now));
  if (going === 0) return undefined;
  if (going + gone > before * table.options.maxGone) {
    const problem = `${going + gone} of the ${before} rows in table ${table.name} seem to be gone, so none was marked`;
    return `${problem}; if the site has really lost them, allow it with --max-gone 1, or maxGone: 1`;
  }
  const reader = new RowReader(table, table.content, now);
  for (let last: unknown[] | undefined, isFirst = true; isFirst || last; isFirst = false) {
    last = await table.transaction(async (statements) => {
      await mark.lock(statements);
      const names = table.identity.map(({ name }) => table.dialect.quote(name));
      // The test of the first column alone lets MariaDB begin in the middle of the index.
      const isNext = (bind: Bind): string =>
        last
          ? `AND ${names[0]} >= ${bind(last[0])} AND (${names.join()}) > (${last.map((value) => bind(value)).join()})`
          : '';
      const rows = await statements.run<Stored>(
        (bind) => `SELECT ${reader.list}, ${URL_COLUMN} AS page_url FROM ${table.name}
          WHERE ${evidence.isGone} ${isNext(bind)} ORDER BY ${names.join()} LIMIT ${ROWS_A_BATCH}`,
        WHOLE_TABLE_TIMEOUT,
      );
      await record(statements, table, reader, rows, now);
      return rows.length < ROWS_A_BATCH ? undefined : reader.identityOf(rows.at(-1)!);
    });
  }
  return undefined;
}

/** `before` is the rows that this crawl's sites had when the run began, and `gone` those that it has marked already. */
async function countRows(
  statements: Statements,
  table: Table,
  evidence: Evidence,
  now: string,
): Promise<{ going: number; gone: number; before: number }> {
  const count = (test: string): string => `COUNT(CASE WHEN ${test} THEN 1 END)`;
  const [{ going, offsite }] = await statements.run(
    () => `SELECT ${count(evidence.isGone)} AS going, ${count(evidence.isOffsite)} AS offsite
      FROM ${table.name} WHERE ${evidence.isUnseen}`,
    WHOLE_TABLE_TIMEOUT,
  );
  if (Number(going) === 0) return { going: 0, gone: 0, before: 0 };
  const [{ present }] = await statements.run(
    () => `SELECT COUNT(*) AS present FROM ${table.name} WHERE ${GONE_AT} IS NULL`,
    WHOLE_TABLE_TIMEOUT,
  );
  const changes = await countChanges(statements, table, now);
  const before = Number(present) - Number(offsite) - changes.new + changes.gone;
  return { going: Number(going), gone: changes.gone, before };
}

async function record(
  statements: Statements,
  table: Table,
  reader: RowReader,
  rows: Stored[],
  now: string,
): Promise<void> {
  const recorder = new ChangeRecorder(statements, table, now);
  await recorder.load([]);
  for (const row of rows) {
    const url = row.page_url as string | null;
    const fields: Fields = Object.fromEntries(
      reader.columns.map((column) => [column.name, decoded(reader.valueOf(row, column.name), column)]),
    );
    const key = table.key.length > 0 ? new Map(table.key.map((name) => [name, fields[name]])) : { url };
    const id = recorder.add('gone', toJson(key, ''), url, toJson(fields, ''), null, row.last_changed);
    const identity = reader.identityOf(row);
    await statements.run((bind) => {
      const set = `${GONE_AT} = ${now}, ${CHANGE} = ${bind(id)}`;
      const tests = table.identity.map(({ name }, nth) => `${table.dialect.quote(name)} = ${bind(identity[nth])}`);
      return `UPDATE ${table.name} SET ${set} WHERE ${tests.join(' AND ')}`;
    });
  }
  await recorder.save();
}
