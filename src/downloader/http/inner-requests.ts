import type { RequestData } from '../../core/request-data.js';
import { Request } from '../../core/request.js';

// Requests that Silkline makes for itself. They are never queued, so they may hold more than plain data.

/** A request for the start of a file: what comes after `maxBytes` is left unread, and is no error. */
export class PartialRequest extends Request {
  constructor(
    data: RequestData,
    readonly maxBytes: number,
  ) {
    super(data);
  }
}

/** A request that is given up when `signal` aborts. */
export class AbortableRequest extends Request {
  constructor(
    data: RequestData,
    readonly signal: AbortSignal,
  ) {
    super(data);
  }
}
