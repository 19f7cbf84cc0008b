// Prints the bytes that the in-memory scheduler keeps for each finished URL. Usage: node --expose-gc seen-set.mjs <count>
import { setTimeout as sleep } from 'node:timers/promises';
import { QueueScheduler, Request, Task } from 'silkline';

async function bytesInUse() {
  globalThis.gc();
  await sleep(100);
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function finish(scheduler, from, to) {
  for (let n = from; n < to; n++) {
    scheduler.push(new Request(`http://localhost/articles/${n}.html`), task);
    const request = scheduler.poll(task);
    scheduler.release(request);
    scheduler.claim(request);
    scheduler.ack({ acks: [{ request, result: 'delivered', linkDepth: 0 }], checkpoints: {}, counters: new Map() });
  }
}

const count = Number(process.argv[2]);
const [scheduler, task] = [new QueueScheduler(), new Task()];
const before = await bytesInUse();
finish(scheduler, 0, count);
console.log(((await bytesInUse()) - before) / scheduler.getTotalRequestsCount(task));
