import { hash } from 'node:crypto';
import type { Checkpoint, Pipeline } from '../contracts.js';
import type { Run } from '../task.js';

/** A pipeline, or a part of a composite. */
export type Output = Omit<Pipeline, 'process'>;

export const RECORD_FORMAT = 2;
/** Joins the name of an output's record to the key of one of its entries. */
export const ENTRY = '#entry:';

/** What the state keeps for one output. */
export interface OutputRecord {
  /** Absent if only the checkpoint was stored, as in format 1. */
  output?: typeof RECORD_FORMAT;
  run: string;
  id?: string;
  className?: string;
  /** Its place among the outputs of its class, by which one that is given an `outputId` finds its record. */
  place?: string;
  settings?: string;
  hasRows: boolean;
  /** How many outputs with checkpoints its process had. */
  outputs?: number;
  checkpoint: Checkpoint;
}

/** Reads the stored checkpoints. Format 1 named each `<class>#<n>`, or in a shared state by its `outputId`. */
export function recordsIn(stored: Readonly<Record<string, Checkpoint>>, run?: Run): Map<string, OutputRecord> {
  const recordOf = (name: string, value: Checkpoint): OutputRecord => {
    const { output, run: itsRun = run?.id, length } = (value ?? {}) as Partial<OutputRecord> & { length?: number };
    if (output === RECORD_FORMAT) return value as OutputRecord;
    const [, className] = /^(.*)#\d+$/.exec(name) ?? [];
    const known = className === undefined ? { id: name, hasRows: false } : { className, hasRows: length !== 0 };
    return { ...known, run: (run?.state === 'shared' ? itsRun : run?.id) ?? '', place: name, checkpoint: value };
  };
  const names = Object.keys(stored).filter((name) => !name.includes(ENTRY));
  return new Map(names.map((name) => [name, recordOf(name, stored[name])]));
}

export function classNameOf(output: Output): string {
  return output.constructor?.name ?? 'Object';
}

export function nameOf(output: Output): string {
  return output.outputId ?? classNameOf(output);
}

const firstSettings = new WeakMap<Output, string>();

/** A hash of an output's plain fields and own functions, as they were before it was first opened. */
export function settingsOf(output: Output): string {
  const settings =
    firstSettings.get(output) ??
    hash(
      'sha256',
      Object.entries(output)
        .filter(([, value]) => typeof value !== 'object')
        .map(([name, value]) => `${name}=${String(value)}`)
        .join(),
    ).slice(0, 16);
  firstSettings.set(output, settings);
  return settings;
}

/** Such as `Ledger 2/3`. Only an output with `flush` can have a checkpoint. */
export function placeOf(output: Output, outputs: readonly Output[]): string {
  const twins = twinsOf(output, outputs).filter((other) => other.flush);
  return `${classNameOf(output)} ${twins.indexOf(output) + 1}/${twins.length}`;
}

/** The name of the record that belongs to each output. The surest evidence is tried first, for all of them. */
export async function matchRecords(
  outputs: readonly Output[],
  records: ReadonlyMap<string, OutputRecord>,
): Promise<Map<Output, string>> {
  const matched = new Map<Output, string>();
  const free = new Map(records);
  const hasItsId = (output: Output, { id, className }: OutputRecord): boolean =>
    output.outputId !== undefined && output.outputId === (id ?? className);
  const hasItsClass = (output: Output, { id, className }: OutputRecord): boolean =>
    id === undefined && className === classNameOf(output) && output.flush !== undefined;
  const isAlone = (output: Output, record: OutputRecord, isAlike = (_other: Output): boolean => true): boolean =>
    !outputs.some(
      (other) =>
        other !== output &&
        !matched.has(other) &&
        isAlike(other) &&
        hasItsClass(other, record) &&
        (output.outputId || !other.outputId),
    );
  const tests: ((output: Output, record: OutputRecord) => unknown)[] = [
    (output, record) => hasItsId(output, record) && output.recognizes?.(record.checkpoint),
    (output, record) => output.recognizes?.(record.checkpoint),
    hasItsId,
    (output, record) =>
      hasItsClass(output, record) &&
      !output.outputId &&
      record.settings === settingsOf(output) &&
      isAlone(output, record, (other) => settingsOf(other) === record.settings),
    // Format 1 stored nothing but the place.
    (output, record) =>
      hasItsClass(output, record) &&
      (output.outputId || !record.output || !record.hasRows || record.place?.endsWith(' 1/1')) &&
      [placeOf(output, outputs), `${record.className}#${twinsOf(output, outputs).indexOf(output)}`].includes(
        record.place ?? '',
      ),
    (output, record) =>
      hasItsClass(output, record) &&
      isAlone(output, record) &&
      [...free.values()].filter((other) => hasItsClass(output, other)).length === 1,
  ];
  for (const test of tests) {
    for (const output of outputs) {
      for (const [name, record] of free) {
        if (matched.has(output) || !(await test(output, record))) continue;
        matched.set(output, name);
        free.delete(name);
      }
    }
  }
  return matched;
}

function twinsOf(output: Output, outputs: readonly Output[]): Output[] {
  return outputs.filter((other) => classNameOf(other) === classNameOf(output));
}
