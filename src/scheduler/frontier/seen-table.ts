const SLOT = 4;
const FIRST_CAPACITY = 1024;
const MAX_LOAD = 0.8;
const GROWTH = 1.5;

/**
 * Maps keys of 24 hex digits to non-zero 32-bit values, in 16 bytes a slot: 20 to 30 bytes a key.
 * A Map takes several times that, and throws past 2^24 entries. Keys are hashes, so their bits are the slot number.
 */
export class SeenTable {
  size = 0;
  #slots = new Int32Array(FIRST_CAPACITY * SLOT);
  /** The key in hand, which is mostly asked about several times in a row, and its slot. */
  #key: string | undefined;
  #at = 0;

  /** 0 for a key that is absent. */
  get(key: string): number {
    return this.#slots[this.#slotOf(key) + 3];
  }

  set(key: string, value: number): void {
    if (this.size * SLOT >= this.#slots.length * MAX_LOAD) this.#grow();
    const at = this.#slotOf(key);
    if (this.#slots[at + 3] === 0) this.size++;
    this.#slots[at + 3] = value;
  }

  #slotOf(key: string): number {
    if (key !== this.#key) this.#at = this.#find(word(key, 0), word(key, 8), word(key, 16));
    this.#key = key;
    return this.#at;
  }

  /** The key's slot. If it has none, it is written into an empty one, which stays empty until it is given a value. */
  #find(a: number, b: number, c: number): number {
    const slots = this.#slots;
    let at = ((a >>> 1) % (slots.length >>> 2)) * SLOT;
    while (slots[at + 3] !== 0 && (slots[at] !== a || slots[at + 1] !== b || slots[at + 2] !== c)) {
      at = at + SLOT === slots.length ? 0 : at + SLOT;
    }
    slots[at] = a;
    slots[at + 1] = b;
    slots[at + 2] = c;
    return at;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(Math.ceil((old.length / SLOT) * GROWTH) * SLOT);
    this.#key = undefined;
    for (let at = 0; at < old.length; at += SLOT) {
      if (old[at + 3] !== 0) this.#slots[this.#find(old[at], old[at + 1], old[at + 2]) + 3] = old[at + 3];
    }
  }
}

/** Eight hex digits as an integer. */
function word(key: string, from: number): number {
  let value = 0;
  for (let i = from; i < from + 8; i++) {
    const code = key.charCodeAt(i);
    value = (value << 4) | ((code & 15) + (code >> 6) * 9);
  }
  return value;
}
