import {
  type Checkpoint,
  type FlushResult,
  isPromise,
  type MaybePromise,
  type Pipeline,
} from '../../core/contracts.js';
import type { Outage } from './outage.js';
import type { Fields, PageRef, ResultItems } from '../../core/result-items.js';
import type { Task } from '../../core/task.js';

export interface Flushed {
  /** Those that differ from the last flush's. */
  checkpoints: Record<string, Checkpoint>;
  rejected: Map<PageRef, unknown>;
}

interface Opened {
  pipeline: Pipeline;
  name: string;
  lastCheckpoint?: string;
}

/** A crawl's pipelines, treated as one. */
export class Outputs {
  readonly #opened: Opened[] = [];
  readonly #waiting: (() => void)[] = [];

  constructor(
    private readonly pipelines: readonly Pipeline[],
    private readonly task: Task,
    readonly outage: Outage,
    /** How many more pages may be in the pipelines. More than `threads` are on their way if a thread has been lent. */
    private room: number,
  ) {}

  /** Whether any pipeline holds items back until it is flushed. */
  get stagesItems(): boolean {
    return this.pipelines.some((pipeline) => pipeline.flush !== undefined);
  }

  async open(checkpoints: Readonly<Record<string, Checkpoint>>): Promise<void> {
    for (const [index, pipeline] of this.pipelines.entries()) {
      const name = this.#nameOf(pipeline, index);
      await pipeline.open?.(this.task, checkpoints[name]);
      this.#opened.push({ pipeline, name });
    }
  }

  /** Takes a page's items through the pipelines, and returns the fields of those that none skipped. */
  async process(page: PageRef, items: readonly ResultItems[]): Promise<Fields[]> {
    if (--this.room < 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      const passed: Fields[] = [];
      // V8 cannot optimise an iterator away in an async function.
      for (let i = 0; i < items.length; i++) {
        const item = items[i];
        item.page = page;
        for (let j = 0; j < this.pipelines.length && !item.isSkip(); j++) {
          const pending = this.#give(this.pipelines[j], item);
          if (isPromise(pending)) await pending;
        }
        if (!item.isSkip()) passed.push(item.getAll());
      }
      return passed;
    } finally {
      if (this.room++ < 0) this.#waiting.shift()!();
    }
  }

  /** Gives an item to one pipeline, and again after an outage. */
  #give(pipeline: Pipeline, item: ResultItems): MaybePromise<unknown> {
    const give = (): MaybePromise<unknown> => pipeline.process(item, this.task);
    try {
      const pending = give();
      return isPromise(pending)
        ? Promise.resolve(pending).catch((error) => this.outage.rideOut(error, give))
        : undefined;
    } catch (error) {
      return this.outage.rideOut(error, give);
    }
  }

  /** Databases go first, so that a page which one rejects reaches no file. */
  async flush(pages: readonly PageRef[], isLast: boolean): Promise<Flushed> {
    const flushed: Flushed = { checkpoints: {}, rejected: new Map() };
    const inOrder = this.#opened.toSorted(
      (a, b) => Number(b.pipeline.mayReject ?? 0) - Number(a.pipeline.mayReject ?? 0),
    );
    for (const opened of inOrder) {
      const kept = flushed.rejected.size === 0 ? pages : pages.filter((page) => !flushed.rejected.has(page));
      const flush = (): MaybePromise<FlushResult | void> => opened.pipeline.flush?.(kept, isLast);
      const attempt = async (): Promise<FlushResult | void> => flush();
      const { checkpoint, rejected } = (await attempt().catch((error) => this.outage.rideOut(error, flush))) ?? {};
      for (const [page, cause] of rejected ?? []) flushed.rejected.set(page, cause);
      const json = JSON.stringify(checkpoint);
      if (checkpoint === undefined || json === opened.lastCheckpoint) continue;
      // A copy, since the pipeline may change its own object before the scheduler has stored it.
      flushed.checkpoints[opened.name] = JSON.parse(json);
      opened.lastCheckpoint = json;
    }
    return flushed;
  }

  /** A step that closes each opened pipeline, in order. */
  closers(): (() => MaybePromise<unknown>)[] {
    return this.#opened.map(
      ({ pipeline }) =>
        () =>
          pipeline.close?.(),
    );
  }

  /** By class, so that adding a pipeline of another kind moves no checkpoint. */
  #nameOf(pipeline: Pipeline, index: number): string {
    if (pipeline.outputId && this.task.getRun().state === 'shared') return pipeline.outputId;
    const { name } = pipeline.constructor;
    return `${name}#${this.pipelines.slice(0, index).filter((other) => other.constructor.name === name).length}`;
  }
}
