import type { Fields } from '../../../core/result-items.js';
import type { ChangeCounts } from '../../../core/stats.js';
import { parseJson } from '../../../selector/json/exact-json.js';
import { ownColumns, type Place, timeOf } from '../place.js';
import { type Statements, WHOLE_TABLE_TIMEOUT } from '../statements.js';

/** What happened to a row. `back` is for one that was gone. */
export type ChangeKind = 'new' | 'changed' | 'gone' | 'back';

/** One change of one row. */
export interface Change {
  /** What happened to the row. */
  change: ChangeKind;
  /** The row's key fields. With no key, its page's `url`, and for a changed item of a list a field that identifies it. */
  key: Fields;
  /** Null for a new row. For a changed row, only the fields that changed. */
  before: Fields | null;
  /** Null for a row that is gone. For a changed row, only the fields that changed. */
  after: Fields | null;
  /** The page that gave the row. */
  url: string | null;
  /** When the run that found the change began. */
  at: Date;
}

/** A row of `<table>_changes`. `key`, `before` and `after` are JSON. */
export interface ChangeRow {
  id: number;
  change: ChangeKind;
  key: string;
  url: string | null;
  before: string | null;
  after: string | null;
  /** The row's `last_changed` before this change. */
  previous: unknown;
}

const ROWS_A_READ = 500;

export const CHANGES_KEY = ownColumns({ id: 'integer' });
export const CHANGES_COLUMNS = ownColumns({
  changed_at: 'time',
  change: 'text',
  key: 'text',
  url: 'text',
  before: 'text',
  after: 'text',
  previous: 'time',
});

export function changesTableOf(place: Place): string {
  return place.beside(`${place.bareName}_changes`);
}

export function fieldsIn(json: string | null): Fields | null {
  return json === null ? null : (parseJson(json) as Fields);
}

/** The changes that pass a test in SQL, in the order that they were recorded. */
export async function* readChanges(place: Place, test: string): AsyncGenerator<Change> {
  for (let last = 0; ;) {
    const rows = await place.query<ChangeRow & { changed_at: unknown }>(
      (bind) =>
        `SELECT * FROM ${changesTableOf(place)} WHERE id > ${bind(last)} AND ${test} ORDER BY id LIMIT ${ROWS_A_READ}`,
    );
    for (const { change, key, before, after, url, changed_at } of rows)
      yield {
        change,
        key: fieldsIn(key)!,
        before: fieldsIn(before),
        after: fieldsIn(after),
        url,
        at: timeOf(changed_at),
      };
    if (rows.length < ROWS_A_READ) return;
    last = Number(rows.at(-1)!.id);
  }
}

/** How many rows are new, changed and gone in the run whose time is the literal `now`. One that is back counts as new. */
export async function countChanges(
  statements: Statements,
  place: Place,
  now: string,
): Promise<Omit<ChangeCounts, 'same'>> {
  const change = place.dialect.quote('change');
  const rows = await statements.run<{ change: ChangeKind; n: number }>(
    () => `SELECT ${change}, COUNT(*) AS n FROM ${changesTableOf(place)} WHERE changed_at = ${now} GROUP BY ${change}`,
    WHOLE_TABLE_TIMEOUT,
  );
  const counts = { new: 0, changed: 0, gone: 0 };
  for (const { change, n } of rows) counts[change === 'back' ? 'new' : change] += Number(n);
  return counts;
}

/** The changes that one transaction records. It must hold the table's lock, under which ids are given out. */
export class ChangeRecorder {
  readonly #name: string;
  readonly #added: ChangeRow[] = [];
  readonly #removed: number[] = [];
  #lastId: number | undefined;

  constructor(
    private readonly statements: Statements,
    place: Place,
    private readonly now: string,
  ) {
    this.#name = changesTableOf(place);
  }

  /** Call it before `add`. Returns those of the given changes that exist. */
  async load(ids: readonly number[]): Promise<Map<number, ChangeRow>> {
    const [{ last }] = await this.statements.run(() => `SELECT MAX(id) AS last FROM ${this.#name}`);
    this.#lastId = Number(last);
    const selection = { table: this.#name, columns: CHANGES_KEY, tuples: ids.map((id) => [id]) };
    const rows = await this.statements.select<ChangeRow>('*', selection);
    return new Map(rows.map((row) => [Number(row.id), row]));
  }

  /** Returns the change's id. */
  add(
    change: ChangeKind,
    key: string,
    url: string | null,
    before: string | null,
    after: string | null,
    previous: unknown = null,
  ): number {
    const id = (this.#lastId = this.#lastId! + 1);
    this.#added.push({ id, change, key, url, before, after, previous });
    return id;
  }

  remove({ id }: ChangeRow): void {
    this.#removed.push(id);
  }

  async save(): Promise<void> {
    const { statements } = this;
    await statements.delete({
      table: this.#name,
      columns: CHANGES_KEY,
      tuples: this.#removed.map((id) => [id]),
    });
    const [fresh, others]: unknown[][][] = [[], []];
    for (const { id, change, key, url, before, after, previous } of this.#added) {
      // A first night has only new rows, so they get a statement with fewer values.
      if (change === 'new') fresh.push([id, key, url, after]);
      else others.push([id, key, url, after, change, before, previous]);
    }
    const names = ['id', 'key', 'url', 'after'];
    await statements.insert(this.#name, names, fresh, { changed_at: this.now, change: "'new'" });
    await statements.insert(this.#name, [...names, 'change', 'before', 'previous'], others, { changed_at: this.now });
  }
}
