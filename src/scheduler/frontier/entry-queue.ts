import { compareRanks, type Entry } from './entry.js';
import { Heap } from './heap.js';

/**
 * Entries by rank. One that ranks after or before all of a line joins it at that end, as every one does unless
 * priorities differ. Only the others need a heap, where each step reaches into another part of memory.
 */
export class EntryQueue {
  readonly #heap = new Heap<Entry>(compareRanks);
  #front: Entry | undefined;
  #back: Entry | undefined;

  first(): Entry | undefined {
    const front = this.#front;
    const top = this.#heap.first();
    return top && (!front || compareRanks(top, front) < 0) ? top : front;
  }

  add(entry: Entry): void {
    if (!this.#back || compareRanks(this.#back, entry) < 0) this.#insert(entry, this.#back, undefined);
    else if (compareRanks(entry, this.#front!) < 0) this.#insert(entry, undefined, this.#front);
    else this.#heap.add(entry);
  }

  remove(entry: Entry): void {
    if (this.#heap.has(entry)) return this.#heap.remove(entry);
    this.#link(entry.ahead, entry.behind);
    entry.ahead = entry.behind = undefined;
  }

  /** In no particular order. */
  all(): Entry[] {
    const entries = [...this.#heap.members];
    for (let entry = this.#front; entry; entry = entry.behind) entries.push(entry);
    return entries;
  }

  #insert(entry: Entry, ahead: Entry | undefined, behind: Entry | undefined): void {
    this.#link(ahead, entry);
    this.#link(entry, behind);
  }

  #link(ahead: Entry | undefined, behind: Entry | undefined): void {
    if (ahead) ahead.behind = behind;
    else this.#front = behind;
    if (behind) behind.ahead = ahead;
    else this.#back = ahead;
  }
}
