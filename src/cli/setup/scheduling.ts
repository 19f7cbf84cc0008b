import { UsageError } from '../../core/errors.js';
import { DuplicateRemovedScheduler } from '../../scheduler/duplicate-removed-scheduler.js';
import type { DurableSchedulerOptions } from '../../scheduler/options.js';
import { QueueScheduler } from '../../scheduler/queue-scheduler.js';
import type { Spider } from '../../spider.js';
import { blaming } from '../../core/checks.js';
import { refuse } from '../flag-checks.js';
import { type CrawlFlags } from '../flags.js';
import { spell } from '../flags/values.js';

const DEPTH_FLAGS = ['levelLimit', 'startDepth', 'order', 'depthPriority'] as const;
const STATE_FLAGS = ['fresh', 'recrawl', 'retryFailed'] as const;

/** Applies the flags for depth, order and state. Those that were not given keep the values of the file's scheduler. */
export async function applySchedulerFlags(spider: Spider, flags: CrawlFlags): Promise<void> {
  const { state, redis } = flags;
  const own = spider.getScheduler();
  const isPlain = own.constructor === QueueScheduler;
  if (!isPlain)
    refuse(flags, ['state', 'redis'], `cannot replace the file's own ${own.constructor.name}; set it in the file`);
  if (isPlain && !redis) refuse(flags, ['wait'], 'needs --redis, through which more URLs can come');
  if (isPlain && !(state ?? redis)) refuse(flags, STATE_FLAGS, 'needs --state or --redis');
  if (flags.wait) spider.setExitWhenComplete(false);
  if (!(own instanceof DuplicateRemovedScheduler)) {
    return refuse(flags, [...DEPTH_FLAGS, ...STATE_FLAGS], "means nothing to the file's own scheduler");
  }

  const options = { ...own.getOptions(), ...optionsOf(flags) };
  const { levelLimit = Infinity, startDepth = 1 } = options;
  if (levelLimit < startDepth) {
    throw new UsageError(
      `--level-limit ${levelLimit} would fetch nothing, since the start URLs are on level ${startDepth} (--start-depth)`,
    );
  }
  if (state) {
    const { FileCacheQueueScheduler } = await import('../../scheduler/file-cache/file-cache-queue-scheduler.js');
    spider.setScheduler(new FileCacheQueueScheduler(state, options));
  } else if (redis) {
    const { RedisScheduler } = await import('../../scheduler/redis/redis-scheduler.js');
    if (!spider.getUUID())
      throw new UsageError('--redis needs --name, so that the workers of one crawl find each other');
    spider.setScheduler(new RedisScheduler(redis, { ...options, name: spider.getUUID() }));
  } else if (Object.keys(optionsOf(flags)).length > 0) {
    const given = [...STATE_FLAGS, ...DEPTH_FLAGS].filter((flag) => flags[flag] !== undefined).map(spell);
    blaming(given.join(', '), () => own.setOptions(optionsOf(flags)));
  }
}

function optionsOf(flags: CrawlFlags): DurableSchedulerOptions {
  const start = flags.fresh ? 'fresh' : flags.recrawl && 'recrawl';
  const options = [
    ...DEPTH_FLAGS.map((name) => [name, flags[name]]),
    ['start', start],
    ['retryFailed', flags.retryFailed],
  ];
  return Object.fromEntries(options.filter(([, value]) => value !== undefined)) as DurableSchedulerOptions;
}
