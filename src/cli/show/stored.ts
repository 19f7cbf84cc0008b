import type { StoredCrawl } from '../../scheduler/stored-crawl.js';
import { count } from './numbers.js';

/** Whether a stored crawl is running, finished or waiting to be resumed. */
export function stageOf({ workers, counters, run }: StoredCrawl): string {
  if (workers > 0) return run.state === 'shared' ? `running on ${count(workers, 'worker')}` : 'running';
  return counters.get('left') ? 'stopped, and can be resumed' : 'finished';
}

/** When a stored crawl began, and the options that a resume must repeat. */
export function settingsOf({ run, options }: StoredCrawl): string {
  const { levelLimit, startDepth, order, depthPriority } = options;
  const began = new Date(run.startedAt).toISOString().slice(0, 16).replace('T', ' ');
  const limit = levelLimit === null ? 'no level limit' : `level limit ${levelLimit}`;
  return `Began ${began} UTC; ${limit}, start depth ${startDepth}, ${order}, depth priority ${depthPriority}`;
}
