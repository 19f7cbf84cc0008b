import { availableParallelism } from 'node:os';

let spare = availableParallelism() - 1;

/** Whether this thread and the crawl's workers leave a core free. If not, work in the background only interrupts theirs. */
export function hasSpareCore(): boolean {
  return spare > 0;
}

/** Counts a worker thread for as long as it runs. */
export function occupyCore(until: Promise<void>): void {
  spare--;
  void until.then(() => spare++);
}
