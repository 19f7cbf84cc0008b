import { performance } from 'node:perf_hooks';

/** The main thread's load is looked at after each this many pages. */
const PAGES_BETWEEN_LOOKS = 16;
const NO_LOOKS = { looks: 0, active: 0, pageTime: Infinity };
const BUSY = 0.8;
/** Handing a lighter page to a worker costs the main thread about as much as processing it there. */
const LEAST_MILLISECONDS_A_PAGE = 0.15;
/** A worker takes more than a second of processor time to load and warm up, which a shorter queue would not repay. */
const LEAST_MILLISECONDS_QUEUED = 2000;
/** Until V8 has compiled the crawl's code, pages take several times as long as the rest of the queue will. */
const WARM_UP_MILLISECONDS = 250;
/** A page that takes this long is heavy whether or not the code is compiled. */
const PLAINLY_HEAVY_MILLISECONDS = 1;

/** Judges from the threads' load when worker threads would repay their start, and when they are of use. */
export class LoadGauge {
  /** Whether the work of all threads, at the last look, would have kept one thread busy. */
  isBusy = false;
  #pages = 0;
  /** The main thread's time in the processor since the last look. No worker could take over the rest of its work. */
  #processingTime = 0;
  /** Of the present run of heavy looks: how many, how long they took, and the least time a page in any. */
  #heavy = NO_LOOKS;
  #lastLook = performance.eventLoopUtilization();
  #workersTime = 0;

  /** `workersTime` gives the milliseconds for which the workers have been active, in all. */
  constructor(private readonly workersTime: () => number) {}

  /** Times the processing of a page on the main thread, up to its first `await`. */
  time<Value>(process: () => Value): Value {
    const start = performance.now();
    const value = process();
    this.#processingTime += performance.now() - start;
    return value;
  }

  /** Now and then, while pages keep the thread busy, returns how many must be queued for workers to pay. */
  countPage(): number | undefined {
    if (++this.#pages % PAGES_BETWEEN_LOOKS !== 0) return undefined;
    const look = performance.eventLoopUtilization();
    const { active, idle } = performance.eventLoopUtilization(look, this.#lastLook);
    const workersTime = this.workersTime();
    this.isBusy = active + workersTime - this.#workersTime > BUSY * (active + idle);
    this.#lastLook = look;
    this.#workersTime = workersTime;
    const pageTime = this.#processingTime / PAGES_BETWEEN_LOOKS;
    this.#processingTime = 0;
    const before = this.#heavy;
    const heavy = (this.#heavy =
      this.isBusy && pageTime > LEAST_MILLISECONDS_A_PAGE
        ? { looks: before.looks + 1, active: before.active + active, pageTime: Math.min(before.pageTime, pageTime) }
        : NO_LOOKS);
    // One heavy look may be no more than a garbage collection.
    if (heavy.looks < 2) return undefined;
    if (heavy.active < WARM_UP_MILLISECONDS && heavy.pageTime < PLAINLY_HEAVY_MILLISECONDS) return undefined;
    return LEAST_MILLISECONDS_QUEUED / heavy.pageTime;
  }
}
