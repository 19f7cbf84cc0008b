import type { Pace } from '../core/scheduling.js';

/** A host is silent once requests have waited this long, and several times its usual time, with no answer to any. */
const SILENCE = 800;
/** An answer is slow if it takes this many times the host's usual time, and `SLOW_MARGIN` milliseconds more. */
const SLOW_FACTOR = 4;
const SLOW_MARGIN = 200;
const SLOW_RUN = 8;
const REFUSAL_RUN = 5;
/** Good answers between one doubling of the concurrency and the next. */
const CALM_RUN = 10;
/** The share of refusals is a mean over about this many answers. Scattered faults keep it far below `STRAINED`. */
const MEMORY = 16;
const STRAINED = 0.4;

/** How one host is coping, and so how hard it may be asked. Times are by `now()`. */
export class HostHealth {
  #concurrency = Infinity;
  #gap = 0;
  /** An answer to a request that left before this says nothing about the present pace. */
  #slowedAt = 0;
  #answers = 0;
  #refusedShare = 0;
  #refusals = 0;
  #calm = 0;
  #usualTime = 0;
  #slowAnswers = 0;
  /** How long answers took when the concurrency was last halved for slowness. */
  #slowTime = Infinity;
  #unanswered = 0;
  #silentAt = Infinity;
  #isSilent = false;

  /** `backoff` is the Site's `retrySleepTime`, which sets the scale of gaps. */
  constructor(
    private readonly fullConcurrency: number,
    private readonly backoff: number,
  ) {}

  get pace(): Pace {
    return { gap: Math.round(this.#gap), concurrency: this.#isSilent ? 1 : this.#concurrency };
  }

  /** Notes a request that is about to leave. False if it should not, since the host has just been found silent. */
  ask(time: number): boolean {
    if (!this.#isSilent && time >= this.#silentAt && this.fullConcurrency > 1) {
      this.#isSilent = true;
      return false;
    }
    // A host that has answered before is not judged by a single slow page.
    if (++this.#unanswered === (this.#answers > 0 ? 2 : 1))
      this.#silentAt = time + Math.max(SILENCE, SLOW_FACTOR * this.#usualTime);
    return true;
  }

  /** Any sign of life, even a reset. */
  heard(): void {
    this.#unanswered = 0;
    this.#silentAt = Infinity;
    this.#isSilent = false;
  }

  /** A 429 or 503. True if the host should rest: it has been slowed down, or a page is about to lose its last retries. */
  refused(status: number, insists: boolean, isRetry: boolean, sentAt: number, time: number): boolean {
    this.#count(1);
    if (sentAt < this.#slowedAt) return false;
    const isSlowed = this.#concurrency < Infinity;
    const isStrained = ++this.#refusals >= (isSlowed ? 2 : REFUSAL_RUN) || insists || this.#refusedShare >= STRAINED;
    // A 503 may be about one page, so it takes a run of them to widen the gap.
    if (
      isStrained &&
      Math.min(this.#concurrency, this.fullConcurrency) === 1 &&
      (status === 429 || this.#refusals > 1)
    ) {
      this.#gap = Math.min(Math.max(this.#gap * 2, this.backoff / 5), this.backoff * (status === 429 ? 20 : 4));
    }
    // The page's last try may come right after another request, so a host that limits the rate needs room for it.
    if (status === 429 && isRetry && this.#gap > 0) this.#gap = Math.max(this.#gap, this.backoff);
    if (!isStrained) return isSlowed && isRetry;
    // The first step is the whole way down: every refusal on the way would cost a page one of its retries.
    this.#slowDown(isSlowed ? this.#concurrency / 2 : 1, time);
    return true;
  }

  /** Any other answer. */
  served(took: number, time: number): void {
    this.#count(0);
    this.#refusals = 0;
    this.#usualTime ||= took;
    if (took > SLOW_FACTOR * this.#usualTime + SLOW_MARGIN) return this.#servedSlowly(took, time);
    this.#slowAnswers = 0;
    if (this.#concurrency < Infinity) this.#speedUp();
    else this.#usualTime += (Math.min(took, 2 * this.#usualTime + 10) - this.#usualTime) / MEMORY;
  }

  #count(refused: 0 | 1): void {
    this.#refusedShare += (refused - this.#refusedShare) / Math.min(++this.#answers, MEMORY);
  }

  #servedSlowly(took: number, time: number): void {
    if (time - took < this.#slowedAt || ++this.#slowAnswers < SLOW_RUN) return;
    this.#slowAnswers = 0;
    const concurrency = Math.min(this.#concurrency, this.fullConcurrency);
    if (concurrency > 1 && took < 0.8 * this.#slowTime) {
      this.#slowTime = took;
      this.#slowDown(concurrency / 2, time);
    } else {
      // Less load has not made the host quicker, so these pages are simply slow.
      this.#usualTime = took;
    }
  }

  #slowDown(concurrency: number, time: number): void {
    this.#concurrency = Math.ceil(concurrency);
    this.#slowedAt = time;
    this.#calm = 0;
  }

  #speedUp(): void {
    this.#calm++;
    if (this.#gap > 0) {
      // Gently at first, and faster the longer that all goes well.
      this.#gap *= 0.98 ** this.#calm;
      if (this.#gap < this.backoff / 20) this.#gap = 0;
    } else if (this.#calm >= CALM_RUN) {
      this.#calm = 0;
      this.#slowTime = Infinity;
      this.#concurrency = this.#concurrency * 2 < this.fullConcurrency ? this.#concurrency * 2 : Infinity;
    }
  }
}
