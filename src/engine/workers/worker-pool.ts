import { isAbsolute, resolve } from 'node:path';
import { performance } from 'node:perf_hooks';
import { pathToFileURL } from 'node:url';
import { badValue, checkInteger, checkOptionNames } from '../../core/checks.js';
import type { Page } from '../../core/page.js';
import { type Result, resultOfThrow } from '../result.js';
import { checkStorable } from '../../core/request-data.js';
import type { Processing } from '../process-page.js';
import type { Task } from '../../core/task.js';
import { type Parent, WorkerHandle } from './worker-handle.js';

/** How to spread decoding, parsing and processing over worker threads. */
export interface WorkerOptions {
  /** Worker threads to start. They share the spider's `thread(n)` requests in flight. */
  count: number;
  /** The file that each one loads. Its default export is a processor (class or instance), a Spider or a ContainerModule. */
  module: string | URL;
  /** Plain data for the constructor of an exported class. */
  args?: unknown[];
  /** Starts them only once the main thread is busy and has seconds of work queued, and leaves that thread a share of the pages. */
  whenBusy?: boolean;
}

/** With `whenBusy`, the main thread's load is looked at after each this many pages. */
const PAGES_BETWEEN_LOOKS = 100;
const NO_LOOKS = { looks: 0, active: 0, pageTime: Infinity };
const BUSY = 0.8;
/** Handing a lighter page to a worker costs the main thread about as much as doing it there. */
const LEAST_MILLISECONDS_A_PAGE = 0.25;
/** A worker takes more than a second of processor time to load and warm up, which a shorter queue would not repay. */
const LEAST_MILLISECONDS_QUEUED = 3000;
/** Until V8 has compiled the crawl's code, pages take several times as long as the rest of the queue will. */
const WARM_UP_MILLISECONDS = 1000;

export function checkWorkerOptions(options: WorkerOptions): WorkerOptions {
  checkOptionNames('setWorkers', options, ['count', 'module', 'args', 'whenBusy']);
  checkInteger('the number of workers', options.count, 0, 256);
  const { module } = options;
  if (typeof module !== 'string' && !(module instanceof URL))
    throw badValue("the workers' module", 'a path or a URL', module);
  const isUrl = module instanceof URL || (module.startsWith('file:') && !isAbsolute(module));
  return { ...options, module: isUrl ? new URL(module) : pathToFileURL(resolve(module)) };
}

export interface PoolParts {
  task: Task;
  parent: Parent;
  countQueued: () => Promise<number>;
  /** Processing on this thread. */
  local: Processing;
}

/** Gives each page to the least loaded worker thread. */
export class WorkerPool implements Processing {
  #workers: WorkerHandle[] = [];
  #localLoad = 0;
  #pages = 0;
  /** Of the present run of heavy looks: how many, how long they took, and the least time a page in any. */
  #heavy = NO_LOOKS;
  #isClosed = false;
  #lastLook = performance.eventLoopUtilization();

  constructor(
    private readonly options: WorkerOptions,
    private readonly parts: PoolParts,
  ) {}

  /** Rejects if the module cannot be loaded. */
  async open(): Promise<void> {
    if (!this.options.whenBusy) await this.#start();
  }

  process(page: Page): Promise<Result> {
    const { whenBusy } = this.options;
    if (whenBusy && this.#workers.length === 0 && ++this.#pages % PAGES_BETWEEN_LOOKS === 0) {
      // The main thread can do the work alone, so workers that fail to start cost only speed.
      this.#startIfWorthIt().catch((error: Error) => this.parts.task.getLogger().debug(error.message));
    }
    const worker = this.#leastLoaded();
    if (!worker) return this.parts.local.process(page);
    if (whenBusy && this.#localLoad < worker.load) return this.#processHere(page);
    const { data, address } = page.getRequest();
    try {
      checkStorable(data);
    } catch (error) {
      return Promise.resolve(resultOfThrow('processor', address.href, error));
    }
    return worker.run(page);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#workers.map((worker) => worker.close()));
  }

  async #start(): Promise<void> {
    const { count, module, args = [] } = this.options;
    const { task, parent } = this.parts;
    const setup = { module: String(module), args, settings: task.getSite().settings };
    this.#workers = Array.from({ length: count }, () => new WorkerHandle(setup, parent));
    await Promise.all(this.#workers.map((worker) => worker.ready));
  }

  async #startIfWorthIt(): Promise<void> {
    const look = performance.eventLoopUtilization();
    const { utilization, active } = performance.eventLoopUtilization(look, this.#lastLook);
    const pageTime = active / PAGES_BETWEEN_LOOKS;
    this.#lastLook = look;
    const before = this.#heavy;
    const heavy = (this.#heavy =
      utilization > BUSY && pageTime > LEAST_MILLISECONDS_A_PAGE
        ? { looks: before.looks + 1, active: before.active + active, pageTime: Math.min(before.pageTime, pageTime) }
        : NO_LOOKS);
    // One heavy look may be no more than a garbage collection or a commit.
    if (heavy.looks < 2 || heavy.active < WARM_UP_MILLISECONDS) return;
    const queuedTime = heavy.pageTime * (await this.parts.countQueued());
    if (queuedTime > LEAST_MILLISECONDS_QUEUED && this.#workers.length === 0 && !this.#isClosed) await this.#start();
  }

  #leastLoaded(): WorkerHandle | undefined {
    let best: WorkerHandle | undefined;
    for (const worker of this.#workers) if (worker.isReady && (!best || worker.load < best.load)) best = worker;
    return best;
  }

  async #processHere(page: Page): Promise<Result> {
    this.#localLoad++;
    try {
      return await this.parts.local.process(page);
    } finally {
      this.#localLoad--;
    }
  }
}
