import { setFlagsFromString } from 'node:v8';

/**
 * Node 24 lets 100 MB more of finished pages wait for collection than earlier versions do. These two limits are read at
 * each collection, so they can be set once V8 runs. They hold for the whole process, so not for one with a user's code.
 */
export function collectSooner(): void {
  // V8 complains of a flag that it does not know, and its flags change between major versions.
  if (process.versions.node.startsWith('24.'))
    setFlagsFromString('--scavenger-max-new-space-capacity-mb=2 --heap-growing-percent=60');
}
