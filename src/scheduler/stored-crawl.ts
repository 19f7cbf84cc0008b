import type { Checkpoint } from '../core/contracts.js';
import type { CrawlState } from '../core/scheduling.js';
import type { StoredOptions } from './options.js';

/** A stored crawl as an onlooker sees it, whether or not it is running. */
export interface StoredCrawl extends CrawlState {
  name: string;
  options: StoredOptions;
  checkpoints: Record<string, Checkpoint>;
  /** The processes that are working on it now. */
  workers: number;
}
