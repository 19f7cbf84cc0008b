import { StateError } from '../../core/errors.js';
import { Task } from '../../core/task.js';
import { parseRedisUrl } from '../../storage/redis-url.js';
import { NO_LIMITS } from '../queue-scheduler.js';
import type { StoredCrawl } from '../stored-crawl.js';
import { checkpointsIn, type CrawlStore, type Snapshot, withStore } from './crawl-store.js';
import { READ_CHECKPOINTS } from './lua/membership.js';
import { DEFAULT_LEASE_TIME, RedisWorker } from './redis-worker.js';
import { retryFailures } from './requeue.js';

/** Reads a crawl in Redis, also while it runs. */
export async function inspectRedisCrawl(url: string, name: string, maxFailures: number): Promise<StoredCrawl> {
  return withStore(parseRedisUrl(url), name, async (store) => {
    const { run, options, counters, failures, redirected, workers } = await existing(store, maxFailures);
    const checkpoints = Object.fromEntries(checkpointsIn(await store.run<string[]>(READ_CHECKPOINTS, [])));
    return { name, run, options, counters, failures, redirected, workers, checkpoints };
  });
}

/** Queues a crawl's failed and redirected requests again, and says how many there were. Live workers take them at once. */
export async function retryFailedInRedis(url: string, name: string): Promise<number> {
  return withStore(parseRedisUrl(url), name, async (store) => {
    const { options, counters } = await existing(store, 0);
    const worker = new RedisWorker(store, new Task(), NO_LIMITS, { options, leaseTime: DEFAULT_LEASE_TIME });
    try {
      return await retryFailures(worker.channel, counters.get('sequence') ?? 0);
    } finally {
      await worker.leave();
    }
  });
}

async function existing(store: CrawlStore, maxFailures: number): Promise<Snapshot> {
  const crawl = await store.snapshot(maxFailures);
  if (crawl) return crawl;
  throw new StateError(
    'NO_STATE',
    `there is no crawl in ${store.where}; check the name (--name) and the database number`,
  );
}
