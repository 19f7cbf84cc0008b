import { randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../core/task.js';

/** What file systems answer that cannot sync a folder, as on Windows and some network drives. */
const CANNOT_SYNC = ['EINVAL', 'ENOTSUP', 'ENOSYS', 'EBADF', 'EISDIR', 'EPERM', 'EACCES'];
/** What Windows answers while a virus scanner or an indexer has the file open. */
const HELD_OPEN = ['EPERM', 'EBUSY', 'EACCES'];
const LONGEST_PAUSE = 2000;

/** Makes the names in a folder survive a power cut, where the file system has a call for that. */
export async function syncFolder(folder: string): Promise<void> {
  try {
    const handle = await open(folder, 'r');
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!hasCode(error, CANNOT_SYNC)) throw error;
  }
}

/** Renames a file, and keeps trying for a few seconds while another program holds either name. */
export async function renameWhenFree(from: string, to: string): Promise<void> {
  for (let pause = 10; ; pause *= 2) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (pause > LONGEST_PAUSE || !hasCode(error, HELD_OPEN)) throw error;
    }
    await sleep(pause);
  }
}

/** The same, for code that cannot yield. It blocks the thread while it waits. */
export function renameWhenFreeSync(from: string, to: string): void {
  for (let pause = 10; ; pause *= 2) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (pause > LONGEST_PAUSE || !hasCode(error, HELD_OPEN)) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
  }
}

/** Writes by way of a draft, so that the file is always either whole or as it was. */
export async function writeWhole(path: string, text: string, state: Run['state']): Promise<void> {
  // A fixed name is reused after a kill, but workers may be writing the same file at once.
  const draft = `${path}.${state === 'shared' ? `${randomUUID()}.` : ''}draft`;
  try {
    await writeFile(draft, text, { flush: state !== 'memory' });
    await renameWhenFree(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Undefined if there is no such file. */
export function readIfPresent(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch((error: unknown) => {
    if (!hasCode(error, ['ENOENT'])) throw error;
    return undefined;
  });
}

function hasCode(error: unknown, codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? '');
}
