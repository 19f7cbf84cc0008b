import type { LogFields, Logger } from '../../core/logger.js';
import { SharedResources } from './shared-resources.js';

const MAX_WARNINGS = 1000;

/** What the pages of one crawl share in the browser. */
export class CrawlMemory {
  readonly resources = new SharedResources();
  readonly #warned = new Set<string>();

  constructor(private readonly logger: Logger) {}

  /** Warns of a subject the first time, since the pages of a site tend to have the same trouble. */
  warnOnce(subject: string, message: string, fields: LogFields): void {
    if (this.#warned.has(subject)) return;
    if (this.#warned.size === MAX_WARNINGS) this.#warned.clear();
    this.#warned.add(subject);
    this.logger.warn(message, fields);
  }
}
