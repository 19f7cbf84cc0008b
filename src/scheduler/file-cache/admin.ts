import { stateOf } from '../frontier/store.js';
import type { StoredCrawl } from '../stored-crawl.js';
import { checkpointsOf, FileCache, headerOf } from './file-cache.js';
import { FileStore } from './file-store.js';
import { StateFile } from './state-file.js';

/** Reads a file cache as of its last commit, also while its crawl runs. */
export function inspectFileCache(directory: string, maxFailures: number): StoredCrawl {
  const file = StateFile.read(directory);
  try {
    const header = headerOf(file);
    if (!header) throw file.missing();
    return {
      ...header,
      run: { ...header.run, state: 'file', resumed: true, startsOver: false },
      ...stateOf(new FileStore(file), maxFailures),
      checkpoints: checkpointsOf(file),
      workers: Number(file.isInUse()),
    };
  } finally {
    file.close();
  }
}

/** Queues a stopped crawl's failed and redirected requests again, and says how many there were. */
export async function retryFailedInFileCache(directory: string): Promise<number> {
  const { name, options, counters } = inspectFileCache(directory, 0);
  FileCache.open(directory, { name, options, retryFailed: true, maxPages: Infinity }).close(true);
  return (counters.get('failed') ?? 0) + (counters.get('redirected') ?? 0);
}
