import { type ResourceLimits, Worker } from 'node:worker_threads';
import type { Page } from '../../core/page.js';
import { checkStorable } from '../../core/request-data.js';
import { type Result, resultOfThrow } from '../visit/result.js';
import { isHandedOver } from '../hand-over.js';
import { occupyCore } from '../../base/cores.js';
import { ownFile } from '../../base/own-package.js';
import { Request } from '../../core/request.js';
import { messageOf, SilklineError } from '../../base/errors.js';
import { type FromWorker, type Job, type ToWorker, unpackResult, type WorkerSetup } from './messages.js';

/** What a processor in a worker may ask of the spider that it works for. */
export interface Parent {
  add(requests: Request[]): void;
  stop(): void;
}

interface Waiting {
  request: Request;
  bytes: number;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/** The main thread's end of one worker thread. */
export class WorkerHandle {
  /** Resolves when the worker has loaded the user's module; rejects if it cannot. */
  readonly ready: Promise<void>;
  isReady = false;
  /** The size of the bodies that the worker holds. */
  bytes = 0;
  readonly #worker: Worker;
  readonly #exited: Promise<void>;
  readonly #waiting = new Map<number, Waiting>();
  #outbox: Job[] = [];
  #buffers: ArrayBuffer[] = [];
  #lastId = 0;
  #failure: SilklineError | undefined;

  constructor(setup: WorkerSetup, parent: Parent, resourceLimits?: ResourceLimits) {
    const worker = (this.#worker = new Worker(ownFile('dist/engine/workers/worker.js'), {
      workerData: { silkline: setup },
      resourceLimits,
    }));
    this.#exited = new Promise((resolve) => worker.once('exit', () => resolve()));
    occupyCore(this.#exited);
    this.ready = new Promise((resolve, reject) => {
      const died = (problem: string, cause?: unknown): void => {
        this.#fail(new SilklineError('WORKER_DIED', `a worker thread for ${setup.module} ${problem}`, { cause }));
        reject(this.#failure);
      };
      worker.on('error', (error) => died(`crashed: ${messageOf(error)}`, error));
      worker.on('exit', (code) => died(`exited with code ${code}`));
      worker.on('message', (message: FromWorker) => {
        if (message.kind === 'done') for (const [id, result] of message.results) this.#settle(id, result);
        else if (message.kind === 'add') parent.add(message.requests.map((data) => new Request(data)));
        else if (message.kind === 'stop') parent.stop();
        else if (message.kind === 'unusable') reject(new SilklineError(message.code, message.message));
        else {
          this.isReady = true;
          resolve();
        }
      });
    });
  }

  get load(): number {
    return this.#waiting.size;
  }

  /** For how many milliseconds it has been at work. */
  get activeTime(): number {
    return this.#worker.performance.eventLoopUtilization().active;
  }

  /** Rejects if the worker dies. Jobs of one turn of the event loop go in one message. */
  run(page: Page): Promise<Result> {
    if (this.#failure) return Promise.reject(this.#failure);
    const id = ++this.#lastId;
    const request = page.getRequest();
    const { site: _site, ...init } = page.init;
    const { data, revisit, siteHeaders } = request;
    try {
      checkStorable(data);
    } catch (error) {
      return Promise.resolve(resultOfThrow('processor', request.address.href, error));
    }
    const bytes = init.body?.length ?? 0;
    this.bytes += bytes;
    if (init.body instanceof Uint8Array) {
      // Cloning would copy the whole buffer behind the body, twice.
      if (!isHandedOver(page)) init.body = new Uint8Array(init.body);
      this.#buffers.push(init.body.buffer as ArrayBuffer);
    }
    if (this.#outbox.push({ id, data, revisit, siteHeaders, init }) === 1) process.nextTick(this.send);
    return new Promise((resolve, reject) => this.#waiting.set(id, { request, bytes, resolve, reject }));
  }

  /** An idle worker ends by itself, so that what it has printed is not lost. One that still has a page is stuck in it. */
  async close(): Promise<void> {
    if (this.isReady && this.load === 0) this.#worker.postMessage('close' satisfies ToWorker);
    else void this.#worker.terminate();
    await this.#exited;
  }

  /** Sends the jobs of this turn without waiting for its end. */
  readonly send = (): void => {
    if (this.#outbox.length > 0) this.#worker.postMessage(this.#outbox satisfies ToWorker, this.#buffers);
    this.#outbox = [];
    this.#buffers = [];
  };

  #settle(id: number, result: Parameters<typeof unpackResult>[0]): void {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    this.bytes -= waiting?.bytes ?? 0;
    waiting?.resolve(unpackResult(result, waiting.request));
  }

  #fail(failure: SilklineError): void {
    this.#failure ??= failure;
    for (const { reject } of this.#waiting.values()) reject(this.#failure);
    this.#waiting.clear();
  }
}
