import type { PageRef } from '../../../core/result-items.js';
import type { PageCheck, Task } from '../../../core/task.js';
import { SilklineError } from '../../../base/errors.js';
import { ownColumns } from '../place.js';
import { type PageRows, rowOf } from '../rows.js';
import { inTheWay, type RunMark } from '../run-mark.js';
import { type Statements, WHOLE_TABLE_TIMEOUT } from '../statements.js';
import { CHECKED, GONE_AT, LAST_SEEN, PAGE, REQUEST, type Table, URL_COLUMN } from '../table.js';
import { type Bound, boundRows } from '../write-pages.js';
import { requestFrom } from './repeat-request.js';
import { pairRows } from './tracked-write.js';

/**
 * What a run knows of a page. With `evidence`, those of its rows that no page gave are gone: it was delivered or read in
 * a check, answered 404 or 410, or moved for good. With `unknown` a check proved nothing.
 */
type Verdict = 'evidence' | 'unchecked' | 'unknown' | 'offsite';

interface Unchecked {
  page: string;
  url: string | null;
  request: string | null;
}

const KEY = [...ownColumns({ started_at: 'time' }), ...ownColumns({ page: 'text' }, 2)];
const COLUMNS = ownColumns({ verdict: 'text', commits: 'integer', url: 'text', request: 'text' });
const PAGES_A_BATCH = 250;
/** Another crawl of the same table may still be using what it gathered this long ago. */
const KEPT_MILLISECONDS = 24 * 3_600_000;
/** As much as MySQL's `_page` column holds. */
const LONGEST_PAGE_KEY = 380;

/** Gathers, in `<table>_checks`, what a run learns of the pages whose rows it has not seen. */
export class Evidence {
  readonly #name: string;
  readonly #now: string;

  constructor(
    private readonly table: Table,
    private readonly mark: RunMark,
    private readonly task: Task,
  ) {
    this.#name = table.beside(`${table.bareName}_checks`);
    this.#now = table.dialect.time(new Date(task.getRun().startedAt));
  }

  /** The test for a row that is present and that this run has not given. */
  get isUnseen(): string {
    return `${GONE_AT} IS NULL AND (${LAST_SEEN} IS NULL OR ${LAST_SEEN} <> ${this.#now})`;
  }

  /** The test for a row that is gone, and not yet marked. */
  get isGone(): string {
    return `${this.isUnseen} AND (${CHECKED} IS NULL OR ${CHECKED} <> ${this.#now}) AND ${this.#is('evidence')}`;
  }

  /** The test for a row of a site that this crawl does not cover. */
  get isOffsite(): string {
    return `${this.isUnseen} AND ${this.#is('offsite')}`;
  }

  async open(): Promise<void> {
    const { table } = this;
    if (!(await table.ensure(this.#name, KEY, COLUMNS))) throw inTheWay(table, this.#name);
    const expired = table.dialect.time(new Date(this.task.getRun().startedAt - KEPT_MILLISECONDS));
    await table.query(() => `DELETE FROM ${this.#name} WHERE started_at < ${expired}`);
  }

  /** Notes the delivered pages that gave no row. The table itself tells which pages gave some. */
  async noteEmpty(statements: Statements, pages: readonly PageRows[]): Promise<void> {
    const empty = pages.filter(({ rows, isPassedOver }) => rows.length === 0 && !isPassedOver).map(({ key }) => [key]);
    const tail = this.table.dialect.onConflict({
      table: this.#name,
      key: ['started_at', 'page'],
      overwrite: ['verdict'],
      fill: [],
    });
    await statements.insert(this.#name, ['page'], empty, { started_at: this.#now, verdict: "'evidence'" }, tail);
  }

  /** Gives a verdict on each page that has unseen rows, fetching those not reached. False if the crawl was stopped. */
  async gather(): Promise<boolean> {
    await this.table.transaction((statements) => this.#listPages(statements));
    for (let last = '', count = 0; ;) {
      const pages = await this.table.query<Unchecked>(
        (bind) => `SELECT page, url, request FROM ${this.#name}
          WHERE started_at = ${this.#now} AND page > ${bind(last)} AND verdict = 'unchecked' ORDER BY page LIMIT ${PAGES_A_BATCH}`,
      );
      if (pages.length === 0) return true;
      if (!(await this.#check(pages))) return false;
      last = pages.at(-1)!.page;
      this.task.getLogger().info(`checked ${(count += pages.length)} pages whose rows the crawl did not reach`);
    }
  }

  #is(verdict: Verdict): string {
    const own = `${this.table.name}.${PAGE}`;
    return `(SELECT verdict FROM ${this.#name} c WHERE c.started_at = ${this.#now} AND c.page = ${own}) = '${verdict}'`;
  }

  async #listPages(statements: Statements): Promise<void> {
    const { name, dialect } = this.table;
    const run = (sql: string): Promise<unknown> => statements.run(() => sql, WHOLE_TABLE_TIMEOUT);
    const commits = await this.mark.commitsNow(statements);
    await this.#adoptUrls(run);
    // Pages have been delivered since, as after --retry-failed, so a check that proved nothing is worth another try.
    await run(
      `DELETE FROM ${this.#name} WHERE started_at = ${this.#now} AND verdict <> 'evidence' AND commits < ${commits}`,
    );
    const ofUnseen = (column: string): string => `MAX(CASE WHEN ${this.isUnseen} THEN ${column} END)`;
    await run(`INSERT INTO ${this.#name} (started_at, page, verdict, commits, url, request)
      SELECT ${this.#now}, p, v, ${commits}, u, r FROM (
        SELECT ${PAGE} AS p, ${ofUnseen(URL_COLUMN)} AS u, ${ofUnseen(REQUEST)} AS r,
          MIN(CASE WHEN ${LAST_SEEN} = ${this.#now} THEN 'evidence' ELSE 'unchecked' END) AS v
        FROM ${name} WHERE ${PAGE} IS NOT NULL GROUP BY ${PAGE} HAVING ${ofUnseen('1')} = 1
      ) pages WHERE 1 = 1 ${dialect.onConflict({ table: this.#name, key: ['started_at', 'page'], overwrite: [], fill: [] })}`);
  }

  /** A row from before the tracking has no page. Its `url` field stands in, and in a table of `silkline crawl` is the page. */
  async #adoptUrls(run: (sql: string) => Promise<unknown>): Promise<void> {
    const { name, content } = this.table;
    const has = (field: string): boolean => content.some((column) => column.name === field);
    // SQLite's key columns have no type.
    if (!has('url') || (this.table.column('url').kind !== 'text' && this.table.database.dialect !== 'sqlite')) return;
    const request = ['depth', 'status', 'title'].every(has) ? "'{}'" : 'NULL';
    await run(`UPDATE ${name} SET ${URL_COLUMN} = url, ${REQUEST} = ${request}, ${PAGE} = COALESCE(${PAGE}, url)
      WHERE ${URL_COLUMN} IS NULL AND url LIKE 'http%' AND (${PAGE} IS NOT NULL OR LENGTH(url) <= ${LONGEST_PAGE_KEY})`);
  }

  async #check(pages: Unchecked[]): Promise<boolean> {
    const { table } = this;
    const verdicts = new Map<string, Verdict>(pages.map(({ page }) => [page, 'unknown']));
    const asked = pages.flatMap((page) => {
      const repeated = requestFrom(page.url, page.request);
      return repeated ? [{ ...page, ...repeated, isOwnUrl: page.request !== null }] : [];
    });
    const checks = await this.task.checkPages(asked.map(({ request }) => request));
    if (!checks) return false;
    await table.transaction(async (statements) => {
      const given = new Map<PageRef, Bound[]>();
      for (const [nth, { page, url, givesItems, isOwnUrl }] of asked.entries()) {
        const { result, items } = checks[nth];
        if (result === 'offsite') verdicts.set(page, 'offsite');
        if (result === 'missing') verdicts.set(page, 'evidence');
        const ref = { key: page, url: url! };
        const rows =
          (result === 'read' && givesItems) || (result === 'moved' && isOwnUrl) ? this.#rowsOf(ref, items) : undefined;
        if (!rows) continue;
        if (rows.length === 0 || result === 'moved') verdicts.set(page, 'evidence');
        // With no key, what another page gives is another row.
        if (result === 'read' || table.key.length > 0) given.set(ref, rows);
      }
      // Earlier pipelines may change an item, and a check passes none. So items prove something only if one is recognised.
      for (const page of await this.#markPresent(statements, given)) verdicts.set(page, 'evidence');
      for (const verdict of new Set(verdicts.values())) {
        const tuples = [...verdicts].filter(([, each]) => each === verdict).map(([page]) => [page]);
        const selection = { table: this.#name, columns: [KEY[1]], tuples };
        await statements.update(`verdict = '${verdict}'`, selection, `AND started_at = ${this.#now}`);
      }
    });
    return true;
  }

  /** A check's items as rows. Undefined if they would not fit the table as it is, and so cannot be compared. */
  #rowsOf(page: PageRef, items: PageCheck['items']): Bound[] | undefined {
    try {
      const rows = items.map((item, nth) => rowOf(Object.assign(item, { page }), nth, this.table.options.key));
      return boundRows(this.table, rows);
    } catch (error) {
      if (error instanceof SilklineError && error.code === 'BAD_ITEM') return undefined;
      throw error;
    }
  }

  /** Marks the stored rows that the checked pages gave, and returns the pages that gave any. */
  async #markPresent(statements: Statements, given: Map<PageRef, Bound[]>): Promise<Set<string>> {
    const pages = Array.from(given.keys(), (page) => ({ ...page, rows: [] }));
    const { reader, pairs } = await pairRows(
      statements,
      this.table,
      { pages, rows: [...given.values()].flat() },
      this.#now,
    );
    const known = pairs.filter(({ old }) => old);
    const selection = reader.selectionOf(known.map(({ old }) => old!));
    await statements.update(`${CHECKED} = ${this.#now}`, selection);
    return new Set(known.map(({ bound }) => bound.row.page.key));
  }
}
