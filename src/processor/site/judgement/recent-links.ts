const CHARACTERS_PER_HALF = 2_000_000;

/** The links that this process has seen lately. An old one is forgotten, and then passes for new. */
export class RecentLinks {
  #newer = new Set<string>();
  #older = new Set<string>();
  #characters = 0;

  /** Notes a link, and tells whether it was new. */
  add(link: string): boolean {
    if (this.#newer.has(link)) return false;
    const isNew = !this.#older.has(link);
    if ((this.#characters += link.length) > CHARACTERS_PER_HALF) {
      this.#older = this.#newer;
      this.#newer = new Set();
      this.#characters = link.length;
    }
    this.#newer.add(link);
    return isNew;
  }
}
