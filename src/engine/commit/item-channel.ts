import type { Pipeline } from '../../core/contracts.js';
import { SilklineError } from '../../base/errors.js';
import type { ResultItems } from '../../core/result-items.js';

/** The page's items were not taken. It stays unacknowledged, so that a resumed crawl offers them again. */
export class NotTakenError extends SilklineError {
  constructor() {
    super('NOT_TAKEN', 'the loop over the items has ended');
  }
}

interface Offer {
  item: ResultItems;
  resolve: () => void;
  reject: (error: NotTakenError) => void;
}

/** A pipeline that hands each item to a reader, and holds its page until the reader asks for the next. */
export class ItemChannel implements Pipeline {
  readonly #offers: Offer[] = [];
  /** The offer that the reader is working on. */
  #taken: Offer | undefined;
  #wake: (() => void) | undefined;
  #ended = false;

  /** Whether the reader has an item. The pages that wait for it are then held up, but not stuck. */
  get isBeingRead(): boolean {
    return this.#taken !== undefined && !this.#ended;
  }

  process(item: ResultItems): Promise<void> {
    if (this.#ended) throw new NotTakenError();
    return new Promise((resolve, reject) => {
      this.#offers.push({ item, resolve, reject });
      this.#wake?.();
    });
  }

  /** The next item; undefined once the channel has ended. Asking for it shows that the reader is done with the last. */
  async take(): Promise<ResultItems | undefined> {
    this.#taken?.resolve();
    this.#taken = undefined;
    while (this.#offers.length === 0 && !this.#ended) await new Promise<void>((wake) => (this.#wake = wake));
    this.#taken = this.#offers.shift();
    return this.#taken?.item;
  }

  end(): void {
    this.#ended = true;
    for (const offer of [this.#taken, ...this.#offers.splice(0)]) offer?.reject(new NotTakenError());
    this.#wake?.();
  }
}
