// Queues requests for the pages of a tree site in a file cache. Usage: fill-queue.mjs <start URL> <state> <count>
import { FileCacheQueueScheduler, Request, Task } from 'silkline';

const [start, state, count] = process.argv.slice(2);
const [scheduler, task] = [new FileCacheQueueScheduler(state), new Task()];
for (let n = 0; n < Number(count); n++) {
  void scheduler.push(new Request(start.replace('t0', `t${n}`)), task);
  if (n % 500_000 === 0) scheduler.ack({ acks: [], checkpoints: {}, counters: new Map() });
}
await scheduler.close();
