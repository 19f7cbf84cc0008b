/** In characters: what a cache may hold before it has been of use, and at most. */
const LEAST = 16_000;
const MOST = 2_000_000;
const EARNED_BY_A_HIT = 200;

/**
 * Tells a cache of URLs when to start again. It may grow only as far as it is hit: where no link repeats, a large one
 * would cost more in memory traffic than parsing does.
 */
export class CacheBudget {
  #limit = LEAST;
  #used = 0;

  hit(): void {
    if (this.#limit < MOST) this.#limit += EARNED_BY_A_HIT;
  }

  /** Accounts for a new entry. True if the cache must first be emptied. */
  overflowsWith(characters: number): boolean {
    if ((this.#used += characters) <= this.#limit) return false;
    this.#used = characters;
    return true;
  }
}
