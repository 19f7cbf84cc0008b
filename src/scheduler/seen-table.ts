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

  /** 0 for a key that is absent. */
  get(key: string): number {
    return this.#slots[this.#find(word(key, 0), word(key, 8), word(key, 16)) + 3];
  }

  set(key: string, value: number): void {
    if (this.size * SLOT >= this.#slots.length * MAX_LOAD) this.#grow();
    this.#put(word(key, 0), word(key, 8), word(key, 16), value);
  }

  #put(a: number, b: number, c: number, value: number): void {
    const slots = this.#slots;
    const at = this.#find(a, b, c);
    if (slots[at + 3] === 0) this.size++;
    slots[at] = a;
    slots[at + 1] = b;
    slots[at + 2] = c;
    slots[at + 3] = value;
  }

  /** The key's slot, or the empty one where it would go. */
  #find(a: number, b: number, c: number): number {
    const slots = this.#slots;
    let at = ((a >>> 1) % (slots.length >>> 2)) * SLOT;
    while (slots[at + 3] !== 0 && (slots[at] !== a || slots[at + 1] !== b || slots[at + 2] !== c)) {
      at = at + SLOT === slots.length ? 0 : at + SLOT;
    }
    return at;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(Math.ceil((old.length / SLOT) * GROWTH) * SLOT);
    this.size = 0;
    for (let at = 0; at < old.length; at += SLOT) {
      if (old[at + 3] !== 0) this.#put(old[at], old[at + 1], old[at + 2], old[at + 3]);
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
