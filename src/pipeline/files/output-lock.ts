import { existsSync, rmSync, statSync } from 'node:fs';
import type { Run } from '../../core/task.js';
import { SilklineError } from '../../base/errors.js';
import { FileLock } from '../../storage/file-lock.js';

/**
 * Keeps other crawls away from an output file, and returns the function that lets them in again. A crawl in memory
 * heeds a lock but makes none, which spares it the loading of SQLite.
 */
export function lockOutput(path: string, run: Run): () => void {
  const lockPath = `${path}.silkline-lock`;
  if (run.state === 'memory' && !existsSync(lockPath)) return () => {};
  const inode = (): number | undefined => statSync(lockPath, { throwIfNoEntry: false })?.ino;
  for (;;) {
    const before = inode();
    const lock = FileLock.take(lockPath);
    if (!lock) throw outputInUse(path);
    // A holder removes the file as it leaves, and a lock on a removed file keeps nobody out.
    if (before !== undefined && before === inode()) return () => unlock(lock, lockPath);
    lock.release();
  }
}

export function outputInUse(path: string): SilklineError {
  return new SilklineError(
    'OUTPUT_IN_USE',
    `something else is writing to ${path}; give each crawl or worker its own file`,
  );
}

function unlock(lock: FileLock, lockPath: string): void {
  // Windows removes no file that is open.
  if (process.platform !== 'win32') rmSync(lockPath, { force: true });
  lock.release();
  if (process.platform === 'win32') rmSync(lockPath, { force: true });
}
