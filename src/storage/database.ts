import { setTimeout as sleep } from 'node:timers/promises';
import { checkInteger, checkOptionNames, LONGEST_WAIT } from '../core/checks.js';
import type { MaybePromise } from '../core/contracts.js';
import { RetryLaterError } from '../core/errors.js';
import { type DatabaseUrl, type DialectName, parseDatabaseUrl } from './database-url.js';
import { DatabaseError, type Driver, type SqlRow } from './driver.js';
import { Session, type Transaction } from './session.js';

const DRIVERS: Record<DialectName, () => Promise<{ driver: Driver }>> = {
  sqlite: () => import('./sqlite-driver.js'),
  postgres: () => import('./postgres-driver.js'),
  mysql: () => import('./mysql-driver.js'),
};
const TRIES_IN_A_CONFLICT = 5;

/** Settings for `Database`. */
export interface DatabaseOptions {
  /** How long a statement may go unanswered, or a transaction idle, before its connection counts as lost. Default: 15 s. */
  timeout?: number;
}

/**
 * A SQLite, PostgreSQL or MySQL database, for `SqlPipeline` and for pipelines of your own; also the injection token.
 * It connects on first use. A lost connection throws `RetryLaterError`, and the next call connects again.
 */
export class Database {
  readonly #url: DatabaseUrl;
  readonly #timeout: number;
  readonly #idle: Session[] = [];
  /** Callers that wait for a connection, in order. */
  readonly #waiting = new Set<() => void>();
  #inUse = 0;
  #driver: Promise<{ driver: Driver }> | undefined;

  /** `url` is `sqlite:<file>`, `postgres://...` or `mysql://...`. */
  constructor(url: string, options: DatabaseOptions = {}) {
    checkOptionNames('Database', options, ['timeout']);
    this.#url = parseDatabaseUrl(url);
    this.#timeout = checkInteger('timeout', options.timeout ?? 15_000, 1, LONGEST_WAIT);
  }

  /** Which database this is: `sqlite`, `postgres` or `mysql`. */
  get dialect(): DialectName {
    return this.#url.dialect;
  }

  /** The database's name for messages: its URL without the password. */
  toString(): string {
    return this.#url.label;
  }

  /** A template tag that runs one statement and returns its rows. Each `${value}` is sent apart from the SQL. */
  sql<Row = SqlRow>(parts: TemplateStringsArray, ...values: unknown[]): Promise<Row[]> {
    return this.#use((session) => session.sql<Row>(parts, ...values));
  }

  /** Commits if `work` returns, and rolls back if it throws. After a deadlock, `work` is run again. */
  transaction<T>(work: (transaction: Transaction) => MaybePromise<T>): Promise<T> {
    return this.#use((session) => session.transaction(work));
  }

  /** Closes the connections that are not in use. The database may be used again afterwards. */
  async close(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map((session) => session.close()));
    await (await this.#driver)?.driver.afterClose?.();
  }

  async #use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const { driver } = await (this.#driver ??= DRIVERS[this.dialect]());
    if (this.#inUse < driver.maxConnections) this.#inUse++;
    else await this.#turn();
    let session: Session | undefined;
    try {
      while ((session = this.#idle.pop())?.isLost) await session?.close();
      session ??= await Session.open(driver, this.#url, this.#timeout);
      return await throughConflicts(session, work);
    } finally {
      if (session) this.#idle.push(session);
      const [next] = this.#waiting;
      if (next) next();
      else this.#inUse--;
    }
  }

  #turn(): Promise<void> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiting.delete(wake);
        const advice = "inside a transaction, query through the transaction's own sql";
        reject(new RetryLaterError(`${this.#url.label}: no connection came free; ${advice}`));
      }, this.#timeout);
      const wake = (): void => {
        this.#waiting.delete(wake);
        clearTimeout(timer);
        resolve();
      };
      this.#waiting.add(wake);
    });
  }
}

async function throughConflicts<T>(session: Session, work: (session: Session) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work(session);
    } catch (error) {
      if (!(error instanceof DatabaseError && error.trouble === 'conflict')) throw error;
      if (tries === TRIES_IN_A_CONFLICT) throw new RetryLaterError(error.message, { cause: error.cause });
      await sleep(Math.random() * 20 * tries);
    }
  }
}
