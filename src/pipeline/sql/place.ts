import { existsSync } from 'node:fs';
import type { Database } from '../../storage/database.js';
import type { SqlRow } from '../../storage/driver.js';
import type { Column, Dialect, OwnKind } from './dialects/dialect.js';
import { mysql } from './dialects/mysql.js';
import { postgres } from './dialects/postgres.js';
import { sqlite } from './dialects/sqlite.js';
import { type Sql, Statements, WHOLE_TABLE_TIMEOUT } from './statements.js';

/** Columns of the pipeline's own, from their names and kinds. */
export function ownColumns(kinds: Readonly<Record<string, OwnKind>>, keyParts?: number): Column[] {
  return Object.entries(kinds).map(([name, kind]) => ({ name, kind, isOwn: true, keyParts }));
}

/** A time as it was read from a column of the pipeline's: a Date, or text in UTC. */
export function timeOf(value: unknown): Date {
  return value instanceof Date ? value : new Date(String(value).replace(' ', 'T').replace(/Z?$/, 'Z'));
}

/** Where a table is, or would be: a database, perhaps a schema, and a name. */
export class Place {
  readonly dialect: Dialect;
  /** Quoted, with the schema. */
  readonly name: string;
  /** As the user gave it, without the schema. */
  readonly bareName: string;
  /**
   * A comment that ends each statement, and changes with the columns' types. MySQL converts values to the types that a
   * statement was prepared for, so after a column of numbers has become text, an old one would still store "007" as "7".
   */
  protected layoutTag = '';
  readonly #schema: string[];

  constructor(
    readonly database: Database,
    table: string,
  ) {
    this.dialect = { sqlite, postgres, mysql }[database.dialect];
    this.#schema = this.dialect.hasSchemas ? table.split('.') : [table];
    this.bareName = this.#schema.pop()!;
    this.name = this.beside(this.bareName);
  }

  /** The quoted name of another table in the same schema. */
  beside(name: string): string {
    return [...this.#schema, name].map((part) => this.dialect.quote(part)).join('.');
  }

  transaction<T>(work: (statements: Statements) => Promise<T>): Promise<T> {
    return this.database.transaction((transaction) => work(new Statements(transaction, this.dialect, this.layoutTag)));
  }

  /** Runs one statement, which may read a whole table. */
  query<Row = SqlRow>(sql: Sql): Promise<Row[]> {
    return this.transaction((statements) => statements.run<Row>(sql, WHOLE_TABLE_TIMEOUT));
  }

  /** The columns of this table or of one beside it; none if it is missing. It creates nothing, not even a SQLite file. */
  async columnsOf(table = this.name): Promise<Column[]> {
    const path = this.database.toString();
    if (this.database.dialect === 'sqlite' && path !== ':memory:' && !existsSync(path)) return [];
    return (await this.database.transaction((transaction) => this.dialect.describe(transaction, table))).columns;
  }

  /** Creates a table of fixed columns beside this one. Returns false if another of that name is in the way. */
  async ensure(table: string, key: Column[], others: Column[]): Promise<boolean> {
    const { dialect } = this;
    return this.database.transaction((transaction) =>
      dialect.exclusively(transaction, table, async () => {
        const { columns } = await dialect.describe(transaction, table);
        if (columns.length > 0) return [...key, ...others].every(({ name }) => columns.some((c) => c.name === name));
        for (const statement of await dialect.create(transaction, table, key, others)) await transaction.run(statement);
        return true;
      }),
    );
  }

  toString(): string {
    return `table ${this.name} of ${this.database.toString()}`;
  }
}
