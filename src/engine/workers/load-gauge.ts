import { performance } from 'node:perf_hooks';

/** The main thread's load is looked at after each this many pages. */
const PAGES_BETWEEN_LOOKS = 50;
const NO_LOOKS = { looks: 0, active: 0, pageTime: Infinity };
const BUSY = 0.8;
/** Handing a lighter page to a worker costs the main thread about as much as doing it there. */
const LEAST_MILLISECONDS_A_PAGE = 0.25;
/** A worker takes more than a second of processor time to load and warm up, which a shorter queue would not repay. */
const LEAST_MILLISECONDS_QUEUED = 3000;
/** Until V8 has compiled the crawl's code, pages take several times as long as the rest of the queue will. */
const WARM_UP_MILLISECONDS = 250;

/** Judges from the threads' load when worker threads would repay their start, and when they are of use. */
export class LoadGauge {
  /** Whether the work of all threads, at the last look, would have kept one thread busy. */
  isBusy = false;
  #pages = 0;
  /** Of the present run of heavy looks: how many, how long they took, and the least time a page in any. */
  #heavy = NO_LOOKS;
  #lastLook = performance.eventLoopUtilization();
  #workersTime = 0;

  /** `workersTime` gives the milliseconds for which the workers have been active, in all. */
  constructor(private readonly workersTime: () => number) {}

  /** Now and then, while pages keep the thread busy, returns how many must be queued for workers to pay. */
  countPage(): number | undefined {
    if (++this.#pages % PAGES_BETWEEN_LOOKS !== 0) return undefined;
    const look = performance.eventLoopUtilization();
    const { active, idle } = performance.eventLoopUtilization(look, this.#lastLook);
    const workersTime = this.workersTime();
    this.isBusy = active + workersTime - this.#workersTime > BUSY * (active + idle);
    this.#lastLook = look;
    this.#workersTime = workersTime;
    const pageTime = active / PAGES_BETWEEN_LOOKS;
    const before = this.#heavy;
    const heavy = (this.#heavy =
      this.isBusy && pageTime > LEAST_MILLISECONDS_A_PAGE
        ? { looks: before.looks + 1, active: before.active + active, pageTime: Math.min(before.pageTime, pageTime) }
        : NO_LOOKS);
    // One heavy look may be no more than a garbage collection or a commit.
    if (heavy.looks < 2 || heavy.active < WARM_UP_MILLISECONDS) return undefined;
    return LEAST_MILLISECONDS_QUEUED / heavy.pageTime;
  }
}
