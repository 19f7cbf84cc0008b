import { SilklineError } from '../../base/errors.js';

/** The most elements that may be open at once. */
export const MAX_DEPTH = 50_000;

/** The refusal of a document whose markup has the given `fault`. */
export function tooDeep(url: string | undefined, fault = `nests elements more than ${MAX_DEPTH} deep`): SilklineError {
  return new SilklineError('TOO_DEEP', `Cannot parse ${url ?? 'the document'}: it ${fault}; read its raw text instead`);
}
