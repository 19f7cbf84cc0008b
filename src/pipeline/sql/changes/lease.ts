import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunMark } from '../run-mark.js';

const RENEWAL = 2000;
/** A holder that has not renewed the lease for this long, by the waiter's own clock, is taken for dead. */
const SILENCE = 15_000;
const POLL = 100;

/** Runs `work` while no other worker of the run does. The lease is a text in the run's mark, which its holder keeps changing. */
export async function oneWorkerAtATime<T>(mark: RunMark, work: () => Promise<T>): Promise<T> {
  const own = randomUUID();
  const isOwn = (holder: string | null): boolean => holder?.startsWith(own) ?? false;
  let [seen, since]: [string | null, number] = [null, 0];
  const isFree = (holder: string | null): boolean => {
    if (holder !== seen) [seen, since] = [holder, performance.now()];
    return holder === null || isOwn(holder) || performance.now() - since > SILENCE;
  };
  while (!(await mark.swapLease(isFree, own))) await sleep(POLL);
  // A renewal or release that fails only makes the others wait out the silence, or check some pages again.
  let renewed: Promise<unknown> = Promise.resolve();
  const timer = setInterval(() => {
    renewed = renewed.then(() => mark.swapLease(isOwn, `${own} ${performance.now()}`)).catch(() => {});
  }, RENEWAL);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await renewed.then(() => mark.swapLease(isOwn, null)).catch(() => {});
  }
}
