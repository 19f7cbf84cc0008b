/** The base of every error that Silkline raises. `code` is stable; the message says what failed and what to change. */
export class SilklineError extends Error {
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** A CSS selector, XPath expression, regular expression or JSONPath that cannot be compiled or run. */
export class SelectorError extends SilklineError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_SELECTOR', message, options);
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A connection that fails on every address of a host throws an AggregateError with no message of its own.
  return error.message || (error instanceof AggregateError ? messageOf(error.errors[0]) : error.name);
}
