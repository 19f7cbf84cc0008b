import { Selectable } from '../selector/index.js';
import type { Request } from './request.js';

/** An item's values by name. */
export type Fields = Record<string, unknown>;

/** The page that items came from. Its items and `Pipeline.flush` are given the very same object. */
export interface PageRef {
  /** The fingerprint of the final URL: 24 hex digits, the same in every run. */
  readonly key: string;
  /** The final URL. */
  readonly url: string;
  /** Its items were held back on purpose, so their absence is no sign that the site has dropped them. */
  isPassedOver?: boolean;
}

/** What a model adds to an item: the name of its class, and its `key()`. */
export interface ItemLabel {
  /** The name of the model's class. */
  type?: string;
  /** What the model's `key()` returned. `JsonFilePipeline` and `FilePipeline` name their files by it. */
  key?: string;
}

/** One item on its way through the pipelines. */
export class ResultItems {
  /** Set before the item reaches the first pipeline. */
  page: PageRef;
  readonly #fields: Fields = {};
  readonly #request: Request;
  #skip = false;

  constructor(
    request: Request,
    fields: object = {},
    /** Which model made the item. It is empty for any other item. */
    readonly label: ItemLabel = {},
  ) {
    this.#request = request;
    this.page = { key: request.key, url: request.getUrl() };
    for (const [name, value] of fields instanceof Map ? fields : Object.entries(fields)) this.put(name, value);
  }

  /** Undefined for a field that was never put. */
  get<T = unknown>(name: string): T {
    return (Object.hasOwn(this.#fields, name) ? this.#fields[name] : undefined) as T;
  }

  /** A Selectable is stored as its `get()`, in an array too. */
  put(name: string, value: unknown): this {
    const plain = Array.isArray(value) && value.some(isSelectable) ? value.map(plainValue) : plainValue(value);
    if (name !== '__proto__') this.#fields[name] = plain;
    else
      Object.defineProperty(this.#fields, name, { value: plain, enumerable: true, writable: true, configurable: true });
    return this;
  }

  /** The fields themselves, not a copy: deleting one removes it from the item. */
  getAll(): Fields {
    return this.#fields;
  }

  /** The request of the page that gave this item, with its URL, depth and extras. */
  getRequest(): Request {
    return this.#request;
  }

  /** Whether `setSkip(true)` was called. */
  isSkip(): boolean {
    return this.#skip;
  }

  /** Keeps the item from the pipelines that have not seen it yet. */
  setSkip(skip: boolean): this {
    this.#skip = skip;
    return this;
  }
}

function isSelectable(value: unknown): value is Selectable {
  return value instanceof Selectable;
}

function plainValue(value: unknown): unknown {
  return isSelectable(value) ? value.get() : value;
}
