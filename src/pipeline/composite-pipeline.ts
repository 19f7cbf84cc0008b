import { badValue } from '../core/checks.js';
import type { Checkpoint, FinishResult, FlushResult, MaybePromise, Pipeline } from '../core/contracts.js';
import { MatchOther } from '../core/match-other.js';
import type { Request } from '../core/request.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Stats } from '../core/stats.js';
import type { Task } from '../core/task.js';
import { classNameOf, matchRecords, recordsIn } from '../core/outputs/output-records.js';
import { PipelineGroup } from '../core/outputs/pipeline-group.js';

/** A part of a `CompositePipeline`. It may have a pipeline's other members too, as a subclass of a built-in one does. */
export interface SubPipeline extends Omit<Pipeline, 'process'> {
  /** Whether this part takes the items of the request's page. */
  match(request: Request): MaybePromise<boolean>;
  /** Only `MatchOther.YES` lets later parts have the item too. */
  processResult(resultItems: ResultItems, task: Task): MaybePromise<MatchOther | void>;
}

interface PartsCheckpoint {
  run: string;
  /** The parts' records by name. In format 1, their checkpoints in order. */
  parts: Record<string, Checkpoint> | Checkpoint[];
}

/** Gives each item to the parts that match its request, in order. */
export class CompositePipeline implements Pipeline {
  #parts: SubPipeline[] = [];
  #group: PipelineGroup | undefined;
  #run = '';
  /** How many parts are done with an item, so that a retry after an outage repeats none of them. */
  readonly #progress = new WeakMap<ResultItems, number>();

  get mayReject(): boolean {
    return this.#parts.some((part) => part.mayReject);
  }

  get outputId(): string | undefined {
    return (
      this.#parts
        .flatMap((part) => part.outputId ?? [])
        .sort()
        .join() || undefined
    );
  }

  /** Adds a part, which is tried after those added before it. */
  addSubPipeline(part: SubPipeline): this {
    return this.setSubPipeline(...this.#parts, part);
  }

  /** Replaces all of the parts. */
  setSubPipeline(...parts: SubPipeline[]): this {
    for (const part of parts) {
      if (typeof part?.match === 'function' && typeof part.processResult === 'function') continue;
      throw badValue('a sub-pipeline', 'an object with match and processResult methods', part);
    }
    this.#parts = parts;
    return this;
  }

  /** The checkpoint is this composite's if every record in it belongs to a part, and one by more than its class. */
  async recognizes(checkpoint: Checkpoint): Promise<boolean> {
    const records = recordsIn(this.#storedIn(checkpoint));
    const matched = await matchRecords(this.#parts, records);
    return matched.size === records.size && [...records.values()].some(({ id }) => id);
  }

  async open(task: Task, checkpoint?: Checkpoint, entries?: FlushResult['entries']): Promise<void> {
    this.#run = task.getRun().id;
    this.#group = new PipelineGroup(this.#parts, task);
    try {
      await this.#group.open({ ...this.#storedIn(checkpoint), ...entries });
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

  async flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    const rejected = await this.#group?.flush(pages, isLast);
    return { checkpoint: this.#checkpoint(), entries: this.#group?.takeEntries(), rejected };
  }

  async finish(stats: Stats): Promise<FinishResult> {
    await this.#group?.finish(stats);
    return { checkpoint: this.#checkpoint() };
  }

  /** Closes every part, and then throws the first error. */
  async close(): Promise<void> {
    const errors: unknown[] = [];
    const opened = this.#group?.opened ?? [];
    this.#group = undefined;
    for (const part of opened) {
      try {
        await part.close?.();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  #checkpoint(): PartsCheckpoint | undefined {
    const records = this.#group?.records() ?? [];
    return records.length > 0 ? { run: this.#run, parts: Object.fromEntries(records) } : undefined;
  }

  #storedIn(checkpoint: Checkpoint): Record<string, Checkpoint> {
    const parts = (checkpoint as Partial<PartsCheckpoint> | null | undefined)?.parts ?? {};
    if (!Array.isArray(parts)) return parts;
    const classes = this.#parts.map(classNameOf);
    const nameAt = (index: number): string =>
      `${classes[index] ?? 'part'}#${classes.slice(0, index).filter((name) => name === classes[index]).length}`;
    return Object.fromEntries(parts.flatMap((part, index) => (part == null ? [] : [[nameAt(index), part]])));
  }
}
