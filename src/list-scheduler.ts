import type { Request } from './core/request.js';
import { QueueScheduler } from './scheduler/queue-scheduler.js';

/** The queue of `getAll`: every request is delivered under its own key, even if several lead to one page. */
export class ListScheduler extends QueueScheduler {
  keyOf(request: Request): string {
    return this.fingerprint(request);
  }

  override claim(request: Request): string {
    return request.key;
  }
}
