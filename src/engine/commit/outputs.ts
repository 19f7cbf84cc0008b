import { type Checkpoint, isPromise, type MaybePromise, type Pipeline } from '../../core/contracts.js';
import { ItemChannel } from './item-channel.js';
import type { Outage } from './outage.js';
import type { StallWatch } from './stalls.js';
import type { Fields, PageRef, ResultItems } from '../../core/result-items.js';
import type { Stats } from '../../core/stats.js';
import type { Task } from '../../core/task.js';
import { nameOf } from '../../core/outputs/output-records.js';
import { PipelineGroup } from '../../core/outputs/pipeline-group.js';

export interface Flushed {
  /** Those that differ from the last flush's. */
  checkpoints: Record<string, Checkpoint>;
  rejected: Map<PageRef, unknown>;
}

/** A crawl's pipelines, treated as one. */
export class Outputs {
  readonly #group: PipelineGroup;
  /** The records as they were last handed out, in JSON. */
  readonly #stored = new Map<string, string>();
  readonly #waiting: (() => void)[] = [];

  constructor(
    private readonly pipelines: readonly Pipeline[],
    private readonly task: Task,
    readonly outage: Outage,
    private readonly stalls: StallWatch,
    /** How many more pages may be in the pipelines. More than `threads` are on their way if a thread has been lent. */
    private room: number,
  ) {
    this.#group = new PipelineGroup(pipelines, task);
  }

  /** Whether any pipeline holds items back until it is flushed. */
  get stagesItems(): boolean {
    return this.pipelines.some((pipeline) => pipeline.flush !== undefined);
  }

  /** Whether the body of a loop over `spider.items()` is running. */
  get waitsForReader(): boolean {
    return this.pipelines.some((pipeline) => pipeline instanceof ItemChannel && pipeline.isBeingRead);
  }

  open(checkpoints: Readonly<Record<string, Checkpoint>>): Promise<void> {
    return this.stalls.watch(this.#group.open(checkpoints), () => this.#describe('open'));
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
        ? Promise.resolve(pending).catch((error) => this.outage.retryUntilBack(error, give))
        : undefined;
    } catch (error) {
      return this.outage.retryUntilBack(error, give);
    }
  }

  async flush(pages: readonly PageRef[], isLast: boolean): Promise<Flushed> {
    const flush = (): Promise<Flushed['rejected']> => this.#group.flush(pages, isLast);
    // With nothing to flush, each page is a commit of its own, which timers would slow.
    const rejected = await (this.stagesItems ? this.#patiently('flush', flush, pages[0]?.url) : flush());
    return { rejected, checkpoints: this.#changed() };
  }

  /** Tells the pipelines how the run ended, and returns the checkpoints that this changed. */
  async finish(stats: Stats): Promise<Flushed['checkpoints']> {
    await this.#patiently('finish', () => this.#group.finish(stats));
    return this.#changed();
  }

  /** A step that closes each opened pipeline, in order. */
  closers(): (() => MaybePromise<unknown>)[] {
    return this.#group.opened.map(
      (pipeline) => () => this.stalls.watch(pipeline.close?.(), () => this.#describe('close', pipeline)),
    );
  }

  #patiently<T>(method: string, call: () => Promise<T>, url?: string): Promise<T> {
    const attempt = (): Promise<T> => this.stalls.watch(call(), () => this.#describe(method), url);
    return attempt().catch((error: unknown) => this.outage.retryUntilBack(error, attempt));
  }

  #describe(method: string, pipeline = this.#group.current): string {
    return `the ${method} of ${pipeline ? `pipeline ${nameOf(pipeline)}` : 'a pipeline'}`;
  }

  #changed(): Flushed['checkpoints'] {
    const changed = this.#group.takeEntries();
    for (const [name, record] of this.#group.records()) {
      const json = JSON.stringify(record);
      if (json !== this.#stored.get(name)) changed[name] = record;
      this.#stored.set(name, json);
    }
    return changed;
  }
}
