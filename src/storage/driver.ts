import { SilklineError } from '../base/errors.js';
import type { DatabaseUrl } from './database-url.js';

/** A row of a result, by column name. */
export type SqlRow = Record<string, unknown>;

/**
 * What an error means. `away`: the same may work later. `conflict`: another transaction won, so try again now.
 * `duplicate` and `data`: these values are refused, and others may not be. `fatal`: nothing will work until a person acts.
 */
export type Trouble = 'away' | 'conflict' | 'duplicate' | 'data' | 'fatal';

/** A statement that the database refused. `cause` is the driver's error. */
export class DatabaseError extends SilklineError {
  constructor(
    /** `duplicate` or `data`: these values are refused. `conflict`: another transaction won. `fatal`: a person must act. */
    readonly trouble: Exclude<Trouble, 'away'>,
    message: string,
    options?: ErrorOptions,
  ) {
    super(trouble === 'fatal' ? 'DATABASE_FAILED' : 'DATABASE_REFUSED', message, options);
  }
}

/** One connection. It never keeps the process alive. */
export interface Connection {
  /** Set once the connection is known to be lost. */
  isLost: boolean;
  connect(): Promise<unknown>;
  query(text: string, values: readonly unknown[]): Promise<SqlRow[]>;
  /** Says goodbye to the server. */
  end(): Promise<unknown>;
  /** Drops the connection at once. */
  destroy(): void;
}

/** What differs between databases, short of their SQL. */
export interface Driver {
  maxConnections: number;
  create(url: DatabaseUrl): Connection;
  /** The marker of the nth value in a statement, counted from 1. */
  placeholder(nth: number): string;
  /** Opens a transaction that the server rolls back if its client is silent for `timeout`, as a frozen one is. */
  begin(timeout: number): string[];
  /** Undoes what `begin` did to the connection. */
  afterTransaction: string[];
  troubleOf(error: unknown): Trouble;
  /** Resolves once closed connections hold nothing open. */
  afterClose?(): Promise<void>;
}

/** Whether an error comes from the network rather than from a server's answer. */
export function isNetworkError(error: unknown): boolean {
  return /^(?:ECONN|EHOST|ENET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EADDRNOTAVAIL|ENOENT)/.test(codeOf(error));
}

export function codeOf(error: unknown): string {
  return String((error as { code?: string } | undefined)?.code ?? '');
}

/** A 64-bit integer as a number if that is exact, and otherwise as its digits. */
export function exactInteger(value: string | bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
