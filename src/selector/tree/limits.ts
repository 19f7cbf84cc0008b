import { SilklineError } from '../../base/errors.js';

/** The most elements that may be open at once. */
export const MAX_DEPTH = 50_000;

/** The most elements, texts and comments in a document. A search of that many, by cheerio too, fits in a 1 GB heap. */
export const MAX_NODES = 3_000_000;

/** The refusal of a document whose markup has the given `fault`. */
export function tooDeep(url: string | undefined, fault = `nests elements more than ${MAX_DEPTH} deep`): SilklineError {
  return new SilklineError('TOO_DEEP', `Cannot parse ${url ?? 'the document'}: it ${fault}; read its raw text instead`);
}

/** The refusal of a document with more than `MAX_NODES`. */
export function tooManyNodes(url: string | undefined): SilklineError {
  const fault = `has more than ${MAX_NODES} nodes`;
  return new SilklineError(
    'TOO_LARGE',
    `Cannot parse ${url ?? 'the document'}: it ${fault}; read its raw text instead`,
  );
}
