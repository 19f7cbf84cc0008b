import type { PageError } from '../core/errors.js';
import type { Request } from '../core/request.js';
import type { Fields, PageRef } from '../core/result-items.js';
import type { Ack } from '../core/scheduling.js';

/** A request whose visit is over, and that waits to be committed. */
export interface EndedRequest {
  ack: Ack;
  /** With the result `delivered`. */
  delivery?: { page: PageRef; items: readonly Fields[]; bytes: number };
  /** With the result `failed`. */
  error?: PageError;
  inPipeline?: boolean;
}

export function failedRequest(request: Request, error: PageError, linkDepth?: number): EndedRequest {
  const { url, code, problem } = error;
  const failure = { url, code, problem, depth: request.getDepth(), referrer: request.data.referrer };
  return { ack: { request, result: 'failed', failure, linkDepth }, error };
}
