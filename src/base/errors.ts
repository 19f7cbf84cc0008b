import { inspect } from 'node:util';
import { maskSecrets } from './secrets.js';

const ONE_LINE = { depth: 1, breakLength: Infinity };

/** The base of every error that Silkline raises. `code` is stable; the message says what failed and what to change. */
export class SilklineError extends Error {
  constructor(
    /** A stable name for the kind of error, such as `TIMEOUT` or `BAD_USAGE`. Test this, and not the message. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(maskSecrets(String(message)), options);
    this.name = new.target.name;
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : inspect(error, ONE_LINE);
  // A connection that fails on every address of a host throws an AggregateError with no message of its own.
  return error.message || (error instanceof AggregateError ? messageOf(error.errors[0]) : error.name);
}
