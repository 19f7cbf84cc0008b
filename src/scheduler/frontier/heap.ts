/** A member knows its own place, so that it can be moved or removed. It is in at most one heap at a time. */
export interface HeapMember {
  heapIndex: number;
}

/** A binary heap. `compare` is negative when its first argument should come out first. */
export class Heap<T extends HeapMember> {
  readonly #members: T[] = [];

  constructor(private readonly compare: (a: T, b: T) => number) {}

  get members(): readonly T[] {
    return this.#members;
  }

  get size(): number {
    return this.#members.length;
  }

  first(): T | undefined {
    return this.#members[0];
  }

  second(): T | undefined {
    const [, left, right] = this.#members;
    return right && this.compare(right, left) < 0 ? right : left;
  }

  has(member: T): boolean {
    return member.heapIndex >= 0 && this.#members[member.heapIndex] === member;
  }

  add(member: T): void {
    this.#place(member, this.#members.push(member) - 1);
  }

  remove(member: T): void {
    const last = this.#members.pop();
    if (last && last !== member) this.#place(last, member.heapIndex);
  }

  /** Puts `member` where it belongs, starting from the hole at `index`. */
  #place(member: T, index: number): void {
    const members = this.#members;
    for (let parent; index > 0 && this.compare(member, members[(parent = (index - 1) >> 1)]) < 0; index = parent) {
      (members[index] = members[parent]).heapIndex = index;
    }
    for (let child = 2 * index + 1; child < members.length; child = 2 * index + 1) {
      if (child + 1 < members.length && this.compare(members[child + 1], members[child]) < 0) child++;
      if (this.compare(members[child], member) >= 0) break;
      (members[index] = members[child]).heapIndex = index;
      index = child;
    }
    (members[index] = member).heapIndex = index;
  }
}
