import { UsageError } from '../core/errors.js';
import type { StoredCrawl } from '../scheduler/stored-crawl.js';
import { refuse } from './flag-checks.js';
import type { CrawlFlags } from './flags.js';

/** A mistyped URL must not be taken for a folder, whose name is shown: it may hold a password. */
const LIKE_URL = /:\/\/|^\s*rediss?(?:\+\w+)?:|:[^\\/]*@/i;

/** The state may be named by an argument, or by the flag that the crawl was given. */
export type StoreFlags = Pick<CrawlFlags, 'state' | 'redis' | 'name'>;

/** A stored crawl, wherever it is kept. */
export interface Store {
  inspect(maxFailures: number): Promise<StoredCrawl>;
  /** Resolves to the number of requests that were queued again. */
  retryFailed(): Promise<number>;
}

export async function storeAt(argument: string | undefined, flags: StoreFlags): Promise<Store> {
  const [place, other] = [argument, flags.state, flags.redis].filter((given) => given !== undefined);
  if (!place || other) throw new UsageError('name one crawl: its --state folder, or its Redis URL and --name');
  if (flags.redis === undefined && !LIKE_URL.test(place)) {
    refuse(flags, ['name'], 'is for a crawl in Redis; a folder holds just one');
    const { inspectFileCache, retryFailedInFileCache } = await import('../scheduler/file-cache/admin.js');
    return { inspect: async (most) => inspectFileCache(place, most), retryFailed: () => retryFailedInFileCache(place) };
  }
  const { name } = flags;
  if (!name) throw new UsageError('a crawl in Redis is found by its name: add --name');
  const { inspectRedisCrawl, retryFailedInRedis } = await import('../scheduler/redis/admin.js');
  return {
    inspect: (most) => inspectRedisCrawl(place, name, most),
    retryFailed: () => retryFailedInRedis(place, name),
  };
}
