import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { type Result, resultOfThrow } from '../visit/result.js';
import { Page } from '../../core/page.js';
import { Request } from '../../core/request.js';
import { processPage } from '../visit/process-page.js';
import { loadSpider } from '../../loader/load-spider.js';
import { messageOf, SilklineError } from '../../base/errors.js';
import {
  type FromWorker,
  type Job,
  type PackedResult,
  packResult,
  type ToWorker,
  type WorkerSetup,
} from './messages.js';

// The entry point of a worker thread: it loads the user's module, then processes the pages that it is sent.

const port = parentPort as MessagePort;
const post = (message: FromWorker): void => port.postMessage(message);

/** Results wait for the end of the event loop's turn, or this many milliseconds, so that more jobs can be on their way. */
const LONGEST_WAIT = 2;
let sentAt = 0;
let results: [id: number, result: PackedResult, url: string][] = [];

function failure(url: string, error: unknown): PackedResult {
  return packResult(resultOfThrow('processor', url, error), 0);
}

function finish(job: Job, result: Result): void {
  let packed: PackedResult;
  try {
    packed = packResult(result, (job.data.extras.depth as number) + 1);
  } catch (error) {
    packed = failure(job.data.url, error);
  }
  const waiting = results.push([job.id, packed, job.data.url]);
  if (performance.now() - sentAt > LONGEST_WAIT) send();
  else if (waiting === 1) setImmediate(send);
}

function send(): void {
  const batch = results;
  results = [];
  sentAt = performance.now();
  if (batch.length > 0) sendBatch(batch);
}

/** An item that cannot be cloned, such as one that holds a function, fails its own page only. */
function sendBatch(batch: typeof results): void {
  try {
    post({ kind: 'done', results: batch.map(([id, result]) => [id, result]) });
  } catch (error) {
    if (batch.length > 1) for (const result of batch) sendBatch([result]);
    else post({ kind: 'done', results: [[batch[0][0], failure(batch[0][2], error)]] });
  }
}

async function work({ module, args, settings }: WorkerSetup): Promise<void> {
  const spider = await loadSpider(new URL(module), args);
  const processor = spider.workFor({
    add: (requests) => post({ kind: 'add', requests: requests.map(({ data }) => data) }),
    stop: () => post({ kind: 'stop' }),
  });
  const site = spider.getSite();
  Object.assign(site.settings, settings);
  const run = async (jobs: Job[]): Promise<void> => {
    for (const job of jobs) {
      const request = new Request(job.data);
      request.revisit = job.revisit;
      request.siteHeaders = job.siteHeaders;
      void processPage(processor, new Page(request, { ...job.init, site })).then((result) => finish(job, result));
      // A page that is done reports before the next begins.
      await Promise.resolve();
    }
  };
  port.on('message', (message: ToWorker) => (message === 'close' ? process.exit(0) : void run(message)));
  post({ kind: 'ready' });
}

work((workerData as { silkline: WorkerSetup }).silkline).catch((error: unknown) => {
  post({
    kind: 'unusable',
    code: error instanceof SilklineError ? error.code : 'WORKER_DIED',
    message: messageOf(error),
  });
});
