import { detach } from '../base/detach.js';
import { messageOf } from '../base/errors.js';
import { SelectorError } from './errors.js';

const CAPACITY = 1000;
const LONGEST_QUOTED = 200;

/** Wraps a compiler in a bounded cache, and reports whatever it throws as a `SelectorError` about a `kind`. */
export function compileOnce<Compiled>(
  kind: string,
  compile: (expression: string) => Compiled,
): (expression: string) => Compiled {
  const cache = new Map<string, Compiled>();
  return (expression) => {
    let compiled = cache.get(expression);
    if (compiled !== undefined) return compiled;
    if (typeof expression !== 'string')
      throw new SelectorError(`Bad ${kind}: expected a string, got ${typeof expression}`);
    // An expression may be built from text on a page.
    const copy = detach(expression);
    try {
      compiled = compile(copy);
    } catch (cause) {
      const shown = copy.length > LONGEST_QUOTED ? `${copy.slice(0, LONGEST_QUOTED)}...` : copy;
      const reason = cause instanceof RangeError ? 'it is nested too deeply' : messageOf(cause);
      throw new SelectorError(`Bad ${kind} "${shown}": ${reason}`.replace(/[\r\n]/g, ' '), { cause });
    }
    if (cache.size >= CAPACITY) cache.clear();
    cache.set(copy, compiled);
    return compiled;
  };
}
