export { DuplicateRemovedScheduler } from './duplicate-removed-scheduler.js';
export { FileCacheQueueScheduler } from './file-cache/file-cache-queue-scheduler.js';
export type { DurableSchedulerOptions, SchedulerOptions } from './options.js';
export { QueueScheduler } from './queue-scheduler.js';
export { RedisScheduler, type RedisSchedulerOptions } from './redis/redis-scheduler.js';
