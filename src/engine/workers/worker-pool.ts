import { isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { badValue, checkInteger, checkOptionNames } from '../../core/checks.js';
import type { Page } from '../../core/page.js';
import type { Result } from '../visit/result.js';
import type { Processing } from '../visit/process-page.js';
import type { Task } from '../../core/task.js';
import { LoadGauge } from './load-gauge.js';
import { type Parent, WorkerHandle } from './worker-handle.js';

/** How to spread decoding, parsing and processing over worker threads. */
export interface WorkerOptions {
  /** Worker threads to start. They share the spider's `thread(n)` requests in flight. */
  count: number;
  /** The file that each one loads. Its default export is a processor (class or instance), a Spider or a ContainerModule. */
  module: string | URL;
  /** Plain data for the constructor of an exported class. */
  args?: unknown[];
  /** Starts them only once the main thread is busy and has two seconds of processing queued, and leaves that thread the pages that they have no room for. */
  whenBusy?: boolean;
}

/** With `whenBusy`, a worker that holds this much has work until the main thread comes round to it again. */
const BYTES_AHEAD = 8 * 2 ** 20;
/** The main thread also fetches and writes every page, so it has room for this much of a worker's share. */
const MAIN_SHARE = 1 / 3;
/** A worker that nobody asked for by number should cost little memory. V8's default is 48 MB, or 192 on Node 24. */
const SPARE_WORKER_LIMITS = { maxYoungGenerationSizeMb: 12 };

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
  threads: number;
  parent: Parent;
  countQueued: () => Promise<number>;
  /** Processing on this thread. */
  local: Processing;
}

/** Gives each page to the least loaded worker thread. With `whenBusy`, the main thread takes those that none has room for. */
export class WorkerPool implements Processing {
  #workers: WorkerHandle[] = [];
  readonly #gauge = new LoadGauge(() => this.#workers.reduce((sum, worker) => sum + worker.activeTime, 0));
  /** With `whenBusy`: how many pages a worker may hold. */
  readonly #share: number;
  #isClosed = false;

  constructor(
    private readonly options: WorkerOptions,
    private readonly parts: PoolParts,
  ) {
    this.#share = Math.ceil(parts.threads / (options.count + MAIN_SHARE));
  }

  /** Rejects if the module cannot be loaded. */
  async open(): Promise<void> {
    if (!this.options.whenBusy) await this.#start();
  }

  process(page: Page): Promise<Result> {
    const { whenBusy } = this.options;
    if (whenBusy) this.#startIfWorthIt();
    const worker = this.#leastLoaded();
    if (worker && (!whenBusy || (this.#gauge.isBusy && this.#hasRoom(worker)))) return worker.run(page);
    // The workers get their pages first, or they would idle while this thread is busy.
    for (const each of this.#workers) each.send();
    return this.#gauge.time(() => this.parts.local.process(page));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#workers.map((worker) => worker.close()));
  }

  async #start(): Promise<void> {
    const { count, module, args = [], whenBusy } = this.options;
    const { task, parent } = this.parts;
    const setup = { module: String(module), args, settings: task.getSite().settings };
    const limits = whenBusy ? SPARE_WORKER_LIMITS : undefined;
    this.#workers = Array.from({ length: count }, () => new WorkerHandle(setup, parent, limits));
    await Promise.all(this.#workers.map((worker) => worker.ready));
  }

  #startIfWorthIt(): void {
    const fewest = this.#gauge.countPage();
    if (fewest === undefined || this.#workers.length > 0) return;
    this.parts
      .countQueued()
      .then((queued) => (queued > fewest && this.#workers.length === 0 && !this.#isClosed ? this.#start() : undefined))
      // The main thread can do the work alone, so workers that fail to start cost only speed.
      .catch((error: Error) => this.parts.task.getLogger().debug(error.message));
  }

  /** A worker always has room for a second page, so that it need not wait for the next. */
  #hasRoom({ load, bytes }: WorkerHandle): boolean {
    return load < this.#share && (load < 2 || bytes < BYTES_AHEAD);
  }

  #leastLoaded(): WorkerHandle | undefined {
    let best: WorkerHandle | undefined;
    for (const worker of this.#workers) if (worker.isReady && (!best || worker.load < best.load)) best = worker;
    return best;
  }
}
