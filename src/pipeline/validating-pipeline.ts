import type { StandardSchemaV1 } from '@standard-schema/spec';
import { badValue } from '../core/checks.js';
import type { MaybePromise, Pipeline } from '../core/contracts.js';
import type { ResultItems } from '../core/result-items.js';
import { SilklineError } from '../base/errors.js';

const LISTED_ISSUES = 5;

/**
 * Checks each item against a Standard Schema, such as zod's or valibot's. An item that fails fails its page. One that
 * passes goes on as the schema's output, with its defaults and conversions.
 */
export class ValidatingPipeline implements Pipeline {
  readonly #schema: StandardSchemaV1;

  constructor(schema: StandardSchemaV1) {
    if (typeof schema?.['~standard']?.validate !== 'function')
      throw badValue('the schema', 'a Standard Schema', schema);
    this.#schema = schema;
  }

  process(resultItems: ResultItems): MaybePromise<void> {
    const result = this.#schema['~standard'].validate(resultItems.getAll());
    return 'then' in result ? result.then((settled) => adopt(settled, resultItems)) : adopt(result, resultItems);
  }
}

function adopt(result: StandardSchemaV1.Result<unknown>, resultItems: ResultItems): void {
  if (result.issues) {
    const listed = result.issues.slice(0, LISTED_ISSUES).map(describe).join('; ');
    const more = result.issues.length > LISTED_ISSUES ? `; and ${result.issues.length - LISTED_ISSUES} more` : '';
    throw new SilklineError('INVALID_ITEM', `an item does not fit the schema: ${listed}${more}`, {
      cause: result.issues,
    });
  }
  const { value } = result;
  if (typeof value !== 'object' || value === null) throw badValue("the schema's output", 'an object of fields', value);
  const output = Object.entries(value);
  const fields = resultItems.getAll();
  for (const name of Object.keys(fields)) delete fields[name];
  for (const [name, field] of output) resultItems.put(name, field);
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const place = Array.from(path, (step) => String(typeof step === 'object' ? step.key : step)).join('.');
  return place ? `${place}: ${message}` : message;
}
