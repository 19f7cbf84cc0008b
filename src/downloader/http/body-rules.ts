import type { RequestData } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import type { SiteSettings } from '../../core/site.js';
import { Fault } from './faults.js';

/** A request for the start of a file: what comes after `maxBytes` is left unread, and is no error. */
export class PartialRequest extends Request {
  constructor(
    data: RequestData,
    readonly maxBytes: number,
  ) {
    super(data);
  }
}

/** Whether a page with this status is for the processor. */
export function isAccepted(status: number, { acceptStatCode }: SiteSettings): boolean {
  return acceptStatCode ? acceptStatCode.includes(status) : status >= 200 && status < 300;
}

export function tooLarge(limit: number, setter: 'setMaxPageSize' | 'setMaxFileSize'): Fault {
  return new Fault('TOO_LARGE', `the body is larger than ${limit} bytes; site.${setter} raises the limit`);
}

export function timedOut(timeOut: number): Fault {
  return new Fault('TIMEOUT', `timed out after ${timeOut} ms; site.setTimeOut raises the limit`);
}
