import { hash } from 'node:crypto';
import type { Logger } from '../../core/logger.js';
import { SilklineError } from '../../base/errors.js';
import type { Database } from '../../storage/database.js';
import type { Transaction } from '../../storage/session.js';
import { badField } from '../json-line.js';
import { widened } from './cells.js';
import { columnNamesFor } from './column-names.js';
import type { Change, Column, Dialect } from './dialect.js';
import { mysql } from './mysql-dialect.js';
import { postgres } from './postgres-dialect.js';
import type { Group } from './rows.js';
import { sqlite } from './sqlite-dialect.js';

/** Under every database's own limit. */
const MAX_COLUMNS = 1000;
/** A change of type rewrites the whole table. */
const ALTER_TIMEOUT = 3_600_000;

/** With no key, these say which page a row came from and which of its items it is. */
export const PAGE = '_page';
const ITEM = '_item';
export const FIRST_SEEN = 'first_seen';
export const LAST_SEEN = 'last_seen';

const PAGE_COLUMNS: Column[] = [
  { name: PAGE, kind: 'text', isOwn: true, keyParts: 2 },
  { name: ITEM, kind: 'integer', isOwn: true, keyParts: 2 },
];
const SEEN_COLUMNS = [FIRST_SEEN, LAST_SEEN].map((name): Column => ({ name, kind: 'time', isOwn: true }));

export interface TableOptions {
  table: string;
  /** Empty for none. */
  key: readonly string[];
  seenTimes: boolean;
}

/** A table's layout, which grows to fit the rows. Other processes may be growing it too. */
export class Table {
  readonly dialect: Dialect;
  /** Quoted. */
  readonly name: string;
  /** The columns that the pipeline fills in itself. */
  readonly extras: readonly Column[];
  /** The columns of the key that the user gave. */
  key: string[] = [];
  #columns = new Map<string, Column>();
  #uniques: string[][] = [];

  constructor(
    readonly database: Database,
    readonly options: TableOptions,
    private readonly logger: Logger,
  ) {
    const dialect = (this.dialect = { sqlite, postgres, mysql }[database.dialect]);
    const parts = dialect.hasSchemas ? options.table.split('.') : [options.table];
    this.name = parts.map((part) => dialect.quote(part)).join('.');
    this.extras = [...(options.key.length > 0 ? [] : PAGE_COLUMNS), ...(options.seenTimes ? SEEN_COLUMNS : [])];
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
        await this.#change(transaction, await dialect.create(transaction, name, hasKey ? key : PAGE_COLUMNS));
      }
      const isUnique = this.#uniques.some(
        (unique) => unique.length === identity.length && identity.every((column) => unique.includes(column)),
      );
      const index = `silkline_${hash('sha256', name + list).slice(0, 8)}`;
      const createIndex = `CREATE UNIQUE INDEX ${index} ON ${name} (${list})`;
      if (hasKey && !isUnique) {
        const problem = `table ${name} of ${this.database.toString()} has no unique index on exactly (${list})`;
        throw new SilklineError('NO_UNIQUE_KEY', `${problem}; change the key, or run: ${createIndex}`);
      }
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

  #plan(groups: readonly Group[]): { columns: Column[][]; changes: Change[] } {
    const draft = new Map(this.#columns);
    const columns = groups.map(({ fields, rows }) =>
      this.#namesFor(fields, draft).map((name, index) => {
        const column = draft.get(name) ?? { name, kind: 'empty', isOwn: true };
        let { kind } = column;
        if (column.isOwn) for (const cells of rows) kind = widened(kind, cells[index], this.dialect);
        const keyParts = this.key.includes(name) ? this.key.length : undefined;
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

  #namesFor(fields: readonly string[], existing: ReadonlyMap<string, Column>): string[] {
    const reserved = this.extras.map(({ name }) => name);
    return columnNamesFor(fields, existing, reserved, this.dialect);
  }

  async #alter(transaction: Transaction, changes: Change[]): Promise<void> {
    await this.#change(transaction, await this.dialect.alter(transaction, this.name, changes));
    for (const { column, from = 'empty' } of changes) {
      if (from !== 'empty')
        this.logger.warn(`column ${column.name} of ${this.name} has values of mixed types, so it is now text`);
    }
  }

  async #change(transaction: Transaction, statements: string[]): Promise<void> {
    for (const statement of statements) await transaction.run(statement, [], ALTER_TIMEOUT);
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
  }
}
