import { randomUUID } from 'node:crypto';
import { RedisScheduler } from 'silkline';
import { afterAll, beforeAll, describe } from 'vitest';
import { schedulerContract } from '../scheduler/contract.js';
import { hasRedis, startRedis, type TestRedis } from '../support/redis.js';

describe.runIf(hasRedis())('on a standalone server', () => {
  let redis: TestRedis;
  beforeAll(async () => void (redis = await startRedis()));
  afterAll(() => redis.stop());

  schedulerContract('RedisScheduler', {
    Class: RedisScheduler,
    args: (options) => [redis.url, { ...options, name: randomUUID() }],
  });
});
