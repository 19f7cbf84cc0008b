import { FileCacheQueueScheduler } from 'silkline';
import { tempDir } from '../support/temp.js';
import { schedulerContract } from './contract.js';

schedulerContract('FileCacheQueueScheduler', {
  Class: FileCacheQueueScheduler,
  args: (options) => [tempDir(), options],
});
