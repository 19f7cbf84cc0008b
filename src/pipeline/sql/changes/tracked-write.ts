import type { Fields, PageRef } from '../../../core/result-items.js';
import { toJson } from '../../json-line.js';
import { jsonOf } from '../cells.js';
import type { Column } from '../dialects/dialect.js';
import type { Statements } from '../statements.js';
import {
  CHANGE,
  FIRST_SEEN,
  GONE_AT,
  ITEM,
  LAST_CHANGED,
  LAST_SEEN,
  PAGE,
  REQUEST,
  type Table,
  URL_COLUMN,
} from '../table.js';
import { type Batch, type Bound, byPage, type Extras, insertRows } from '../write-pages.js';
import { ChangeRecorder, type ChangeRow, fieldsIn } from './changes-table.js';
import { isCrawlDepth, type Pair, pairWithin } from './pairing.js';
import { keptOf } from './repeat-request.js';
import { comparable, decoded, GONE, idOf, isSame, RowReader, SEEN, type Stored } from './stored-rows.js';

/** A pair, and what its row is written with. */
interface Write extends Pair {
  request: string;
  /** The fields in which the stored row differs, as they were and as they are. */
  difference?: { before: Fields; after: Fields };
  changeId?: number | null;
  lastChanged?: unknown;
}

/** Tonight's rows beside the stored ones. `unpaired` has the stored rows of these pages that no row succeeds. */
export async function pairRows(
  statements: Statements,
  table: Table,
  { pages, rows }: Batch,
  now: string,
): Promise<{ reader: RowReader; pairs: Pair[]; unpaired: Stored[] }> {
  const used = new Map([...new Set(rows.map(({ columns }) => columns))].flat().map((column) => [column.name, column]));
  if (table.key.length > 0) {
    const reader = new RowReader(table, [...used.values()], now);
    const olds = await reader.withKeysOf(statements, rows);
    return { reader, pairs: rows.map((bound, nth) => ({ bound, old: olds[nth] })), unpaired: [] };
  }
  // A page's rows are replaced whole, so a field that an item no longer has is a change too.
  const columns = table.content.filter(({ name, hasDefault }) => used.has(name) || !hasDefault);
  const reader = new RowReader(table, columns, now);
  const olds = await reader.read(statements, byPage(table, pages));
  const oldsOf = groupBy(olds, ({ page }) => page!);
  const pairs = [...groupBy(rows, ({ row }) => row.page.key)].flatMap(([page, own]) =>
    pairWithin(reader, oldsOf.get(page) ?? [], own),
  );
  const paired = new Set(pairs.map(({ old }) => old));
  return { reader, pairs, unpaired: olds.filter((old) => !paired.has(old)) };
}

/**
 * Writes a batch and records how it changes the table. A run leaves at most one change for a row: when it writes the row
 * again, from another page or after a kill, the change is amended.
 */
export class TrackedWrite {
  readonly #now: string;
  readonly #recorder: ChangeRecorder;
  #reader!: RowReader;

  constructor(
    private readonly statements: Statements,
    private readonly table: Table,
    private readonly startedAt: Date,
  ) {
    this.#now = table.dialect.time(startedAt);
    this.#recorder = new ChangeRecorder(statements, table, this.#now);
  }

  async write(batch: Batch): Promise<void> {
    const { reader, pairs, unpaired } = await pairRows(this.statements, this.table, batch, this.#now);
    this.#reader = reader;
    const [writes, untouched]: [Write[], Stored[]] = [[], []];
    for (const { bound, old, knownBy } of pairs) {
      const write = { bound, old, knownBy, request: keptOf(bound.row.request) };
      if (!this.#isAsStored(write)) writes.push(write);
      else if (old!.state !== SEEN) untouched.push(old!);
    }
    // With no key, whole pages are the quicker to select.
    const busy = new Set([...writes.map(({ bound }) => bound.row.page.key), ...unpaired.map(({ page }) => page)]);
    const quiet =
      this.table.key.length > 0 ? [] : batch.pages.filter(({ key, rows }) => rows.length > 0 && !busy.has(key));
    await this.statements.update(`${LAST_SEEN} = ${this.#now}`, byPage(this.table, quiet));
    await this.#setLastSeen(quiet.length > 0 ? untouched.filter(({ page }) => busy.has(page)) : untouched, this.#now);
    if (writes.length === 0 && unpaired.length === 0) return;

    await this.#findDifferences(writes);
    const pendingIds = [...writes.map(({ old }) => old), ...unpaired].flatMap((old) => old?.pending ?? []);
    const pending = await this.#recorder.load(pendingIds);
    const pendingOf = (old: Stored | undefined): ChangeRow | undefined => pending.get(Number(old?.pending));
    for (const write of writes) this.#record(write, pendingOf(write.old));
    if (this.table.key.length === 0) await this.#makeRoom(writes, unpaired, pendingOf, batch);
    await this.#insert(writes);
    await this.#recorder.save();
  }

  /** Whether writing the row would change nothing but `last_seen`. */
  #isAsStored({ bound, old, request }: Write): boolean {
    if (!old || old.state === GONE || old.page !== bound.row.page.key || old.request !== request) return false;
    if (this.table.key.length === 0 && old.item !== bound.row.nth) return false;
    return this.#everyField(bound, ({ name }, index) =>
      isSame(this.#reader.valueOf(old, name), bound.values[index] ?? null),
    );
  }

  /** Tests each column that writing the row sets. `index` is the field's, or -1 for a column that becomes null. */
  #everyField({ columns }: Bound, test: (column: Column, index: number) => boolean): boolean {
    if (!columns.every(test)) return false;
    if (this.table.key.length > 0 || columns.length === this.#reader.columns.length) return true;
    const names = new Set(columns.map(({ name }) => name));
    return this.#reader.columns.every((column) => names.has(column.name) || column.hasDefault || test(column, -1));
  }

  /** A column may round or reformat what it is given, so rows that seem to differ are written and compared as stored. */
  async #findDifferences(writes: Write[]): Promise<void> {
    const { statements, table } = this;
    const reader = this.#reader;
    const suspects = writes.filter(
      ({ bound, old }) =>
        old &&
        !this.#everyField(
          bound,
          ({ name }, index) =>
            isCrawlDepth(bound, index) || isSame(reader.valueOf(old, name), bound.values[index] ?? null),
        ),
    );
    const names = table.key.length > 0 ? [] : [PAGE, ITEM];
    const extras: Extras<Write> = {
      names,
      valuesOf: ({ old }) => (names.length > 0 ? reader.identityOf(old!) : []),
      literals: {},
      isUpsert: true,
    };
    await insertRows(statements, table, suspects, extras);
    const written = await reader.read(statements, reader.selectionOf(suspects.map(({ old }) => old!)));
    const byId = new Map(written.map((stored) => [idOf(reader.identityOf(stored)), stored]));
    for (const write of suspects) {
      const { bound, old } = write;
      const stored = byId.get(idOf(reader.identityOf(old!)))!;
      const [before, after]: [string, unknown][][] = [[], []];
      this.#everyField(bound, (column, index) => {
        const [was, is] = [reader.valueOf(old!, column.name), index < 0 ? null : reader.valueOf(stored, column.name)];
        if (isCrawlDepth(bound, index) || isSame(was, is)) return true;
        before.push([column.name, decoded(was, column, bound.row.cells[index])]);
        after.push([column.name, decoded(is, column, bound.row.cells[index])]);
        return true;
      });
      if (before.length > 0)
        write.difference = { before: Object.fromEntries(before), after: Object.fromEntries(after) };
    }
  }

  /** Records the row's change, in place of any that this run recorded earlier. */
  #record(write: Write, earlier: ChangeRow | undefined): void {
    const { bound, old, difference } = write;
    const { url } = bound.row.page;
    const recorder = this.#recorder;
    const stamp = (id: number): void => void Object.assign(write, { changeId: id, lastChanged: this.startedAt });
    if (!old) return stamp(recorder.add('new', this.#keyOf(write), url, null, objectOf(bound)));
    Object.assign(write, { changeId: old.pending, lastChanged: old.last_changed });
    if (earlier?.change === 'gone') {
      recorder.remove(earlier);
      [earlier, write.changeId] = [undefined, null];
    } else if (old.state === GONE) {
      const before = { ...fieldsIn(objectOf(bound)), ...difference?.before };
      return stamp(
        recorder.add('back', this.#keyOf(write), url, toJson(before, ''), objectOf(bound), old.last_changed),
      );
    }
    if (!difference) return;
    if (earlier) recorder.remove(earlier);
    const { change = 'changed', key = this.#keyOf(write), previous = old.last_changed } = earlier ?? {};
    const before = new Map(Object.entries({ ...difference.before, ...fieldsIn(earlier?.before ?? null) }));
    const after = new Map(Object.entries({ ...fieldsIn(earlier?.after ?? null), ...difference.after }));
    if (change === 'changed') {
      for (const [name, value] of after)
        if (comparable(value) === comparable(before.get(name))) for (const side of [before, after]) side.delete(name);
      if (after.size === 0) return void Object.assign(write, { changeId: null, lastChanged: previous });
    }
    stamp(recorder.add(change, key, url, change === 'new' ? null : toJson(before, ''), toJson(after, ''), previous));
  }

  #keyOf({ bound, knownBy }: Write): string {
    const { key } = this.table;
    if (key.length > 0) return objectOf(bound, key);
    const known = knownBy && fieldsIn(objectOf(bound, [knownBy.name]));
    return JSON.stringify({ url: bound.row.page.url }).slice(0, -1) + (known ? `,${toJson(known, '').slice(1)}` : '}');
  }

  /** With no key: frees the places that tonight's rows will take. A stored row that none succeeds moves below 0. */
  async #makeRoom(
    writes: Write[],
    unpaired: Stored[],
    pendingOf: (old: Stored) => ChangeRow | undefined,
    { pages }: Batch,
  ): Promise<void> {
    const { statements, table } = this;
    const reader = this.#reader;
    // Before a kill, this run may have written rows that the page no longer gives. One that it added was never there.
    const recent = unpaired.filter(({ state }) => state === SEEN);
    const withdrawn = new Set(recent.filter((old) => pendingOf(old)?.change === 'new'));
    for (const old of withdrawn) this.#recorder.remove(pendingOf(old)!);
    await this.#setLastSeen(recent, table.dialect.time(new Date(this.startedAt.getTime() - 1)));
    const replaced = [...writes.flatMap(({ old }) => old ?? []), ...withdrawn];
    await statements.delete(reader.selectionOf(replaced));

    const counts = new Map(pages.map(({ key, rows }) => [key, rows.length]));
    for (const [page, olds] of groupBy(unpaired, (old) => old.page!)) {
      const inTheWay = olds.filter((old) => old.item >= 0 && old.item < counts.get(page)! && !withdrawn.has(old));
      const below = olds.reduce((least, { item }) => Math.min(least, item), 0) - 1;
      await statements.update(`${ITEM} = ${below} - ${ITEM}`, reader.selectionOf(inTheWay));
    }
  }

  async #insert(writes: Write[]): Promise<void> {
    const { statements, table, startedAt } = this;
    const now = this.#now;
    const hasKey = table.key.length > 0;
    const names = [PAGE, URL_COLUMN, REQUEST, CHANGE, ...(hasKey ? [] : [ITEM])];
    const valuesOf = ({ bound: { row }, request, changeId }: Write): unknown[] => {
      const { key, url }: PageRef = row.page;
      return hasKey ? [key, url, request, changeId] : [key, url, request, changeId, row.nth];
    };
    await insertRows(
      statements,
      table,
      writes.filter(({ old }) => !old),
      {
        names,
        valuesOf,
        literals: { [FIRST_SEEN]: now, [LAST_SEEN]: now, [LAST_CHANGED]: now },
        isUpsert: hasKey && table.identity.some(({ isOwn }) => !isOwn),
      },
    );
    await insertRows(
      statements,
      table,
      writes.filter(({ old }) => old),
      {
        names: [...names, FIRST_SEEN, LAST_CHANGED],
        valuesOf: (write) => [...valuesOf(write), write.old!.first_seen ?? startedAt, write.lastChanged],
        literals: { [LAST_SEEN]: now, [GONE_AT]: 'NULL' },
        isUpsert: hasKey,
      },
    );
  }

  async #setLastSeen(rows: Stored[], time: string): Promise<void> {
    await this.statements.update(`${LAST_SEEN} = ${time}`, this.#reader.selectionOf(rows));
  }
}

/** The JSON of a row's fields, or of those in the named columns. */
function objectOf({ columns, row }: Bound, only?: readonly string[]): string {
  let members = '';
  for (let index = 0; index < columns.length; index++) {
    const { name } = columns[index];
    if (!only || only.includes(name)) members += `,${JSON.stringify(name)}:${jsonOf(row.cells[index], name)}`;
  }
  return `{${members.slice(1)}}`;
}

function groupBy<Value>(values: readonly Value[], keyOf: (value: Value) => string): Map<string, Value[]> {
  const groups = new Map<string, Value[]>();
  for (const value of values) if (!groups.get(keyOf(value))?.push(value)) groups.set(keyOf(value), [value]);
  return groups;
}
