import type { CrawlState } from '../core/scheduling.js';
import type { StoredOptions } from './options.js';

/** A stored crawl as an onlooker sees it, whether or not it is running. */
export interface StoredCrawl extends CrawlState {
  name: string;
  options: StoredOptions;
  /** The processes that are working on it now. */
  workers: number;
}
