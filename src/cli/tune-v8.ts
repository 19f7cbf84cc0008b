import { setFlagsFromString } from 'node:v8';

interface Flags {
  always: string[];
  /** V8's background threads use a quarter of a short crawl's CPU time, which is free only until workers want the cores. */
  withWorkers: string[];
}

/** Optimising undici's HTTP parser takes 30 MB, and longer than it saves. */
const PLAIN_WASM = ['--no-wasm-tier-up', '--no-wasm-dynamic-tiering'];
const LESS_IN_BACKGROUND = ['--max-inlined-bytecode-size-cumulative=200', '--no-parallel-scavenge'];
/** Node 24 would let 100 MB more of finished pages wait for collection. */
const EARLY_COLLECTION = ['--scavenger-max-new-space-capacity-mb=2', '--heap-growing-percent=60'];

/** By Node's major version, since V8 complains of a flag that it does not know. V8 reads each of these as it runs. */
const FLAGS: Partial<Record<number, Flags>> = {
  20: { always: PLAIN_WASM, withWorkers: [...LESS_IN_BACKGROUND, '--interrupt-budget=250000'] },
  22: { always: PLAIN_WASM, withWorkers: LESS_IN_BACKGROUND },
  24: { always: [...PLAIN_WASM, ...EARLY_COLLECTION], withWorkers: LESS_IN_BACKGROUND },
};

/** Suits V8 to `silkline crawl`. The settings hold for the whole process, so they are not for one that runs a user's code. */
export function tuneV8(): void {
  const flags = FLAGS[parseInt(process.versions.node)];
  if (!flags) return;
  setFlagsFromString(flags.always.join(' '));
  process.once('worker', () => setFlagsFromString(flags.withWorkers.join(' ')));
}
