import { SilklineError } from '../base/errors.js';

/** A CSS selector, XPath expression, regular expression or JSONPath that cannot be compiled or run. */
export class SelectorError extends SilklineError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_SELECTOR', message, options);
  }
}
