import { randomUUID } from 'node:crypto';
import { open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import type { Run } from '../core/task.js';

/** Makes the names in a folder survive a power cut. Windows has no such call, and needs none. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Writes by way of a draft, so that the file is always either whole or as it was. */
export async function writeWhole(path: string, text: string, state: Run['state']): Promise<void> {
  // A fixed name is reused after a kill, but workers may be writing the same file at once.
  const draft = `${path}.${state === 'shared' ? randomUUID() : 'draft'}`;
  try {
    await writeFile(draft, text, { flush: state !== 'memory' });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Undefined if there is no such file. */
export function readIfPresent(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
    return undefined;
  });
}
