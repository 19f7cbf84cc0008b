import { badValue } from '../core/checks.js';
import type { Checkpoint, FlushResult, MaybePromise, Pipeline } from '../core/contracts.js';
import { MatchOther } from '../core/match-other.js';
import type { Request } from '../core/request.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Task } from '../core/task.js';

/** A part of a `CompositePipeline`. It may have a pipeline's other members too, as a subclass of a built-in one does. */
export interface SubPipeline extends Omit<Pipeline, 'process'> {
  match(request: Request): MaybePromise<boolean>;
  /** Only `MatchOther.YES` lets later parts have the item too. */
  processResult(resultItems: ResultItems, task: Task): MaybePromise<MatchOther | void>;
}

interface PartsCheckpoint {
  run: string;
  parts: Checkpoint[];
}

/** Gives each item to the parts that match its request, in order. */
export class CompositePipeline implements Pipeline {
  #parts: SubPipeline[] = [];
  readonly #opened: SubPipeline[] = [];
  #checkpoint!: PartsCheckpoint;
  /** How many parts are done with an item, so that a retry after an outage repeats none of them. */
  readonly #progress = new WeakMap<ResultItems, number>();

  get mayReject(): boolean {
    return this.#parts.some((part) => part.mayReject);
  }

  get outputId(): string | undefined {
    return this.#parts.flatMap((part) => part.outputId ?? []).join() || undefined;
  }

  addSubPipeline(part: SubPipeline): this {
    return this.setSubPipeline(...this.#parts, part);
  }

  setSubPipeline(...parts: SubPipeline[]): this {
    for (const part of parts) {
      if (typeof part?.match === 'function' && typeof part.processResult === 'function') continue;
      throw badValue('a sub-pipeline', 'an object with match and processResult methods', part);
    }
    this.#parts = parts;
    return this;
  }

  async open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    const stored = checkpoint as PartsCheckpoint | undefined;
    const run = task.getRun().id;
    this.#checkpoint = { run, parts: stored?.run === run ? [...stored.parts] : [] };
    try {
      for (const [index, part] of this.#parts.entries()) {
        await part.open?.(task, stored?.parts[index] ?? undefined);
        this.#opened.push(part);
      }
    } catch (error) {
      await this.close().catch(() => {});
      throw error;
    }
  }

  async process(resultItems: ResultItems, task: Task): Promise<void> {
    for (
      let index = this.#progress.get(resultItems) ?? 0;
      index < this.#parts.length && !resultItems.isSkip();
      index++
    ) {
      const part = this.#parts[index];
      this.#progress.set(resultItems, index);
      if (!(await part.match(resultItems.getRequest()))) continue;
      if ((await part.processResult(resultItems, task)) !== MatchOther.YES) break;
    }
  }

  /** Parts that may reject pages go first, as pipelines do. */
  async flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    const rejected = new Map<PageRef, unknown>();
    const checkpoints = this.#checkpoint.parts;
    for (const mayReject of [true, false]) {
      for (const [index, part] of this.#parts.entries()) {
        if ((part.mayReject ?? false) !== mayReject) continue;
        const result = await part.flush?.(
          pages.filter((page) => !rejected.has(page)),
          isLast,
        );
        for (const [page, cause] of result?.rejected ?? []) rejected.set(page, cause);
        checkpoints[index] = result?.checkpoint ?? checkpoints[index];
      }
    }
    return { checkpoint: this.#checkpoint, rejected };
  }

  /** Closes every part, and then throws the first error. */
  async close(): Promise<void> {
    const errors: unknown[] = [];
    for (const part of this.#opened.splice(0)) {
      try {
        await part.close?.();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
