import type { Pipeline } from '../core/contracts.js';
import { printable } from '../core/logger.js';
import type { ResultItems } from '../core/result-items.js';
import { toText } from './json-line.js';

/** Prints each item for a person to read, with control characters escaped. A spider with no pipeline uses it. */
export class ConsolePipeline implements Pipeline {
  process(resultItems: ResultItems): void {
    console.log(listingOf(`get page: ${resultItems.page.url}`, resultItems));
  }
}

/** A heading, then a line of `name:<tab>value` for each field. */
export function listingOf(heading: string, resultItems: ResultItems): string {
  const fields = Object.entries(resultItems.getAll());
  return [heading, ...fields.map(([name, value]) => `${printable(name)}:\t${printable(toText(value, name))}`)].join(
    '\n',
  );
}
