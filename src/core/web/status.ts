import type { Request } from '../request.js';
import type { SiteSettings } from '../site.js';
import { listingOf } from './listing.js';

/** Whether an answer with this status is for the processor. */
export function isAccepted(status: number, request: Request, { acceptStatCode }: SiteSettings): boolean {
  if (listingOf(request).alsoAccept?.includes(status)) return true;
  return acceptStatCode ? acceptStatCode.includes(status) : status >= 200 && status < 300;
}
