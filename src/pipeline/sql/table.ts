import { hash } from 'node:crypto';
import type { Logger } from '../../core/logger.js';
import { SilklineError } from '../../base/errors.js';
import type { Database } from '../../storage/database.js';
import { DatabaseError } from '../../storage/driver.js';
import type { Transaction } from '../../storage/session.js';
import { badField } from '../json-line.js';
import { widened } from './cells.js';
import { columnNamesFor } from './column-names.js';
import type { Change, Column } from './dialects/dialect.js';
import { ownColumns, Place } from './place.js';
import type { Group } from './rows.js';
import { WHOLE_TABLE_TIMEOUT } from './statements.js';

/** Under every database's own limit. */
const MAX_COLUMNS = 1000;

/** With no key, these say which page a row came from and which of its items it is. */
export const PAGE = '_page';
export const ITEM = '_item';
export const FIRST_SEEN = 'first_seen';
export const LAST_SEEN = 'last_seen';
export const LAST_CHANGED = 'last_changed';
export const GONE_AT = 'gone_at';
/** The URL of a tracked row's page, and how it was asked for. */
export const URL_COLUMN = '_url';
export const REQUEST = '_request';
/** The id of the row's latest change. */
export const CHANGE = '_change';
/** The latest run that did not reach the row, but found it in a check. */
export const CHECKED = '_checked';

const PAGE_COLUMNS = ownColumns({ [PAGE]: 'text', [ITEM]: 'integer' }, 2);
const SEEN_COLUMNS = ownColumns({ [FIRST_SEEN]: 'time', [LAST_SEEN]: 'time' });
const TRACKING_COLUMNS = ownColumns({
  [LAST_CHANGED]: 'time',
  [GONE_AT]: 'time',
  [URL_COLUMN]: 'text',
  [REQUEST]: 'text',
  [CHANGE]: 'integer',
  [CHECKED]: 'time',
});

/** Another process has changed a column's type, so the rows must be bound again. */
export class LayoutChanged extends Error {}

export interface TableOptions {
  table: string;
  /** Empty for none. */
  key: readonly string[];
  seenTimes: boolean;
  trackChanges: boolean;
  maxGone: number;
}

/** A table's layout, which grows to fit the rows. Other processes may be growing it too. */
export class Table extends Place {
  /** The columns that the pipeline fills in itself. */
  readonly extras: readonly Column[];
  /** The columns of the key that the user gave. */
  key: string[] = [];
  #columns = new Map<string, Column>();
  #uniques: string[][] = [];

  constructor(
    database: Database,
    readonly options: TableOptions,
    private readonly logger: Logger,
  ) {
    super(database, options.table);
    const { key, seenTimes, trackChanges } = options;
    this.extras = [
      ...(key.length === 0 ? PAGE_COLUMNS : trackChanges ? PAGE_COLUMNS.slice(0, 1) : []),
      ...(seenTimes ? SEEN_COLUMNS : []),
      ...(trackChanges ? TRACKING_COLUMNS : []),
    ];
  }

  /** The columns that tell one row from another. */
  get identity(): Column[] {
    return (this.key.length > 0 ? this.key : [PAGE, ITEM]).map((name) => this.column(name));
  }

  /** The columns that hold fields. */
  get content(): Column[] {
    return [...this.#columns.values()].filter(({ name }) => !this.extras.some((extra) => extra.name === name));
  }

  column(name: string): Column {
    return this.#columns.get(name)!;
  }

  /** Creates the table, or makes sure that the existing one can be written to with each row once. */
  open(): Promise<void> {
    return this.#exclusively(async (transaction) => {
      const { dialect, name } = this;
      this.key = this.#namesFor(this.options.key, this.#columns);
      const hasKey = this.key.length > 0;
      const identity = hasKey ? this.key : [PAGE, ITEM];
      const list = identity.map((column) => dialect.quote(column)).join(', ');
      if (this.#columns.size === 0) {
        const key = this.key.map((name): Column => ({ name, kind: 'empty', isOwn: true, keyParts: identity.length }));
        await this.#change(transaction, await dialect.create(transaction, name, hasKey ? key : PAGE_COLUMNS, []));
      }
      const isUnique = this.#uniques.some(
        (unique) => unique.length === identity.length && identity.every((column) => unique.includes(column)),
      );
      const index = `silkline_${hash('sha256', name + list).slice(0, 8)}`;
      const createIndex = `CREATE UNIQUE INDEX ${index} ON ${name} (${list})`;
      if (hasKey && !isUnique) {
        const problem = `${this.toString()} has no unique index on exactly (${list})`;
        throw new SilklineError('NO_UNIQUE_KEY', `${problem}; change the key, or run: ${createIndex}`);
      }
      if (this.options.trackChanges) this.#checkRoomForTracking();
      const missing = this.extras.filter((column) => !this.#columns.has(column.name));
      if (missing.length > 0)
        await this.#alter(
          transaction,
          missing.map((column) => ({ column })),
        );
      if (!isUnique) await this.#change(transaction, [createIndex]);
      // Writes nothing, but is refused if writing would be.
      await transaction.run(`INSERT INTO ${name} (${list}) SELECT ${list} FROM ${name} WHERE 1 = 0`);
    });
  }

  /** Each group's columns, in the order of its fields, after adding and widening columns as its values need. */
  async fit(groups: readonly Group[]): Promise<Column[][]> {
    for (;;) {
      const { columns, changes } = this.#plan(groups);
      if (changes.length === 0) return columns;
      await this.#exclusively(async (transaction) => {
        const stillNeeded = this.#plan(groups).changes;
        if (stillNeeded.length > 0) await this.#alter(transaction, stillNeeded);
      });
    }
  }

  /** As `fit`, but it changes nothing. Undefined if the key's columns would have to change. */
  match(groups: readonly Group[]): Column[][] | undefined {
    const { columns, changes } = this.#plan(groups);
    return changes.some(({ column, from }) => from && this.key.includes(column.name)) ? undefined : columns;
  }

  /** Before a write: throws if its values were bound for a type that a column has lost. */
  async checkLayout(transaction: Transaction): Promise<void> {
    const typed = this.content.filter(({ kind, isOwn }) => isOwn && ['number', 'boolean', 'time'].includes(kind));
    if (typed.length === 0 || !(await this.dialect.hasWidened?.(transaction, this.name, typed))) return;
    const known = this.layoutTag;
    await this.#describe(transaction);
    if (this.layoutTag !== known) throw new LayoutChanged();
  }

  #plan(groups: readonly Group[]): { columns: Column[][]; changes: Change[] } {
    const draft = new Map(this.#columns);
    const keyPartsOf = (name: string): number | undefined => (this.key.includes(name) ? this.key.length : undefined);
    for (const { name, isWidening } of this.#columns.values())
      if (isWidening) draft.set(name, { name, kind: 'text', isOwn: true, keyParts: keyPartsOf(name) });
    const columns = groups.map(({ fields, rows }) =>
      this.#namesFor(fields, draft).map((name, index) => {
        const column = draft.get(name) ?? { name, kind: 'empty', isOwn: true };
        let { kind } = column;
        if (column.isOwn) for (const cells of rows) kind = widened(kind, cells[index], this.dialect);
        const keyParts = keyPartsOf(name);
        if (column.isOwn && keyParts && (kind === 'json' || kind === 'bytes')) kind = 'text';
        if (!draft.has(name) && draft.size >= MAX_COLUMNS) {
          throw badField(fields[index], `would take the table past ${MAX_COLUMNS} columns; nest such fields in one`);
        }
        const fitted = kind === column.kind ? column : { ...column, kind, keyParts };
        draft.set(name, fitted);
        return fitted;
      }),
    );
    const changed = [...draft.values()].filter((column) => column !== this.#columns.get(column.name));
    return { columns, changes: changed.map((column) => ({ column, from: this.#columns.get(column.name)?.kind })) };
  }

  #checkRoomForTracking(): void {
    if (this.#columns.has(CHANGE)) return;
    const taken = [...this.#columns.keys()].find((own) =>
      TRACKING_COLUMNS.some(({ name }) => name === own.toLowerCase()),
    );
    if (!taken) return;
    const problem = `${this.toString()} has a column ${taken} of its own, which tracking would overwrite`;
    throw new SilklineError('OUTPUT_EXISTS', `${problem}; rename it`);
  }

  #namesFor(fields: readonly string[], existing: ReadonlyMap<string, Column>): string[] {
    const reserved = this.extras.map(({ name }) => name);
    return columnNamesFor(fields, existing, reserved, this.dialect);
  }

  async #alter(transaction: Transaction, changes: Change[]): Promise<void> {
    try {
      await this.#change(transaction, await this.dialect.alter(transaction, this.name, changes));
    } catch (error) {
      const retyped = changes.find(({ from }) => from);
      if (!(retyped && error instanceof DatabaseError && this.dialect.blocksWidening(error.cause))) throw error;
      const { name, kind } = retyped.column;
      throw badField(name, `needs its column changed to ${kind}, which the database refuses: ${error.message}`);
    }
    for (const { column, from = 'empty' } of changes) {
      if (from !== 'empty')
        this.logger.warn(`column ${column.name} of ${this.name} has values of mixed types, so it is now text`);
    }
  }

  async #change(transaction: Transaction, statements: string[]): Promise<void> {
    for (const statement of statements) await transaction.run(statement, [], WHOLE_TABLE_TIMEOUT);
    await this.#describe(transaction);
  }

  async #exclusively(work: (transaction: Transaction) => Promise<void>): Promise<void> {
    const known = this.#columns;
    try {
      await this.database.transaction((transaction) =>
        this.dialect.exclusively(transaction, this.name, async () => {
          await this.#describe(transaction);
          await work(transaction);
        }),
      );
    } catch (error) {
      // What the transaction added may have been rolled back.
      this.#columns = known;
      throw error;
    }
  }

  async #describe(transaction: Transaction): Promise<void> {
    const { columns, uniques } = await this.dialect.describe(transaction, this.name);
    this.#columns = new Map(columns.map((column) => [column.name, column]));
    this.#uniques = uniques;
    const kinds = columns.map(({ kind, isWidening }) => (isWidening ? 'widening' : kind));
    this.layoutTag = ` /* ${hash('sha256', kinds.join()).slice(0, 8)} */`;
  }
}
