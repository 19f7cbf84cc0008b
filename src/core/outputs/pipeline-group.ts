import { SilklineError } from '../../base/errors.js';
import type { Checkpoint } from '../contracts.js';
import type { PageRef } from '../result-items.js';
import type { Stats } from '../stats.js';
import type { Task } from '../task.js';
import {
  classNameOf,
  ENTRY,
  matchRecords,
  nameOf,
  type Output,
  type OutputRecord,
  placeOf,
  RECORD_FORMAT,
  recordsIn,
  settingsOf,
} from './output-records.js';

interface Member {
  output: Output;
  /** The name of its record in the state. */
  name: string;
  /** Whether it joins a run whose other outputs have rows already. */
  isLate: boolean;
  hasRows: boolean;
  checkpoint?: Checkpoint;
}

/** Opens, flushes and finishes several outputs, and keeps a record of each so that a resume can account for them all. */
export class PipelineGroup {
  /** The output that was called last. */
  current: Output | undefined;
  readonly #members: Member[] = [];
  /** The records of this run that have rows and belong to none of these outputs. */
  #unclaimed: OutputRecord[] = [];
  #entries: Record<string, Checkpoint> = {};
  /** How far the latest flush or finish got, so that trying it again after an outage repeats no output's share. */
  #progress: { of: object; done: Set<Member>; rejected: Map<PageRef, unknown> } | undefined;

  constructor(
    private readonly outputs: readonly Output[],
    private readonly task: Task,
  ) {}

  /** Those whose `open` has succeeded, which are to be closed. */
  get opened(): Output[] {
    return this.#members.map(({ output }) => output);
  }

  async open(stored: Readonly<Record<string, Checkpoint>>): Promise<void> {
    const run = this.task.getRun();
    const records = recordsIn(stored, run);
    const isCurrent = (record: OutputRecord): boolean => record.run === run.id && !run.startsOver;
    for (const output of this.outputs) settingsOf(output);
    const matched = await matchRecords(this.outputs, records);
    const claimed = new Set(matched.values());
    const withRows = [...records].filter(([, record]) => isCurrent(record) && record.hasRows);
    this.#unclaimed = withRows.filter(([name]) => !claimed.has(name)).map(([, record]) => record);
    const twins = this.outputs
      .filter((output) => output.flush && !output.outputId && !matched.has(output))
      .map(classNameOf);
    const unclear = this.#unclaimed.find(
      ({ id, className = '' }) => !id && twins.indexOf(className) < twins.lastIndexOf(className),
    );
    if (unclear) throw outputsAlike(unclear);
    if (run.state === 'file' && this.#unclaimed.length > 0) throw outputMissing(this.#unclaimed[0]);
    const mayBeLate = run.state === 'file' && withRows.some(([, record]) => record.output);
    for (const output of this.outputs) {
      const record = records.get(matched.get(output) as string);
      let name = matched.get(output) ?? `output:${nameOf(output)}`;
      while (!record && (records.has(name) || this.#members.some((member) => member.name === name))) name += '+';
      // A worker that joins a new run gets the last run's checkpoint only if that says which run it is from.
      const isSafe = record && (isCurrent(record) || run.startsOver || (record.checkpoint as { run?: unknown })?.run);
      const checkpoint = isSafe ? record.checkpoint : undefined;
      const goesOn = record !== undefined && isCurrent(record);
      await (this.current = output).open?.(this.task, checkpoint, run.startsOver ? {} : entriesOf(name, stored));
      const member = { output, name, isLate: mayBeLate && !record, hasRows: goesOn && record.hasRows };
      this.#members.push({ ...member, checkpoint: goesOn ? checkpoint : undefined });
    }
  }

  /** Returns the pages that were rejected. Those reach no later output. */
  async flush(pages: readonly PageRef[], isLast: boolean): Promise<Map<PageRef, unknown>> {
    const rejections = await this.#inTurn(pages, async (member, rejected) => {
      const kept = rejected.size === 0 ? pages : pages.filter((page) => !rejected.has(page));
      const result = await member.output.flush?.(kept, isLast);
      for (const [page, cause] of result?.rejected ?? []) rejected.set(page, cause);
      for (const [key, value] of Object.entries(result?.entries ?? {}))
        this.#entries[member.name + ENTRY + key] = copyOf(value ?? null);
      if (result?.checkpoint === undefined) return;
      member.checkpoint = copyOf(result.checkpoint);
      member.hasRows ||= pages.length > rejected.size;
      if (member.isLate)
        this.task
          .getLogger()
          .warn(`${nameOf(member.output)} is new to this crawl, so it gets only the rows from here on`);
      member.isLate = false;
    });
    if (this.task.getRun().state === 'shared') this.#checkWorker();
    return rejections;
  }

  /** Adds each output's sentence to `stats.missed`. */
  async finish(stats: Stats): Promise<void> {
    await this.#inTurn(stats, async (member) => {
      const { missed, checkpoint = member.checkpoint } = (await member.output.finish?.(stats)) ?? {};
      if (missed) stats.missed.push(missed);
      member.checkpoint = copyOf(checkpoint);
    });
  }

  /** What to store, by name. */
  records(): [string, OutputRecord][] {
    const members = this.#members.filter(({ checkpoint }) => checkpoint !== undefined);
    const common = { output: RECORD_FORMAT, run: this.task.getRun().id, outputs: members.length } as const;
    return members.map(({ output, name, hasRows, checkpoint }) => {
      const known = {
        id: output.outputId,
        className: classNameOf(output),
        place: placeOf(output, this.outputs),
        settings: settingsOf(output),
      };
      return [name, { ...common, ...known, hasRows, checkpoint }];
    });
  }

  /** The entries that have changed since the last call, under the names to store them by. */
  takeEntries(): Record<string, Checkpoint> {
    const entries = this.#entries;
    this.#entries = {};
    return entries;
  }

  /** Databases go first, so that a page which one rejects reaches no file. */
  async #inTurn(
    of: object,
    step: (member: Member, rejected: Map<PageRef, unknown>) => Promise<void>,
  ): Promise<Map<PageRef, unknown>> {
    if (this.#progress?.of !== of) this.#progress = { of, done: new Set(), rejected: new Map() };
    const { done, rejected } = this.#progress;
    const rank = ({ output }: Member): number => (output.mayReject ? 0 : 1);
    for (const member of this.#members.toSorted((a, b) => rank(a) - rank(b))) {
      if (done.has(member)) continue;
      this.current = member.output;
      await step(member, rejected);
      done.add(member);
    }
    this.#progress = undefined;
    return rejected;
  }

  /** Other workers may write to other places, so a worker lacks an output only if it has none of its kind, or fewer than each of them. */
  #checkWorker(): void {
    const unclaimed = this.#unclaimed.splice(0);
    const kinds = this.records().map(([, { className }]) => className);
    const lacking = unclaimed.find(({ className }) => !kinds.includes(className));
    if (lacking) throw outputMissing(lacking);
    if (unclaimed.length > 0 && unclaimed.every(({ outputs = 0 }) => outputs > kinds.length))
      throw outputMissing(unclaimed[0]);
  }
}

function entriesOf(name: string, stored: Readonly<Record<string, Checkpoint>>): Record<string, Checkpoint> {
  const prefix = name + ENTRY;
  const own = Object.entries(stored).filter(([key, value]) => key.startsWith(prefix) && value !== null);
  return Object.fromEntries(own.map(([key, value]) => [key.slice(prefix.length), value]));
}

/** A pipeline may change its own object before the scheduler has stored it. */
function copyOf(checkpoint: Checkpoint): Checkpoint {
  return checkpoint === undefined ? undefined : JSON.parse(JSON.stringify(checkpoint));
}

function outputMissing({ id, className }: OutputRecord): SilklineError {
  const how = id ? '-o, or addPipeline' : `-o, or addPipeline; a class that was renamed needs outputId '${className}'`;
  return new SilklineError(
    'OUTPUT_MISSING',
    `the crawl has written rows to ${id ?? `a ${className}`}, which is not among this run's outputs; ` +
      `give it again (${how}), or start afresh (--fresh, or start: 'fresh')`,
  );
}

function outputsAlike({ className }: OutputRecord): SilklineError {
  return new SilklineError(
    'OUTPUT_MISSING',
    `it is unclear which pipeline of class ${className} a stored checkpoint belongs to; ` +
      'add them as they were and in the order that they had, and give each an outputId',
  );
}
