import { RetryLaterError, UsageError } from '../core/errors.js';
import { messageOf } from '../base/errors.js';
import type { DatabaseUrl } from './database-url.js';
import { type Connection, DatabaseError, type Driver, type SqlRow } from './driver.js';

/** The statements of one transaction. */
export interface Transaction {
  /** As `Database.sql`. */
  sql<Row = SqlRow>(parts: TemplateStringsArray, ...values: unknown[]): Promise<Row[]>;
  /** Runs SQL that was put together at run time, with the database's own markers for values: `$1` or `?`. */
  run<Row = SqlRow>(text: string, values?: readonly unknown[], timeout?: number): Promise<Row[]>;
}

/** A connection whose every step has a deadline, and whose errors say whether to wait, to go on or to stop. */
export class Session implements Transaction {
  private constructor(
    private readonly connection: Connection,
    private readonly driver: Driver,
    private readonly label: string,
    private readonly timeout: number,
  ) {}

  static async open(driver: Driver, url: DatabaseUrl, timeout: number): Promise<Session> {
    const { label } = url;
    let session: Session | undefined;
    try {
      session = new this(driver.create(url), driver, label, timeout);
      await session.#guard(session.connection.connect(), timeout);
      return session;
    } catch (error) {
      if (!session) throw new UsageError(`cannot use the URL of ${label}: ${messageOf(error)}`);
      session.#drop();
      throw error;
    }
  }

  get isLost(): boolean {
    return this.connection.isLost;
  }

  async sql<Row = SqlRow>(parts: TemplateStringsArray, ...values: unknown[]): Promise<Row[]> {
    if (!Array.isArray(parts)) throw new UsageError('sql is a template tag: write database.sql`SELECT ... ${value}`');
    return this.run(
      parts.reduce((text, part, nth) => text + this.driver.placeholder(nth) + part),
      values,
    );
  }

  async run<Row = SqlRow>(text: string, values: readonly unknown[] = [], timeout = this.timeout): Promise<Row[]> {
    if (this.isLost) throw new RetryLaterError(`${this.label}: the connection was lost`);
    return this.#guard(this.connection.query(text, values), timeout) as Promise<Row[]>;
  }

  async transaction<T>(work: (transaction: Transaction) => PromiseLike<T> | T): Promise<T> {
    try {
      for (const text of this.driver.begin(this.timeout)) await this.run(text);
      const result = await work(this);
      await this.run('COMMIT');
      return result;
    } catch (error) {
      await this.#tidy('ROLLBACK');
      throw error;
    } finally {
      for (const text of this.driver.afterTransaction) await this.#tidy(text);
    }
  }

  async close(): Promise<void> {
    // Everything is committed by now, so a goodbye that fails loses nothing.
    if (!this.isLost) await this.#guard(this.connection.end(), this.timeout).catch(() => {});
    this.#drop();
  }

  /** A connection that cannot be put back in order is not used again. */
  async #tidy(text: string): Promise<void> {
    await this.run(text).catch(() => this.#drop());
  }

  #drop(): void {
    this.connection.isLost = true;
    this.connection.destroy();
  }

  #guard<T>(step: Promise<T>, timeout: number): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#drop();
        reject(
          new RetryLaterError(
            `${this.label}: no answer in ${timeout / 1000} s; it is unreachable, locked or overloaded`,
          ),
        );
      }, timeout);
      void step.then(resolve, (error: unknown) => reject(this.#explain(error))).finally(() => clearTimeout(timer));
    });
  }

  #explain(cause: unknown): Error {
    const trouble = this.driver.troubleOf(cause);
    const message = `${this.label}: ${messageOf(cause).replace(/\s*\n\s*/g, ' ')}`;
    if (trouble !== 'away') return new DatabaseError(trouble, message, { cause });
    this.#drop();
    return new RetryLaterError(message, { cause });
  }
}
