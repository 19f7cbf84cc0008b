import { LONGEST_WAIT } from '../core/checks.js';

/** Lets the run loop sleep until something happens. A ring that comes while nobody waits is kept for the next wait. */
export class Alarm {
  #rung = false;
  #wake: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;

  readonly ring = (): void => {
    const wake = this.#wake;
    this.#rung = wake === undefined;
    this.#wake = undefined;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    wake?.();
  };

  /** Resolves at the next ring, or after `timeout` milliseconds. */
  wait(timeout?: number): Promise<void> | undefined {
    if (this.#rung) {
      this.#rung = false;
      return undefined;
    }
    if (timeout !== undefined) this.#timer = setTimeout(this.ring, Math.min(Math.ceil(timeout), LONGEST_WAIT));
    return new Promise((resolve) => (this.#wake = resolve));
  }
}
